"""Settles the marks that layout leaves where a line may have ended inside a word."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from pagemill.document import Block
from pagemill.document.cues import BREAK_SPACE
from pagemill.layout.structure.hyphens import SOFT_HYPHEN, hyphen_mender
from pagemill.layout.structure.korean import break_mender


def mend_breaks(blocks: Sequence[Block]) -> Sequence[Block]:
    for mark, mender in ((SOFT_HYPHEN, hyphen_mender), (BREAK_SPACE, break_mender)):
        if any(block.cues and mark in block.text for block in blocks):
            mend = mender("\n".join(block.text for block in blocks))
            blocks = [_mended(b, mend) if b.cues and mark in b.text else b for b in blocks]
    return blocks


def _mended(block: Block, mend: Callable[[str], str]) -> Block:
    cells = tuple(replace(cell, text=mend(cell.text)) for cell in block.cells)
    return replace(block, text=mend(block.text), cells=cells)
