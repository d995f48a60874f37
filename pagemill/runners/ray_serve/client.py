"""Starts or finds a model's Serve application, and sends it requests."""

import asyncio
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import ray
from ray import serve
from ray._private.state import actors
from ray.exceptions import ActorDiedError, ActorUnavailableError
from ray.serve.exceptions import DeploymentUnavailableError
from ray.serve.schema import ApplicationStatus, LoggingConfig

from pagemill.config import Config
from pagemill.errors import PagemillError, UsageError, describe, redact
from pagemill.inference.engine import CRASHED, Engine, EngineDiedError, Faults, Inputs, Result
from pagemill.inference.registry import Role, configured_model, engine_config, with_revision
from pagemill.runners.ray_cluster.resources import require_gpu
from pagemill.runners.ray_serve.deployment import Expectation, ReplacedError, application
from pagemill.runners.ray_serve.sizing import embedder_replicas, serving_config
from pagemill.stages.context import RunSpec
from pagemill.stages.pipeline import EMBED, RECOGNIZE, stages_of

PAUSE_SECONDS = 0.5  # before asking again, while a dead engine's replica is being replaced
LOOK_SECONDS = 5  # without an answer, before asking Serve whether replicas fail to start
LOGS = "/tmp/ray/session_latest/logs"  # on a node whose `ray start` named no other folder
_NODE_LOST = re.compile(r"node (has died|was terminated|was preempted)", re.I)
_PLACE = re.compile(r"pid: (\d+).*?ip: (\S+)", re.S)
_EXIT = re.compile(r"Worker exit detail: (.*)|(\w*(?:Error|Exception): .*)")
_KILLED = re.compile(r"unexpectedly exits|SIGKILL|low on memory")


@contextmanager
def model_applications(
    spec: RunSpec, name: str, cpus: float | None = None
) -> Iterator[dict[str, str]]:
    """Serves a run's models, and gives each application's name by its stage's.

    An embedder on a CPU is not served: it is quickest beside the text.
    """
    config, stages, names = spec.config, stages_of(spec), {}
    with ExitStack() as stack:
        if RECOGNIZE in stages:
            names[RECOGNIZE.name] = stack.enter_context(model_application(config, name, cpus))
        if EMBED in stages and config.embedding.is_served:
            most = embedder_replicas(config, beside_ocr=RECOGNIZE in stages)
            own = serving_config(config, spec.embedding, min(config.serving.min_replicas, 1), most)
            served = model_application(own, f"{name}-embed", role=spec.embedding)
            names[EMBED.name] = stack.enter_context(served)
        yield names


@contextmanager
def model_application(
    config: Config,
    name: str,
    cpus: float | None = None,
    node_id: str | None = None,
    role: Role = None,
) -> Iterator[str]:
    """The name of the application to ask: the one that the config names, or a new one."""
    if shared := config.serving.application:
        if shared not in serve.status().applications:
            raise UsageError(f"no Serve application `{shared}` runs here; `serve deploy` it first")
        yield shared
        return
    if configured_model(config, role).gpu:
        require_gpu(config.model)
    config = with_revision(config)
    app = application(config, cpus, node_id, role)
    target = serve.RunTarget(app, name=name, route_prefix=None)
    try:
        serve.start(proxy_location="Disabled", logging_config=LoggingConfig(log_level="WARNING"))
        serve.run_many([target], wait_for_applications_running=False)  # reading need not wait
    except Exception as error:
        raise PagemillError(
            f"Ray Serve did not start: {describe(error)} (the log is serve/controller_*.log in "
            f"Ray's logs on the head, usually {LOGS})"
        ) from None
    try:
        yield name
    finally:
        if ray.is_initialized():  # or Serve would start a cluster to delete it from
            serve.delete(name, _blocking=False)


def is_running(application: str) -> bool:
    """Whether an application is up. One that has scaled to zero counts, as it comes back."""
    found = serve.status().applications.get(application)
    return found is not None and found.status == ApplicationStatus.RUNNING


class ModelClient(Engine):
    """A served model. It waits for a replica that is missing or starting, and in the end stops the
    run, since no input is to blame for that."""

    def __init__(self, application: str, config: Config, role: Role = None) -> None:
        self._application = application
        self._handle = serve.get_app_handle(application)
        self._expected = Expectation.of(engine_config(config, role), role)
        self._patience = config.serving.wait_seconds
        self._last_answer = self._last_look = 0.0
        self._failure: str | None = None

    async def infer(self, task: str, inputs: Inputs, faults: Faults = ()) -> list[Result]:
        asked = time.monotonic()
        while True:
            try:
                response = self._handle.infer.remote(task, inputs, faults, self._expected)
                return await self._wait(response, asked)
            except (ActorDiedError, ActorUnavailableError, EngineDiedError):
                died = Result(error="the model's replica died while reading it", faults=(CRASHED,))
                return [died] * len(inputs)
            except (ReplacedError, DeploymentUnavailableError):
                await self._stop_if_futile(asked)
                await asyncio.sleep(PAUSE_SECONDS)

    async def _wait(self, response: Any, asked: float) -> list[Result]:
        reply: asyncio.Future[list[Result]] = asyncio.ensure_future(response)
        try:
            while not reply.done():
                await self._stop_if_futile(asked)
                await asyncio.wait([reply], timeout=min(LOOK_SECONDS, self._patience))
        finally:
            if reply.cancel():
                response.cancel()  # or the replica would read on for nobody
        results = reply.result()
        self._last_answer = time.monotonic()
        return results

    async def _stop_if_futile(self, asked: float) -> None:
        # The clock restarts with every answer to anyone: a long queue is not an outage.
        now, since, model = time.monotonic(), max(asked, self._last_answer), self._expected.model
        if now - since >= self._patience:
            raise PagemillError(
                f"the model `{model}` gave no reply in {self._patience:g} s "
                "(serving.wait_seconds); does the cluster have the resources for its replicas?"
            )
        if now - max(since, self._last_look) >= LOOK_SECONDS:
            self._last_look = now
            self._failure = await asyncio.to_thread(start_failure, self._application)
        if self._failure and self._last_look > since:
            raise PagemillError(f"the model `{model}` did not load: {self._failure}")


def start_failure(application: str) -> str | None:
    """Why an application's replicas fail to start, or None. Serve itself would try for ever."""
    found = serve.status().applications.get(application)
    for deployment in found.deployments.values() if found else ():
        failed = deployment.status_trigger.value == "REPLICA_STARTUP_FAILED"
        running = any(n for state, n in deployment.replica_states.items() if state == "RUNNING")
        if failed and not running:
            message = deployment.message
            if message.rstrip().endswith("ActorDiedError()"):  # all that Serve keeps of a kill
                message = _last_death(application) or message
            if not _NODE_LOST.search(message):
                return _explained(message)
    return None


def _last_death(application: str) -> str | None:
    """Ray's message about the application's last dead replica, with its process and node."""
    dead = actors(actor_state_name="DEAD").values()
    own = [each for each in dead if each["Name"].startswith(f"SERVE_REPLICA::{application}#")]
    if not own:
        return None
    last = max(own, key=lambda each: each["EndTime"])
    cause = last["DeathCause"]
    told = cause.actor_died_error_context.error_message or cause.oom_context.error_message
    return f"pid: {last['Pid']} ip: {last['Address']['IPAddress']}\n{told}"


def _explained(message: str) -> str:
    exits = _EXIT.findall(message)
    cause = "".join(exits[-1]) if exits else " ".join(message.split())
    if _KILLED.search(cause):
        cause = "its process was killed each time, most likely for want of memory, or it crashed"
    place = _PLACE.search(message)
    where = f"on the node {place[2]}" if place else "on its node"
    log = f"worker-*-{place[1]}.err" if place else "serve/controller_*.log"
    return f"{redact(cause)} ({where}; the log there is {log} in Ray's logs, usually {LOGS})"
