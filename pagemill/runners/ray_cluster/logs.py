"""Keeps Ray's own messages out of the user's way."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pagemill.runners.ray_cluster.environment import environment


@contextmanager
def quiet_ray() -> Iterator[None]:
    """Ray's messages stay out of the terminal; its log files still get them."""
    handlers = logging.getLogger("ray").handlers + logging.getLogger("ray.data").handlers
    console: list[logging.Filterer] = [each for each in handlers if not _writes_a_file(each)]
    console.append(logging.getLogger("ray.serve"))  # it replaces its handlers as it starts
    for handler in console:
        handler.addFilter(_drop)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"ray\.")
            yield
    finally:
        for handler in console:
            handler.removeFilter(_drop)


@contextmanager
def quiet_core() -> Iterator[None]:
    """Ray's C++ core prints a harmless "error" about every actor pool, past Python's logging.

    Raising its level stops that, but it then announces the new level as it starts.
    """
    level = os.environ.get("RAY_BACKEND_LOG_LEVEL", "fatal")
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere, environment({"RAY_BACKEND_LOG_LEVEL": level}):
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def _drop(record: logging.LogRecord) -> bool:
    return False


def _writes_a_file(handler: logging.Handler) -> bool:
    return "File" in type(handler).__name__
