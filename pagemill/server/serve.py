"""`serve`: the API in front of a model's Serve application.

The command holds its port itself. A cluster's Serve proxy keeps the address that it was first
started with, and a cluster that runs batch jobs has none, so `--port` could not be kept through it.
"""

import asyncio
import os
import socket
from collections.abc import Callable, Mapping
from functools import cache, partial

from fastapi import FastAPI

from pagemill.config import Config, Settings, build_config
from pagemill.errors import PagemillError, describe
from pagemill.inference.embedding.record import EmbeddingRecord
from pagemill.inference.engine import Engine, Faults, Inputs, Result
from pagemill.inference.registry import checked_model, configured_model, embedding_record
from pagemill.inference.vlm.adapter import Task
from pagemill.runners.ray_cluster.connection import connected, will_start_cluster
from pagemill.runners.ray_cluster.environment import quiet_ray
from pagemill.runners.ray_data.pools import with_max_replicas
from pagemill.runners.ray_serve.client import ModelClient, is_running, model_applications
from pagemill.runners.ray_serve.deployment import most_replicas
from pagemill.server.api import create_api
from pagemill.server.app import KEY_VARIABLE, is_loopback, server_of, url_of
from pagemill.server.documents import DocumentService
from pagemill.server.scheduler import Scheduler
from pagemill.stages.context import RunSpec
from pagemill.stages.embed import embed_texts
from pagemill.stages.pipeline import EMBED, RECOGNIZE

DEFAULTS = {"serving.min_replicas": 1}  # someone is waiting, so one replica stays loaded


def run_service(settings: Settings, listener: socket.socket, say: Callable[[str], None]) -> None:
    """Serves the API until the process is interrupted."""
    config = build_config(DEFAULTS, settings)
    checked_model(config, here=will_start_cluster())
    host, port, *_ = listener.getsockname()
    if not is_loopback(host) and not os.environ.get(KEY_VARIABLE):
        say(f"warning    whoever can reach {host} may use this server; set {KEY_VARIABLE}")
    with quiet_ray(), connected():
        spec = RunSpec(with_max_replicas(config), embedding_record(config))
        with model_applications(spec, f"pagemill-{socket.gethostname()}-{port}") as applications:
            models = ServedModels(spec, applications)
            app = models.api(local_only=is_loopback(host))
            say(f"serving    {url_of(listener)}")
            if name := applications.get(RECOGNIZE.name):
                say(f"model      {config.model}; jobs share it by serving.application={name}")
            asyncio.run(_serve(app, listener, models))


class ServedModels:
    """The models behind the API, given the Serve application of each stage that has one."""

    def __init__(self, spec: RunSpec, applications: Mapping[str, str]) -> None:
        self._config, self._applications, self._loading = spec.config, applications, False
        self._ocr = _LazyClient(applications.get(RECOGNIZE.name, ""), spec.config, None)
        name = applications.get(EMBED.name)
        embedder = _LazyClient(name, spec.config, spec.embedding) if name else None
        window = most_replicas(spec.config) * configured_model(spec.config).slots
        self._scheduler = Scheduler(spec, self._ocr, window, embedder)

    def api(self, *, local_only: bool) -> FastAPI:
        service, key = DocumentService(self._config, self._scheduler), os.environ.get(KEY_VARIABLE)
        # A key keeps other sites' pages out too, and lets a local proxy pass its own name.
        local_only = local_only and not key
        return create_api(self._config, service, self.is_ready, key=key, local_only=local_only)

    async def load(self) -> None:
        """Returns when the models have loaded, and raises if one could not."""
        self._loading = True
        if RECOGNIZE.name in self._applications:
            await self._ocr.infer(Task.PAGE, [])
        if self._scheduler.context.embedder:
            await embed_texts(["."], self._scheduler.context)
        self._loading = False

    async def is_ready(self) -> bool:
        names = self._applications.values()
        return not self._loading and await asyncio.to_thread(all, map(is_running, names))


class _LazyClient(Engine):
    """Finds its application on first use. Its errors are the server's, and never a request's."""

    def __init__(self, application: str, config: Config, embedding: EmbeddingRecord | None) -> None:
        self._client = cache(partial(ModelClient, application, config, embedding))

    async def infer(self, task: str, inputs: Inputs, faults: Faults = ()) -> list[Result]:
        try:
            return await self._client().infer(task, inputs, faults)
        except Exception as wrapped:
            error = getattr(wrapped, "cause", wrapped)  # as the replica raised it
            cause = str(error) if isinstance(error, PagemillError) else describe(error)
            raise PagemillError(cause) from None


async def _serve(app: FastAPI, listener: socket.socket, models: ServedModels) -> None:
    """Answers requests while the models load, and stops if that fails."""
    server = server_of(app)

    def stop_if_failed(loading: asyncio.Task[None]) -> None:
        if not loading.cancelled() and loading.exception():
            server.should_exit = True

    loading = asyncio.create_task(models.load())
    loading.add_done_callback(stop_if_failed)
    await server.serve([listener])
    if loading.done():
        loading.result()
