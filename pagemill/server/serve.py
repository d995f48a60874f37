"""`serve`: starts the API and its models.

The command holds its port itself. A cluster's Serve proxy keeps the address that it was first
started with, and a cluster that runs batch jobs has none, so `--port` could not be kept through it.
"""

import asyncio
import os
import socket
from collections.abc import Callable
from contextlib import ExitStack, closing

from fastapi import FastAPI

from pagemill.config import Config, Settings, build_config
from pagemill.garbage_collection import tune_collector
from pagemill.inference.registry import checked_model, configured_model
from pagemill.server.api import create_api
from pagemill.server.app import is_loopback, server_of, url_of, warn_if_open
from pagemill.server.documents import DocumentService
from pagemill.server.job_folder import JobFolder
from pagemill.server.keys import Keys, main_key
from pagemill.server.served_out import OutOptions, served_out
from pagemill.server.upload_models import UploadModels, local_models

DEFAULTS = {"serving.min_replicas": 1}  # someone is waiting, so one replica stays loaded

Say = Callable[[str], None]


def run_service(
    settings: Settings, listener: socket.socket, say: Say, options: OutOptions | None = None
) -> None:
    """Serves the API, and the OUT of `options`, until the process is interrupted."""
    config, (host, port, *_) = build_config(DEFAULTS, settings), listener.getsockname()
    with ExitStack() as stack:
        folder = stack.enter_context(closing(JobFolder(config.service.folder, _place_of(listener))))
        out = stack.enter_context(served_out(options, settings)) if options else None
        keys = out.keys if out else Keys(main_key())
        warn_if_open(listener, keys, say)
        if config.serving.application if out else _needs_ray(config):
            from pagemill.server.served_models import models_on_ray  # late: it imports Ray

            name = f"pagemill-{socket.gethostname()}-{port}"
            models = stack.enter_context(models_on_ray(config, name, say))
        else:
            checked_model(config, here=not out)
            models = local_models(config)
        if out:  # its uploads' models load when the first comes
            out.warm()
        service = DocumentService(config, models.scheduler, folder)
        # A key keeps other sites' pages out too, and lets a local proxy pass its own name.
        local_only = is_loopback(host) and not keys
        app = create_api(config, service, models.is_ready, keys, out, local_only=local_only)
        tune_collector()
        say(f"serving    {url_of(listener)}")
        asyncio.run(_serve(app, listener, None if out else models))


def _place_of(listener: socket.socket) -> str:
    """A name that a restarted server has again, and that no server beside it has."""
    host, port, *_ = listener.getsockname()
    return str(port) if host in ("127.0.0.1", "0.0.0.0", "::") else f"{host}-{port}"


def _needs_ray(config: Config) -> bool:
    """A CPU model that no cluster or setting asks replicas of runs in this process."""
    is_asked = os.environ.get("RAY_ADDRESS") or config.serving != build_config(DEFAULTS).serving
    is_large = config.ocr != "off" and (configured_model(config).gpu or config.endpoint)
    return bool(is_asked or is_large or (config.embed and config.embedding.is_served))


async def _serve(app: FastAPI, listener: socket.socket, models: UploadModels | None) -> None:
    """Answers requests while the models load, and stops if that fails."""
    server = server_of(app)

    def stop_if_failed(loading: asyncio.Task[None]) -> None:
        if not loading.cancelled() and loading.exception():
            server.should_exit = True

    loading = asyncio.create_task(models.load() if models else asyncio.sleep(0))
    loading.add_done_callback(stop_if_failed)
    await server.serve([listener])
    if loading.done():
        loading.result()
