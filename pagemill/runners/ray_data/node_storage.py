"""The disks of the nodes: whether they see the driver's folders, and their downloads."""

import os
from collections.abc import Iterable
from itertools import islice
from typing import Self

import ray
from msgspec import Struct
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from pagemill.errors import PagemillError
from pagemill.sources.fetcher import Downloads
from pagemill.sources.source import Source
from pagemill.sources.storage import is_local, locate

CLEAN_UP_SECONDS = 10
PROBES = 8  # listed files; one or two may really have gone


class Probe(Struct, frozen=True):
    """A place on the driver's disk that other nodes need too. Nodes come at any time, so each
    worker looks for itself."""

    name: str = ""
    node: str = ""
    paths: tuple[str, ...] = ()  # files in it

    @classmethod
    def of(cls, name: str, *urls: str) -> Self:
        paths = tuple(path for fs, path in map(locate, urls) if is_local(fs))
        return cls(name, ray.get_runtime_context().get_node_id(), paths)

    @classmethod
    def of_sources(cls, sources: Iterable[Source]) -> Self:
        listed = list(islice((source for source in sources if source.version), PROBES))
        return cls.of(listed[0].uri, *(os.fsdecode(s.address) for s in listed)) if listed else cls()

    def require(self) -> None:
        if not self.paths or any(map(os.path.exists, self.paths)):
            return
        if ray.get_runtime_context().get_node_id() != self.node:
            raise PagemillError(
                f"the node {ray.util.get_node_ip_address()} cannot see {self.name}: on a cluster, "
                "use a bucket, or a folder that every node mounts at the same path"
            )


def remove_downloads() -> None:
    """Empties each node's download folder, since Ray's workers get no chance to clean up."""
    remove = ray.remote(num_cpus=0, max_retries=0)(lambda: Downloads().trim())
    nodes = [node["NodeID"] for node in ray.nodes() if node["Alive"]]
    places = [NodeAffinitySchedulingStrategy(node, soft=False) for node in nodes]
    tasks = [remove.options(scheduling_strategy=place).remote() for place in places]
    ray.wait(tasks, num_returns=len(tasks), timeout=CLEAN_UP_SECONDS)
