from pagemill.runners.ray_data.messages import pack_ranges
from pagemill.stages.records import PartRange
from tests.samples import source


def lengths(ranges, rows):
    return [len(row) for row in pack_ranges(ranges, range_pages=32, rows=rows)]


def book(ranges, size=1000):
    return [PartRange(source(size=size), 32 * n + 1, 32 * n + 32, ranges) for n in range(ranges)]


def test_small_files_share_a_row():
    assert lengths([PartRange(source(), 1, 2)] * 20, rows=8) == [16, 4]


def test_rows_grow_only_while_there_are_enough_to_spread():
    assert lengths(book(8), rows=8) == [1] * 8
    assert lengths(book(8), rows=1) == [4, 4]


def test_heavy_ranges_travel_alone():
    assert lengths(book(8, size=100 << 20), rows=1) == [1] * 8
