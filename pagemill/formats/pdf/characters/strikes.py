"""Marks the text that a line is drawn through."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence

from pagemill.document import Box
from pagemill.formats.pdf.characters.page_text import PageText, middle
from pagemill.formats.pdf.coordinates import Json
from pagemill.formats.pdf.drawings import Bar, Drawings

# All in ems.
THROUGH = (0.14, 0.56)  # above the baseline; an underline is lower, and a table's rule higher
THICKEST = 0.25
OVERHANG = 1.5  # of a strike past its text, as over a space or a tab; a grid line runs on
EXACT = 0.35  # the overhang of a strike in another colour than its text
SHORTEST = 0.2

TOUCH = 1.0  # points between two lines that meet
RED = 80  # of 255, by which a corrector's ink has more red than green or blue


def mark_strikes(text: PageText, drawings: Drawings, annotated: Sequence[Box]) -> None:
    """`annotated` are the boxes of the words that annotations strike out."""
    for box in annotated:
        mark_inside(text, box, "struck", True)
    if not drawings.bars:
        return
    bars = sorted(drawings.bars)
    heights = [bar.y for bar in bars]
    crossed: defaultdict[Bar, list[tuple[Json, Json]]] = defaultdict(list)
    for line, span in text.horizontal_spans():
        baseline, size, (x0, _, x1, _) = span["origin"][1], span["size"], span["bbox"]
        first = bisect_left(heights, baseline - THROUGH[1] * size)
        for bar in bars[first : bisect_right(heights, baseline - THROUGH[0] * size, first)]:
            if min(x1, bar.x1) - max(x0, bar.x0) > SHORTEST * size < bar.x1 - bar.x0:
                crossed[bar] += [(line, span)] if bar.thickness < THICKEST * size else []
    strikes = [
        bar for bar, own in crossed.items() if own and _strikes(bar, own, text, drawings.rules)
    ]
    for bar in strikes:
        for line in {id(line): line for line, _ in crossed[bar]}.values():
            for span in list(line["spans"]):
                # A superscript is struck with its word, though the line passes under it.
                for part in text.between(line, span, bar.x0, bar.x1):
                    part["struck"] = True
    drawings.remove_bars(strikes)


def mark_inside(text: PageText, box: Box, name: str, value: object) -> None:
    """Sets a field on the text that an annotation's box holds."""
    for line in text.lines:
        x0, y0, x1, y1 = line["bbox"]
        if y1 < box.y0 or box.y1 < y0 or x1 < box.x0 or box.x1 < x0:
            continue
        for span in list(line["spans"]):
            if abs(line["dir"][0]) < abs(line["dir"][1]) or line["wmode"]:
                parts = text.split(line, span, lambda char: _holds_middle(box, char))
            elif box.y0 < span["origin"][1] - span["size"] / 3 < box.y1:
                parts = text.between(line, span, box.x0, box.x1)
            else:
                continue
            for part in parts:
                part[name] = value


def _holds_middle(box: Box, char: Json) -> bool:
    _, top, _, bottom = char["bbox"]
    return bool(box.x0 < middle(char) < box.x1 and box.y0 < (top + bottom) / 2 < box.y1)


def _strikes(
    bar: Bar, crossed: list[tuple[Json, Json]], text: PageText, rules: Sequence[Box]
) -> bool:
    """Whether a bar belongs to the text that it crosses, and not to a table or a chart."""
    spans = [span for _, span in crossed]
    size = max(span["size"] for span in spans)
    overhangs = (
        min(span["bbox"][0] for span in spans) - bar.x0,
        bar.x1 - max(span["bbox"][2] for span in spans),
    )
    red, green, blue = bar.colour.to_bytes(3)
    is_red = red - max(green, blue) > RED
    in_ink = any(span["color"] & 0xFFFFFF == bar.colour for span in spans)
    cells = {id(line) for line, span in crossed if any(map(str.isalnum, span["text"]))}
    if not cells or (bar.colour == 0xFFFFFF and not in_ink):
        return False
    # One line may strike a table's whole row, from border to border.
    if (in_ink or is_red) and len(cells) > 1 and min(overhangs) < OVERHANG * size:
        return any(char.isalpha() for span in spans for char in span["text"])
    if max(overhangs) > (OVERHANG if in_ink or is_red else EXACT) * size:
        return False
    return not any(_is_corner(bar, rule) for rule in rules) and _ends_at_letters(bar, spans, text)


def _is_corner(bar: Bar, rule: Box) -> bool:
    """Whether the bar is one side of a frame."""
    if rule.height < 3 * TOUCH or min(abs(rule.y0 - bar.y), abs(rule.y1 - bar.y)) > TOUCH:
        return False
    x = (rule.x0 + rule.x1) / 2
    return min(abs(x - bar.x0), abs(x - bar.x1)) < TOUCH


def _ends_at_letters(bar: Bar, spans: list[Json], text: PageText) -> bool:
    """Whether a bar covers a letter from side to side, which a tick on an axis does not."""
    if bar.x1 - bar.x0 > spans[0]["size"]:
        return True
    boxes = [char["bbox"] for span in spans for char in text.chars(span) if char["c"].isalnum()]
    return any(
        bar.x0 < x0 + (x1 - x0) / 5 and x1 - (x1 - x0) / 5 < bar.x1 for x0, _, x1, _ in boxes
    )
