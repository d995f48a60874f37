"""Reads a manifest: a SOURCE that lists documents, with their ids and metadata."""

import csv
import io
import logging
import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from typing import Any, NamedTuple
from uuid import NAMESPACE_URL, uuid5

import msgspec
from fsspec import AbstractFileSystem
from msgspec.structs import replace

from pagemill.config import StrPath
from pagemill.errors import UsageError, describe
from pagemill.formats.registry import detect_format, extension, has_document_name
from pagemill.sources.listing import STORAGE_THREADS
from pagemill.sources.manifest_text import ADVICE, NO_TEXT, decode, structure_of
from pagemill.sources.source import Source, printable
from pagemill.sources.storage import (
    info_as_typed,
    is_bucket,
    is_gone,
    is_transient,
    locate,
    spellings,
    storage_errors,
    with_retries,
)

ROWS_AT_ONCE = 1000
ROWS_ABOVE_HEADER = 9  # for a sheet's title
_ABSOLUTE = re.compile(r"/|~[\w.-]*/")
_EXCEL_SEPARATOR = re.compile(r'\A"?sep=."?\r?\n')

log = logging.getLogger(__name__)
Row = tuple[int, Mapping[str, Any] | None]  # with its number; None if it cannot be parsed


class _ManifestRow(NamedTuple):
    location: str
    own_id: str | None
    metadata: str


class Manifest:
    """Streams the files that a manifest lists. It has the interface of `FileListing`."""

    def __init__(self, source: StrPath, encoding: str | None = None) -> None:
        self._name, self._encoding = os.fspath(source), encoding
        self._fs, path = locate(source)
        self.errors: list[str] = []
        self.prune_blockers: list[str] = []
        self.only: list[str] | None = None  # where an absent row means that a file has left
        self._guess: str | None = None
        self.missing: set[str] = set()  # the ids of listed files that do not exist
        with storage_errors(f"read the manifest {source}"):
            try:
                info = info_as_typed(self._fs, path)
            except FileNotFoundError:
                raise UsageError(f"nothing found at {source}") from None
            if info["type"] != "file":
                raise UsageError(f"with --manifest, SOURCE is a file, and {source} is a folder")
            self._data = self._fs.cat_file(info["name"])
        self._folder = posixpath.dirname(info["name"])
        self.url = printable(self._fs.unstrip_protocol(info["name"]))
        for _ in self._rows():  # one that cannot be read is refused before any row is acted on
            pass

    def __iter__(self) -> Iterator[Source]:
        entries, seen = self._entries(), dict[str, int]()
        with ThreadPoolExecutor(STORAGE_THREADS) as pool:
            while page := list(islice(entries, ROWS_AT_ONCE)):
                sources = pool.map(self._source, [entry for _, entry in page])
                for (number, _), source in zip(page, sources, strict=True):
                    content = hash((source.uri, source.metadata))
                    if source.doc_id not in seen:
                        seen[source.doc_id] = content
                        yield source
                    elif seen[source.doc_id] != content:
                        self._note_error(number, "an earlier row gives this document otherwise")

    def has_dropped(self, uri: str, manifest: str | None) -> bool:
        return manifest == self.url

    def given_ids(self) -> set[str]:
        """Returns the `doc_id` of each row that has an `id`, without looking for any file."""
        return {entry.own_id for _, entry in self._entries() if entry.own_id}

    def _entries(self) -> Iterator[tuple[int, _ManifestRow]]:
        for number, row in self._rows():
            values = {
                _column(name): value
                for name, cell in (row or {}).items()
                if (value := _value(cell)) not in (None, "")
            }
            if row is not None and not values:
                continue
            uri, key = values.pop("uri", None), values.pop("id", None)
            try:
                if not isinstance(uri, str):
                    raise UsageError("it has no `uri`" if row else "it cannot be parsed")
                if "://" not in uri and not _ABSOLUTE.match(uri):
                    uri = self._fs.unstrip_protocol(posixpath.normpath(f"{self._folder}/{uri}"))
                locate(uri)
            except UsageError as error:
                self._note_error(number, str(error))
                continue
            own_id = None if key is None else str(uuid5(NAMESPACE_URL, f"id:{key}"))
            yield (
                number,
                _ManifestRow(uri, own_id, msgspec.json.encode(values, order="sorted").decode()),
            )

    def _source(self, entry: _ManifestRow) -> Source:
        fs, path = locate(entry.location)
        info, is_missing = {"name": path, "size": 0}, False
        with storage_errors(f"look for {entry.location}"):
            try:
                info = with_retries(fs, lambda: _info(fs, path))
            except Exception as error:  # fetching hits it too, and fails only this document
                if is_transient(error) and is_bucket(fs):
                    raise
                is_missing = is_gone(fs, error)
        source = Source.of(fs, self._folder, info)
        source = replace(source, own_id=entry.own_id, metadata=entry.metadata, manifest=self.url)
        if is_missing:
            self.missing.add(source.doc_id)
            if self._guess and not source.relative_path.isascii():
                self.prune_blockers.append(
                    f"{self._guess}, and {source.uri} is not found; {ADVICE}"
                )
        return source

    def _rows(self) -> Iterator[Row]:
        try:
            if self._data.startswith(b"PAR1"):
                from pagemill.sources.parquet import parquet_file  # late: Arrow is slow to load

                file = parquet_file(self._data)
                self._require_uri(file.schema_arrow.names)
                yield from enumerate((r for b in file.iter_batches() for r in b.to_pylist()), 1)
                return
            if detect_format(io.BytesIO(self._data), self._name):
                raise ValueError(NO_TEXT)
            yield from self._text_rows(_EXCEL_SEPARATOR.sub("", self._text))
        except (ValueError, csv.Error, OSError) as error:
            cause = describe(error).removeprefix("ValueError: ")
            raise UsageError(f"cannot read the manifest {self._name}: {cause}") from None

    @cached_property
    def _text(self) -> str:
        text, guess = decode(self._data, self._encoding)
        if guess:
            self._guess = f"{self._name} is read as {guess}, which is a guess"
            log.warning("%s; to be certain, %s in `manifest_encoding`", self._guess, ADVICE)
        return text

    def _text_rows(self, text: str) -> Iterator[Row]:
        lines = list(enumerate(map(str.strip, io.StringIO(text, newline=None)), 1))
        first = text.lstrip().partition("\n")[0].strip()
        if first.startswith("{") and not has_document_name(first):
            yield from ((number, _json_object(line)) for number, line in lines if line)
            return
        if re.match(r'\s*\[\s*[{"]', text):
            raise ValueError("it is one JSON list; write an object on each line")
        if at := next((n for n, line in lines if line[:1] == "{" and _json_object(line)), None):
            raise ValueError(f"it is JSON Lines from line {at} on; delete what stands above that")
        csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # for a long list of readers
        for delimiter in ",;\t":
            top = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
            for header in islice(top, ROWS_ABOVE_HEADER + 1):
                if "uri" in map(_column, header):
                    yield from _table_rows(text, delimiter, header, top.line_num)
                    return
        is_name = "://" in first or has_document_name(first.strip('"'))
        if "\t" in first or (extension(self._name) in (".csv", ".tsv") and first and not is_name):
            self._require_uri([first])
        names = [(number, line) for number, line in lines if line and not self._is_comment(line)]
        for number, line in names:
            shape = structure_of(line, is_first=number == names[0][0])
            if shape and not self._has(line.strip('"')):
                raise ValueError(f"line {number} names no file, and looks like {shape}")
        # Explorer's "Copy as path" and spreadsheets put quotes around a name.
        yield from ((number, {"uri": line.strip('"')}) for number, line in names)

    def _is_comment(self, line: str) -> bool:
        return line.startswith("#") and not (has_document_name(line) and self._has(line))

    def _has(self, name: str) -> bool:
        if "://" in name or _ABSOLUTE.match(name):
            fs, path = locate(name)
        else:
            fs, path = self._fs, f"{self._folder}/{name}"
        return any(with_retries(fs, partial(fs.exists, each)) for each in spellings(path))

    def _require_uri(self, names: list[str]) -> None:
        if "uri" not in map(_column, names):
            raise UsageError(f"the manifest {self._name} has no column `uri`: {', '.join(names)}")

    def _note_error(self, number: int, cause: str) -> None:
        self.errors.append(f"{self._name}, row {number}, is left out: {cause}")
        log.warning("%s", self.errors[-1])


def _info(fs: AbstractFileSystem, path: str) -> dict[str, Any]:
    """Looks a file up, reading backslashes as Windows does unless the name exists as it is."""
    try:
        return info_as_typed(fs, path)
    except FileNotFoundError:
        if "\\" not in path or "://" in path:
            raise
        return info_as_typed(fs, posixpath.normpath(path.replace("\\", "/")))


def _table_rows(text: str, delimiter: str, header: list[str], done: int) -> Iterator[Row]:
    """Parses the CSV below line `done`, strictly: an open quote would swallow later rows."""
    names = [_column(name) or f"column {n}" for n, name in enumerate(header, 1)]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"two columns are called `{twice[0]}`")
    lines = islice(io.StringIO(text, newline=""), done, None)
    # In a single column, a space after a comma is part of the name.
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=len(names) > 1)
    number = done
    try:
        for row in reader:
            number = done + reader.line_num
            cells = [delimiter.join(row)] if len(names) == 1 else row  # which has no delimiter
            fits = not any(cells[len(names) :])
            yield number, dict(zip(names, map(_cell, cells), strict=False)) if fits else None
    except csv.Error as error:
        raise ValueError(f"a quote in row {number + 1} does not close its cell: {error}") from None


def _column(name: str) -> str:
    name = name.strip()
    return name.lower() if name.lower() in ("uri", "id") else name


def _json_object(line: str) -> dict[str, Any] | None:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(line, type=dict[str, Any])
    return None


def _cell(text: str) -> str | list[str]:
    """Parses a list written as JSON. Any other text stays text, as `007` must."""
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(text, type=list[str])
    return text


def _value(cell: object) -> object:
    """Converts a cell to what metadata may hold: a string, a number or a list of strings."""
    cell = msgspec.to_builtins(cell, enc_hook=lambda time: time.isoformat())  # of pandas
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, list):
        return [item if isinstance(item, str) else _as_json(item) for item in cell]
    if isinstance(cell, float):  # a column of whole numbers with a gap comes as floats and NaN
        return None if cell != cell else int(cell) if cell.is_integer() else cell
    return _as_json(cell) if isinstance(cell, bool | dict) else cell


def _as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()
