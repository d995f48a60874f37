"""Starts or finds a model's Serve application, and asks it for regions."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import ray
from ray import serve
from ray.exceptions import ActorDiedError, ActorUnavailableError
from ray.serve.exceptions import DeploymentUnavailableError
from ray.serve.schema import ApplicationStatus, LoggingConfig

from pagemill.config import Config
from pagemill.errors import PagemillError, UsageError, describe
from pagemill.inference.engine import EngineDiedError
from pagemill.inference.registry import configured_model, with_revision
from pagemill.inference.slots import Answer
from pagemill.inference.vlm.adapter import Task
from pagemill.runners.ray_cluster.resources import require_gpu
from pagemill.runners.ray_serve.deployment import Expectation, ReplacedError, application
from pagemill.runners.ray_serve.startup_errors import LOGS, start_failure

DEATHS_PER_REGION = 3  # more replicas lost under one image, and the image is the likely cause
PAUSE_SECONDS = 0.5  # before asking again, while a dead engine's replica is being replaced
LOOK_SECONDS = 5  # without an answer, before asking Serve whether replicas fail to start


@contextmanager
def model_application(
    config: Config, name: str, cpus: float | None = None, node_id: str | None = None
) -> Iterator[str]:
    """The name of the application to ask: the one that the config names, or a new one."""
    if shared := config.serving.application:
        if shared not in serve.status().applications:
            raise UsageError(f"no Serve application `{shared}` runs here; `serve deploy` it first")
        yield shared
        return
    if configured_model(config).gpu:
        require_gpu(config.model)
    config = with_revision(config)
    target = serve.RunTarget(application(config, cpus, node_id), name=name, route_prefix=None)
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
    """Also if it has scaled to zero, and would come back for a request."""
    found = serve.status().applications.get(application)
    return found is not None and found.status == ApplicationStatus.RUNNING


class ModelClient:
    """A missing or starting replica is no bad reply: this waits, and in the end stops the run."""

    def __init__(self, application: str, config: Config) -> None:
        self._application = application
        self._handle = serve.get_app_handle(application)
        self._expected = Expectation.of(config)
        self._patience = config.serving.wait_seconds
        self._last_answer = self._last_look = 0.0
        self._failure: str | None = None
        self._alone = asyncio.Lock()

    async def ask(self, task: Task, images: Sequence[bytes]) -> list[Answer]:
        for deaths in range(1, DEATHS_PER_REGION + 1):
            # A death takes every request in the batch with it. Suspects take their last chance
            # one at a time, so that only the guilty one fails.
            async with self._alone if deaths == DEATHS_PER_REGION else nullcontext():
                try:
                    return await self._from_live_replica(task, images)
                except (ActorDiedError, ActorUnavailableError, EngineDiedError):
                    continue
        error = "the model's replica died while reading it"
        return [
            Answer(error=error, final=True, faults=("crashed",) * deaths, attempts=deaths)
        ] * len(images)

    async def _from_live_replica(self, task: Task, images: Sequence[bytes]) -> list[Answer]:
        asked = time.monotonic()
        while True:
            try:
                return await self._wait(task, images, asked)
            except (ReplacedError, DeploymentUnavailableError):
                await self._stop_if_futile(asked)
                await asyncio.sleep(PAUSE_SECONDS)

    async def _wait(self, task: Task, images: Sequence[bytes], asked: float) -> list[Answer]:
        response: Any = self._handle.recognize.remote(task, images, self._expected)
        reply = asyncio.ensure_future(response)
        try:
            await self._until_done(reply, asked)
        finally:
            if reply.cancel():
                response.cancel()  # or the replica would read on for nobody
        answers: list[Answer] = reply.result()
        self._last_answer = time.monotonic()
        return answers

    async def _until_done(self, reply: asyncio.Future[list[Answer]], asked: float) -> None:
        while not reply.done():
            await self._stop_if_futile(asked)
            await asyncio.wait([reply], timeout=min(LOOK_SECONDS, self._patience))

    async def _stop_if_futile(self, asked: float) -> None:
        # The clock restarts with every answer to anyone: a long queue is not an outage.
        now, since, model = time.monotonic(), max(asked, self._last_answer), self._expected.model
        if now - since >= self._patience:
            raise PagemillError(
                f"the model `{model}` gave no reply in {self._patience:g} s "
                "(serving.wait_seconds); does the cluster have room for its replicas?"
            )
        if now - max(since, self._last_look) >= LOOK_SECONDS:
            self._last_look = now
            self._failure = await asyncio.to_thread(start_failure, self._application)
        if self._failure and self._last_look > since:
            raise PagemillError(f"the model `{model}` did not load: {self._failure}")
