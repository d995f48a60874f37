"""Marks carry through anydoc what its model has no place for.

A pass over a DOC or an RTF file writes them into the text, and `marked_text` reads them back.
Notes, comments, text boxes and headers are *stories*: the pass moves each to the end of the body.
"""

import re
import secrets
from collections.abc import Iterator
from enum import Enum, auto
from typing import Literal, NamedTuple

from pagemill.formats.flow.items import Item
from pagemill.formats.office.paragraphs import Look, Role


class StoryKind(Enum):
    FOOTNOTE = auto()
    ENDNOTE = auto()
    COMMENT = auto()
    AUTHOR = auto()  # of the next comment
    LABEL = auto()  # the paragraph's number or bullet
    BOX = auto()
    HIDDEN_BOX = auto()
    HEADER = auto()
    FOOTER = auto()


class Story(NamedTuple):
    """Stands where the story is anchored."""

    number: int
    kind: StoryKind
    is_numbered: bool = False  # a note that has no sign of the author's own


class StoryStart(NamedTuple):
    story: Story


class End(NamedTuple):
    """Ends a paragraph. anydoc misplaces nested tables, so it is shown only their paragraphs."""

    role: Role = Role()
    list_depth: int | None = None  # if the label is not in `role`, but a story or anydoc's
    nesting: int = 0  # 1 in a table inside a table
    closes: Literal["paragraph", "cell", "row"] = "paragraph"
    edges: tuple[int, ...] = ()  # the right ones of a row's cells


class Anchored(NamedTuple):
    item: Item


Mark = Look | End | Story | StoryStart | Anchored | str  # a string is text that the file implies


class Marks:
    def __init__(self) -> None:
        # Random, so that no document can hold a mark, such as one that ends hidden text.
        self._key = secrets.token_hex(4)
        # The `@` may be lost: RTF skips a character or two after a `\u`.
        self._pattern = re.compile(rf"@{{0,3}}{self._key}(\d+);")
        self._marks: list[Mark] = []
        self._texts: dict[tuple[type, Mark], str] = {}

    def text_of(self, mark: Mark) -> str:
        if (text := self._texts.get((type(mark), mark))) is None:
            text = self._texts[type(mark), mark] = f"@@@{self._key}{len(self._marks)};"
            self._marks.append(mark)
        return text

    def split(self, text: str) -> Iterator[Mark]:
        """Yields the marks, and the text between them."""
        for index, piece in enumerate(self._pattern.split(text)):
            if piece:
                yield self._marks[int(piece)] if index % 2 else piece
