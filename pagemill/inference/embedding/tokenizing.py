"""A model's own tokenizer."""

from collections.abc import Sequence
from typing import Any

from pagemill.errors import UsageError, describe
from pagemill.inference.embedding.card import Card
from pagemill.inference.embedding.files import ModelFiles


class Tokenizer:
    def __init__(self, files: ModelFiles, card: Card) -> None:
        import tokenizers

        self._card = card
        path = files.need("tokenizer.json")
        try:
            loaded: Any = tokenizers.Tokenizer.from_file(str(path))
        except Exception as error:
            raise UsageError(f"cannot read {path}: {describe(error)}") from None
        # The file may ask to pad and to truncate, which would falsify every count.
        if hasattr(loaded, "compile"):
            loaded.padding = loaded.truncation = None
            loaded = loaded.compile()
        else:  # before tokenizers 1.0, as vLLM installs it
            loaded.no_padding()
            loaded.no_truncation()
        self._tokenizer = loaded
        empty = self.ids("")
        self.closing = len(empty) - (empty[:1] == self.ids("a")[:1])  # special tokens at the end

    def ids(self, text: str) -> Sequence[int]:
        ids: Sequence[int] = self._tokenizer.encode(
            text.lower() if self._card.lower_case else text
        ).ids
        return ids

    def truncated_ids(self, text: str) -> list[int]:
        ids, most = list(self.ids(text)), self._card.max_tokens
        del ids[most - self.closing : max(most, len(ids)) - self.closing]
        return ids
