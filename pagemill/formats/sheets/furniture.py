"""Reads what Excel prints at the top and the foot of a sheet's pages."""

import re

from pagemill.document import Block, Kind, clean_text

_CODE = re.compile(r'&(?:"[^"]*"|\d+|K[0-9A-Fa-f+-]{6}|.)', re.S)


def page_furniture(kind: Kind, coded: str) -> list[Block]:
    """Drops the codes for fonts, alignment and fields such as the page's number."""
    text = _CODE.sub(lambda code: "&" if code[0] == "&&" else " " * (code[0][1] in "LCR"), coded)
    return [Block(kind, clean_text(text))] if clean_text(text) else []
