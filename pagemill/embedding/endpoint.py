"""Asks an OpenAI-compatible server for vectors."""

import os
from collections.abc import Sequence
from functools import cached_property

import httpx
import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_exponential

from pagemill.config.chunking import Embedding
from pagemill.errors import PagemillError, UsageError, describe

KEY_VARIABLE = "PAGEMILL_EMBED_API_KEY"
BATCH = 32  # the most that Text Embeddings Inference takes as it comes
REQUEST_SECONDS = 120
QUOTED_CHARACTERS = 300
_PASSING = (408, 429, 500, 502, 503, 504)


class _Item(Struct):
    index: int
    embedding: list[float]


class _Reply(Struct):
    data: list[_Item]


class Endpoint:
    def __init__(self, url: str, model: str, settings: Embedding) -> None:
        self._url = url.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        self._model = model
        self._settings = settings
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"{KEY_VARIABLE} holds characters that no key has")
        self._client = httpx.Client(headers=headers, timeout=REQUEST_SECONDS)

    @cached_property
    def dimension(self) -> int:
        return len(self._ask(["."])[0])

    def embed(self, texts: Sequence[str], prefix: str) -> NDArray[np.float32]:
        size, vectors = self._settings.batch_size or BATCH, []
        for start in range(0, len(texts), size):
            vectors += self._ask([prefix + text for text in texts[start : start + size]])
        if any(len(vector) != self.dimension for vector in vectors):
            raise self._error(f"gave vectors of another size than {self.dimension}")
        return np.array(vectors, np.float32)

    def _ask(self, texts: list[str]) -> list[list[float]]:
        patient = Retrying(
            retry=retry_if_exception(_may_pass),
            wait=wait_exponential(0.25, max=10),
            stop=stop_after_delay(self._settings.wait_seconds),
            reraise=True,
        )
        body = {"model": self._model, "input": texts, "encoding_format": "float"}
        try:
            response = patient(lambda: self._client.post(self._url, json=body).raise_for_status())
            items = msgspec.json.decode(response.content, type=_Reply).data
        except httpx.HTTPStatusError as error:
            raise self._error(
                f"answered {error.response.status_code}", error.response.text
            ) from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise self._error("does not answer", describe(error)) from None
        except msgspec.DecodeError as error:
            raise self._error("gave no embeddings", str(error)) from None
        vectors = {item.index: item.embedding for item in items if item.embedding}
        if sorted(vectors) != list(range(len(texts))):
            raise self._error(f"gave {len(vectors)} vectors for {len(texts)} texts")
        return [vectors[index] for index in range(len(texts))]

    def _error(self, problem: str, detail: str = "") -> PagemillError:
        detail = detail.replace(self._key, f"${KEY_VARIABLE}") if self._key else detail
        detail = " ".join(detail.split())[:QUOTED_CHARACTERS]
        return PagemillError(f"the embedding server {self._url} {problem}: {detail}".rstrip(": "))


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.status_code in _PASSING
    return isinstance(error, httpx.TransportError)
