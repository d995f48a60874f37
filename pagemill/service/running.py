"""The `import_path` that deploys the HTTP API with `serve deploy`."""

from typing import Any
from urllib.parse import quote

from fastapi import FastAPI
from ray import serve

from pagemill.config import build_config, given_settings
from pagemill.errors import UsageError
from pagemill.inference.registry import embedding_record
from pagemill.runners.ray_serve.deployment import default_router, listen_on_node_address
from pagemill.server.api import create_api
from pagemill.server.documents import DocumentService
from pagemill.server.job_folder import JobFolder
from pagemill.server.keys import Keys, main_key
from pagemill.server.served_models import served_models
from pagemill.stages.context import RunSpec
from pagemill.stages.pipeline import RECOGNIZE


def build(args: dict[str, Any]) -> serve.Application:
    """`args` are pagemill settings."""
    given_settings(None, args, "serve")
    config = build_config(args)
    if config.ocr != "off" and not config.serving.application:
        raise UsageError("the API's deployment needs `serving.application`, which runs its model")

    def api() -> FastAPI:
        listen_on_node_address()
        own = build_config(given_settings(None, args))  # secrets are the replica's to find
        name = own.serving.application if own.ocr != "off" else None
        spec = RunSpec(own, embedding_record(own))
        models = served_models(spec, {RECOGNIZE.name: name} if name else {})
        application = quote(serve.get_replica_context().app_name, safe="")
        folder = JobFolder(own.service.folder, f"serve-{application}")
        service = DocumentService(own, models.scheduler, folder)
        return create_api(own, service, models.is_ready, Keys(main_key()), local_only=False)

    # One replica, since it holds the jobs. Serve's queue would hide ours, and its 429.
    options: dict[str, Any] = {"name": "Api", "max_ongoing_requests": 100 * config.service.queue}
    options["request_router_config"] = default_router()
    if config.embed and config.embedding.gpu:  # the embedder runs in this replica
        options["ray_actor_options"] = {"num_gpus": 1}
    return serve.deployment(**options)(serve.ingress(api)()).bind()
