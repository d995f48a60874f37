"""Embeds in this process, on the CPU or a GPU."""

from collections.abc import Sequence

import numpy as np

from pagemill.config import Embedding
from pagemill.errors import UsageError
from pagemill.inference.embedding.encoder import EncoderSpec, LazyEncoder
from pagemill.inference.embedding.fast import rarest
from pagemill.inference.embedding.model_files import ModelCard, ModelFiles
from pagemill.inference.embedding.pooling import POOLINGS
from pagemill.inference.embedding.tokenizer import Tokenizer, Tokens
from pagemill.inference.embedding.weights import Floats


class Runtime:
    def __init__(
        self,
        files: ModelFiles,
        card: ModelCard,
        tokenizer: Tokenizer,
        settings: Embedding,
        int8: bool,
    ) -> None:
        if unknown := [*card.other_modules, *(set(card.pooling) - POOLINGS.keys())]:
            raise UsageError(
                f"{files.name} needs `{unknown[0]}`, which pagemill cannot run; "
                "serve it, and set embedding.endpoint"
            )
        self._files, self._card, self._tokenizer = files, card, tokenizer
        skips = not card.pools_prefix and bool(card.query_prefix or card.passage_prefix)
        spec = EncoderSpec(files, settings, card.max_tokens, int8, card.pooling, skips)
        self._encoder = LazyEncoder(spec)

    def check_health(self) -> None:
        self._encoder.check_health()

    @property
    def dimension(self) -> int:
        if size := self._files.json("config.json").get("hidden_size"):
            return int(size * len(self._card.pooling))
        return int(self.embed(["."], "").shape[1])

    def embed(self, texts: Sequence[str], prefix: str) -> Floats:
        whole = (self._tokenizer.truncated_ids((prefix + text).strip()) for text in texts)
        encoded = [Tokens(rarest(ids, self._card.kept_share)) for ids in whole]
        skipped = 0
        if prefix and not self._card.pools_prefix:
            skipped = len(self._tokenizer.ids(prefix.strip())) - self._tokenizer.closing
        return np.array(self._encoder.run(encoded, skipped), np.float32)
