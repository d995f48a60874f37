"""Joins pieces into chunks, closing the weakest seams first.

Filling one chunk after another would move every later cut when a sentence is added. Here the order
comes from the text at each seam, so an edit is felt only beside it.
"""

from zlib import crc32

from pagemill.chunking.splitting import Seam
from pagemill.chunking.wording import Piece, Wording

# Of a chunk. These seams close only for a side so small that it says too little alone.
SMALL_SHARES = {Seam.TABLE: 0.25, Seam.SECTION: 0.125}
KEY_CHARACTERS = 32  # of the text after a seam; an edit further in leaves the seam's turn alone


def pack(pieces: list[Piece], wording: Wording) -> list[tuple[int, int]]:
    """Where each chunk starts and ends in `pieces`."""
    ends = {index: index + 1 for index in range(len(pieces))}  # of each run, by its start
    starts = {end: start for start, end in ends.items()}
    for seam in sorted(range(1, len(pieces)), key=lambda index: _turn(pieces[index])):
        start, end = starts[seam], ends[seam]
        if _belong_together(pieces[start:seam], pieces[seam:end], wording):
            del starts[seam], ends[seam]
            starts[end], ends[start] = start, end
    return list(ends.items())


def _turn(piece: Piece) -> tuple[int, int, int]:
    return piece.seam, -len(piece.headings), crc32(piece.text[:KEY_CHARACTERS].encode())


def _belong_together(above: list[Piece], below: list[Piece], wording: Wording) -> bool:
    seam = below[0].seam
    if seam is Seam.PAGE:
        return False
    if seam in SMALL_SHARES:
        smaller = min(wording.count(wording.text(run)) for run in (above, below))
        if smaller > wording.limit * SMALL_SHARES[seam]:
            return False
    return wording.fits(above + below)
