"""The Serve applications of a run. Serve takes seconds to start, and most runs need no OCR."""

from contextlib import ExitStack
from uuid import uuid4

from msgspec.structs import replace

from pagemill.inference.registry import checked_model
from pagemill.runners.ray_data.pools import Pools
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
        if spec.embedding and config.embedding.gpu and EMBED.name not in self.applications:
            from pagemill.runners.ray_serve.client import model_applications

            without_ocr = model_applications(replace(spec, rebuilding=True), self._name)
            self.applications |= self._running.enter_context(without_ocr)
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

    def close(self) -> None:
        self.applications = {}
        self._running.close()
