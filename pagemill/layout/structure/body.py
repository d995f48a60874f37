"""The size of a document's running text."""

from collections import Counter
from collections.abc import Iterable

from pagemill.document import Block

LARGER_TYPE = 1.15  # times the body's size; less is a font's own variation
LARGER_MEASURED_TYPE = 1.3


def body_size(blocks: Iterable[Block], *, characters: int = 0) -> float:
    """0 unless more than so many characters are set in it."""
    sizes: Counter[float] = Counter()
    for block in blocks:
        if block.font_size and block.cues:
            sizes[block.font_size] += len(block.text)
    return next((size for size, count in sizes.most_common(1) if count > characters), 0.0)


def is_larger(block: Block, body: float) -> bool:
    measured = block.cues and block.cues.measured
    return (block.font_size or 0) >= (LARGER_MEASURED_TYPE if measured else LARGER_TYPE) * body
