"""Joins a Ray cluster, or starts one that keeps to this machine."""

import logging
import os
import secrets
import signal
import tempfile
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import ray
from ray._private import ray_constants
from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]
from ray.exceptions import AuthenticationError

from pagemill.errors import PagemillError, UsageError, describe

# Left alone, these libraries send usage reports, listen on every interface and probe cloud
# metadata addresses. A variable that the user has set is kept.
PRIVATE_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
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
    "RAY_event_stats": "0",
    "RAY_task_events_report_interval_ms": "0",
    "RAY_raylet_report_resources_period_milliseconds": "500",
    "RAY_get_check_signal_interval_milliseconds": "1000",
    "RAY_SERVE_CONTROL_LOOP_INTERVAL_S": "0.5",
    "REPORTER_UPDATE_INTERVAL_MS": "60000",
}


def will_start_cluster() -> bool:
    return not ray.is_initialized() and os.environ.get("RAY_ADDRESS", "") in ("", "local")


@contextmanager
def private_environment() -> Iterator[None]:
    with _environment(PRIVATE_ENVIRONMENT | dict(os.environ)):
        yield


@contextmanager
def connected(**options: Any) -> Iterator[None]:
    """The caller's own connection, the cluster that RAY_ADDRESS names, or a new cluster."""
    if ray.is_initialized():
        yield
        return
    options = {"logging_level": logging.ERROR, "log_to_driver": False} | options
    cluster = private_cluster if will_start_cluster() else _joined_cluster
    on_sigterm = signal.getsignal(signal.SIGTERM)
    with ExitStack() as stack:
        with nullcontext() if options["log_to_driver"] else _quiet_core():
            stack.enter_context(cluster(**options))
        if callable(on_sigterm) and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_sigterm)  # Ray has just replaced it
        yield


@contextmanager
def private_cluster(**options: Any) -> Iterator[Any]:
    """A cluster on loopback that reports to no one and writes nothing to the user's home."""
    with ExitStack() as stack:
        stack.enter_context(private_environment())
        stack.enter_context(_environment(LEAN_ENVIRONMENT | dict(os.environ)))
        stack.enter_context(_loopback_switches())
        _put_token_in_environment()
        # Even with usage reports off, Ray's head asks the metadata addresses which cloud it is
        # on, unless this file in its home names a provider. So it gets a home of its own, and
        # the workers, which need `~/.aws`, get the real one back.
        home = stack.enter_context(tempfile.TemporaryDirectory(prefix="pagemill-ray-"))
        Path(home, "ray_bootstrap_config.yaml").write_text("provider:\n  type: local\n")
        homes = dict.fromkeys(("HOME", "USERPROFILE"), str(Path.home()))
        options.setdefault("include_dashboard", False)
        stack.callback(ray.shutdown)
        with _environment(dict.fromkeys(homes, home)):
            context = ray.init("local", runtime_env={"env_vars": homes}, **options)
        yield context


@contextmanager
def _joined_cluster(**options: Any) -> Iterator[None]:
    address = os.environ["RAY_ADDRESS"]
    if "://" in address:
        raise UsageError(
            f"RAY_ADDRESS is {address}, which cannot drive a Ray Data job: use `ray job submit`, "
            "or on a node of the cluster set it to HOST:6379 or `auto`"
        )
    try:
        ray.init(address, **options)
    except Exception as error:
        raise PagemillError(f"cannot join Ray at {address}: {describe(error)}") from None
    try:
        yield
    finally:
        ray.shutdown()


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
def _quiet_core() -> Iterator[None]:
    """Ray's C++ core prints a harmless "error" about every actor pool, past Python's logging.

    Raising its level stops that, but it then announces the new level as it starts.
    """
    level = os.environ.get("RAY_BACKEND_LOG_LEVEL", "fatal")
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere, _environment({"RAY_BACKEND_LOG_LEVEL": level}):
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def _drop(record: logging.LogRecord) -> bool:
    return False


def _writes_a_file(handler: logging.Handler) -> bool:
    return "File" in type(handler).__name__


@contextmanager
def _loopback_switches() -> Iterator[None]:
    """Ray reads these two variables when it is imported, which may have been long ago."""
    before = ray_constants.ENABLE_RAY_CLUSTER, ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV
    ray_constants.ENABLE_RAY_CLUSTER = ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    try:
        yield
    finally:
        ray_constants.ENABLE_RAY_CLUSTER, ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = before


def _put_token_in_environment() -> None:
    """The user's token or a new one: given none, Ray would save one in `~/.ray`.

    It is never taken out again, because a Ray thread that then finds none aborts the process.
    """
    loader = AuthenticationTokenLoader.instance()
    own = None
    with suppress(AuthenticationError):  # how it says that there is none
        own = loader.get_raw_token() if loader.has_token() else None
    os.environ["RAY_AUTH_TOKEN"] = own or secrets.token_hex()
    loader.reset_cache()


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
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
