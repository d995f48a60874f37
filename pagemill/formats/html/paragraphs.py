"""Gathers the text, pictures and hidden text of one block, until an element ends it."""

from collections import Counter
from dataclasses import dataclass

from msgspec.structs import replace

from pagemill.document import Block, Kind, Run, Style, printable
from pagemill.formats.flow.items import Item, Picture, paragraph


@dataclass
class Role:
    """What an element makes of the first block inside it. Those after it are paragraphs."""

    kind: Kind = Kind.PARAGRAPH
    level: int | None = None
    label: str = ""
    runs_on: bool = False  # a heading whose end tag is missing, and which ends with its line
    used: bool = False


class OpenParagraph:
    def __init__(self) -> None:
        self._runs: list[Run] = []
        self._unseen: list[Run] = []
        self._alt_texts: list[Run] = []  # in a heading, which a logo or a badge does not name
        self._before: list[Picture] = []
        self._after: list[Picture] = []
        self._sizes: Counter[float] = Counter()  # characters at each size, alt texts aside

    @property
    def has_text(self) -> bool:
        return bool(self._sizes)

    @property
    def ends_in_break(self) -> bool:
        return bool(self._runs) and self._runs[-1].text == "\n"

    def add(self, run: Run, points: float) -> None:
        if run.text.strip():
            self._sizes[points] += len(run.text)
        self._runs.append(run)

    def add_space(
        self, space: str, styles: frozenset[Style] = frozenset(), link: str | None = None
    ) -> None:
        """Parts the text so far from what follows, unless its line has ended."""
        if self._runs and not self._runs[-1].text.endswith("\n"):
            self._runs.append(Run(space, styles, link))

    def add_unseen(self, text: str) -> None:
        if self._unseen or text.strip():
            self._unseen.append(Run(text))

    def add_alt_text(self, run: Run, role: Role) -> None:
        if role.kind is Kind.HEADING:
            self._alt_texts.append(replace(run, text=f" {run.text} "))
        else:  # pictures that touch are not one word
            self._runs.append(run if self._sizes else replace(run, text=f" {run.text} "))

    def add_picture(self, picture: Picture) -> None:
        (self._after if self._sizes or picture.hidden else self._before).append(picture)

    def close(self, role: Role) -> list[Item]:
        if not (self._runs or self._unseen or self._alt_texts or self._before or self._after):
            return []
        runs, alt_texts = self._runs, self._alt_texts
        if not self._sizes:
            runs, alt_texts = [*runs, *alt_texts], []
        blocks = self._blocks(runs, role) if runs else []
        role.used |= bool(blocks)
        items: list[Item] = [*self._before, *blocks, *self._after]
        if alt_texts:
            items += paragraph(alt_texts, Kind.FIGURE)
        if self._unseen:
            items += paragraph(self._unseen, hidden=True)
        self._runs, self._unseen, self._alt_texts, self._before, self._after = [], [], [], [], []
        self._sizes.clear()
        return items

    def _blocks(self, runs: list[Run], role: Role) -> list[Block]:
        if role.kind is Kind.CODE:
            lines = printable("".join(run.text for run in runs)).replace("\xa0", " ").split("\n")
            text = "\n".join(map(str.rstrip, lines)).strip("\n")
            return [Block(Kind.CODE, text, level=role.level)] if text else []
        if role.used and role.kind in (Kind.HEADING, Kind.LIST_ITEM):
            role = Role()
        if not self._sizes and role.kind is Kind.PARAGRAPH:
            return paragraph(runs, Kind.FIGURE)
        size = max(self._sizes, key=self._sizes.__getitem__, default=None)
        label = "" if role.used else role.label
        return paragraph(runs, role.kind, role.level, label=label, font_size=size)
