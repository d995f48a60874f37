"""Starts or finds a model's Serve application, and asks it for regions."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

import ray
from ray import serve
from ray.exceptions import ActorDiedError, ActorUnavailableError
from ray.serve.schema import LoggingConfig

from pagemill.config import Config
from pagemill.errors import PagemillError, UsageError
from pagemill.serving.replica import application
from pagemill.steps.recognizing import Answer

DEATHS_PER_REGION = 3  # more replicas lost under one image, and the image is the likely cause


@contextmanager
def model_application(config: Config, name: str, cpus: float | None = None) -> Iterator[str]:
    """The name of the application to ask: the one that the config names, or a new one."""
    if shared := config.serving.application:
        if shared not in serve.status().applications:
            raise UsageError(f"no Serve application `{shared}` runs here; `serve deploy` it first")
        yield shared
        return
    serve.start(proxy_location="Disabled", logging_config=LoggingConfig(log_level="WARNING"))
    target = serve.RunTarget(application(config, cpus), name=name, route_prefix=None)
    serve.run_many([target], wait_for_applications_running=False)  # reading need not wait
    try:
        yield name
    finally:
        if ray.is_initialized():  # or Serve would start a cluster to delete it from
            serve.delete(name, _blocking=False)


class ModelClient:
    """A missing or starting replica is no bad reply: this waits, and in the end stops the run."""

    def __init__(self, application: str, config: Config) -> None:
        self._application = application
        self._handle = serve.get_app_handle(application)
        self._model = config.model
        self._languages = config.lang
        self._patience = config.serving.wait_seconds
        self._last_answer = 0.0

    async def ask(self, image: bytes) -> Answer:
        for _ in range(DEATHS_PER_REGION):
            try:
                return await self._wait(image)
            except (ActorDiedError, ActorUnavailableError):
                continue
        return Answer(error="the model's replica died while reading it")

    async def _wait(self, image: bytes) -> Answer:
        asked = time.monotonic()
        response = self._handle.recognize.remote(image, self._model, self._languages)
        reply = asyncio.ensure_future(response)
        # The clock restarts with every answer to anyone: a long queue is not an outage.
        while not reply.done():
            left = max(asked, self._last_answer) + self._patience - time.monotonic()
            if left <= 0:
                reply.cancel()
                raise PagemillError(
                    f"the model `{self._model}` gave no reply in {self._patience:g} s "
                    "(serving.wait_seconds); does the cluster have room for its replicas?"
                )
            await asyncio.wait([reply], timeout=left)
        answer: Answer = reply.result()
        self._last_answer = time.monotonic()
        return answer
