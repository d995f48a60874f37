"""Cuts a worksheet's XML into its rows and what stands around them, without parsing the rows."""

import re
from collections.abc import Iterator

from pagemill.errors import Code, DocumentError

_START = re.compile(rb"<((?:\w+:)?)sheetData\s*>")
LOOK_BACK = 64  # bytes, for a tag that lies across two pieces


def without_rows(pieces: Iterator[bytes]) -> bytes:
    """Merges and links are stored after the rows, and are needed before them."""
    head, prefix, rest = _up_to_rows(pieces)
    if prefix is None:
        return head
    end = b"</%ssheetData" % prefix
    while (found := rest.find(end)) < 0:
        if not (piece := next(pieces, b"")):  # cut short, which reading the rows will report
            return head + b"%s></%sworksheet>" % (end, prefix)
        rest = rest[-LOOK_BACK:] + piece
    return b"".join([head, rest[found:], *pieces])


def row_batches(pieces: Iterator[bytes], name: str) -> Iterator[bytes]:
    """Yields the XML of some whole rows at a time."""
    _, prefix, rest = _up_to_rows(pieces)
    if prefix is None:
        return
    end, row_end = b"</%ssheetData" % prefix, b"</%srow>" % prefix
    waiting, start = bytearray(rest), 0
    while (found := waiting.find(end, start)) < 0:
        if (cut := waiting.rfind(row_end, start)) >= 0:
            yield bytes(waiting[: cut + len(row_end)])
            del waiting[: cut + len(row_end)]
        if not (piece := next(pieces, b"")):
            raise DocumentError(Code.DAMAGED, f"{name} ends in the middle of its rows")
        start = max(0, len(waiting) - LOOK_BACK)
        waiting += piece
    yield bytes(waiting[:found])


def _up_to_rows(pieces: Iterator[bytes]) -> tuple[bytes, bytes | None, bytes]:
    """Returns what comes before the rows, their tags' prefix, and what was read of them."""
    head = bytearray()
    for piece in pieces:
        head += piece
        if start := _START.search(head, max(0, len(head) - len(piece) - LOOK_BACK)):
            return bytes(head[: start.end()]), bytes(start[1]), bytes(head[start.end() :])
    return bytes(head), None, b""
