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
    lines: int = 1
    centred: bool = False
    indented: bool = False  # its first line, as where a paragraph begins
    open_end: bool = False  # its last line is full, so it may go on in the next column
    entry: bool = False  # in a table of contents
    measured: bool = False  # its font size is an estimate
    model_task: ModelTask | None = None  # a model that reads such things would do better
