"""Finds text that is drawn as outlines, and so is in no text layer."""

from collections.abc import Sequence
from itertools import pairwise

from pagemill.document import Box
from pagemill.layout.page.lines import bounds, clusters

SMALLEST, LARGEST = 2.5, 80.0  # points; a letter's height
IN_A_WORD = 3  # contours side by side on one baseline
FEWEST = 8
IN_A_TEXT = 20  # a logo has fewer
SHAPES = 4  # of different widths; a chart's markers are all alike
IN_WORDS = 0.4  # of the contours around them; in a map or a drawing some line up by chance


def find_lettering(contours: Sequence[Box]) -> list[tuple[Box, int]]:
    """Each area with its number of letters."""
    letters = [c for c in contours if SMALLEST < c.height < LARGEST and c.width < 2.5 * c.height]
    if len(letters) < FEWEST:
        return []
    words = _words(letters)
    grown = {_grown(bounds(word)): word for word in words}
    found = []
    for cluster in clusters(grown, 0):
        own = [letter for box in cluster for letter in grown[box]]
        area = bounds(cluster)
        if len(own) >= FEWEST and len({round(4 * c.width) for c in own}) >= SHAPES:
            around = sum(area.overlap(contour) > 0 for contour in contours)
            if len(own) > IN_WORDS * around:
                found.append((area, len(own)))
    return found


def _words(letters: list[Box]) -> list[list[Box]]:
    rows: list[list[Box]] = []
    for letter in sorted(letters, key=lambda box: box.y1):
        if rows and letter.y1 - rows[-1][0].y1 < letter.height / 8:
            rows[-1].append(letter)
        else:
            rows.append([letter])
    words = []
    for row in rows:
        row.sort()
        gaps = [n for n, (a, b) in enumerate(pairwise(row), 1) if b.x0 - a.x1 > 2 * b.height]
        words += [row[start:end] for start, end in pairwise([0, *gaps, len(row)])]
    return [word for word in words if len(word) >= IN_A_WORD]


def _grown(box: Box) -> Box:
    """By enough to meet the next line, and to take in a short word at either end."""
    return Box(
        box.x0 - 3 * box.height, box.y0 - box.height, box.x1 + 3 * box.height, box.y1 + box.height
    )
