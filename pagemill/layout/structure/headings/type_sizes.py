"""The size of a document's running text, and what counts as larger."""

from collections import Counter
from collections.abc import Iterable

from pagemill.document import Block

LARGER_TYPE = 1.15  # times the body's size; less is a font's own variation
LARGER_MEASURED_TYPE = 1.3
PAGE_BODY = 400  # characters; with so many, a page has a body size of its own


def body_size(blocks: Iterable[Block], *, characters: int = 0) -> float:
    """The size of the running text, or 0 unless more than `characters` are set in it."""
    sizes: Counter[float] = Counter()
    for block in blocks:
        if block.font_size and block.cues:
            sizes[block.font_size] += len(block.text)
    return next((size for size, count in sizes.most_common(1) if count > characters), 0.0)


def is_larger(block: Block, body: float) -> bool:
    measured = block.cues and block.cues.measured
    return (block.font_size or 0) >= (LARGER_MEASURED_TYPE if measured else LARGER_TYPE) * body
