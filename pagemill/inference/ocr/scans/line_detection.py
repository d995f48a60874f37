"""Finds lines of print by joining blobs of ink: a twentieth of what a detector network costs."""

import numpy as np

from pagemill.document import Box
from pagemill.inference.ocr.scans import morphology
from pagemill.inference.ocr.scans.morphology import Pixels, as_mask, window
from pagemill.inference.ocr.scans.text_lines import INK, LineImage
from pagemill.layout.geometry import grown

SPECK = 3  # pixels of ink
MARK = 0.35  # letters; anything lower is a dot, a comma or a dash, and starts no line
HUGE = 3.5  # letters; anything taller is a drawing, or type too thick to have come out whole
REACH = 0.55  # of a letter's height, to each side: enough for a space, too little for a gutter
CORE = 0.25  # of a letter's height, left off above and below so that lines do not join
MARK_REACH = (0.8, 0.35)  # line heights across and down within which a mark is the line's
LEADER = (3.0, 0.15)  # letters across and down within which a leader has two more dots
DASH = 0.4  # letters; a mark this wide links its neighbours, or stands alone in an empty cell
HYPHEN = 0.25  # letters across, at least
ONE_LINE = 1.9  # letters; a line of the common type is no taller, brackets and Hangul included
STACKED_LETTERS = 12  # blobs; with fewer, a waist in their outline is chance
VALLEY = 0.2  # of the letters' width in the rows around; a row with less lies between two lines
STACK_GAP = 0.25  # letters between the parts of a syllable
PIECE = 0.6  # of a line's height; something lower that lies within the line is part of it
COMMA = 0.75  # of a line's height; something lower may hang mostly below it
MARGIN = (0.3, 0.12)  # line heights across and down
ROUGH = 22  # grey levels by which a photograph is off white between its letters


def find_lines(flat: Pixels, rules: Pixels, letter: float) -> tuple[list[LineImage], list[Box]]:
    """Returns the lines, and the ink that is no plain print: drawings, photographs, large type."""
    flat = flat | rules * 255
    labels, stats = morphology.blobs(as_mask(flat < INK))
    boxes = np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])
    heights = stats[:, 3]
    huge = heights > HUGE * letter
    letters = np.flatnonzero((heights >= MARK * letter) & ~huge & (stats[:, 4] > 2 * SPECK))
    marks = np.flatnonzero((heights < MARK * letter) & (stats[:, 4] >= SPECK))
    dashes = marks[stats[marks, 2] >= DASH * letter]
    groups = _joined(boxes, np.append(letters, dashes), rules, letter)
    groups = [part for group in groups for part in _unstacked(boxes, group, letter)]
    groups = _with_marks(boxes, groups, np.setdiff1d(marks, dashes), letter)
    groups = _join_fragments(boxes, groups, rules, letter)
    if len(linked := _with_underscores(boxes, groups, rules, letter)) < len(groups):
        groups = _join_fragments(boxes, linked, rules, letter)
    groups += _lone_hyphens(boxes, groups, marks, letter)
    lines, rest = [], [Box(*box) for box in boxes[huge].tolist()]
    for group in groups:
        line = _cut_out(flat, labels, group, _around(boxes[group]), letter)
        if _on_rough_background(flat[window(line.box)]):
            rest.append(line.box)
        else:
            lines.append(line)
    return lines, rest


def _around(boxes: Pixels) -> Box:
    return Box(*boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist())


def _joined(boxes: Pixels, letters: Pixels, rules: Pixels, letter: float) -> list[Pixels]:
    """Groups the letters that reach each other with no table rule between them."""
    canvas = np.zeros_like(rules)
    for x0, y0, x1, y1 in boxes[letters].tolist():
        reach, trim = round(REACH * max(y1 - y0, letter)), int(CORE * (y1 - y0))
        canvas[y0 + trim : y1 - trim, max(0, x0 - reach) : x1 + reach] = 1
    labels = morphology.blob_labels(canvas & ~rules)
    x0, y0, x1, y1 = boxes[letters].T
    owners = labels[(y0 + y1) // 2, (x0 + x1) // 2]
    return [letters[owners == owner] for owner in np.unique(owners[owners > 0])]


def _unstacked(boxes: Pixels, group: Pixels, letter: float) -> list[Pixels]:
    """Cuts apart lines that a bracket, a drop capital or two touching letters hold together."""
    x0, y0, x1, y1 = boxes[group].T
    rows = np.arange(y0.min(), y1.max())
    if len(rows) < ONE_LINE * letter or len(group) < STACKED_LETTERS:
        return [group]
    filled = ((rows[:, None] >= y0) & (rows[:, None] < y1)) @ (x1 - x0)
    above, below = np.maximum.accumulate(filled), np.maximum.accumulate(filled[::-1])[::-1]
    depth = filled / np.minimum(above, below)
    upper = (y0 + y1) / 2 < rows[depth.argmin()]
    if depth.min() > VALLEY or upper.all() or not upper.any():
        return [group]
    return _unstacked(boxes, group[upper], letter) + _unstacked(boxes, group[~upper], letter)


def _join_fragments(
    boxes: Pixels, groups: list[Pixels], rules: Pixels, letter: float
) -> list[Pixels]:
    """Joins the pieces of a line: commas, superscripts, and the parts of Hangul syllables."""
    spans = np.array([_around(boxes[group]) for group in groups]).reshape(-1, 4)
    x0, y0, x1, y1 = spans.T
    members = dict(enumerate(groups))
    alive = np.ones(len(groups), bool)
    waiting = np.argsort(y0 - y1, kind="stable").tolist()
    while waiting:
        own = waiting.pop()
        left, top, right, bottom = spans[own]
        aside, apart = np.maximum(x0 - right, left - x1), np.maximum(y0 - bottom, top - y1)
        lower, taller = np.minimum(y1 - y0, bottom - top), np.maximum(y1 - y0, bottom - top)
        together = np.maximum(y1, bottom) - np.minimum(y0, top)
        hanging = (apart < 0) & (lower < COMMA * taller)
        beside = (aside < 2 * REACH * letter) & ((-apart > lower / 2) | hanging)
        beside |= (aside < STACK_GAP * letter) & (-apart > lower / 4)  # a superscript
        stacked = (aside < 0) & (apart < STACK_GAP * letter)
        inside = (aside < 0) & (-apart > lower / 2) & (lower < PIECE * taller)
        fitting = alive & (inside | (beside | stacked) & (together < ONE_LINE * letter))
        for other in np.flatnonzero(fitting).tolist():
            if alive[own] and other != own and not _ruled_off(spans[own], spans[other], rules):
                members[other] = np.append(members[other], members.pop(own))
                spans[other], alive[own] = _around(spans[[own, other]]), False
                waiting.append(other)
    return list(members.values())


def _ruled_off(one: Pixels, other: Pixels, rules: Pixels) -> bool:
    (x0, x1), (y0, y1) = (sorted((b[i] + b[i + 2]) // 2 for b in (one, other)) for i in (0, 1))
    return bool(rules[(y0 + y1) // 2, x0:x1].any() or rules[y0:y1, (x0 + x1) // 2].any())


def _with_marks(boxes: Pixels, groups: list[Pixels], marks: Pixels, letter: float) -> list[Pixels]:
    """Gives each dot, comma and dash to the line that it lies in."""
    x0, y0, x1, y1 = np.array([_around(boxes[group]) for group in groups]).reshape(-1, 4).T
    across, down = (np.maximum(y1 - y0, letter) * reach for reach in MARK_REACH)
    owners, inside = np.full(len(marks), -1), np.zeros(len(marks), bool)
    for mark, (left, top, right, bottom) in enumerate(boxes[marks].tolist()):
        aside = np.maximum(0, np.maximum(x0 - right, left - x1))
        beyond = np.maximum(0, np.maximum(y0 - top, bottom - y1))
        near = np.flatnonzero((aside <= across) & (beyond <= down))
        if len(near):
            owners[mark] = near[(aside + 2 * beyond)[near].argmin()]
            inside[mark] = not aside[owners[mark]]
    loose = boxes[marks[owners < 0]]
    for mark in np.flatnonzero((owners >= 0) & ~inside).tolist():
        if _is_leader(boxes[marks[mark]], loose, letter):
            owners[mark] = -1
    return [np.append(group, marks[owners == index]) for index, group in enumerate(groups)]


def _with_underscores(
    boxes: Pixels, groups: list[Pixels], rules: Pixels, letter: float
) -> list[Pixels]:
    """Gives a line the dashes that lie just below it, however tall that makes it."""
    x0, y0, x1, y1 = np.array([_around(boxes[group]) for group in groups]).reshape(-1, 4).T
    flat, members = y1 - y0 < MARK * letter, dict(enumerate(groups))
    for own in np.flatnonzero(flat & (x1 - x0 < 2 * letter)).tolist():
        aside = np.maximum(x0 - x1[own], x0[own] - x1)
        over = ~flat & (aside < MARK * letter) & (abs(y0[own] - y1) < MARK * letter)
        for line in np.flatnonzero(over)[:1].tolist():
            if not rules[y1[line] : y0[own], x0[own]].any():
                members[line] = np.append(members[line], members.pop(own))
    return list(members.values())


def _lone_hyphens(
    boxes: Pixels, groups: list[Pixels], marks: Pixels, letter: float
) -> list[Pixels]:
    """Finds the hyphens that stand alone in a cell: level with a line, and far from other marks."""
    if not groups:
        return []
    loose = np.setdiff1d(marks, np.concatenate(groups))
    x0, y0, x1, y1 = boxes[loose].T
    _, tops, _, bottoms = np.array([_around(boxes[group]) for group in groups]).T
    found = []
    for at in np.flatnonzero((x1 - x0 >= HYPHEN * letter) & (x1 - x0 >= 1.5 * (y1 - y0))).tolist():
        level = abs((tops + bottoms) - (y0[at] + y1[at])) / 2 < MARK * letter
        near = (abs(x0 - x0[at]) < 2 * letter) & (abs(y0 - y0[at]) < letter)
        if (level & (bottoms - tops > letter / 2)).any() and near.sum() == 1:
            found.append(loose[at : at + 1])
    return found


def _is_leader(dot: Pixels, loose: Pixels, letter: float) -> bool:
    """Tells a dot leader from a full stop, by the row of dots that goes on from it."""
    aside, above = abs(loose[:, :2] - dot[:2]).T
    return int(((aside < LEADER[0] * letter) & (above < LEADER[1] * letter)).sum()) > 1


def _cut_out(flat: Pixels, labels: Pixels, group: Pixels, box: Box, letter: float) -> LineImage:
    """Crops a line's image, without the ascenders and descenders of its neighbours."""
    inner = window(grown(box, 1, 1))
    own = morphology.spread(as_mask(np.isin(labels[inner], group + 1, kind="table")), 5, 5)
    others = (labels[inner] > 0) & ~own.view(bool)
    image = np.where(morphology.spread(as_mask(others), 3, 3), 255, flat[inner]).astype(np.uint8)
    across, down = (round(share * max(box.height, letter)) for share in MARGIN)
    down += round(max(0, letter - box.height) / 2)  # or a dash would be blown up into a bar
    left, top = inner[1].start, inner[0].start
    placed = Box(left, top, left + image.shape[1], top + image.shape[0])
    padded = np.pad(image, ((down, down), (across, across)), constant_values=255)
    return LineImage(grown(placed, across, down), padded)


def _on_rough_background(surroundings: Pixels) -> bool:
    background = surroundings[morphology.spread(as_mask(surroundings < INK), 5, 5) == 0]
    return not background.size or 255 - float(background.mean()) > ROUGH
