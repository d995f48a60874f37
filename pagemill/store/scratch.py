"""The scratch folder, where a long document's ranges wait until all of them are parsed."""

import hashlib
import os
from contextlib import suppress

from msgspec import msgpack

from pagemill.sources.storage import (
    TEMP_NAME,
    find_files,
    locate,
    remove_empty_folders,
    remove_files,
    storage_errors,
    with_retries,
    write_atomically,
)
from pagemill.stages.records import ParsedRange
from pagemill.store.tables import SCRATCH, Store

# From one run's folder, or from the folder of all runs.
_OWN = rf"([^/]+/)?(mark|{TEMP_NAME}|[^/]+/(\d+\.part|claim|{TEMP_NAME}))"


class Scratch:
    def __init__(self, url: str) -> None:
        self._fs, self._path = locate(url)
        self.url: str = self._fs.unstrip_protocol(self._path)  # absolute, for other processes

    def gather(self, part: ParsedRange) -> list[ParsedRange] | None:
        """Saves a range. Once all are saved, returns them to exactly one range, on a retry too."""
        folder = f"{self._path}/{part.range.source.doc_id}"
        name = str(part.range.first)
        with storage_errors(f"use the scratch folder {self.url}"):
            write_atomically(self._fs, f"{folder}/{name}.part", msgpack.encode(part))
            found = with_retries(self._fs, lambda: self._fs.ls(folder, detail=False))
            paths = [path for path in found if path.endswith(".part")]
            if len(paths) < part.range.range_count:
                return None
            # The first range to write this file wins. It holds the range's name, for a retry.
            with suppress(FileExistsError):
                write_atomically(self._fs, f"{folder}/claim", name.encode(), replace=False)
            if self._read(f"{folder}/claim").decode() != name:
                return None
            return [msgpack.decode(self._read(path), type=ParsedRange) for path in paths]

    def write_probe(self) -> str:
        """Writes a file by which a node can tell that it sees this folder, and returns its URL."""
        with storage_errors(f"use the scratch folder {self.url}"):
            write_atomically(self._fs, f"{self._path}/mark", b"")
        return f"{self.url}/mark"

    def _read(self, path: str) -> bytes:
        return bytes(with_retries(self._fs, lambda: self._fs.cat_file(path)))

    def within(self, name: str) -> "Scratch":
        return Scratch(f"{self.url}/{name}")

    def clear(self) -> None:
        with storage_errors(f"clear the scratch folder {self.url}"), suppress(FileNotFoundError):
            remove_files(self._fs, find_files(self._fs, self._path, _OWN))
            remove_empty_folders(self._fs, self._path)


def scratch_of(store: Store, elsewhere: str | None) -> Scratch:
    """Returns OUT's scratch folder, which holds one for each run. OUTs may share `elsewhere`."""
    if not elsewhere:
        return Scratch(f"{store.url}/{SCRATCH}")
    out = os.fsencode(store.real_url)
    return Scratch(elsewhere).within(f"out-{hashlib.sha256(out).hexdigest()[:16]}")


def clear_scratch(store: Store, elsewhere: str | None) -> None:
    for place in {None, elsewhere}:
        scratch_of(store, place).clear()
