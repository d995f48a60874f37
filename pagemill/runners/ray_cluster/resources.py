"""How many cores and GPUs the cluster has, or may come to have."""

import math

import ray

from pagemill.inference.vlm.backend_choice import no_gpu

NODE_ID = "ray.io/node-id"  # a label of every node
NODE_GROUP = "ray.io/node-group"  # the label of a node that `ray up` or KubeRay started
# An autoscaler does not tell Ray its limits, so they are taken to be those of cluster.yaml.
AUTOSCALED = {"CPU": 512, "GPU": 8}


def can_grow() -> bool:
    alone = not ray.cluster_resources().get("CPU")  # such a head waits for nodes from somewhere
    return alone or any(NODE_GROUP in node["Labels"] for node in ray.nodes())


def largest(resource: str) -> int:
    now = math.floor(ray.cluster_resources().get(resource, 0))
    return max(now, AUTOSCALED[resource]) if can_grow() else now


def require_gpu(model: str) -> None:
    if not largest("GPU"):
        raise no_gpu(model, "the cluster has none, and no autoscaler that could bring one")
