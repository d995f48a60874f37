"""Work is counted in calls, which do not depend on the machine."""

import cProfile
import pstats

import pytest

from pagemill.document import Box
from pagemill.layout.page.analysis import lay_out
from pagemill.layout.page.elements import PageContent, Word


def calls(rows, columns, *, apart=False):
    width, height = 40 * columns, 16 * rows
    places = [(40 * column, 16 * row) for row in range(rows) for column in range(columns)]
    words = [[Word(str(9000 - y), x + 8, y + 4, x + 28, y + 12, 8.0)] for x, y in places]
    rules = [Box(0, y, width, y) for y in range(0, height + 1, 16)]
    rules += [Box(x, 0, x, height) for x in range(0, width + 1, 40)]
    if apart:  # each cell in a frame of its own
        rules = [Box(x + 2, y + d, x + 38, y + d) for x, y in places for d in (2, 14)]
        rules += [Box(x + d, y + 2, x + d, y + 14) for x, y in places for d in (2, 38)]
    stripes = [Box(0, y, width, y + 16) for y in range(0, height, 32)]
    with cProfile.Profile() as profile:
        (table,) = lay_out(PageContent(width, height, words, rules, stripes))
    assert len(table.cells) == rows * columns
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize(("few", "many"), [((20, 8), (200, 8)), ((8, 20), (8, 200))])
def test_ten_times_the_cells_are_ten_times_the_work(few, many, apart):
    assert calls(*many, apart=apart) < 12 * calls(*few, apart=apart)
