"""Documents by their metadata, path and format. A filter has its one meaning here."""

import threading
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pagemill.errors import UsageError
from pagemill.retrieval.filters import Clause, Filter, InFormat, InPath, OneOf, Range
from pagemill.retrieval.paths import detected_format, format_of, glob_regex, nfc
from pagemill.retrieval.ranges import compares, ordered
from pagemill.retrieval.recent import Recent
from pagemill.retrieval.snapshot import metadata_of
from pagemill.retrieval.tags import tag_prefix, tags_of

KEPT_FILTERS = 64
FEW_TEXTS = 8  # comparing with each is then quicker than a lookup
Mask = NDArray[np.bool_]
_TEXTS = pa.list_(pa.string())


class _Memo:
    """Applies a function to a column, calling it only for the values that the last one lacked."""

    def __init__(self, function: Callable[[Any], Any], type: pa.DataType) -> None:
        self._function, self._lock = function, threading.Lock()
        self._inputs, self._outputs = pa.array([], pa.string()), pa.array([], type)

    def __call__(self, column: pa.ChunkedArray) -> pa.Array:
        coded = column.fill_null("").combine_chunks().dictionary_encode()
        with self._lock:
            places = pc.index_in(coded.dictionary, self._inputs).fill_null(-1).to_numpy().copy()
            new = coded.dictionary.filter(places < 0).to_pylist()
            places[places < 0] = len(self._outputs) + np.arange(len(new))
            results = pa.array(map(self._function, new), self._outputs.type)
            self._outputs = pa.concat_arrays([self._outputs, results]).take(places)
            self._inputs = coded.dictionary
            return self._outputs.take(coded.indices)


class _Lists(NamedTuple):
    """A list of texts for each document."""

    texts: pa.Array  # each once
    codes: NDArray[np.int32]
    owners: NDArray[np.int64]

    @classmethod
    def of(cls, lists: pa.Array) -> "_Lists":
        coded = lists.flatten().dictionary_encode()
        owners = lists.value_parent_indices().to_numpy()
        return cls(coded.dictionary, coded.indices.to_numpy(), owners)

    def owners_of(self, texts: Sequence[str]) -> NDArray[np.int64]:
        wanted = _numpy(pc.is_in(self.texts, pa.array(texts, pa.string())))
        if len(texts) > FEW_TEXTS:
            return self.owners[wanted.take(self.codes)]
        return self.owners[np.isin(self.codes, np.flatnonzero(wanted).astype("i4"), kind="sort")]


class Catalog:
    def __init__(self, documents: pa.Table, earlier: "Catalog | None" = None) -> None:
        """`documents` has `relative_path` and `metadata`. What `earlier` has parsed is reused."""
        self._documents = documents
        self._memos: dict[str, _Memo] = (
            earlier._memos
            if earlier
            else {
                "tags": _Memo(lambda text: tags_of(metadata_of(text)), _TEXTS),
                "keys": _Memo(lambda text: list(map(nfc, metadata_of(text))), _TEXTS),
                "paths": _Memo(nfc, pa.string()),
                "formats": _Memo(_formats_of, _TEXTS),
            }
        )
        self._known_keys = Recent[Filter, list[str]](KEPT_FILTERS)
        self._values: dict[str, list[tuple[str, Any]]] = {}

    def passing(self, filter: Filter) -> Mask:
        mask = np.ones(self._documents.num_rows, bool)
        for clause in filter.clauses:
            mask &= self.meeting(clause)
        return mask

    def meeting(self, clause: Clause) -> Mask:
        mask = np.zeros(self._documents.num_rows, bool)
        if tags := self.tags_for(clause):
            mask[self._tags.owners_of(tags)] = True
        for condition in clause:
            if isinstance(condition, InPath):
                mask |= _numpy(pc.match_substring_regex(self._paths, glob_regex(condition.pattern)))
            elif isinstance(condition, InFormat):
                mask[self._formats.owners_of([condition.name])] = True
        return mask

    def tags_for(self, clause: Clause) -> list[str]:
        """Returns the tags that meet a clause. A range becomes the values that lie in it."""
        tags: list[str] = []
        for condition in clause:
            if isinstance(condition, OneOf):
                tags += condition.tags
            elif isinstance(condition, Range):
                tags += (
                    tag
                    for tag, value in self._ordered_values(condition.key)
                    if all(compares(value, *bound) for bound in condition.bounds)
                )
        return tags

    def check(self, filter: Filter, fixed: Filter, known: Sequence[str] = ()) -> None:
        """Raises for a key that no document has. It tells nothing of those outside `fixed`."""
        for key in (fixed & filter).keys if self._documents.num_rows else ():
            if key in known or key in self._keys_within(Filter() if key in fixed.keys else fixed):
                continue
            by_case = {each.casefold(): each for each in self._keys_within(fixed)}
            near = get_close_matches(key.casefold(), by_case, 1)
            hint = f"; did you mean `{by_case[near[0]]}`?" if near else ""
            raise UsageError(f"no document has the metadata key `{key}`{hint}")

    def _keys_within(self, filter: Filter) -> list[str]:
        if (keys := self._known_keys.get(filter)) is not None:
            return keys
        texts, codes, owners = self._keys
        seen = np.flatnonzero(np.bincount(codes[self.passing(filter)[owners]]))
        return self._known_keys.put(filter, texts.take(seen).to_pylist())

    def _ordered_values(self, key: str) -> list[tuple[str, Any]]:
        if key in self._values:
            return self._values[key]
        prefix, texts = tag_prefix(key), self._tags.texts
        tags = texts.filter(pc.starts_with(texts, prefix)).to_pylist()
        if values := [(tag, ordered(tag[len(prefix) :])) for tag in tags]:
            self._values[key] = values
        return values

    @cached_property
    def chunk_counts(self) -> NDArray[np.int32]:
        return np.asarray(self._documents["chunk_count"].fill_null(0))

    @cached_property
    def _tags(self) -> _Lists:
        return _Lists.of(self._memos["tags"](self._documents["metadata"]))

    @cached_property
    def _keys(self) -> _Lists:
        return _Lists.of(self._memos["keys"](self._documents["metadata"]))

    @cached_property
    def _paths(self) -> pa.Array:
        return self._memos["paths"](self._documents["relative_path"])

    @cached_property
    def _formats(self) -> _Lists:
        documents = self._documents
        is_stored = "reading_fingerprint" in documents.column_names
        read = documents["reading_fingerprint"].fill_null("") if is_stored else ""
        joined = pc.binary_join_element_wise(read, documents["relative_path"], "\0")
        return _Lists.of(self._memos["formats"](joined))


def _formats_of(joined: str) -> list[str]:
    fingerprint, _, path = joined.partition("\0")
    return list(filter(None, (format_of(path), detected_format(path, fingerprint))))


def _numpy(flags: pa.Array) -> Mask:
    return np.asarray(flags.to_numpy(zero_copy_only=False), bool)
