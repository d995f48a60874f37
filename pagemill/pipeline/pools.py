"""How many actors each stage gets.

On a cluster of fixed size, each core gets a reader and, for a CPU model, a slot: whichever has
work uses the core, so neither text nor scans leave it idle. All the reservations together are at
most half of the CPUs. The other half is for tasks (Plan's, and those a user adds).

On one that can grow, a reader reserves its whole core, which is what makes Ray bring nodes, and
the pools follow the work. A share of the largest cluster is left for the other stages.
"""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import ray
from msgspec.structs import replace
from ray._private.state import state
from ray.data import ActorPoolStrategy, TaskPoolStrategy

from pagemill.config import Config
from pagemill.errors import UsageError
from pagemill.models import configured_model
from pagemill.serving.replica import QUEUE_DEPTH, most_replicas, replica_cpus
from pagemill.sources.source import Source

READER_CPU = 0.2
ELASTIC_READERS = 0.75  # of the cores of the largest cluster
MOST = 4096  # cores or GPUs that a cluster with no stated limit is taken to reach
HELPER_CPU = 0.05  # above zero, which keeps actors off a head that has no CPUs
BYTES_PER_READER = 200_000  # less is read before another reader has started
READERS_PER_ASSEMBLER = 4
EMBEDDERS_PER_READER = 8
REGIONS_PER_RECOGNIZER = 256  # in flight; each recognizer is one event loop on one core
ROWS_PER_RECOGNIZER = 64  # held at once, so that a slow reply holds up only its own row


class Pools(NamedTuple):
    """Options for each stage's `map_batches`."""

    plan: dict[str, Any]
    read: dict[str, Any]
    recognize: dict[str, Any]
    assemble: dict[str, Any]
    embed: dict[str, Any]
    replica_cpus: float
    readers: int
    window: int  # regions in flight from one recognizer


def largest(resource: str) -> int:
    """How much of it the autoscaler may bring."""
    now = math.floor(ray.cluster_resources().get(resource, 0))
    limits = state.get_max_resources_from_cluster_config()
    if limits is None:  # a head alone waits for nodes from somewhere
        return MOST if resource == "CPU" and not now else now
    return max(now, min(limits.get(resource, 0), MOST))


def with_room_for_replicas(config: Config) -> Config:
    """Unless told otherwise, replicas may fill the nodes that are yet to come."""
    model, serving = configured_model(config), config.serving
    embeds = int(config.embed and config.embedding.gpu)
    if embeds and largest("GPU") < 1 + (model.gpu and config.ocr != "off"):
        raise UsageError(
            "`embedding.gpu` needs a GPU of its own, and the cluster has none to spare"
        )
    resource = "GPU" if model.gpu else "CPU"
    can_grow = largest(resource) > ray.cluster_resources().get(resource, 0)
    if serving.max_replicas or model.single or not (can_grow or (embeds and model.gpu)):
        return config
    cores = config.workers or largest("CPU")
    most = largest("GPU") - embeds if model.gpu else cores // model.slots
    return replace(config, serving=replace(serving, max_replicas=max(1, most)))


def size_pools(sources: Iterable[Source], config: Config) -> Pools:
    cores = largest("CPU")
    elastic = cores > ray.cluster_resources().get("CPU", 0)
    room = math.floor(ELASTIC_READERS * cores) if elastic else cores
    worthwhile = 1 + sum(source.size for source in sources) // BYTES_PER_READER
    readers = config.workers or max(1, min(room, worthwhile))
    settings = config.embedding
    on_cores = config.embed and not (settings.gpu or settings.endpoint)
    embedders = (config.workers or max(1, room)) if on_cores else int(config.embed)
    if elastic and on_cores and not config.workers:  # they share the room, as they do the work
        readers = min(readers, math.ceil(room / EMBEDDERS_PER_READER))
        embedders = max(1, room - readers)
    busy = readers + embedders  # the actors that each keep a core at work
    # As wide as the most replicas allowed can take, or Serve would never see the demand for them.
    model, replicas = configured_model(config), most_replicas(config)
    window = replicas * model.slots * QUEUE_DEPTH
    recognizers = math.ceil(window / REGIONS_PER_RECOGNIZER)
    assemblers = math.ceil(readers / READERS_PER_ASSEMBLER)
    others = (recognizers + assemblers) * HELPER_CPU + replicas * replica_cpus(model)
    if elastic:
        share = min(1.0, (cores - room) / 2 / others)
        reader_cpus = min(1.0, max(room, 0.5) / busy)
    else:
        share = min(1.0, (cores // 2) / (others + busy * READER_CPU))
        reader_cpus = READER_CPU * share
    pool = partial(_pool, elastic=elastic)
    return Pools(
        plan={"num_cpus": _rounded(HELPER_CPU * share), "compute": TaskPoolStrategy(assemblers)},
        read=pool(readers, reader_cpus, max_tasks_in_flight_per_actor=2),
        recognize=pool(
            recognizers,
            HELPER_CPU * share,
            max_tasks_in_flight_per_actor=ROWS_PER_RECOGNIZER,
            max_concurrent_calls_per_actor=ROWS_PER_RECOGNIZER,
        ),
        assemble=pool(assemblers, HELPER_CPU * share, max_tasks_in_flight_per_actor=8),
        embed=pool(max(1, embedders), reader_cpus, max_tasks_in_flight_per_actor=2)
        | ({"num_gpus": 1} if settings.gpu else {}),
        replica_cpus=_rounded(replica_cpus(model) * share),
        readers=readers,
        window=window // recognizers,
    )


def _rounded(cpus: float) -> float:
    return math.floor(cpus * 1000 + 1e-6) / 1000  # Ray refuses finer fractions


def _pool(size: int, cpus: float, *, elastic: bool, **strategy: Any) -> dict[str, Any]:
    actors = ActorPoolStrategy(min_size=1 if elastic else size, max_size=size, **strategy)
    return {"compute": actors, "num_cpus": _rounded(cpus)}
