"""Tells a caller what it can filter by, from the documents that it may see and no others."""

from collections import Counter, defaultdict
from typing import Any

import msgspec

from pagemill.retrieval.paths import detected_format, format_of
from pagemill.retrieval.ranges import ordered
from pagemill.retrieval.search import Searcher
from pagemill.retrieval.snapshot import metadata_of

MOST_KEYS, MOST_VALUES, MOST_FOLDERS = 50, 20, 50
FOLDER_DEPTH, VALUE_CHARACTERS = 2, 100


def facets(searcher: Searcher) -> dict[str, Any]:
    """The commonest formats, folders and metadata values, each with its number of documents."""
    documents = searcher.corpus.current().documents(searcher.filter)
    paths = documents["relative_path"].to_pylist()
    read = zip(paths, documents["reading_fingerprint"].to_pylist(), strict=True)
    formats = Counter(detected_format(path, own) or format_of(path) for path, own in read)
    del formats[""]
    folders = Counter(
        "/".join(parts[:depth])
        for parts in (path.split("/") for path in paths)
        for depth in range(1, min(len(parts), FOLDER_DEPTH + 1))
    )
    values: dict[str, Counter[str]] = defaultdict(Counter)
    for text, count in Counter(documents["metadata"].to_pylist()).items():
        for key, value in metadata_of(text).items():
            for own in value if isinstance(value, list) else [value]:
                if not isinstance(own, dict | list | None):
                    values[key][_as_text(own)] += count
    keys = sorted(values, key=lambda key: -values[key].total())[:MOST_KEYS]
    return {
        "documents": len(paths),
        "formats": dict(formats.most_common(MOST_VALUES)),
        "folders": dict(folders.most_common(MOST_FOLDERS)),
        "metadata": {key: _about_key(values[key]) for key in keys},
    }


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _about_key(values: Counter[str]) -> dict[str, Any]:
    common = {
        text: n for text, n in values.most_common(MOST_VALUES) if len(text) <= VALUE_CHARACTERS
    }
    about: dict[str, Any] = {"distinct": len(values), "values": common}
    order: dict[str, Any] = {text: ordered(text) for text in values}
    if None not in order.values() and len(set(map(type, order.values()))) == 1:
        about |= {
            "min": min(order, key=order.__getitem__),
            "max": max(order, key=order.__getitem__),
        }
    return about
