"""The `import_path` that deploys the HTTP API with `serve deploy`."""

from typing import Any

from fastapi import FastAPI
from ray import serve

from pagemill.config import build_config, given_settings
from pagemill.errors import UsageError
from pagemill.runners.ray_serve.binding import listen_on_node_address
from pagemill.server.serve import ServedModel, served_api


def build(args: dict[str, Any]) -> serve.Application:
    """`args` are pagemill settings."""
    given_settings(None, args, "serve")
    config = build_config(args)
    if config.ocr != "off" and not config.serving.application:
        raise UsageError("the API's deployment needs `serving.application`, which runs its model")

    def api() -> FastAPI:
        listen_on_node_address()
        own = build_config(given_settings(None, args))  # secrets are the replica's to find
        return served_api(own, ServedModel(own, own.serving.application), local_only=False)

    # One replica, since it holds the jobs. Serve's queue would hide ours, and its 429.
    options: dict[str, Any] = {"name": "Api", "max_ongoing_requests": 100 * config.service.queue}
    return serve.deployment(**options)(serve.ingress(api)()).bind()
