"""The `import_path`s that deploy a model with `serve deploy`; `args` are pagemill settings."""

from typing import Any

from ray import serve

from pagemill.config import Config, build_config, given_settings
from pagemill.errors import UsageError
from pagemill.inference.embedding.embedder import load_embedder
from pagemill.inference.registry import RERANKER
from pagemill.runners.ray_serve.deployment import application


def build(args: dict[str, Any]) -> serve.Application:
    given_settings(None, args, "a model's application")
    return application(build_config(args))


def embedder(args: dict[str, Any]) -> serve.Application:
    config = _config(args, "embed_model", "embedding", "serving")
    return application(config, role=load_embedder(config).record)


def reranker(args: dict[str, Any]) -> serve.Application:
    return application(_config(args, "reranking", "serving"), role=RERANKER)


def _config(args: dict[str, Any], *sections: str) -> Config:
    config = build_config(args)
    for key in args:
        if key.partition(".")[0] not in sections:
            raise UsageError(f"this application takes {', '.join(sections)}, and not `{key}`")
    return config
