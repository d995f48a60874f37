"""A cross-encoder, which reads a query and a passage together."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from pagemill.config import Config
from pagemill.errors import PagemillError, UsageError
from pagemill.inference.embedding.encoder import Encoder
from pagemill.inference.embedding.model_files import ModelCard, ModelFiles, most_tokens
from pagemill.inference.embedding.tokenizer import Tokenizer, Tokens

DEFAULT_MODEL = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
DEFAULT_REVISION = "1427fd652930e4ba29e8149678df786c240d8825"


class Reranker:
    def __init__(self, config: Config) -> None:
        settings = config.reranking
        name = self._name = settings.model or DEFAULT_MODEL
        files = ModelFiles(name, DEFAULT_REVISION if name == DEFAULT_MODEL else None, "reranking")
        described = files.json("config.json")
        kinds, labels = described.get("architectures") or [""], described.get("id2label") or ()
        if not kinds[0].endswith("Classification") or len(labels) != 1:
            raise UsageError(f"{name} is no cross-encoder that gives one score for a pair of texts")
        most = min(most_tokens(files), settings.max_tokens or math.inf)
        self._tokenizer = Tokenizer(files, ModelCard(max_tokens=int(most)))
        int8 = settings.precision == "int8" if settings.precision else name == DEFAULT_MODEL
        self._encoder = Encoder(files, "logits", int8, False, None)
        self._cores = ThreadPoolExecutor(config.worker_count, "rerank")

    def relevance(self, query: str, passages: Sequence[str]) -> list[float]:
        """A logit for each passage, which does not depend on the other passages."""
        longest_first = sorted(set(passages), key=len, reverse=True)  # so the cores end together
        pairs = [self._tokenizer.truncated_pair(query.strip(), p.strip()) for p in longest_first]
        logits = dict(zip(longest_first, self._cores.map(self._logit, pairs), strict=True))
        if not all(map(math.isfinite, logits.values())):
            raise PagemillError(f"{self._name} gave a score that is no number")
        return [logits[passage] for passage in passages]

    def _logit(self, pair: Tokens) -> float:
        return float(self._encoder.run([pair], lambda logits: logits)[0].item())
