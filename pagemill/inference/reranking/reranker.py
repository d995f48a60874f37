"""A cross-encoder, which reads a query and a passage together."""

import math
import struct
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

import msgspec

from pagemill.config import Config
from pagemill.errors import PagemillError, UsageError
from pagemill.inference.embedding.encoder import EncoderSpec, LazyEncoder
from pagemill.inference.embedding.model_files import NO_LIMIT, ModelCard, ModelFiles, most_tokens
from pagemill.inference.embedding.threaded import ThreadedEngine, encoder_model
from pagemill.inference.embedding.tokenizer import Tokenizer
from pagemill.inference.engine import Inputs, ModelSpec, Result
from pagemill.inference.reranking.endpoint import RerankEndpoint

DEFAULT_MODEL = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
DEFAULT_REVISION = "1427fd652930e4ba29e8149678df786c240d8825"


class Reranker(ThreadedEngine):
    def __init__(self, config: Config) -> None:
        settings = config.reranking
        super().__init__(settings)
        name = self._name = settings.model or DEFAULT_MODEL
        self._backend: RerankEndpoint | _CrossEncoder
        if settings.endpoint:
            served_name = settings.served_name or name
            self._backend = RerankEndpoint(settings.endpoint, served_name, settings)
        else:
            self._backend = _CrossEncoder(name, config)

    def relevance(self, query: str, passages: Sequence[str]) -> list[float]:
        """A logit for each passage, which does not depend on the other passages."""
        # The longest come first, so that the cores finish together.
        distinct = sorted(dict.fromkeys(passages), key=len, reverse=True)
        logits = dict(zip(distinct, self._backend.logits(query, distinct), strict=True))
        if not all(map(math.isfinite, logits.values())):
            raise PagemillError(f"{self._name} gave a score that is no number")
        return [logits[passage] for passage in passages]

    def answer(self, task: str, inputs: Inputs) -> list[Result]:
        """Each input is a query and a passage, as a JSON array."""
        pairs = (msgspec.json.decode(pair, type=tuple[str, str]) for pair in inputs)
        return [
            Result(vector=struct.pack("f", logit))
            for query, own in groupby(pairs, lambda pair: pair[0])
            for logit in self.relevance(query, [passage for _, passage in own])
        ]

    def check_health(self) -> None:
        self._backend.check_health()


class _CrossEncoder:
    def __init__(self, name: str, config: Config) -> None:
        settings = config.reranking
        files = ModelFiles(name, DEFAULT_REVISION if name == DEFAULT_MODEL else None, "reranking")
        described = files.json("config.json")
        kinds, labels = described.get("architectures") or [""], described.get("id2label") or ()
        if not kinds[0].endswith("Classification") or described.get("num_labels", len(labels)) != 1:
            raise UsageError(f"{name} is no cross-encoder that gives one score for a pair of texts")
        most = min(most_tokens(files), settings.max_tokens or NO_LIMIT)
        self._tokenizer = Tokenizer(files, ModelCard(max_tokens=most))
        int8 = settings.precision == "int8" if settings.precision else name == DEFAULT_MODEL
        self._encoder = LazyEncoder(EncoderSpec(files, settings, most, int8))
        self._cores = None if settings.gpu else ThreadPoolExecutor(config.worker_count, "rerank")

    def logits(self, query: str, passages: Sequence[str]) -> list[float]:
        pairs = [self._tokenizer.truncated_pair(query.strip(), p.strip()) for p in passages]
        if self._cores:
            found = list(self._cores.map(lambda pair: self._encoder.run([pair])[0], pairs))
        else:
            found = self._encoder.run(pairs)
        return [float(logit.item()) for logit in found]

    def check_health(self) -> None:
        self._encoder.check_health()


def reranking_model(config: Config) -> ModelSpec:
    def load() -> Reranker:
        reranker = Reranker(config)
        reranker.relevance(".", ["."])  # so that a replica is ready, or has failed, once it is up
        return reranker

    return encoder_model(load, config.reranking)
