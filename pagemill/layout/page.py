"""The passes of layout, in order."""

from pagemill.document import Block, Box, Kind, PageBox
from pagemill.layout.sheet import Sheet


def lay_out(sheet: Sheet, page: int = 1) -> list[Block]:
    blocks = []
    for run in sheet.runs:
        box = Box.around(Box(word.x0, word.y0, word.x1, word.y1) for word in run)
        place = PageBox(page, Box.on_page(box, sheet.width, sheet.height))
        blocks.append(Block(Kind.PARAGRAPH, " ".join(word.text for word in run), (place,)))
    return blocks
