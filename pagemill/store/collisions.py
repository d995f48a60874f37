"""Tells a document that has moved to another manifest from another one with the same `id`."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from pagemill.config import Config
from pagemill.errors import PagemillError
from pagemill.sources.hashing import content_hashes
from pagemill.sources.listing import LOOKS_AT_ONCE, has_vanished
from pagemill.sources.manifest import Manifest
from pagemill.sources.source import Source, address_of, printable
from pagemill.sources.storage import locate
from pagemill.store.loading import Row


class Collisions:
    def __init__(self, config: Config) -> None:
        self._limits = config.limits
        self._replaced = replaced_manifest(config)
        self._listed_by = cache(_ids_in)

    def among(self, stored: Mapping[Source, Row]) -> dict[Source, str]:
        """Those that must not take the place of their stored row, each with the cause."""
        doubtful = [file for file, row in stored.items() if self._is_doubtful(file, row)]
        alike = [file for file in doubtful if file.size == stored[file]["source_size"]]
        hashes = content_hashes(alike, self._limits)
        same = [file for file, own in hashes.items() if own == stored[file]["content_sha256"]]
        with ThreadPoolExecutor(LOOKS_AT_ONCE) as pool:
            vanished = list(
                pool.map(has_vanished, (address_of(stored[f]["source_uri"]) for f in same))
            )
        moved = {
            file
            for file, is_gone in zip(same, vanished, strict=True)
            if is_gone or not self._would_lose(file, stored[file])
        }
        return {file: _cause(file, stored[file]) for file in doubtful if file not in moved}

    def _is_doubtful(self, file: Source, row: Row) -> bool:
        anothers = row["manifest"] not in (None, file.manifest, self._replaced)
        has_text = row["status"] != "failed"
        return bool(file.manifest) and anothers and has_text and file.uri != row["source_uri"]

    def _would_lose(self, copy: Source, row: Row) -> bool:
        """Whether the other manifest still wants the same bytes under other metadata."""
        if copy.metadata == row["metadata"]:
            return False
        ids = self._listed_by(row["manifest"])
        return ids is None or copy.doc_id in ids


def replaced_manifest(config: Config) -> str | None:
    if not config.replaces:
        return None
    fs, path = locate(config.replaces)
    return printable(fs.unstrip_protocol(path))


def _ids_in(manifest: str) -> set[str] | None:
    """None if it is there but cannot be read."""
    try:
        return Manifest(manifest).given_ids()
    except PagemillError:
        return set() if has_vanished(address_of(manifest)) else None


def _cause(file: Source, row: Row) -> str:
    return (
        f"{file.uri} is left out: {file.manifest} gives it the `id` that {row['manifest']} gave to "
        f"{row['source_uri']}. Give it another id; or, if this manifest takes the place of that "
        f"one, add --set replaces={row['manifest']}"
    )
