"""The letters under a small opaque shape that lies on a line, as one that blacks out a price.

Far along a line, the doubt about a word's place is more than a short word is long. But whoever
drew the patch fitted it to the words, so the setting that it fits best is taken for the true one.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

from pagemill.document import Box
from pagemill.formats.pptx.geometry import Transform
from pagemill.formats.pptx.hiding.bodies import Body
from pagemill.formats.pptx.hiding.parting import Stretch
from pagemill.formats.pptx.hiding.scene import Paint
from pagemill.formats.pptx.hiding.setting import LIKELIEST, Placed, Run, set_words
from pagemill.formats.pptx.hiding.widths import SURE

TALLEST = 4.0  # ems; a taller shape is a patch only if it is narrow, as over a column of figures
WIDEST = 8.0  # ems
LEVEL = 0.05  # the slope by which a patch may differ from its line
STEP = 0.008  # of a line's length, between the settings that are tried
UNLIKELY = 0.4  # ems of misfit that the narrowest and the widest setting start with
FEWEST = 3  # letters; fewer at one end of a word go with the rest of it


def under_patches(
    body: Body, where: Transform, covers: Iterable[Paint], limit: float
) -> list[Stretch]:
    runs = [run for paragraph in body.paragraphs for run in paragraph.runs]
    size = max(run.font.size for run in runs)
    boxes = filter(None, (_in_frame(paint, body, where) for paint in covers))
    patches = [box for box in boxes if box.height <= TALLEST * size or box.width <= WIDEST * size]
    if not patches:
        return []
    if body.frame.get("anchor", "t") == "t":
        limit = min(limit, max(patch.y1 for patch in patches))
    likeliest = set_words(body.frame, body.paragraphs, LIKELIEST, limit).lines
    # Where lines break is in doubt too, but a patch that is level with none of them hides nothing.
    if not (patches := [patch for patch in patches if any(_level_with(patch, likeliest))]):
        return []
    steps = round(_doubt(runs) / STEP)
    best: dict[Box, tuple[float, float, list[Placed]]] = {}
    for stretch in (step / steps for step in range(-steps, steps + 1)):
        lines = set_words(body.frame, body.paragraphs, stretch, limit).lines
        for patch in patches:
            words = [w for w in _level_with(patch, lines) if _overlap(w.box, patch) > 0]
            cost = _misfit(patch, words) / size + UNLIKELY * stretch**2
            if patch not in best or cost < best[patch][0]:
                best[patch] = cost, stretch, words
    return [
        found
        for patch, (_, stretch, words) in best.items()
        for word in words
        if (found := _covered(word, patch, stretch))
    ]


def _doubt(runs: Sequence[Run]) -> float:
    return max(SURE, *(run.font.face.doubt for run in runs))


def _in_frame(paint: Paint, body: Body, where: Transform) -> Box | None:
    """In points from the frame's corner."""
    if not (inner := paint.outline.inner_box):
        return None
    place = paint.where.after(inner)
    corners = (where.undone(place.apply(point)) for point in ((0, 0), (1, 0), (1, 1)))
    (x0, y0), (x, y), (x1, y1) = ((x * body.frame.width, y * body.frame.height) for x, y in corners)
    across, down = sorted((abs(x - x0), abs(y - y0)))
    if across > LEVEL * down:
        return None
    return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))


def _level_with(patch: Box, lines: Sequence[Sequence[Placed]]) -> Iterator[Placed]:
    for line in lines:
        if line and patch.y0 < line[0].box.y1 and line[0].box.y0 < patch.y1:
            yield from (word for word in line if patch.y0 <= word.box.y0 < word.box.y1 <= patch.y1)


def _overlap(word: Box, patch: Box) -> float:
    return min(word.x1, patch.x1) - max(word.x0, patch.x0)


def _misfit(patch: Box, words: Sequence[Placed]) -> float:
    """How far its two sides are from the gaps between words, in points."""
    cuts = (
        min(side - word.box.x0, word.box.x1 - side)
        for word in words
        for side in (patch.x0, patch.x1)
    )
    return sum(cut for cut in cuts if cut > 0)


def _covered(word: Placed, patch: Box, stretch: float) -> Stretch | None:
    text = word.run.text[word.start : word.end]
    edges = accumulate((word.run.font.width(sign, stretch) for sign in text), initial=word.box.x0)
    under = [n for n, (x0, x1) in enumerate(pairwise(edges)) if patch.x0 < (x0 + x1) / 2 < patch.x1]
    if 2 * len(under) > len(text) and len(text) - len(under) < FEWEST:
        return word.run.element, word.start, word.end
    if len(under) < FEWEST:
        return None
    return word.run.element, word.start + under[0], word.start + under[-1] + 1
