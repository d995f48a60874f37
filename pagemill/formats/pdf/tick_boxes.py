"""Reads the tick boxes and radio buttons that a flattened form draws, as ☐ and ☒."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pagemill.document import Box
from pagemill.formats.pdf.drawings import Drawings, is_within
from pagemill.formats.pdf.marks import BOX_SIDE, Mark, is_box_sized
from pagemill.formats.pdf.text_layer import TextRun
from pagemill.layout.geometry import grown, holds
from pagemill.layout.page.elements import Word

EMPTY, TICKED = "☐", "☒"

# In points.
CORNER = 1.6  # between the ends of two sides
SAME_SIZE = 1.0
# In ems of the label.
SIDE = (0.55, 2.0)  # a hollow bullet is smaller, and a cell larger
LABEL_REACH = 2.5
SPACE = 0.3

OVERSHOOT = 0.6  # of its side, by which a tick may stick out of a box
SMALLEST_MARK = 0.25  # of its side
FILLS = 0.85  # of its side; a mark this large is its background
PALE = 190  # of 255; a paler fill is only a field's tint
GREY = 40  # of 255 between red, green and blue; a legend's swatch has more
MOST_MARKS = 5  # paths, with the box itself; more are an icon
MOST_BOXES = 400  # a page with more is a chart

_TICKS = frozenset("xXvV✓✔✗✘✕✖×√●■◆★•☓∨")
_TYPED_BOXES = frozenset("☐□❏❐❑❒◻")


class _Frame(NamedTuple):
    box: Box
    is_round: bool = False
    has_border: bool = True


class _TickBox(NamedTuple):
    frame: _Frame
    ticked: bool
    filled: bool  # and not marked in another way
    typed: list[Word]  # the letters that tick it


def add_tick_boxes(runs: list[TextRun], drawings: Drawings, fields: Sequence[Word]) -> None:
    """Puts each box into the run of its label. One under a live field is left to the field."""
    frames = _once([*_squares(drawings.rules), *_outlines(drawings.marks)])
    if not (frames or drawings.marks):
        return
    words = [word for run in runs if run.angle == 0 for word in run.words]
    _tick_typed_boxes(words, drawings.marks)
    if not frames or len(frames) > MOST_BOXES:
        return
    free = [f for f in frames if not any(holds(grown(f.box, 2, 2), word) for word in fields)]
    found = [box for frame in free if (box := _read(frame, words, drawings))]
    for box in found:
        alike = [other for other in found if _are_alike(box.frame, other.frame)]
        if _is_choice(box, alike) and _place(box, runs, in_table=_is_row(alike)):
            drawings.remove_inside(_around(box.frame.box))
    runs[:] = [run for run in runs if run.words]


def _squares(rules: Sequence[Box]) -> Iterator[_Frame]:
    """Small squares of four sides, whether one rectangle or four lines were drawn."""
    low, high = BOX_SIDE[0] - CORNER, BOX_SIDE[1]
    upright = [r for r in rules if low < r.y1 - r.y0 < high and r.x1 - r.x0 < low]
    level = [r for r in rules if low < r.x1 - r.x0 < high and r.y1 - r.y0 < low] if upright else []
    if not level or len(upright) > 4 * MOST_BOXES:
        return
    for left in upright:
        for right in upright:
            if abs(left.y0 - right.y0) > CORNER or not low < right.x0 - left.x0 < high:
                continue
            box = Box(left.x0, left.y0, right.x1, right.y1)
            ends = [r for r in level if max(abs(r.x0 - box.x0), abs(r.x1 - box.x1)) < CORNER]
            has_top = any(abs(r.y0 - box.y0) < CORNER for r in ends)
            if has_top and any(abs(r.y1 - box.y1) < CORNER for r in ends) and is_box_sized(box):
                yield _Frame(box)


def _outlines(marks: Sequence[Mark]) -> Iterator[_Frame]:
    for mark in marks:
        is_seen = mark.has_border or (mark.fill is not None and min(mark.fill) < PALE)
        if is_seen and mark.shape in ("square", "circle") and is_box_sized(mark.box):
            yield _Frame(mark.box, mark.shape == "circle", mark.has_border)


def _once(frames: list[_Frame]) -> list[_Frame]:
    """Keeps one of the frames at each place: the outermost of those with a border."""
    kept: list[_Frame] = []
    for frame in sorted(frames, key=lambda f: (not f.has_border, -f.box.area))[: 4 * MOST_BOXES]:
        if not any(holds(other.box, frame.box) for other in kept):
            kept.append(frame)
    return kept


def _around(box: Box) -> Box:
    return grown(box, OVERSHOOT * box.width, OVERSHOOT * box.height)


def _read(frame: _Frame, words: Sequence[Word], drawings: Drawings) -> _TickBox | None:
    """The box's state, or None if it is a part of a table, a chart or a picture."""
    box, around = frame.box, _around(frame.box)
    near = grown(box, 0.5, 0.5)
    for rule in drawings.rules:
        if near.overlap(grown(rule, 0.1, 0.1)) and not is_within(rule, around):
            return None
    for shape in (*drawings.shapes, *drawings.fills):
        if near.overlap(shape) and not (is_within(shape, around) or is_within(box, shape)):
            return None
    inside = [w for w in words if holds(box, w) or _overlaps(w, grown(box, -2, -2))]
    if any(word.text not in _TICKS for word in inside):
        return None
    marks = [m for m in drawings.marks if holds(near, m.box) and is_within(m.box, around)]
    if len(marks) > MOST_MARKS or any(mark.shape == "icon" for mark in marks):
        return None
    grounds = [
        m for m in marks if m.shape != "tick" and m.box.width > FILLS * box.width - CORNER / 2
    ]
    if inside or any(_is_tick(mark, box) for mark in marks if mark not in grounds):
        return _TickBox(frame, True, False, inside)
    fill = next((m.fill for m in reversed(grounds) if m.fill), None)
    if fill is None or min(fill) > PALE:
        is_tinted = fill is not None and min(fill) < 255 and drawings.area_colours[fill] > 1
        return None if is_tinted else _TickBox(frame, False, False, [])
    is_swatch = max(fill) - min(fill) > GREY or drawings.area_colours[fill] > 1
    return None if is_swatch else _TickBox(frame, True, True, [])


def _overlaps(word: Word, box: Box) -> bool:
    return word.x0 < box.x1 and box.x0 < word.x1 and box.y0 < (word.y0 + word.y1) / 2 < box.y1


def _is_tick(mark: Mark, box: Box) -> bool:
    """Whether it is a stroke, or a dot or a square that is filled."""
    if min(mark.box.width, mark.box.height) < SMALLEST_MARK * box.width / 2:
        return False
    if max(mark.box.width, mark.box.height) < SMALLEST_MARK * box.width:
        return False
    is_solid = mark.fill is not None and min(mark.fill) < PALE
    return mark.shape == "tick" or is_solid


def _are_alike(one: _Frame, other: _Frame) -> bool:
    return one.is_round == other.is_round and abs(one.box.width - other.box.width) < 2 * SAME_SIZE


def _is_choice(box: _TickBox, alike: Sequence[_TickBox]) -> bool:
    """Circles, or filled squares, are bullets or icons unless an empty one stands by them."""
    if box.frame.is_round or box.filled or not box.frame.has_border:
        return len({other.ticked for other in alike}) > 1
    return True


def _is_row(alike: Sequence[_TickBox]) -> bool:
    """Whether boxes with no label of their own are a table's answers."""
    return any(box.ticked and not box.filled for box in alike) and len(alike) > 1


def _place(box: _TickBox, runs: list[TextRun], *, in_table: bool) -> bool:
    """Adds the box to the label after it, or else before it, or else to a row of a table."""
    area = box.frame.box
    row = [
        (run, word)
        for run in runs
        if run.angle == 0
        for word in run.words
        if abs(word.y0 + word.y1 - area.y0 - area.y1) < max(word.size, area.height)
        and SIDE[0] < area.height / word.size < SIDE[1]
        and not any(word is tick for tick in box.typed)
    ]
    if not row:
        return False
    run, label = min(row, key=lambda p: max(p[1].x0 - area.x1, area.x0 - p[1].x1 + p[1].size))
    is_near = max(label.x0 - area.x1, area.x0 - label.x1) < LABEL_REACH * label.size
    if not is_near and not in_table:
        return False
    for own in runs if box.typed else ():
        own.words = [word for word in own.words if not any(word is t for t in box.typed)]
    sign = Word(TICKED if box.ticked else EMPTY, area.x0, label.y0, area.x1, label.y1, label.size)
    sign.font, sign.colour = label.font, label.colour
    if not is_near:
        runs.append(TextRun([sign], area, 0, run.span))
        return True
    if area.x0 < label.x0:  # one space from its label, so that the two stay one phrase
        sign.x1 = max(sign.x0 + 1, label.x0 - SPACE * label.size)
    else:
        sign.x0 = min(sign.x1 - 1, label.x1 + SPACE * label.size)
    run.words.insert(sum(word.x0 < sign.x0 for word in run.words), sign)
    run.box = Box.around([run.box, area])
    return True


def _tick_typed_boxes(words: Sequence[Word], marks: Sequence[Mark]) -> None:
    """Ticks the boxes that are characters, where a stroke is drawn over them."""
    strokes = [mark for mark in marks if mark.shape == "tick"]
    for word in [word for word in words if word.text[0] in _TYPED_BOXES] if strokes else ():
        box = Box(word.x0, word.y0, min(word.x1, word.x0 + word.size), word.y1)
        if any(holds(box, mark.box) and _is_tick(mark, box) for mark in strokes):
            word.text, word.runs = TICKED + word.text[1:], ()
