"""Embeds in this process with ONNX Runtime, on the CPU or a GPU."""

from collections.abc import Callable, Sequence

import numpy as np

from pagemill.config import Embedding
from pagemill.errors import UsageError
from pagemill.inference.embedding.encoder import Encoder
from pagemill.inference.embedding.model_files import ModelCard, ModelFiles
from pagemill.inference.embedding.tokenizer import Tokenizer, Tokens
from pagemill.inference.embedding.weights import Floats

_POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(0),
    "mean": lambda tokens: tokens.mean(0),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(0) / len(tokens) ** 0.5,
    "weightedmean": lambda tokens: np.average(tokens, 0, range(1, len(tokens) + 1)),
    "lasttoken": lambda tokens: tokens[-1],
}


class Runtime:
    def __init__(
        self,
        files: ModelFiles,
        card: ModelCard,
        tokenizer: Tokenizer,
        settings: Embedding,
        int8: bool,
    ) -> None:
        if unknown := [*card.other_modules, *(set(card.pooling) - _POOLINGS.keys())]:
            raise UsageError(
                f"{files.name} needs `{unknown[0]}`, which pagemill cannot run; "
                "serve it, and set embedding.endpoint"
            )
        self._files, self._card, self._tokenizer = files, card, tokenizer
        first = card.pooling == ("cls",) and (
            card.pools_prefix or not (card.query_prefix or card.passage_prefix)
        )
        self._encoder = Encoder(
            files, "first" if first else "tokens", int8, settings.gpu, settings.batch_size
        )

    @property
    def dimension(self) -> int:
        if size := self._files.json("config.json").get("hidden_size"):
            return int(size * len(self._card.pooling))
        return int(self.embed(["."], "").shape[1])

    def embed(self, texts: Sequence[str], prefix: str) -> Floats:
        encoded = [Tokens(self._tokenizer.truncated_ids((prefix + t).strip())) for t in texts]
        skipped = 0
        if prefix and not self._card.pools_prefix:
            skipped = len(self._tokenizer.ids(prefix.strip())) - self._tokenizer.closing

        def pooled(tokens: Floats) -> Floats:
            return np.concatenate([_POOLINGS[m](tokens[skipped:]) for m in self._card.pooling])

        return np.array(self._encoder.run(encoded, pooled), np.float32)
