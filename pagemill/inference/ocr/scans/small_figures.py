"""Finds raised and lowered digits, which the recognizer sets on the line: 412³ as 4123."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pagemill.inference.ocr.scans import morphology
from pagemill.inference.ocr.scans.morphology import Pixels, as_mask
from pagemill.inference.ocr.scans.text_lines import (
    LEGIBLE,
    SURE,
    Letter,
    LineImage,
    LineReader,
    LineReading,
    is_wide,
)
from pagemill.layout.text import LOWERED, RAISED

# In heights of the line's capitals.
SMALL = (0.42, 0.95)  # a quote or a degree sign is lower
RAISED_BY, LOWERED_BY = 0.24, 0.12  # from the baseline to the mark's foot
RAISED_TOP = 1.32  # its foot and its top together; an old-style 1 beside a 9 has less
SIGN_TOP = 0.55  # of a raised minus sign or comma; a hyphen's is lower
LOWERED_TOP = 0.58  # above the baseline, at most; a `p` or an old-style 9 reaches higher
ATTACHED, NEAR = 0.9, 0.35  # from the glyph before it, and between the glyphs of one mark
FEW = 4  # glyphs
MARGIN = 0.2  # of a mark's height, when it is read alone

_ON_BASELINE = re.compile(r"[\dA-IK-PR-Za-ehik-or-xz]")
_MARK = re.compile(r"[-+(]?\d{1,3}(?:[,-]\d{1,3})*[-+)]?")


class _Mark(NamedTuple):
    start: int  # columns of the line's image
    end: int
    pixels: Pixels  # a mask
    raised: bool


def with_small_figures(
    readings: Sequence[LineReading], letter: float, reader: LineReader
) -> list[LineReading]:
    """Reads each mark alone, and its line again without it."""
    found = [(reading, mark) for reading in readings for mark in _marks(reading, letter)]
    found = [(reading, mark) for reading, mark in found if _was_seen(reading, mark)]
    alone = reader.read([_alone(reading.line, mark) for reading, mark in found])
    marks: dict[LineReading, list[tuple[_Mark, LineReading]]] = {}
    for (reading, mark), read in zip(found, alone, strict=True):
        if _MARK.fullmatch(read.text.replace(" ", "")) and read.confidence >= LEGIBLE:
            marks.setdefault(reading, []).append((mark, read))
    bare = reader.read([_without(r.line, [mark for mark, _ in own]) for r, own in marks.items()])
    mended = {r: _joined(r, rest, own) for (r, own), rest in zip(marks.items(), bare, strict=True)}
    return [mended.get(reading, reading) for reading in readings]


def _marks(reading: LineReading, letter: float) -> Iterator[_Mark]:
    line = reading.line
    if not line.horizontal or reading.confidence < SURE:
        return
    labels, stats = morphology.blobs(as_mask(line.ink))
    x0, y0, width, height = stats[:, :4].T
    x1, y1 = x0 + width, y0 + height
    plain = np.ones(len(stats), bool)
    for text, x, _ in reading.letters:
        if (is_wide(text) and text.isalpha()) or text == "%":  # its parts lie high and low
            plain &= abs((x0 + x1) / 2 - x) > 0.36 * len(line.image)
    body = plain & (height > 0.5 * height.max(initial=0))
    wide = not plain.all() and any(map(is_wide, reading.text))
    if not (plain & (height > 0.25 * len(line.image))).any() or not (body.any() or wide):
        return
    if wide:
        baseline, capital = 0.8 * len(line.image), 0.6 * len(line.image)
    else:
        baseline, capital = _baseline(stats[body], reading.text)
    small = plain & (height > SMALL[0] * capital) & (height < SMALL[1] * max(capital, letter))
    raised = (
        small
        & (baseline - y1 > RAISED_BY * capital)
        & (2 * baseline - y0 - y1 > RAISED_TOP * capital)
    )
    lowered = (
        small & (y1 - baseline > LOWERED_BY * capital) & (baseline - y0 < LOWERED_TOP * capital)
    )
    lowered &= width > 0.4 * height  # a comma is narrower
    for chosen, is_raised in ((raised, True), (lowered, False)):
        if not chosen.any():
            continue
        high = baseline - y1 > (RAISED_BY / 2) * capital
        # The brackets, commas and signs of a raised mark go with it.
        members = chosen | (plain & high & (baseline - y0 > SIGN_TOP * capital) & is_raised)
        for group in _neighbours(np.flatnonzero(members), x0, x1, capital):
            start, end = int(x0[group].min()), int(x1[group].max())
            others = np.setdiff1d(np.flatnonzero(height > 0.3 * capital), group)
            attached = (x1[others] > start - ATTACHED * capital) & (x0[others] < start)
            leads = is_raised and not (x0[others] < start).any() and len(others)
            # Over or under other ink, it is a piece of a broken glyph.
            inside = np.minimum(x1[others], end) - np.maximum(x0[others], start) > (end - start) / 2
            if chosen[group].any() and (attached.any() or leads) and not inside.any():
                yield _Mark(start, end, np.isin(labels, np.add(group, 1)), is_raised)


def _was_seen(reading: LineReading, mark: _Mark) -> bool:
    """Whether the line's reading has a character there that is no comma and no Han character."""
    reach = len(reading.line.image) / 6
    own = [text for text, x, _ in reading.letters if mark.start - reach < x < mark.end + reach]
    before = [text for text, x, _ in reading.letters if x < mark.start - reach / 2]
    in_figure = not mark.raised and "".join(before)[-1:].isdigit() and "," in own
    return not in_figure and any(text not in " ,;" and not is_wide(text) for text in own)


def _baseline(stats: Pixels, text: str) -> tuple[float, float]:
    """Returns the row on which most glyphs stand, and the height of the tall ones."""
    lefts, tops, widths, heights = stats[:, :4].T
    bottoms = tops + heights
    support = (abs(bottoms[:, None] - bottoms) <= 1) @ (widths * heights**2)
    by_first = len(stats) <= FEW and _ON_BASELINE.match(text)  # the mark may outweigh its figure
    baseline = float(bottoms[lefts.argmin() if by_first else support.argmax()])
    standing = heights[abs(bottoms - baseline) <= 1]
    # A word of small letters has no capital, and its mark rises to where one would end.
    return baseline, max(float(standing.max()), (baseline - float(tops.min())) / 1.5)


def _neighbours(members: Pixels, x0: Pixels, x1: Pixels, capital: float) -> list[list[int]]:
    groups: list[list[int]] = []
    for index in members[x0[members].argsort()].tolist():
        if not groups or x0[index] - x1[groups[-1][-1]] > NEAR * capital:
            groups.append([])
        groups[-1].append(index)
    return groups


def _alone(line: LineImage, mark: _Mark) -> LineImage:
    rows = np.flatnonzero(mark.pixels.any(axis=1))
    own = np.where(morphology.spread(as_mask(mark.pixels), 3, 3), line.image, 255)
    image = own[max(0, rows[0] - 1) : rows[-1] + 2, max(0, mark.start - 1) : mark.end + 1]
    margin = round(MARGIN * len(image))
    padding = (margin, margin), (2 * margin, 2 * margin)
    return replace(line, image=np.pad(image, padding, constant_values=255).astype(np.uint8))


def _without(line: LineImage, marks: Sequence[_Mark]) -> LineImage:
    erased = morphology.spread(as_mask(np.any([mark.pixels for mark in marks], axis=0)), 3, 3)
    return replace(line, image=np.where(erased, 255, line.image).astype(np.uint8))


def _joined(
    reading: LineReading, rest: LineReading, marks: Sequence[tuple[_Mark, LineReading]]
) -> LineReading:
    letters = list(rest.letters)
    for mark, read in sorted(marks, key=lambda pair: pair[0].start):
        text = read.text.replace(" ", "").translate(RAISED if mark.raised else LOWERED)
        middle = (mark.start + mark.end) / 2
        at = max(
            (i + 1 for i, c in enumerate(letters) if c.x < middle and c.text != " "), default=0
        )
        after = reading.line.columns[mark.end : mark.end + len(reading.line.image) // 5]
        if at and after.any() and at < len(letters) and letters[at].text == " ":  # as in H₂O
            del letters[at]
        places = np.linspace(mark.start, mark.end, 2 * len(text) + 1)[1::2].tolist()
        letters[at:at] = [Letter(c, x, read.confidence) for c, x in zip(text, places, strict=True)]
    return replace(reading, letters=tuple(letters))
