"""`serve`: the API in front of a model's Serve application.

The command holds its port itself. A cluster's Serve proxy keeps the address that it was first
started with, and a cluster that runs batch jobs has none, so `--port` could not be kept through it.
"""

import asyncio
import os
import socket
from collections.abc import Callable, Sequence
from contextlib import nullcontext

from fastapi import FastAPI

from pagemill.config import Config, Settings, build_config
from pagemill.errors import PagemillError, describe
from pagemill.inference.registry import checked_model, configured_model
from pagemill.inference.slots import Answer
from pagemill.inference.vlm.adapter import Task
from pagemill.runners.ray_cluster.connection import connected, will_start_cluster
from pagemill.runners.ray_cluster.logs import quiet_ray
from pagemill.runners.ray_data.pools import with_room_for_replicas
from pagemill.runners.ray_serve.client import ModelClient, is_running, model_application
from pagemill.runners.ray_serve.deployment import most_replicas
from pagemill.server.admission import DocumentService
from pagemill.server.api import create_api
from pagemill.server.app import KEY_VARIABLE, is_loopback, server_of, url_of
from pagemill.server.scheduler import Scheduler

DEFAULTS = {"serving.min_replicas": 1}  # someone is waiting, so one replica stays loaded


def run_service(settings: Settings, listener: socket.socket, say: Callable[[str], None]) -> None:
    """Until it is interrupted."""
    config = build_config(DEFAULTS, settings)
    checked_model(config, here=will_start_cluster())
    host, port, *_ = listener.getsockname()
    if not is_loopback(host) and not os.environ.get(KEY_VARIABLE):
        say(f"warning    whoever can reach {host} may use this server; set {KEY_VARIABLE}")
    with quiet_ray(), connected():
        config = with_room_for_replicas(config)
        served = model_application(config, f"pagemill-{socket.gethostname()}-{port}")
        with nullcontext() if config.ocr == "off" else served as application:
            model = ServedModel(config, application)
            app = served_api(config, model, local_only=is_loopback(host))
            say(f"serving    {url_of(listener)}")
            if application:
                say(
                    f"model      {config.model}; jobs share it by serving.application={application}"
                )
            asyncio.run(_serve(app, listener, model))


class ServedModel:
    """Whatever goes wrong with it is the server's trouble, and not a request's fault."""

    def __init__(self, config: Config, application: str | None) -> None:
        self._config = config
        self._application = None if config.ocr == "off" else application
        self._client: ModelClient | None = None
        self._waking = False

    async def wake(self) -> None:
        """Returns when a replica has loaded the model, and raises if it could not."""
        if self._application:
            self._waking = True
            await self.ask(Task.PAGE, [])
            self._waking = False

    async def is_ready(self) -> bool:
        if not self._application or self._waking:
            return not self._waking
        return await asyncio.to_thread(is_running, self._application)

    async def ask(self, task: Task, images: Sequence[bytes]) -> list[Answer]:
        assert self._application
        try:
            self._client = self._client or ModelClient(self._application, self._config)
            return await self._client.ask(task, images)
        except Exception as wrapped:
            error = getattr(wrapped, "cause", wrapped)  # as the replica raised it
            cause = str(error) if isinstance(error, PagemillError) else describe(error)
            raise PagemillError(cause) from None


def served_api(config: Config, model: ServedModel, *, local_only: bool) -> FastAPI:
    window = most_replicas(config) * configured_model(config).slots
    service, key = (
        DocumentService(config, Scheduler(config, model.ask, window)),
        os.environ.get(KEY_VARIABLE),
    )
    # A key keeps other sites' pages out too, and lets a proxy on this machine pass its own name.
    return create_api(config, service, model.is_ready, key=key, local_only=local_only and not key)


async def _serve(app: FastAPI, listener: socket.socket, model: ServedModel) -> None:
    """It answers while the model loads, and stops if that fails."""
    server = server_of(app)

    def stop_if_failed(waking: asyncio.Task[None]) -> None:
        if not waking.cancelled() and waking.exception():
            server.should_exit = True

    waking = asyncio.create_task(model.wake())
    waking.add_done_callback(stop_if_failed)
    await server.serve([listener])
    if waking.done():
        waking.result()
