"""A search server's embedder and reranker as Serve applications."""

import asyncio
import threading
from array import array
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import msgspec

from pagemill.config import Config
from pagemill.errors import PagemillError
from pagemill.inference.embedding.embedder import QUERY
from pagemill.inference.embedding.record import EmbeddingRecord
from pagemill.inference.engine import Engine, Inputs
from pagemill.inference.registry import RERANKER, Role
from pagemill.inference.retry import RetryingEngine
from pagemill.retrieval.models import LocalModels, SearchModels
from pagemill.runners.ray_serve.client import ModelClient, model_application
from pagemill.runners.ray_serve.sizing import search_replicas, serving_config


@contextmanager
def served_search_models(
    config: Config, record: EmbeddingRecord | None, name: str
) -> Iterator[SearchModels]:
    """Serves the models that need a GPU, and finds those that name an application. Any other runs
    in this process. `record` is OUT's. Ray must be connected."""
    embeds = bool(record) and config.embedding.is_served
    reranks = config.rerank is not False and config.reranking.is_served
    embedders, rerankers = search_replicas(config, embeds=embeds, reranks=reranks)
    with ExitStack() as stack:

        def client(role: Role, suffix: str, most: int) -> Engine:
            own = serving_config(config, role, 1, most)  # never none, since people wait
            application = stack.enter_context(model_application(own, f"{name}-{suffix}", role=role))
            return RetryingEngine(ModelClient(application, config, role), attempts=1)

        engines: dict[Role, Engine] = {}
        if embeds:
            engines[record] = client(record, "embed", embedders)
        if reranks:
            engines[RERANKER] = client(RERANKER, "rerank", rerankers)
        yield _ServedModels(config, engines, stack.enter_context(_running_loop()))


class _ServedModels(LocalModels):
    def __init__(
        self, config: Config, engines: dict[Role, Engine], loop: asyncio.AbstractEventLoop
    ) -> None:
        super().__init__(config)
        self._engines, self._loop = engines, loop

    def query_vector(self, record: EmbeddingRecord, text: str) -> list[float]:
        if record not in self._engines:
            return super().query_vector(record, text)
        return self._numbers(record, QUERY, [text.encode()])

    def relevance(self, query: str, passages: Sequence[str]) -> list[float]:
        if RERANKER not in self._engines or not passages:
            return super().relevance(query, passages)
        pairs = [msgspec.json.encode((query, passage)) for passage in passages]
        return self._numbers(RERANKER, "pair", pairs)

    def _numbers(self, role: Role, task: str, inputs: Inputs) -> list[float]:
        asked = self._engines[role].infer(task, inputs)
        try:
            results = asyncio.run_coroutine_threadsafe(asked, self._loop).result()
        except PagemillError as wrapped:  # Ray adds the replica's traceback to the message
            raise PagemillError(str(getattr(wrapped, "cause", wrapped))) from None
        if errors := [result.error for result in results if result.error]:
            raise PagemillError(
                f"the {'reranker' if role == RERANKER else 'embedder'} failed: {errors[0]}"
            )
        return array("f", b"".join(result.vector for result in results)).tolist()


@contextmanager
def _running_loop() -> Iterator[asyncio.AbstractEventLoop]:
    """An event loop in a thread. Its end cancels the requests that still wait."""
    runner, stopped = asyncio.Runner(loop_factory=asyncio.new_event_loop), asyncio.Event()
    loop = runner.get_loop()

    def run() -> None:
        with runner:
            runner.run(stopped.wait())

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        yield loop
    finally:
        loop.call_soon_threadsafe(stopped.set)
        thread.join()
