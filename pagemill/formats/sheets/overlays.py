"""What a file stores by area and not by cell: merges, links, and colours that lie over cells."""

from collections import defaultdict
from functools import cached_property

from pagemill.formats.sheets.model import Area, Row


class Overlays:
    """Is filled first, and then applied to the rows from the top."""

    def __init__(self) -> None:
        self.merges: list[Area] = []
        self.links: list[tuple[Area, str]] = []
        self.painted: list[Area] = []  # by a table's style or a condition, which are not worked out
        self._open_links: list[tuple[Area, str]] = []
        self._painted_in: tuple[int, list[Area]] = 0, []

    def paints(self, row: Row, column: int) -> bool:
        if self._painted_in[0] != row.number:
            own = [area for area in self.painted if area.top <= row.number <= area.bottom]
            self._painted_in = row.number, own
        return any(area.left <= column <= area.right for area in self._painted_in[1])

    def applied(self, row: Row) -> Row:
        if self.merges:
            row.merges = self._merges_by_top.pop(row.number, row.merges)
        if self.links:
            waiting = self._waiting_links
            while waiting and waiting[-1][0].top <= row.number:
                self._open_links.append(waiting.pop())
            self._open_links = [each for each in self._open_links if each[0].bottom >= row.number]
            for area, target in self._open_links:
                for column in [c for c in row.texts if area.left <= c <= area.right]:
                    row.link(column, target)
        return row

    @cached_property
    def _merges_by_top(self) -> dict[int, dict[int, Area]]:
        by_top: dict[int, dict[int, Area]] = defaultdict(dict)
        for area in self.merges:
            if area[:2] != area[2:]:
                by_top[area.top][area.left] = area
        return by_top

    @cached_property
    def _waiting_links(self) -> list[tuple[Area, str]]:
        return sorted(self.links, reverse=True)
