"""Text in the colour of its ground that is drawn over other text.

It shows only as nicks in the other's letters, which nobody can read. Drawn exactly over a copy of
itself, it rubs that out.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pymupdf

from pagemill.document import Box
from pagemill.formats.pdf.hiding.contrast import SAME_PLACE, Compared, Pixels, View, stands_out
from pagemill.formats.pdf.hiding.omitting import ALL_TEXT
from pagemill.formats.pdf.hiding.painting import SOLID, Painting
from pagemill.formats.pdf.hiding.texts import Glyph, Text, Word
from pagemill.layout.page.finding import BoxIndex

MARGIN = 0.08  # ems around a glyph
CUT_OUT = 0.75  # of the pixels there stand out from a glyph on a disc or on a far larger letter
ALIKE = 0.6  # of a word's box, where the bare ground has its colour
EXACT = 0.012  # ems between a glyph and one that it covers; a shadow lies further off
EXACT_OUTLINED = 0.05


def overprinted(painting: Painting, compared: Compared) -> dict[Text, set[int]]:
    """The glyphs of such text, and those that it rubs out."""
    lost: dict[Text, set[int]] = defaultdict(set)
    view = compared.view
    words = [word for word, before in compared.nicking if _is_amid_its_colour(word, view, before)]
    texts = [text for text in painting.texts if not text.invisible] if words else []
    index = BoxIndex((text.box for text in texts), *painting.page_box[2:])
    near = {texts[n] for word in words for n in index.at(word.box) if texts[n] is not word.source}
    others = [(text, glyph) for text in texts if text in near for glyph in text.glyphs]
    index = BoxIndex((glyph.box for _, glyph in others), *painting.page_box[2:])
    ranks = {text: rank for rank, text in enumerate(texts)}
    bare = None
    for word in words:
        rank = ranks[word.source]
        under = [others[n] for n in index.at(word.box) if ranks[others[n][0]] < rank]
        if not under:
            continue
        bare = view.render(ALL_TEXT, pymupdf.csRGB) if bare is None else bare
        if _share_unlike(word, word.box, view, bare) > 1 - ALIKE:
            continue
        twins = [list(_twins(glyph, under)) for glyph in word.glyphs if glyph.box.area]
        if all(twins):
            pairs = [pair for own in twins for pair in own]
            if not all(_covers(word.source, *pair) for pair in pairs):
                continue  # the face of a shadow or of an outline
            for _, text, twin in pairs:
                lost[text].add(twin.number)
        lost[word.source].update(glyph.number for glyph in word.glyphs)
    return lost


def _is_amid_its_colour(word: Word, view: View, before: Pixels) -> bool:
    shares = [_share_unlike(word, _around(glyph), view, before) for glyph in word.glyphs]
    return 2 * sum(share >= CUT_OUT for share in shares) < len(shares)


def _share_unlike(word: Word, box: Box, view: View, pixels: Pixels) -> float:
    """Of the pixels in the box, those that the word would show on."""
    area = pixels[view.window(box)].reshape(-1, 3)
    if not area.size:
        return 1.0
    colours = (np.array([colour]) * 255 for colour, _ in word.source.colours)
    return max(float(stands_out(area, colour).mean()) for colour in colours)


def _around(glyph: Glyph) -> Box:
    (x0, y0, x1, y1), margin = glyph.box, MARGIN * glyph.size
    return Box(x0 - margin, y0 - margin, x1 + margin, y1 + margin)


def _twins(
    glyph: Glyph, under: Sequence[tuple[Text, Glyph]]
) -> Iterator[tuple[Glyph, Text, Glyph]]:
    for text, other in under:
        if other.character == glyph.character and _apart(glyph, other) < SAME_PLACE:
            yield glyph, text, other


def _covers(source: Text, glyph: Glyph, text: Text, twin: Glyph) -> bool:
    is_filled = len(source.colours) > source.outlined
    is_opaque = all(alpha >= SOLID for _, alpha in source.colours)
    reach = EXACT_OUTLINED if source.outlined else EXACT
    no_wider = source.outlined or not text.outlined
    return is_filled and is_opaque and no_wider and _apart(glyph, twin) < reach


def _apart(glyph: Glyph, other: Glyph) -> float:
    """In ems."""
    a, b = glyph.box, other.box
    return max(math.dist(a[:2], b[:2]), math.dist(a[2:], b[2:])) / max(glyph.size, a.height)
