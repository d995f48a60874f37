"""The `import_path` that deploys a model with `serve deploy`."""

from typing import Any

from ray import serve

from pagemill.config import build_config, given_settings
from pagemill.runners.ray_serve.deployment import application


def build(args: dict[str, Any]) -> serve.Application:
    """`args` are pagemill settings."""
    given_settings(None, args, "a model's application")
    return application(build_config(args))
