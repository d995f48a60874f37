"""Holds back the new files that look like copies of others in the same run.

They are read once those are stored, and then find their blocks and vectors in OUT by hash. So a
wrong guess here costs only time.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pagemill.sources.source import Source, SourceList

END_BYTES = 4096  # of each end of a file on a disk; a ZIP's or a PDF's last bytes sum up the rest
REMEMBERED = 200_000  # files, which bounds the memory


class Copies:
    def __init__(self) -> None:
        self.held = SourceList()
        self._marks: set[int] = set()
        self._first_of_size: dict[int, bytes | None] = {}  # its path, until its ends are read

    def originals(self, files: Iterable[Source]) -> list[Source]:
        """Returns the files to read now, and adds the others to `held`."""
        if len(self._marks) + len(self._first_of_size) > REMEMBERED:
            self._marks, self._first_of_size = set(), {}
        originals = []
        for file in files:
            if (mark := self._mark(file)) in self._marks:
                self.held.append(file)
                continue
            originals.append(file)
            if mark is not None:
                self._marks.add(mark)
        return originals

    def _mark(self, file: Source) -> int | None:
        if not (file.size and file.version):
            return None
        if not file.address.startswith(b"file://"):
            return hash((file.size, file.version))  # an ETag
        if file.size not in self._first_of_size:  # most files are not opened at all
            self._first_of_size[file.size] = file.address
            return None
        first, self._first_of_size[file.size] = self._first_of_size[file.size], None
        if first and (mark := _mark_of_ends(first, file.size)) is not None:
            self._marks.add(mark)
        return _mark_of_ends(file.address, file.size)


def _mark_of_ends(address: bytes, size: int) -> int | None:
    with suppress(OSError), Path(os.fsdecode(address).removeprefix("file://")).open("rb") as file:
        ends = (os.pread(file.fileno(), END_BYTES, at) for at in (0, max(0, size - END_BYTES)))
        return hash((size, *ends))
    return None
