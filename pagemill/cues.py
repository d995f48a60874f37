"""What one page's layout knows of a block and only the whole document can use."""

from msgspec import Struct


class Cues(Struct, frozen=True, omit_defaults=True):
    bold: bool = False
