"""Joins a Ray cluster, or starts one that keeps to this machine."""

import logging
import os
import secrets
import signal
import site
import socket
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

import ray
from ray._common.network_utils import parse_address  # type: ignore[attr-defined]
from ray._common.utils import get_default_ray_temp_dir
from ray._private import ray_constants
from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]
from ray.exceptions import AuthenticationError
from tenacity import Retrying, stop_after_delay, wait_fixed

from pagemill.errors import PagemillError, UsageError, describe
from pagemill.runners.ray_cluster.environment import (
    LEAN_ENVIRONMENT,
    environment,
    private_environment,
    quiet_core,
)
from pagemill.runners.ray_cluster.environment import will_start_cluster as will_start_cluster
from pagemill.runners.ray_cluster.processes import forked_workers, lean_start, reaped

JOIN_SECONDS = 60  # for a head that is still starting


@contextmanager
def connected(preload: Sequence[str] = (), **options: Any) -> Iterator[None]:
    """The caller's own connection, the cluster that RAY_ADDRESS names, or a new cluster,
    whose workers start with the modules in `preload`."""
    if ray.is_initialized():
        yield
        return
    options = {"logging_level": logging.ERROR, "log_to_driver": False} | options
    cluster = partial(private_cluster, preload) if will_start_cluster() else _joined_cluster
    on_sigterm = signal.getsignal(signal.SIGTERM)
    with ExitStack() as stack:
        with nullcontext() if options["log_to_driver"] else quiet_core():
            stack.enter_context(cluster(**options))
        if callable(on_sigterm) and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_sigterm)  # Ray has just replaced it
        yield


@contextmanager
def private_cluster(preload: Sequence[str] = (), **options: Any) -> Iterator[Any]:
    """A cluster on loopback that reports to no one and writes nothing to the user's home."""
    with ExitStack() as stack:
        stack.enter_context(private_environment())
        stack.enter_context(environment(LEAN_ENVIRONMENT | dict(os.environ)))
        stack.enter_context(_loopback_switches())
        _put_token_in_environment()
        # Even with usage reports off, Ray's head asks the metadata addresses which cloud it is
        # on, unless this file in its home names a provider. So it gets a home of its own, and
        # the workers, which need `~/.aws`, get the real one back.
        home = tempfile.mkdtemp(prefix="pagemill-ray-")
        start = stack.enter_context(reaped(home))
        Path(home, "ray_bootstrap_config.yaml").write_text("provider:\n  type: local\n")
        homes = dict.fromkeys(("HOME", "USERPROFILE"), str(Path.home()))
        options.setdefault("include_dashboard", False)
        stack.callback(ray.shutdown)
        packages = {"PYTHONUSERBASE": site.getuserbase()}  # or `pip install --user` is lost with it
        wanted = {
            "dashboard": options["include_dashboard"],
            "logs": options.get("log_to_driver", True),
        }
        with (
            forked_workers(start, home, preload),
            lean_start(start, **wanted),
            environment(dict.fromkeys(homes, home) | packages),
        ):
            context = _start(runtime_env={"env_vars": homes}, **options)
        yield context


def _start(**options: Any) -> Any:
    try:
        return ray.init("local", **options)
    except Exception as error:
        raise PagemillError(
            f"Ray did not start on {socket.gethostname()}: {describe(error)}. "
            f"Its logs are in {_log_folder()}. On a busy machine it may start at a second try"
        ) from None


def _log_folder() -> Path:
    """The logs of this process's last cluster. `session_latest` may be another program's."""
    sessions = Path(get_default_ray_temp_dir())
    own = max(sessions.glob(f"session_*_{os.getpid()}"), default=sessions / "session_latest")
    return own / "logs"


@contextmanager
def _joined_cluster(**options: Any) -> Iterator[None]:
    address = os.environ["RAY_ADDRESS"]
    if "://" in address:
        raise UsageError(
            f"RAY_ADDRESS is {address}, which cannot drive a Ray Data job: use `ray job submit`, "
            "or on a node of the cluster set it to HOST:6379 or `auto`"
        )
    try:
        _wait_for_port(address)
        ray.init(address, **options)
    except Exception as error:
        raise PagemillError(f"cannot join Ray at {address}: {describe(error)}") from None
    try:
        yield
    finally:
        ray.shutdown()


def _wait_for_port(address: str) -> None:
    """Ray would go on trying a wrong address for many minutes, and say nothing."""
    if not (parts := parse_address(address)):  # `auto`
        return
    retrying = Retrying(stop=stop_after_delay(JOIN_SECONDS), wait=wait_fixed(1), reraise=True)
    try:
        retrying(socket.create_connection, (parts[0], int(parts[1])), JOIN_SECONDS).close()
    except OSError as error:
        advice = "start the head, or correct RAY_ADDRESS"
        raise ConnectionError(f"no answer in {JOIN_SECONDS} s ({error}); {advice}") from None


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
