"""Cues: what the layout of one page knows of a block, for the passes over the whole document."""

from typing import Literal

from msgspec import Struct

# Stands for a hyphen that ended a line, until the document's words show whether it stays.
BREAK_HYPHEN = "-\u00ad"
# Stands for the end of a Korean line, until they show whether it fell inside a word.
BREAK_SPACE = "\u2063"

# A skipped picture's error, which makes its document partial.
LOOKS_PRINTED = "a picture holds text, and OCR is off"

ModelTask = Literal["table", "formula", "chart"]


class Cues(Struct, frozen=True, omit_defaults=True):
    bold: bool = False  # all of it; of a table, its first line
    italic: bool = False
    mono: bool = False
    font: str = ""  # of most of its words; OCR knows none
    colour: int = 0  # sRGB
    in_font: float = 1.0  # the share of its words in that font and colour, if it has few lines
    fill: float = 0.0  # its width, as a share of its column's
    inset: float = 0.0  # ems from its column's left edge
    gap: float = 0.0  # ems; the widest between two phrases of its first line
    lines: int = 1
    centred: bool = False
    indented: bool = False  # its first line, as where a paragraph begins
    open_end: bool = False  # its last line is full, so it may go on in the next column
    entry: bool = False  # in a table of contents
    title: bool = False  # it spells the title in the file's metadata, or a line of that
    measured: bool = False  # its font size is an estimate
    model_task: ModelTask | None = None  # a model that reads such things would do better
