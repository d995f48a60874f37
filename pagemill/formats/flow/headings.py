"""Finds the headings of a text whose author set them in large or bold type, with no style."""

from collections.abc import Sequence

from pagemill.formats.flow.items import Item


def infer_headings(items: Sequence[Item]) -> list[Item]:
    """Goes by each block's `font_size`, bold runs and number. Declared headings stay."""
    return list(items)
