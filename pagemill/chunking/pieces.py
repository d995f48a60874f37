"""Cuts the blocks that are too long for a chunk, and no others."""

from collections.abc import Iterable, Iterator
from itertools import accumulate

from pagemill.chunking.outline import Placed
from pagemill.chunking.splitting import Seam, split
from pagemill.chunking.tables import LONGEST_LABEL, read_table
from pagemill.chunking.wording import GAP, Piece, Repeat, Wording
from pagemill.document import Block, Kind

REPEAT_SHARE = 2  # a table's caption and header take at most half of a chunk
TIED_SHARE = 0.75  # of a chunk; headings and captions that take more stand alone
PLACE_DOUBT = 0.1  # of a block's length: how far off a page break guessed from areas may be


def cut_pieces(body: Iterable[Placed], wording: Wording) -> list[Piece]:
    pieces: list[Piece] = []
    tied: list[Piece] = []  # the headings and captions that the next piece should stay with
    for placed in body:
        block = placed.block
        if placed.seam is not Seam.BOUND or (
            tied and wording.size(tied) > wording.limit * TIED_SHARE
        ):
            tied = []
        whole = Piece(placed.position, block.text, placed.headings, placed.seam, block.boxes)
        if block.kind is Kind.TABLE:
            own = _table_pieces(whole, placed, tied, wording)
        else:
            own = _located(list(_fitting(whole, tied, wording)), block)
        pieces += own
        tied = [*tied, *own] if len(own) == 1 else []
    return pieces


def _fitting(piece: Piece, tied: list[Piece], wording: Wording) -> Iterator[Piece]:
    fits = wording.fits([piece])
    if fits and (not tied or wording.fits([*tied, piece])):
        yield piece
        return
    if len(piece.text.strip()) <= 1:
        yield piece if fits else piece._replace(repeat=Repeat())
        return
    seam, parts = split(piece.text)
    if fits and seam < Seam.SENTENCE:
        yield piece  # a sentence or a row is not broken to keep it with its heading
        return
    yield from _fitting(piece._replace(text=parts[0]), tied, wording)
    for part in parts[1:]:
        yield from _fitting(piece._replace(text=part, seam=seam), [], wording)


def _located(pieces: list[Piece], block: Block) -> list[Piece]:
    """A block does not say where it passes from box to box, but their areas tell roughly."""
    total = sum(place.box.area for place in block.boxes)
    if len(block.boxes) == 1 or not total:
        return pieces
    ends = list(accumulate(place.box.area / total for place in block.boxes))
    length, done, located = sum(len(piece.text) for piece in pieces), 0, []
    for piece in pieces:
        low, high = done / length - PLACE_DOUBT, (done + len(piece.text)) / length + PLACE_DOUBT
        spans = zip(block.boxes, [0.0, *ends], ends, strict=False)
        boxes = tuple(box for box, start, end in spans if start < high and low < end)
        located.append(piece._replace(boxes=boxes))
        done += len(piece.text)
    return located


def _table_pieces(whole: Piece, placed: Placed, tied: list[Piece], wording: Wording) -> list[Piece]:
    rows, header_rows, located = read_table(placed.block)
    whole = whole._replace(
        text="\n".join(row.line for row in rows),
        titles=(*(wording.blocks[n].text for n in placed.captions), rows[0].line[:LONGEST_LABEL]),
        labels=tuple(row.label for row in rows),
    )
    if wording.fits([whole]) and wording.fits([*tied, whole]):
        return [whole]
    repeat = _repeat(placed, [f"{row.line}\n" for row in rows[:header_rows]], wording)
    pieces: list[Piece] = []
    for index, row in enumerate(rows):
        piece = whole._replace(
            text=row.line + "\n" * (index < len(rows) - 1),
            seam=Seam.LINE if index > header_rows else Seam.BOUND if index else whole.seam,
            boxes=row.boxes,
            repeat=repeat if index >= max(1, header_rows) else Repeat(),
            labels=(row.label,) * (index >= header_rows),
        )
        pieces += _fitting(piece, [] if index else tied, wording)
    return pieces if located else _located(pieces, placed.block)


def _repeat(placed: Placed, header: list[str], wording: Wording) -> Repeat:
    """As much as there is room for: the captions go first, then the header's upper rows."""
    captions = list(placed.captions)
    while captions or header:
        text = "".join([*(wording.blocks[n].text + GAP for n in captions), *header])
        if wording.count(text) <= wording.limit // REPEAT_SHARE:
            return Repeat(text, tuple(captions))
        captions, header = (captions[1:], header) if captions else ([], header[1:])
    return Repeat()
