"""Gets vectors from an OpenAI-compatible embeddings server."""

import logging
from collections.abc import Sequence
from functools import cached_property

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from pagemill.config import Embedding
from pagemill.errors import PagemillError
from pagemill.inference.embedding.http_server import BATCH, REFUSED, BatchError, HttpServer

log = logging.getLogger(__name__)


class _Embedding(Struct):
    embedding: list[float]
    index: int | None = None


class _EmbeddingList(Struct):
    data: list[_Embedding]


class Endpoint:
    def __init__(self, url: str, model: str, settings: Embedding) -> None:
        self._server = HttpServer(url, "/embeddings", settings)
        self._fields = {"model": model}
        self._batch = settings.batch_size or BATCH

    def check_health(self) -> None:
        return

    @cached_property
    def dimension(self) -> int:
        return len(self._request(["."])[0])

    def embed(self, texts: Sequence[str], prefix: str) -> NDArray[np.float32]:
        vectors: list[list[float]] = []
        cause = ""
        while batch := texts[len(vectors) : len(vectors) + self._batch]:
            try:
                vectors += self._request([prefix + text for text in batch])
            except BatchError as error:
                if len(batch) == 1:
                    raise PagemillError(str(error)) from None
                self._batch, cause = min(self._batch, len(batch) // 2), str(error)
        if cause:
            log.warning("%s; it now gets %d texts at once", cause, self._batch)
        if any(len(vector) != self.dimension for vector in vectors):
            raise self._server.error(f"gave vectors of another size than {self.dimension}")
        return np.array(vectors, np.float32)

    def _request(self, texts: list[str]) -> list[list[float]]:
        response = self._server.post(self._fields | {"input": texts})
        # Floats are the default. Voyage refuses to be asked for them, and ModelScope insists on it.
        if response.status_code in REFUSED and "encoding_format" in response.text:
            fields = self._fields | {"encoding_format": "float"}
            if (second := self._server.post(fields | {"input": texts})).is_success:
                self._fields, response = fields, second
        if not response.is_success:
            refused = response.status_code in REFUSED
            raise self._server.error(f"answered {response.status_code}", response.text, refused)
        try:
            items = msgspec.json.decode(response.content, type=_EmbeddingList).data
        except msgspec.DecodeError as error:
            raise self._server.error("gave no embeddings", str(error)) from None
        if len(items) != len(texts) or not all(item.embedding for item in items):
            given = sum(bool(item.embedding) for item in items)
            raise self._server.error(f"gave {given} vectors for {len(texts)} texts", refused=True)
        if len(items) > 1 and any(item.index not in (None, at) for at, item in enumerate(items)):
            items.sort(key=lambda item: item.index or 0)  # Gemini leaves out a 0
            if [item.index or 0 for item in items] != list(range(len(items))):
                raise self._server.error("does not say which vector is of which text", refused=True)
        return [item.embedding for item in items]
