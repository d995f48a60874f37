"""Writes documents as files. `parse` and `export` share it, so they write the same bytes."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, BinaryIO

import msgspec
from msgspec.structs import replace

from pagemill.chunking.chunker import Chunk
from pagemill.config import StrPath, Visibility
from pagemill.document import Document
from pagemill.errors import Code, Failure, PagemillError, UsageError
from pagemill.exports.folder import CHUNKS, ExportFolder, stem_of
from pagemill.exports.ownership import OwnerMark
from pagemill.render import RENDERERS
from pagemill.render.markdown import markdown_pieces
from pagemill.sources.storage import local_path
from pagemill.stages.image_folder import ImageFolder
from pagemill.stages.report import DocumentDone

FORMATS = (*RENDERERS, "chunks")


def encode(
    format: str, document: Document, chunks: Sequence[Chunk], visibility: Visibility
) -> bytes:
    return b"".join(encoded_pieces(format, document, chunks, visibility))


def encoded_pieces(
    format: str, document: Document, chunks: Sequence[Chunk], visibility: Visibility
) -> Iterator[bytes]:
    if format == "chunks":
        yield from (msgspec.json.encode(_chunk_fields(chunk)) + b"\n" for chunk in chunks)
    elif format == "markdown":
        yield from map(str.encode, markdown_pieces(document, visibility))
    else:
        yield RENDERERS[format].render(document, visibility).encode()


def _chunk_fields(chunk: Chunk) -> dict[str, Any]:
    fields = msgspec.structs.asdict(chunk)
    if vector := fields.pop("embedding"):
        fields["embedding"] = memoryview(vector).cast("f").tolist()
    return fields


class ExportWriter:
    def __init__(self, format: str, folder: ExportFolder | None, stream: BinaryIO | None) -> None:
        self._format = format
        self.folder = folder
        self._stream = stream
        self._written = 0
        self.images = ImageFolder(folder.path) if folder and not stream else None

    def write(
        self,
        document: Document,
        chunks: Sequence[Chunk],
        visibility: Visibility,
        origin: str,
        version: str = "",
    ) -> DocumentDone:
        """Writes one document. `origin` and `version` go into the file's `OwnerMark`."""
        stem = stem_of(document.relative_path)
        if document.status == "failed":
            if self.folder and not (document.failure and document.failure.code.retryable):
                self.folder.remove_document(document.doc_id, stem)
            return DocumentDone.of(document, len(chunks))
        if not document.has_content:
            return DocumentDone.of(document, 0)
        pieces = encoded_pieces(self._format, document, chunks, visibility)
        if self._stream:
            gap = b"\n" if self._format == "markdown" and self._written else b""
            self._stream.write(gap)
            self._stream.writelines(pieces)
            self._stream.flush()
        elif self.folder:
            name = self.folder.name_for(document.doc_id, stem, RENDERERS[self._format].suffix)
            try:
                with self.folder.temp_file(name) as file:
                    file.writelines(pieces)
                    self.folder.place(
                        file, OwnerMark(name, "", origin, document.doc_id, stem, version)
                    )
                self.folder.use_images(block.image for block in document.blocks if block.image)
            except OSError as error:
                message = f"cannot write {self.folder.path / name}: {error.strerror}"
                failure = Failure(Code.UNWRITABLE, message)
                document = replace(document, status="failed", failure=failure)
        self._written += 1
        return DocumentDone.of(document, len(chunks))

    def finish(self, origin: str, version: str = "", *, even_empty: bool = False) -> None:
        """Replaces an earlier `chunks.jsonl`, and removes the images that no file uses."""
        if not self.folder:
            return
        if self._stream:
            if self._written or even_empty or not (self.folder.path / CHUNKS).exists():
                self.folder.place(self._stream, OwnerMark(CHUNKS, origin=origin, version=version))
            else:
                self.folder.note("left as it was, since no document was read", CHUNKS)
        self.folder.remove_unused_images()


@contextmanager
def open_output(to: StrPath | None, format: str) -> Iterator[ExportWriter]:
    """Yields a writer to the folder `to`, or to standard output if that is None."""
    if format not in FORMATS:
        raise UsageError(f"unknown format `{format}`; choose from {', '.join(FORMATS)}")
    if to is not None and "://" in os.fspath(to):
        raise UsageError("--to must be a folder on this machine, not a URL")
    try:
        if to is None:
            yield ExportWriter(format, None, sys.stdout.buffer)
            return
        local_path(to).mkdir(parents=True, exist_ok=True)
        folder = ExportFolder(local_path(to))
        try:
            with folder.temp_file(CHUNKS) if format == "chunks" else nullcontext() as stream:
                yield ExportWriter(format, folder, stream)
        finally:
            folder.log_notes()
    except BrokenPipeError:
        raise  # `parse | head`, which click ends quietly
    except OSError as error:
        place = to or "standard output"
        raise PagemillError(f"cannot write to {place}: {error.strerror}") from None
