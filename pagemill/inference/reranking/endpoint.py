"""Gets scores from a server with the `/rerank` API of Cohere, Jina, vLLM and llama.cpp."""

import math
from collections.abc import Sequence
from functools import cached_property

import msgspec
from msgspec import Struct

from pagemill.config import Reranking
from pagemill.inference.embedding.http_server import BATCH, REFUSED, HttpServer

# A cross-encoder's logits for these are far apart, so they cannot all lie between 0 and 1.
_PROBE = "When does the ferry leave?", ["The ferry leaves at 6:45.", "Bake the dough until brown."]
_CERTAIN = 1e-7  # a probability nearer than this to 0 or 1 has been rounded
_TRUNCATE = {"truncate_prompt_tokens": -1}  # vLLM refuses a long pair unless told to cut it


class _Score(Struct):
    index: int
    relevance_score: float


class _Scores(Struct):
    results: list[_Score] = []
    data: list[_Score] = []  # as Voyage names them


class RerankEndpoint:
    def __init__(self, url: str, model: str, settings: Reranking) -> None:
        self._server = HttpServer(url, "/rerank", settings)
        self._fields: dict[str, object] = {"model": model}
        self._batch = settings.batch_size or BATCH

    def logits(self, query: str, passages: Sequence[str]) -> list[float]:
        starts = range(0, len(passages), self._batch)
        scores = [s for n in starts for s in self._scores(query, passages[n : n + self._batch])]
        if not self._gives_probabilities:
            return scores
        chances = (min(max(score, _CERTAIN), 1 - _CERTAIN) for score in scores)
        return [math.log(chance / (1 - chance)) for chance in chances]

    def check_health(self) -> None:
        return

    @cached_property
    def _gives_probabilities(self) -> bool:
        """Most servers do. llama.cpp gives logits, and so does vLLM for some models."""
        return all(0 <= score <= 1 for score in self._scores(*_PROBE))

    def _scores(self, query: str, passages: Sequence[str]) -> list[float]:
        texts = {"query": query, "documents": list(passages)}
        response = self._server.post(self._fields | texts)
        if response.status_code in REFUSED and not _TRUNCATE.keys() <= self._fields.keys():
            fields = self._fields | _TRUNCATE
            if (second := self._server.post(fields | texts)).is_success:
                self._fields, response = fields, second
        if not response.is_success:
            raise self._server.error(f"answered {response.status_code}", response.text)
        try:
            reply = msgspec.json.decode(response.content, type=_Scores)
        except msgspec.DecodeError as error:
            raise self._server.error("gave no scores", str(error)) from None
        scores = {each.index: each.relevance_score for each in reply.results or reply.data}
        if scores.keys() != set(range(len(passages))):
            raise self._server.error(f"did not score each of {len(passages)} passages")
        return [scores[index] for index in range(len(passages))]
