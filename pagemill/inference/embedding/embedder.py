"""From the config to a model that counts tokens and embeds passages and queries."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from pagemill.config import Config
from pagemill.config.embedding import Precision
from pagemill.errors import PagemillError, UsageError
from pagemill.inference.embedding import fast
from pagemill.inference.embedding.model_files import ModelCard, ModelFiles, read_card
from pagemill.inference.embedding.record import EmbeddingRecord
from pagemill.inference.embedding.threaded import ThreadedEngine, encoder_model
from pagemill.inference.embedding.tokenizer import Tokenizer
from pagemill.inference.engine import Inputs, ModelSpec, Result

DEFAULT_MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"
DEFAULT_REVISION = "d0638e6c9b1f30388df3fd3187951b547c422883"
# Each name's repository and revision. These lose next to nothing in int8.
KNOWN_MODELS = {
    DEFAULT_MODEL: (DEFAULT_MODEL, DEFAULT_REVISION),
    fast.NAME: (fast.MODEL, fast.REVISION),
}
BYTES_PER_TOKEN = 3  # with no tokenizer at hand: a CJK character, and on the safe side for English
QUERY = "query"  # the task of a request that holds no passages

Vectors = NDArray[np.float32]


class Backend(Protocol):
    @property
    def dimension(self) -> int: ...

    def embed(self, texts: Sequence[str], prefix: str) -> Vectors: ...

    def check_health(self) -> None: ...


class Embedder(ThreadedEngine):
    """An embedding model. It is also the `TokenCounter` that measures chunks."""

    def __init__(
        self, name: str, files: ModelFiles | None, config: Config, precision: Precision
    ) -> None:
        settings, self._precision = config.embedding, precision
        super().__init__(settings)
        card = read_card(files) if files else ModelCard()
        self._card = replace(card, **settings.output_settings)
        self._name, self._files = files.name if files else name, files
        if files and name == fast.NAME:
            self._name, self._card = name, replace(self._card, kept_share=fast.KEPT_SHARE)
        self._tokenizer = Tokenizer(files, card) if files else None
        self.max_tokens = card.max_tokens
        self._backend: Backend
        # Imported late: every worker loads this module, and most runs embed nothing.
        if settings.endpoint:
            from pagemill.inference.embedding.endpoint import Endpoint

            self._backend = Endpoint(settings.endpoint, settings.served_name or name, settings)
        else:
            from pagemill.inference.embedding.runtime import Runtime

            assert files and self._tokenizer
            self._backend = Runtime(
                files, self._card, self._tokenizer, settings, precision == "int8"
            )

    @cached_property
    def record(self) -> EmbeddingRecord:
        revision = self._files.revision if self._files else None
        dimension, metric = self._backend.dimension, self._card.metric
        return EmbeddingRecord(self._name, revision, dimension, metric, self._precision)

    def count_tokens(self, text: str) -> int:
        passage = self._card.passage_prefix + text
        if self._tokenizer:
            return len(self._tokenizer.ids(passage))
        return -(-len(passage.encode()) // BYTES_PER_TOKEN)

    def passages(self, texts: Sequence[str]) -> Vectors:
        """A row for each text."""
        return self._embed(texts, self._card.passage_prefix)

    def answer(self, task: str, inputs: Inputs) -> list[Result]:
        texts = [text.decode() for text in inputs]
        vectors = map(self.query, texts) if task == QUERY else self.passages(texts)
        return [Result(vector=vector.tobytes()) for vector in vectors]

    def check_health(self) -> None:
        self._backend.check_health()

    def query(self, text: str) -> Vectors:
        vector: Vectors = self._embed([text], self._card.query_prefix)[0]
        return vector

    def _embed(self, texts: Sequence[str], prefix: str) -> Vectors:
        if not texts:
            return np.empty((0, self._backend.dimension), np.float32)
        vectors = self._backend.embed(texts, prefix)
        if not np.isfinite(vectors).all():
            raise PagemillError(f"{self._name} gave a vector that holds no numbers")
        if self._card.normalize:
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
        return vectors


def embedding_model(config: Config, record: EmbeddingRecord) -> ModelSpec:
    def load() -> Embedder:
        embedder = load_embedder(config, record)
        if not config.embedding.endpoint:
            embedder.passages(["."])  # so that a replica is ready, or has failed, once it is up
        return embedder

    return encoder_model(load, config.embedding)


def load_embedder(config: Config, stored: EmbeddingRecord | None = None) -> Embedder:
    """Reads the tokenizer; the weights are fetched when the first text is embedded.

    With `stored`, an OUT's record, it is that model at that revision, or an error.
    """
    name = config.embed_model or (stored.name if stored else DEFAULT_MODEL)
    if (
        name == fast.NAME
        and Path(name, "config.json").is_file()
        and not (stored and stored.name == name)
    ):
        name = str(Path(name).absolute())  # a model's folder of that name
    repository, revision = KNOWN_MODELS.get(name, (name, None))
    if stored and stored.name == name:
        revision = stored.revision
        if not (revision or config.embedding.endpoint):
            raise UsageError(f"OUT's vectors came from a server's {name}; set embedding.endpoint")
    only_served = (
        config.embedding.endpoint
        and "/" not in name
        and (name == fast.NAME or not Path(name).is_dir())
    )
    files = None if only_served else ModelFiles(repository, revision)
    usual: Precision = "int8" if config.embedding.on_cpu and name in KNOWN_MODELS else "float32"
    precision = config.embedding.precision or (stored.precision if stored else usual)
    embedder = Embedder(name, files, config, precision)
    if stored and embedder.record != stored:
        raise UsageError(
            f"OUT holds vectors of {stored} ({stored.dimension} dimensions), which must not mix "
            f"with those of {embedder.record} ({embedder.record.dimension}); "
            "`pagemill rebuild` moves to another model"
        )
    return embedder
