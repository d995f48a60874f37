"""Settings that keep Ray from reporting to anyone, and its messages off the terminal."""

import logging
import os
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

# Left alone, these libraries send usage reports, listen on every interface and probe cloud
# metadata addresses. A variable that the user has set is kept.
PRIVATE_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",  # or `ray start --head` reports that reports are off
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name: the node's address is loopback
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or `uv run` ships the project to each worker anew
    "AWS_EC2_METADATA_DISABLED": "true",
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}
# Bookkeeping for a dashboard that this cluster does not have, and polling meant for many nodes.
# On two cores they take a tenth of the machine.
LEAN_ENVIRONMENT = {
    "RAY_enable_metrics_collection": "0",
    "RAY_enable_worker_prestart": "0",  # those workers lack the job's runtime environment
    "RAY_prestart_worker_first_driver": "0",
    "RAY_event_stats": "0",
    "RAY_task_events_report_interval_ms": "0",
    "RAY_raylet_report_resources_period_milliseconds": "500",
    "RAY_get_check_signal_interval_milliseconds": "1000",
    "RAY_SERVE_CONTROL_LOOP_INTERVAL_S": "0.5",
    "REPORTER_UPDATE_INTERVAL_MS": "60000",
}


def has_connection() -> bool:
    return "ray" in sys.modules and bool(sys.modules["ray"].is_initialized())


def will_start_cluster() -> bool:
    """Whether Ray, if it is needed, is a cluster of pagemill's own on this machine."""
    return not has_connection() and os.environ.get("RAY_ADDRESS", "") in ("", "local")


@contextmanager
def private_environment() -> Iterator[None]:
    with environment(PRIVATE_ENVIRONMENT | dict(os.environ)):
        yield


@contextmanager
def environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values if os.environ.get(name) != values[name]}
    os.environ.update({name: values[name] for name in before})
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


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
