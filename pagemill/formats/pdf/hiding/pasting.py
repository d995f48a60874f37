"""Finds the words of an OCR layer whose print a later picture has taken the place of."""

from collections.abc import Sequence

import numpy as np
import pymupdf

from pagemill.formats.pdf.hiding.contrast import Pixels, View
from pagemill.formats.pdf.hiding.omitting import Omission
from pagemill.formats.pdf.hiding.painting import PictureName
from pagemill.formats.pdf.hiding.suspects import PaintIndex
from pagemill.formats.pdf.hiding.texts import Word
from pagemill.layout.page.lines import holds

CONTRAST = 28  # of 255 between ink and paper
SHARP = 0.5  # of the later picture's contrast; a scan in layers leaves a ghost in the lowest
ERASED = 0.06  # of a word's ink
DARKENED = 0.7  # of its paper


def pasted_over(
    words: Sequence[Word], index: PaintIndex, view: View, pixels: Pixels, bare: Omission
) -> list[Word]:
    """`pixels` are the view with every picture."""
    pictures = [order for order, paint in enumerate(index.paints) if paint.is_picture]
    words = [word for word in words if len(pictures) > 1 and pictures[-1] >= word.source.order]
    found = [(word, names) for word in words if (names := _later_pictures(word, index))]
    if not found:
        return []
    later = {name for _, names in found for name in names}
    old = view.render(bare._replace(pictures=later), pymupdf.csGRAY)[..., 0]
    windows = ((word, view.window(word.box)) for word, _ in found)
    return [word for word, window in windows if _is_lost(old[window], pixels[window])]


def _later_pictures(word: Word, index: PaintIndex) -> list[PictureName]:
    """Those that are drawn after the word, and after a picture that may be its scan."""
    box, names, scanned = word.box, [], False
    for order in index.at(box):
        paint = index.paints[order]
        if scanned and paint.name and order >= word.source.order:
            names.append(paint.name)
        scanned = scanned or (paint.is_picture and holds(paint.box, box))
    return names


def _is_lost(old: Pixels, new: Pixels) -> bool:
    """A signature or a stamp adds ink, and takes none away."""
    if not old.size:
        return False
    paper = float(np.median(old))
    before, after = abs(old - paper), abs(new - paper)
    contrast = float(before.max())
    if contrast < max(CONTRAST, SHARP * float(np.ptp(new))):
        return False
    ink = before > contrast / 2
    erased = before[ink] - after[ink] > contrast / 3
    darkened = after[~ink] > contrast / 2
    return bool(erased.mean() > ERASED or darkened.sum() > DARKENED * darkened.size)
