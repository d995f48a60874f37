"""How many actors each stage gets, from what the cluster has when the run starts.

Each core gets a reader and, for a CPU model, a slot: whichever has work uses the core, so
neither text nor scans leave it idle. All the reservations together come to half of the CPUs.
The other half is for tasks (Plan's, and those a user adds), which would otherwise never start.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import ray
from ray.data import ActorPoolStrategy

from pagemill.config import Config
from pagemill.models import find_model
from pagemill.serving.replica import QUEUE_DEPTH, most_replicas
from pagemill.sources.listing import Source

READER_CPU = 0.2
HELPER_CPU = 0.05  # above zero, which keeps actors off a head that has no CPUs
BYTES_PER_READER = 200_000  # less is read before another reader has started
READERS_PER_ASSEMBLER = 4
REGIONS_PER_RECOGNIZER = 256  # in flight; one event loop sends about a thousand a second
ROWS_PER_RECOGNIZER = 64  # held at once, so that a slow reply holds up only its own row


class Pools(NamedTuple):
    """Options for each stage's `map_batches`."""

    read: dict[str, Any]
    recognize: dict[str, Any]
    assemble: dict[str, Any]
    readers: int
    window: int  # regions in flight from one recognizer


def size_pools(sources: Sequence[Source], config: Config) -> Pools:
    cores = math.floor(ray.cluster_resources().get("CPU", 0))
    worthwhile = 1 + sum(source.size for source in sources) // BYTES_PER_READER
    readers = config.workers or max(1, min(cores, worthwhile))
    # As wide as the most replicas allowed can take, or Serve would never see the demand for them.
    window = most_replicas(config) * find_model(config.model).slots * QUEUE_DEPTH
    recognizers = math.ceil(window / REGIONS_PER_RECOGNIZER)
    # On a single core, a task's whole CPU is free only if nothing else reserves any.
    share = 0 if cores == 1 else 1
    return Pools(
        read=_pool(readers, READER_CPU * share, max_tasks_in_flight_per_actor=2),
        recognize=_pool(
            recognizers,
            HELPER_CPU * share,
            max_tasks_in_flight_per_actor=ROWS_PER_RECOGNIZER,
            max_concurrent_calls_per_actor=ROWS_PER_RECOGNIZER,
        ),
        assemble=_pool(
            math.ceil(readers / READERS_PER_ASSEMBLER),
            HELPER_CPU * share,
            max_tasks_in_flight_per_actor=8,
        ),
        readers=readers,
        window=window // recognizers,
    )


def _pool(size: int, cpus: float, **strategy: Any) -> dict[str, Any]:
    return {"compute": ActorPoolStrategy(size=size, **strategy), "num_cpus": cpus}
