"""Finds or starts a node of each kind, runs checks on it, and compares its versions."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeVar

import ray

from pagemill.errors import PagemillError
from pagemill.preflight.findings import CheckError
from pagemill.runners.ray_cluster.resources import NODE_GROUP, NODE_ID

UNLABELLED_SECONDS = 60.0  # for a node to join a head that is alone and shows no autoscaler
FREE_SECONDS = 60.0  # for a GPU to come free
T = TypeVar("T")
# The libraries whose objects pass between nodes, or that decide the output.
LIBRARIES = (
    *("ray", "pyarrow", "msgspec", "numpy", "deltalake", "s3fs"),
    *("pymupdf", "python-pptx", "pillow", "rapidocr", "onnxruntime", "tokenizers"),
)
Versions = dict[str, str]


class Node(NamedTuple):
    id: str
    name: str
    group: str | None  # of the autoscaler, whose nodes are alike
    has: frozenset[str]  # CPU, GPU

    @classmethod
    def of(cls, found: dict[str, Any]) -> Self:
        group = found["Labels"].get(NODE_GROUP)
        name = f"{group or 'node'} {found['NodeManagerAddress']}"
        has = frozenset(kind for kind in ("CPU", "GPU") if found["Resources"].get(kind))
        return cls(found["NodeID"], name, group, has)

    def run(self, work: Callable[..., T], *arguments: object, gpu: bool = False) -> T:
        options: dict[str, Any] = {"num_cpus": 0, "label_selector": {NODE_ID: self.id}}
        if gpu:
            self._wait_for_gpu(options)
        # A worker that has used a GPU must end, or it would keep some of its memory.
        task = ray.remote(max_retries=0, max_calls=int(gpu), num_gpus=int(gpu), **options)(
            lambda: work(*arguments)
        )
        result: T = ray.get(task.remote())
        return result

    def _wait_for_gpu(self, options: dict[str, Any]) -> None:
        turn = ray.remote(num_gpus=1, **options)(lambda: None).remote()
        if not ray.wait([turn], timeout=FREE_SECONDS)[0]:
            ray.cancel(turn)
            remedy = "end the job or Serve application that holds them; `ray status` shows it"
            raise CheckError(f"none of its GPUs came free in {FREE_SECONDS:g} s", remedy)


def kinds_of_node() -> list[Node]:
    """Returns a node of each autoscaler group, and every node that was started by hand."""
    nodes = [Node.of(found) for found in ray.nodes() if found["Alive"]]
    kinds = list({node.group or node.id: node for node in nodes if node.has}.values())
    names = [node.name for node in kinds]
    return [
        node._replace(name=f"{node.name}/{node.id[:6]}") if names.count(node.name) > 1 else node
        for node in kinds
    ]


class NodeRequest:
    """Makes the autoscaler bring a node that has CPUs, or a GPU."""

    def __init__(self, resource: str) -> None:
        self.resource = resource
        wanted: dict[str, Any] = {"num_cpus": 0, f"num_{resource.lower()}s": 1}
        task = ray.remote(**wanted)(lambda: ray.get_runtime_context().get_node_id())
        self._arrival = task.remote()

    def wait(self, seconds: float) -> Node:
        if not any(NODE_GROUP in node["Labels"] for node in ray.nodes()):
            seconds = min(seconds, UNLABELLED_SECONDS)
        if not ray.wait([self._arrival], timeout=seconds)[0]:
            ray.cancel(self._arrival)
            raise CheckError(
                f"no node with a {self.resource} came in {seconds:g} s",
                "`ray status`, and `ray monitor cluster.yaml` or the pods' events, say why: most "
                "often a quota, the head's role, or no such node type",
            )
        node_id = ray.get(self._arrival)
        return next(Node.of(found) for found in ray.nodes() if found["NodeID"] == node_id)


def version_probe() -> Callable[[], Versions]:
    """Returns a function that lists versions. Ray sends it by value, so it needs no pagemill."""
    libraries = LIBRARIES

    def versions() -> dict[str, str]:
        import contextlib
        import hashlib
        import importlib.metadata
        import importlib.util
        import pathlib
        import platform

        found = {"Python": platform.python_version()}
        for name in libraries:
            with contextlib.suppress(importlib.metadata.PackageNotFoundError):
                found[name] = importlib.metadata.version(name)
        # Installs from two commits have one version number.
        if (spec := importlib.util.find_spec("pagemill")) and spec.origin:
            files = sorted(pathlib.Path(spec.origin).parent.rglob("*.py"))
            source = b"".join(file.read_bytes() for file in files)
            found["pagemill"] = hashlib.sha256(source).hexdigest()[:8]
        return found

    return versions


def compare_versions(driver: Versions, node: Versions) -> str:
    if "pagemill" not in node:
        raise PagemillError("pagemill is not installed")
    # A library may be absent by choice, as onnxruntime is where onnxruntime-gpu replaces it.
    differing = [name for name in driver if node.get(name, driver[name]) != driver[name]]
    if differing:
        told = (f"{name} is {node[name]}, and {driver[name]} on the driver" for name in differing)
        raise PagemillError("; ".join(told))
    return (
        f"as on the driver: Python {node['Python']}, Ray {node['ray']}, "
        f"pagemill's source {node['pagemill']}"
    )
