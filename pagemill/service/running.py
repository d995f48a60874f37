"""`serve`: the API in front of a model's Serve application.

The command holds its port itself. A cluster's Serve proxy keeps the address that it was first
started with, and a cluster that runs batch jobs has none, so `--port` could not be kept through it.
`build` is the same API as a Serve deployment, for a cluster that is set up for one.
"""

import asyncio
import os
import socket
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

from fastapi import FastAPI
from ray import serve

from pagemill.config import Config, Settings, build_config, given_settings
from pagemill.errors import PagemillError, UsageError, describe
from pagemill.models import checked_model, configured_model
from pagemill.models.dialects.dialect import Task
from pagemill.pipeline.cluster import connected, will_start_cluster
from pagemill.pipeline.pools import with_room_for_replicas
from pagemill.pipeline.quiet import quiet_ray
from pagemill.service.api import create_api
from pagemill.service.desk import Desk
from pagemill.service.lanes import Lanes
from pagemill.service.web import KEY_VARIABLE, is_loopback, server_of, url_of
from pagemill.serving.binding import listen_on_node_address
from pagemill.serving.client import ModelClient, is_running, model_application
from pagemill.serving.replica import most_replicas
from pagemill.steps.asking import Answer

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
            model = _Model(config, application)
            app = _api(config, model, local_only=is_loopback(host))
            say(f"serving    {url_of(listener)}")
            if application:
                say(
                    f"model      {config.model}; jobs share it by serving.application={application}"
                )
            asyncio.run(_serve(app, listener, model))


def build(args: dict[str, Any]) -> serve.Application:
    """The `import_path` of `serve/api.yaml`; `args` are pagemill settings."""
    given_settings(None, args, "serve")
    config = build_config(args)
    if config.ocr != "off" and not config.serving.application:
        raise UsageError("the API's deployment needs `serving.application`, which runs its model")

    def api() -> FastAPI:
        listen_on_node_address()
        own = build_config(given_settings(None, args))  # secrets are the replica's to find
        return _api(own, _Model(own, own.serving.application), local_only=False)

    # One replica, since it holds the jobs. Serve's queue would hide ours, and its 429.
    options: dict[str, Any] = {"name": "Api", "max_ongoing_requests": 100 * config.service.queue}
    return serve.deployment(**options)(serve.ingress(api)()).bind()


class _Model:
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


def _api(config: Config, model: _Model, *, local_only: bool) -> FastAPI:
    window = most_replicas(config) * configured_model(config).slots
    desk, key = Desk(config, Lanes(config, model.ask, window)), os.environ.get(KEY_VARIABLE)
    # A key keeps other sites' pages out too, and lets a proxy on this machine pass its own name.
    return create_api(config, desk, model.is_ready, key=key, local_only=local_only and not key)


async def _serve(app: FastAPI, listener: socket.socket, model: _Model) -> None:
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
