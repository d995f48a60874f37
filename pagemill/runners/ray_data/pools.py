"""How many actors each stage gets.

On a cluster of fixed size, each core gets a reader and, for a CPU model, a slot: whichever has
work uses the core, so neither text nor scans leave it idle. All the reservations together are at
most half of the CPUs. The other half is for tasks (Plan's, and those a user adds).

On one that can grow, actors reserve about what they use, which is what makes Ray bring nodes, and
the pools follow the work. A little of each core is left over, so that the light stages always fit.
"""

import math
from functools import partial
from operator import mul
from typing import Any, NamedTuple

from msgspec.structs import replace
from ray.data import ActorPoolStrategy, TaskPoolStrategy

from pagemill.config import Config
from pagemill.inference.engine import ModelSpec
from pagemill.inference.registry import configured_model
from pagemill.runners.ray_cluster.resources import can_grow, largest
from pagemill.runners.ray_serve.sizing import (
    QUEUE_DEPTH,
    embedder_replicas,
    most_replicas,
    replica_cpus,
)
from pagemill.stages.cascade import first_pass_config
from pagemill.stages.pipeline import ASSEMBLE, EMBED, PARSE, PLAN, RECOGNIZE

READER_CPU = 0.2
HELPER_CPU = 0.05  # above zero, which keeps actors off a head that has no CPUs
ELASTIC_CPU = 0.95  # of a reader or an embedder
ELASTIC_HELPER_CPU = 0.02
BYTES_PER_READER = 200_000  # less is read before another reader has started
READERS_PER_ASSEMBLER = 4
EMBEDDERS_PER_READER = 8
READERS_PER_EMBEDDING_CLIENT = 2
MOST_CLIENTS = 16  # of an embedding server whose size we are not told
REGIONS_PER_RECOGNIZER = 256  # in flight; each recognizer is one event loop on one core
ROWS_PER_RECOGNIZER = 64  # held at once, so that a slow reply holds up only its own row


class FirstPass(NamedTuple):
    """The replicas of a cascade's CPU model."""

    config: Config
    replica_cpus: float
    window: int


class Pools(NamedTuple):
    options: dict[str, dict[str, Any]]  # of `map_batches`, by the stage that the pool runs
    replica_cpus: float
    readers: int  # at most
    window: int  # regions in flight from one recognizer
    first_pass: FirstPass | None
    is_elastic: bool
    has_given_readers: bool

    def readers_for(self, size: int) -> int:
        return self.readers if self.has_given_readers else min(self.readers, _worthwhile(size))

    def sizes_for(self, size: int) -> dict[str, tuple[int, int]]:
        """The least and most actors of the pools that grow with the `size` that is listed."""
        readers = self.readers_for(size)
        most = {PARSE.name: readers, ASSEMBLE.name: math.ceil(readers / READERS_PER_ASSEMBLER)}
        return {stage: (1 if self.is_elastic else count, count) for stage, count in most.items()}


def with_max_replicas(config: Config) -> Config:
    """Sets `serving.max_replicas`, if the user has not, to fill the nodes that may yet come."""
    model, serving = configured_model(config), config.serving
    embeds = embedder_replicas(config)
    if serving.max_replicas or model.single or not (can_grow() or (embeds and model.gpu)):
        return config
    cores = config.workers or largest("CPU")
    most = largest("GPU") - embeds if model.gpu else cores // model.slots
    return replace(config, serving=replace(serving, max_replicas=max(1, most)))


def size_pools(config: Config, size: int, *, may_grow: bool = False) -> Pools:
    """`size` is the bytes to read. If it may grow, each actor's share leaves room for that."""
    cores, elastic = largest("CPU"), can_grow()
    worthwhile = cores if may_grow else _worthwhile(size)
    readers = config.workers or max(1, min(cores, worthwhile))
    on_cores = config.embed and config.embedding.on_cpu
    embedders = (
        (config.workers or max(1, cores)) if on_cores else _embedding_clients(config, readers)
    )
    if elastic and on_cores and not config.workers:  # they share the cores, as they do the work
        readers = min(readers, math.ceil(cores / EMBEDDERS_PER_READER))
        embedders = cores - readers
    # As wide as the most replicas allowed can take, or Serve would never see the demand for them.
    first = first_pass_config(config)
    served = [config, with_max_replicas(first)] if first else [config]
    models, replicas = list(map(configured_model, served)), list(map(most_replicas, served))
    windows = [n * model.slots * QUEUE_DEPTH for n, model in zip(replicas, models, strict=True)]
    recognizers = math.ceil(max(windows) / REGIONS_PER_RECOGNIZER)
    assemblers = math.ceil(readers / READERS_PER_ASSEMBLER)
    if elastic:
        busy, helper, *replica = ELASTIC_CPU, ELASTIC_HELPER_CPU, *map(_elastic_cpus, models)
    else:
        wanted = READER_CPU, HELPER_CPU, *map(replica_cpus, models)
        counts = readers + embedders, recognizers + assemblers, *replicas
        share = min(1.0, (cores // 2) / sum(map(mul, wanted, counts)))
        busy, helper, *replica = (_rounded(cpus * share) for cpus in wanted)
    pool = partial(_pool, elastic=elastic)
    waiting: dict[str, Any] = dict.fromkeys(
        ("max_tasks_in_flight_per_actor", "max_concurrent_calls_per_actor"), ROWS_PER_RECOGNIZER
    )
    options = {
        PLAN.name: {"num_cpus": helper, "compute": TaskPoolStrategy(assemblers)},
        PARSE.name: pool(readers, busy, max_tasks_in_flight_per_actor=2),
        RECOGNIZE.name: pool(recognizers, helper, **waiting),
        ASSEMBLE.name: pool(assemblers, helper, max_tasks_in_flight_per_actor=8),
        EMBED.name: (
            pool(embedders, busy, max_tasks_in_flight_per_actor=2, max_concurrent_calls_per_actor=1)
            if on_cores
            else pool(max(1, embedders), helper, **waiting)  # so that batches cross documents
        ),
    }
    windows = [max(1, window // recognizers) for window in windows]
    first_pass = FirstPass(served[1], replica[1], windows[1]) if first else None
    pools = Pools(
        options, replica[0], readers, windows[0], first_pass, elastic, bool(config.workers)
    )
    for stage, (_, count) in pools.sizes_for(size).items():
        in_flight = options[stage]["compute"].max_tasks_in_flight_per_actor
        options[stage] = pool(
            count, options[stage]["num_cpus"], max_tasks_in_flight_per_actor=in_flight
        )
    return pools


def _worthwhile(size: int) -> int:
    return 1 + size // BYTES_PER_READER


def _elastic_cpus(model: ModelSpec) -> float:
    """A replica reserves no more CPU than a reader, so that it fits where one has stopped."""
    return 0 if model.gpu else ELASTIC_HELPER_CPU if model.single else ELASTIC_CPU


def _embedding_clients(config: Config, readers: int) -> int:
    """The actors that call an embedder elsewhere: one for each GPU, or for every few readers."""
    if not config.embed:
        return 0
    usual = min(math.ceil(readers / READERS_PER_EMBEDDING_CLIENT), MOST_CLIENTS)
    return embedder_replicas(config) or config.embedding.max_replicas or usual


def _rounded(cpus: float) -> float:
    return math.floor(cpus * 1000 + 1e-6) / 1000  # Ray refuses finer fractions


def _pool(size: int, cpus: float, *, elastic: bool, **strategy: Any) -> dict[str, Any]:
    actors = ActorPoolStrategy(min_size=1 if elastic else size, max_size=size, **strategy)
    return {"compute": actors, "num_cpus": cpus}
