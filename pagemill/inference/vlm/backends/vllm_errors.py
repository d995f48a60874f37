"""Captures the exception that stopped vLLM's engine.

The engine core is another process. It logs the exception that ends it and tells ours only to "see
root cause above", so a handler in its logging configuration writes that exception to a file.
"""
# mypy: disable-error-code="import-not-found"

import json
import logging
import shutil
import tempfile
import textwrap
import weakref
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from pagemill.errors import describe

# How vLLM's messages begin when the engine core, or one of its workers, gives up.
FATAL = ("EngineCore failed", "EngineCore encountered", "WorkerProc failed", "WorkerProc hit")
MOST_CHARACTERS = 400  # of one exception; a compiler's may quote a whole program


class FatalErrors:
    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="pagemill-vllm-"))
        self._file = self._folder / "errors.txt"
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)

    def record(self, arguments: Any) -> None:
        """Adds the handler to the logging that these `AsyncEngineArgs` ask for."""
        settings = arguments.create_logging_config()
        if not settings.configure_logging:
            config: dict[str, Any] = {"version": 1, "disable_existing_loggers": False}
        elif settings.pylogging_config_file:
            config = json.loads(Path(settings.pylogging_config_file).read_text())
        else:
            config = _default_logging(settings)
        handler = {"()": f"{__name__}.FatalErrorHandler", "path": str(self._file)}
        config.setdefault("handlers", {})["pagemill"] = handler
        logger = config.setdefault("loggers", {}).setdefault("vllm", {})
        logger.setdefault("handlers", []).append("pagemill")
        path = self._folder / "logging.json"
        path.write_text(json.dumps(config))
        arguments.log_config_file = None
        arguments.logging_config = replace(
            settings, configure_logging=True, pylogging_config_file=str(path)
        )

    def first(self) -> str | None:
        """Returns the first fatal error, from which the others follow."""
        with suppress(FileNotFoundError):
            return self._file.read_text("utf-8").partition("\n")[0]
        return None


class FatalErrorHandler(logging.Handler):
    def __init__(self, path: str) -> None:
        super().__init__(logging.ERROR)
        self._path = Path(path)

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if error and str(record.msg).startswith(FATAL):
            with suppress(OSError), self._path.open("a", encoding="utf-8") as file:
                print(_with_cause(error), file=file)


def _with_cause(error: BaseException) -> str:
    root = error
    while root.__cause__:
        root = root.__cause__
    errors = [error] if root is error else [error, root]
    return "; caused by ".join(textwrap.shorten(describe(e), MOST_CHARACTERS) for e in errors)


def _default_logging(settings: Any) -> dict[str, Any]:
    """Rebuilds vLLM's default logging, since it ignores those settings when given a file."""
    from vllm.logger import DEFAULT_LOGGING_CONFIG
    from vllm.logging_utils.formatter import JSON_FORMAT

    config: dict[str, Any] = deepcopy(DEFAULT_LOGGING_CONFIG)
    handler = config["handlers"]["vllm"]
    handler["level"] = config["loggers"]["vllm"]["level"] = settings.log_level
    if settings.formatter == "json":
        as_json = {"class": "pythonjsonlogger.jsonlogger.JsonFormatter", "format": JSON_FORMAT}
        config["formatters"][handler["formatter"]] = as_json
    return config
