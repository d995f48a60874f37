"""How many replicas each model gets, and what they reserve. Serve is not imported for it.

Models that share a cluster's GPUs each get a fixed share. Otherwise the first to scale up would
take them all, and wait for the next stage, which waits for a GPU.
"""

import math

import ray
from msgspec.structs import replace

from pagemill.config import Config, Serving
from pagemill.errors import UsageError
from pagemill.inference.engine import ModelSpec
from pagemill.inference.registry import RERANKER, Role, configured_model, engine_config
from pagemill.runners.ray_cluster.resources import largest

# Requests that a replica holds for each slot. Serve's router sleeps when every replica is full,
# so the next region must already be in the replica when a slot comes free.
QUEUE_DEPTH = 3
CPU_SHARE = 0.2  # of each core that a replica uses; runners/ray_data/pools.py says why
GPUS_PER_EMBEDDER = 8  # beside an OCR model, which takes far longer for a page


def most_replicas(config: Config, role: Role = None) -> int:
    """`serving.max_replicas`, or as many replicas as fill the cluster's GPUs or cores now."""
    own = config.reranking if role == RERANKER else config.embedding
    if most := config.serving.max_replicas or (role and own.max_replicas):
        return max(most, config.serving.min_replicas)
    model, resources = configured_model(config, role), ray.cluster_resources()
    cores = config.workers or resources.get("CPU", 0)
    fitting = resources.get("GPU", 0) if model.gpu else cores / model.slots
    return max(1, 0 if model.single else math.ceil(fitting), config.serving.min_replicas)


def replica_cpus(model: ModelSpec) -> float:
    """A GPU's node need offer no CPUs, which keeps readers from holding on to it."""
    return 0 if model.gpu else CPU_SHARE * (1 if model.single else model.slots)


def embedder_replicas(config: Config, *, beside_ocr: bool = True) -> int:
    """The most GPUs that a run's embedder takes."""
    if not (config.embed and config.embedding.needs_gpu):
        return 0
    gpus, serving = largest("GPU"), config.serving
    is_shared = beside_ocr and config.ocr != "off" and configured_model(config).gpu
    if gpus < 1 + is_shared:
        raise _no_spare_gpu("embedding")
    if config.embedding.max_replicas:
        return min(config.embedding.max_replicas, gpus - is_shared)
    if not is_shared:
        return gpus
    taken = serving.max_replicas and max(serving.max_replicas, serving.min_replicas)
    return max(1, gpus - taken if taken else gpus // GPUS_PER_EMBEDDER)


def search_replicas(config: Config, *, embeds: bool, reranks: bool) -> tuple[int, int]:
    """The most GPUs of a search server's embedder, which has little to do, and of its reranker."""
    gpus = largest("GPU")
    embeds, reranks = embeds and config.embedding.needs_gpu, reranks and config.reranking.needs_gpu
    if gpus < embeds + reranks:
        raise _no_spare_gpu("embedding" if embeds else "reranking")
    wanted = config.embedding.max_replicas or (1 if reranks else gpus)
    embedders = min(wanted, gpus - reranks) if embeds else 0
    return embedders, (config.reranking.max_replicas or gpus - embedders) if reranks else 0


def serving_config(config: Config, role: Role, least: int, most: int) -> Config:
    """The config that `model_application` takes for the embedder or the reranker."""
    settings = config.reranking if role == RERANKER else config.embedding
    serving = Serving(settings.application, least, most or None, config.serving.wait_seconds)
    return replace(engine_config(config, role), serving=serving)


def _no_spare_gpu(section: str) -> UsageError:
    return UsageError(f"`{section}.gpu` needs a GPU of its own, and the cluster has none to spare")
