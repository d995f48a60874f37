"""The deployment: a replica loads one model, once."""

import math
from typing import Any

import ray
from ray import serve

from pagemill.config import Config, build_config
from pagemill.errors import PagemillError, UsageError
from pagemill.models import find_model, load_engine
from pagemill.models.model import Model
from pagemill.steps.recognizing import Answer, EngineSlots

# Requests that a replica holds for each slot. Serve's router sleeps when every replica is full,
# so the next region must already be in the replica when a slot comes free.
QUEUE_DEPTH = 3
CPU_SHARE = 0.2  # of each core that a replica uses; pipeline/pools.py says why
IDLE_SECONDS = 120  # before an idle replica is released, which is also how a dead job's ones go


class ModelReplica:
    def __init__(self, model: str, languages: tuple[str, ...] = ()) -> None:
        self._model = model
        self._languages = languages
        self._engine: EngineSlots | PagemillError
        try:
            self._engine = EngineSlots(load_engine(model, languages), find_model(model).slots)
        except PagemillError as error:
            # Kept for the first request. Serve would restart the replica for ever, unseen.
            self._engine = error

    async def recognize(self, image: bytes, model: str, languages: tuple[str, ...] = ()) -> Answer:
        if model != self._model:  # or a job would store this model's text under another's name
            raise UsageError(f"the Serve application runs `{self._model}`, not `{model}`")
        if set(languages) != set(self._languages) and find_model(model).load_for:
            served, asked = (",".join(codes) or "none" for codes in (self._languages, languages))
            raise UsageError(f"the Serve application's `lang` is {served}, not {asked}")
        if isinstance(self._engine, PagemillError):
            raise self._engine
        return await self._engine.ask(image)


def most_replicas(config: Config) -> int:
    """Unless told: as many as fill the GPUs, or the cores, that the cluster has now."""
    if config.serving.max_replicas:
        return max(config.serving.max_replicas, config.serving.min_replicas)
    model, resources = find_model(config.model), ray.cluster_resources()
    cores = config.workers or resources.get("CPU", 0)
    fitting = resources.get("GPU", 0) if model.gpu else cores / model.slots
    return max(1, math.ceil(fitting), config.serving.min_replicas)


def replica_cpus(model: Model) -> float:
    return CPU_SHARE * (1 if model.gpu else model.slots)


def application(config: Config, cpus: float | None = None) -> serve.Application:
    model = find_model(config.model)
    cpus = replica_cpus(model) if cpus is None else cpus
    options: dict[str, Any] = {
        # Ray shows a replica only the GPU that it was given.
        "ray_actor_options": {"num_gpus": int(model.gpu), "num_cpus": cpus},
        "max_ongoing_requests": model.slots * QUEUE_DEPTH,
        "autoscaling_config": {
            "min_replicas": config.serving.min_replicas,
            "max_replicas": most_replicas(config),
            "target_ongoing_requests": model.slots,
            "look_back_period_s": 12,
            "upscale_delay_s": 2,
            "downscale_delay_s": IDLE_SECONDS,
        },
        "graceful_shutdown_wait_loop_s": 0.1,
        "logging_config": {"log_level": "WARNING", "enable_access_log": False},
    }
    return serve.deployment(**options)(ModelReplica).bind(config.model, config.lang)


def build(args: dict[str, Any]) -> serve.Application:
    """The `import_path` of the configs in `serve/`; `args` are pagemill settings."""
    return application(build_config(args))
