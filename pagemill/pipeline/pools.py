"""How many actors each stage gets, from what the cluster has when the run starts.

Each core gets a reader and, for a CPU model, a slot: whichever has work uses the core, so
neither text nor scans leave it idle. All the reservations together are at most half of the CPUs.
The other half is for tasks (Plan's, and those a user adds), which would otherwise never start.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import ray
from ray.data import ActorPoolStrategy

from pagemill.config import Config
from pagemill.models import find_model
from pagemill.serving.replica import QUEUE_DEPTH, most_replicas, replica_cpus
from pagemill.sources.listing import Source

READER_CPU = 0.2
HELPER_CPU = 0.05  # above zero, which keeps actors off a head that has no CPUs
BYTES_PER_READER = 200_000  # less is read before another reader has started
READERS_PER_ASSEMBLER = 4
REGIONS_PER_RECOGNIZER = 256  # in flight; each recognizer is one event loop on one core
ROWS_PER_RECOGNIZER = 64  # held at once, so that a slow reply holds up only its own row


class Pools(NamedTuple):
    """Options for each stage's `map_batches`."""

    read: dict[str, Any]
    recognize: dict[str, Any]
    assemble: dict[str, Any]
    replica_cpus: float
    readers: int
    window: int  # regions in flight from one recognizer


def size_pools(sources: Sequence[Source], config: Config) -> Pools:
    cores = math.floor(ray.cluster_resources().get("CPU", 0))
    worthwhile = 1 + sum(source.size for source in sources) // BYTES_PER_READER
    readers = config.workers or max(1, min(cores, worthwhile))
    # As wide as the most replicas allowed can take, or Serve would never see the demand for them.
    model, replicas = find_model(config.model), most_replicas(config)
    window = replicas * model.slots * QUEUE_DEPTH
    recognizers = math.ceil(window / REGIONS_PER_RECOGNIZER)
    assemblers = math.ceil(readers / READERS_PER_ASSEMBLER)
    wanted = readers * READER_CPU + (recognizers + assemblers) * HELPER_CPU
    share = _reservable_share(wanted + replicas * replica_cpus(model), cores)
    return Pools(
        read=_pool(readers, READER_CPU * share, max_tasks_in_flight_per_actor=2),
        recognize=_pool(
            recognizers,
            HELPER_CPU * share,
            max_tasks_in_flight_per_actor=ROWS_PER_RECOGNIZER,
            max_concurrent_calls_per_actor=ROWS_PER_RECOGNIZER,
        ),
        assemble=_pool(
            assemblers,
            HELPER_CPU * share,
            max_tasks_in_flight_per_actor=8,
        ),
        replica_cpus=_rounded(replica_cpus(model) * share),
        readers=readers,
        window=window // recognizers,
    )


def _reservable_share(wanted: float, cores: int) -> float:
    """How much of what the actors want they get, so that a whole CPU stays free for a task."""
    if cores == 0:  # a head alone: what is reserved is what makes the autoscaler bring nodes
        return 1.0
    return min(1.0, (cores // 2) / wanted)


def _rounded(cpus: float) -> float:
    return math.floor(cpus * 1000 + 1e-6) / 1000  # Ray refuses finer fractions


def _pool(size: int, cpus: float, **strategy: Any) -> dict[str, Any]:
    return {"compute": ActorPoolStrategy(size=size, **strategy), "num_cpus": _rounded(cpus)}
