"""Turns a text, or a query and a passage, into the token ids that fit a model."""

from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from pagemill.errors import UsageError, describe
from pagemill.inference.embedding.model_files import ModelCard, ModelFiles


class Tokens(NamedTuple):
    ids: list[int]
    types: list[int] | None = None  # which text of a pair each is from


class _Vocabulary:
    def __init__(self, path: Path) -> None:
        import tokenizers

        try:
            loaded: Any = tokenizers.Tokenizer.from_file(str(path))
        except Exception as error:
            raise UsageError(f"cannot read {path}: {describe(error)}") from None
        # The file may ask to pad and to truncate, which would falsify every count.
        self._is_compiled = hasattr(loaded, "compile")
        if self._is_compiled:
            loaded.padding = loaded.truncation = None
            loaded = loaded.compile()
        else:  # before tokenizers 1.0, as vLLM installs it
            loaded.no_padding()
            loaded.no_truncation()
        self._tokenizer = loaded

    def ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)

    def pair(self, *texts: str) -> tuple[list[int], list[int]]:
        encode = self._tokenizer.encode
        encoded = encode(texts) if self._is_compiled else encode(*texts)
        return list(encoded.ids), list(encoded.type_ids)


# Loading one takes a second, and the chunker and the embedder of a process use the same.
_LOADED: WeakValueDictionary[tuple[Path, int], _Vocabulary] = WeakValueDictionary()


class Tokenizer:
    def __init__(self, files: ModelFiles, card: ModelCard) -> None:
        self._card, path = card, files.need("tokenizer.json")
        key = path, path.stat().st_mtime_ns
        self._vocabulary = _LOADED[key] = _LOADED.get(key) or _Vocabulary(path)
        empty = self.ids("")
        self._opening = int(empty[:1] == self.ids("a")[:1])  # special tokens at the start
        self.closing = len(empty) - self._opening  # and at the end

    def ids(self, text: str) -> list[int]:
        return self._vocabulary.ids(self._cased(text))

    def truncated_ids(self, text: str) -> list[int]:
        ids, most = self.ids(text), self._card.max_tokens
        del ids[most - self.closing : max(most, len(ids)) - self.closing]
        return ids

    def truncated_pair(self, query: str, passage: str) -> Tokens:
        """Cuts the passage's end, and the query's only where it takes more than half the room."""
        ids, types = self._vocabulary.pair(self._cased(query), self._cased(passage))
        if (excess := len(ids) - self._card.max_tokens) > 0:
            asked = len(self.ids(query)) - self._opening - self.closing
            room = self._card.max_tokens - len(self._vocabulary.pair("", "")[0])
            of_query = min(excess, max(0, asked - room // 2))
            query_end, end = self._opening + asked, len(ids) - self.closing
            for own in (ids, types):
                del own[end - (excess - of_query) : end]
                del own[query_end - of_query : query_end]
        return Tokens(ids, types)

    def _cased(self, text: str) -> str:
        return text.lower() if self._card.lower_case else text
