"""A block before it has its place in the reading order."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any, Self

from msgspec import Struct

from pagemill.document import Cell, Kind
from pagemill.document.cues import Cues
from pagemill.layout.page.lines import Phrase, Placed

NO_CUES = Cues()


class Piece(Struct, eq=False):
    kind: Kind
    x0: float
    y0: float
    x1: float
    y1: float
    phrases: Sequence[Phrase] = ()
    text: str = ""
    size: float | None = None
    level: int | None = None
    cells: Sequence[Cell] = ()
    cues: Cues = NO_CUES

    @classmethod
    def at(cls, kind: Kind, box: Placed, phrases: Sequence[Phrase] = (), **fields: Any) -> Self:
        return cls(kind, box.x0, box.y0, box.x1, box.y1, phrases, **fields)

    @property
    def confidence(self) -> float | None:
        if not self.phrases or self.phrases[0].words[0].confidence is None:
            return None
        words = [word for phrase in self.phrases for word in phrase.words]
        return round(fmean([w.confidence or 0.0 for w in words], [len(w.text) for w in words]), 3)
