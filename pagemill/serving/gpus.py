"""Whether a GPU can ever come to this cluster."""

import ray
from ray._private.state import state

from pagemill.models.engines.choice import no_gpu

NODE_GROUP = "ray.io/node-group"  # the label of a node that `ray up` or KubeRay started


def require_gpu(model: str) -> None:
    """An autoscaler may bring one, so with an autoscaler the run waits."""
    resources, limits = ray.cluster_resources(), state.get_max_resources_from_cluster_config()
    if limits is None:  # most autoscalers do not tell Ray theirs
        autoscaled = any(NODE_GROUP in node["Labels"] for node in ray.nodes())
        may_come = autoscaled or not resources.get("CPU")  # a head alone waits for its nodes
    else:
        may_come = bool(limits.get("GPU"))
    if not (resources.get("GPU") or may_come):
        raise no_gpu(model, "the cluster has none, and no autoscaler that could bring one")
