"""Writes documents as files. `parse` and `export` share it, so they write the same bytes."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec.structs import replace

from pagemill.chunking.chunks import Chunk
from pagemill.config import Showing, StrPath
from pagemill.document import Document
from pagemill.errors import Code, Failure, PagemillError, UsageError
from pagemill.render import RENDERERS
from pagemill.sources.storage import local_path
from pagemill.steps.images import ImageFolder
from pagemill.steps.report import DocumentDone

FORMATS = (*RENDERERS, "chunks")


def encode(format: str, document: Document, chunks: Sequence[Chunk], showing: Showing) -> bytes:
    if format == "chunks":
        return msgspec.json.Encoder().encode_lines(chunks)
    return RENDERERS[format].render(document, showing).encode()


class Output:
    def __init__(self, format: str, folder: Path | None, stream: BinaryIO | None) -> None:
        self._format = format
        self._folder = folder
        self._stream = stream
        self._taken: set[str] = set()
        self.images = ImageFolder(folder) if folder else None  # chunks name no image

    def write(self, document: Document, chunks: Sequence[Chunk], showing: Showing) -> DocumentDone:
        if document.status != "failed":
            data = encode(self._format, document, chunks, showing)
            if self._stream:
                gap = b"\n" if self._format == "markdown" and self._taken else b""
                self._taken.add(document.doc_id)
                self._stream.write(gap + data)
                self._stream.flush()
            elif failure := self._write_file(document.relative_path, data):
                document = replace(document, status="failed", failure=failure)
        return DocumentDone.of(document, len(chunks))

    def _write_file(self, relative_path: str, data: bytes) -> Failure | None:
        assert self._folder
        target = self._folder / self._free_name(relative_path)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(data)
        except OSError as error:
            return Failure(Code.UNWRITABLE, f"cannot write {target}: {error.strerror}")
        return None

    def _free_name(self, relative_path: str) -> str:
        """An object's key may hold `..`, and two sources may each have an `a.pdf`."""
        steps = relative_path.replace(os.sep, "/").split("/")
        stem = "/".join("_" if step in ("", ".", "..") else step for step in steps)
        suffix = RENDERERS[self._format].suffix
        names = (f"{stem}{f'~{copy}' if copy > 1 else ''}{suffix}" for copy in count(1))
        name = next(name for name in names if name not in self._taken)
        self._taken.add(name)
        return name


@contextmanager
def open_output(to: StrPath | None, format: str) -> Iterator[Output]:
    """With no folder, prints."""
    if format not in FORMATS:
        raise UsageError(f"unknown format `{format}`; choose from {', '.join(FORMATS)}")
    if to is not None and "://" in os.fspath(to):
        raise UsageError("--to must be a folder on this machine, not a URL")
    try:
        if to is None:
            yield Output(format, None, sys.stdout.buffer)
            return
        folder = local_path(to)
        folder.mkdir(parents=True, exist_ok=True)
        if format == "chunks":
            with (folder / "chunks.jsonl").open("wb") as stream:
                yield Output(format, None, stream)
        else:
            yield Output(format, folder, None)
    except BrokenPipeError:
        raise  # `parse | head`, which click ends quietly
    except OSError as error:
        place = to or "standard output"
        raise PagemillError(f"cannot write to {place}: {error.strerror}") from None
