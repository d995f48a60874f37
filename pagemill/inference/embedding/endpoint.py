"""Gets vectors from an OpenAI-compatible embeddings server."""

import logging
import os
import time
from collections.abc import Mapping, Sequence
from functools import cached_property

import httpx
import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from pagemill.config import Embedding
from pagemill.errors import PagemillError, UsageError, describe
from pagemill.inference.retry_after import asked_pause, backoff

log = logging.getLogger(__name__)

KEY_VARIABLE = "PAGEMILL_EMBED_API_KEY"
BATCH = 32  # the most that Text Embeddings Inference takes as it comes
REQUEST_SECONDS = 120
# Times `wait_seconds`, for the pauses that a server asks for: workers that share a quota by the
# minute may each be sent away several times.
RETRY_AFTER_WAITS = 10
QUOTED_CHARACTERS = 300
_TRANSIENT = (408, 429, 500, 502, 503, 504)
_REFUSED = (400, 413, 422)  # each server has its own status and words for too large a batch


class _Embedding(Struct):
    embedding: list[float]
    index: int | None = None


class _EmbeddingList(Struct):
    data: list[_Embedding]


class _BatchError(PagemillError):
    """A failure that a smaller batch may avoid."""


class Endpoint:
    def __init__(self, url: str, model: str, settings: Embedding) -> None:
        self._url = url.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        self._fields = {"model": model}
        self._batch = settings.batch_size or BATCH
        self._wait = settings.wait_seconds
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"{KEY_VARIABLE} holds characters that no key has")
        self._client = httpx.Client(headers=headers, timeout=REQUEST_SECONDS)

    @cached_property
    def dimension(self) -> int:
        return len(self._request(["."])[0])

    def embed(self, texts: Sequence[str], prefix: str) -> NDArray[np.float32]:
        vectors: list[list[float]] = []
        cause = ""
        while batch := texts[len(vectors) : len(vectors) + self._batch]:
            try:
                vectors += self._request([prefix + text for text in batch])
            except _BatchError as error:
                if len(batch) == 1:
                    raise PagemillError(str(error)) from None
                self._batch, cause = len(batch) // 2, str(error)
        if cause:
            log.warning("%s; it now gets %d texts at once", cause, self._batch)
        if any(len(vector) != self.dimension for vector in vectors):
            raise self._error(f"gave vectors of another size than {self.dimension}")
        return np.array(vectors, np.float32)

    def _request(self, texts: list[str]) -> list[list[float]]:
        response = self._post(self._fields | {"input": texts})
        # Floats are the default. Voyage refuses to be asked for them, and ModelScope insists on it.
        if response.status_code in _REFUSED and "encoding_format" in response.text:
            fields = self._fields | {"encoding_format": "float"}
            if (second := self._post(fields | {"input": texts})).is_success:
                self._fields, response = fields, second
        if not response.is_success:
            refused = response.status_code in _REFUSED
            raise self._error(f"answered {response.status_code}", response.text, refused)
        try:
            items = msgspec.json.decode(response.content, type=_EmbeddingList).data
        except msgspec.DecodeError as error:
            raise self._error("gave no embeddings", str(error)) from None
        if len(items) != len(texts) or not all(item.embedding for item in items):
            given = sum(bool(item.embedding) for item in items)
            raise self._error(f"gave {given} vectors for {len(texts)} texts", refused=True)
        if len(items) > 1 and any(item.index not in (None, at) for at, item in enumerate(items)):
            items.sort(key=lambda item: item.index or 0)  # Gemini leaves out a 0
            if [item.index or 0 for item in items] != list(range(len(items))):
                raise self._error("does not say which vector is of which text", refused=True)
        return [item.embedding for item in items]

    def _post(self, body: Mapping[str, object]) -> httpx.Response:
        """Posts a request, and retries while the server is busy or away."""
        deadline, allowance = time.monotonic() + self._wait, RETRY_AFTER_WAITS * self._wait
        failures = 0
        while True:
            asked, pause = 0.0, backoff(failures)
            try:
                response = self._client.post(self._url, json=body)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                if not isinstance(error, httpx.TransportError) or time.monotonic() >= deadline:
                    raise self._error("does not answer", describe(error)) from None
            else:
                if response.status_code not in _TRANSIENT:
                    return response
                asked = asked_pause(response)
                if asked > allowance:
                    problem = f"asks for a pause of {asked:.0f} s (raise embedding.wait_seconds)"
                    raise self._error(problem, response.text)
                if asked < pause and time.monotonic() >= deadline:
                    return response
            time.sleep(max(asked, pause))
            deadline, allowance = deadline + asked, allowance - asked
            failures += 1

    def _error(self, problem: str, detail: str = "", refused: bool = False) -> PagemillError:
        """Builds the error to raise. `refused` says that a smaller batch may avoid it."""
        detail = detail.replace(self._key, f"${KEY_VARIABLE}") if self._key else detail
        detail = " ".join(detail.split())[:QUOTED_CHARACTERS]
        kind = _BatchError if refused else PagemillError
        return kind(f"the embedding server {self._url} {problem}: {detail}".rstrip(": "))
