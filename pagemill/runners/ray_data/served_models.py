"""The Serve applications of a run. Serve takes seconds to start, and most runs need no OCR."""

from contextlib import ExitStack
from uuid import uuid4

from pagemill.inference.registry import checked_model
from pagemill.runners.ray_data.pools import Pools
from pagemill.runners.ray_serve.sizing import embedder_replicas, serving_config
from pagemill.stages.cascade import FIRST_PASS
from pagemill.stages.context import RunSpec
from pagemill.stages.pipeline import EMBED, RECOGNIZE


class ServedModels:
    def __init__(self) -> None:
        self.applications: dict[str, str] = {}  # by stage
        self._name, self._running = f"pagemill-{uuid4().hex[:12]}", ExitStack()

    def start_what_is_needed_now(self, spec: RunSpec, pools: Pools) -> None:
        config = spec.config
        if spec.needs_ocr and pools.first_pass:
            checked_model(pools.first_pass.config)
        if spec.embedding and config.embedding.is_served and EMBED.name not in self.applications:
            self._start_embedder(spec)
        if config.serving.application or config.serving.min_replicas:
            self.start_ocr(spec, pools)

    def start_ocr(self, spec: RunSpec, pools: Pools) -> None:
        """A cascade's CPU model has its own application, so that it scales without the GPUs."""
        if not spec.needs_ocr or RECOGNIZE.name in self.applications:
            return
        from pagemill.runners.ray_serve.client import model_application

        served = {RECOGNIZE.name: model_application(spec.config, self._name, pools.replica_cpus)}
        if first := pools.first_pass:
            name = f"{self._name}-cpu"
            served[FIRST_PASS] = model_application(first.config, name, first.replica_cpus)
        self.applications |= {key: self._running.enter_context(own) for key, own in served.items()}

    def _start_embedder(self, spec: RunSpec) -> None:
        from pagemill.runners.ray_serve.client import model_application

        config, role = spec.config, spec.embedding
        assert role
        most = embedder_replicas(config, beside_ocr=spec.needs_ocr)
        own = serving_config(config, role, min(config.serving.min_replicas, 1), most)
        served = model_application(own, f"{self._name}-embed", role=role)
        self.applications[EMBED.name] = self._running.enter_context(served)

    def close(self) -> None:
        self.applications = {}
        self._running.close()
