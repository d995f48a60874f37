"""Whether a GPU can ever come to this cluster."""

import ray

from pagemill.models.engines.choice import no_gpu

NODE_GROUP = "ray.io/node-group"  # the label of a node that `ray up` or KubeRay started


def require_gpu(model: str) -> None:
    """An autoscaler may bring one, so with an autoscaler the run waits."""
    autoscaled = any(NODE_GROUP in node["Labels"] for node in ray.nodes())
    if not (ray.cluster_resources().get("GPU") or autoscaled):
        raise no_gpu(model, "the cluster has none, and no autoscaler to bring one")
