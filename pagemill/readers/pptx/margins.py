"""The bands at a slide's top and bottom, where footers and the like stand."""

from pagemill.document import Box, Kind

MARGIN = 0.12  # of the slide's height


def margin_kind(box: Box) -> Kind | None:
    middle = (box.y0 + box.y1) / 2
    if middle < MARGIN:
        return Kind.PAGE_HEADER
    return Kind.PAGE_FOOTER if middle > 1 - MARGIN else None
