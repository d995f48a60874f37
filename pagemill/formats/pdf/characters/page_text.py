"""A page's lines as MuPDF gives them, and the edits that the passes make to their spans.

A pass looks at spans, and asks for single characters only where it has something to do.
"""

from collections.abc import Callable, Sequence
from itertools import groupby

import pymupdf

from pagemill.document import Box
from pagemill.formats.pdf.coordinates import Json

HORIZONTAL = (1, 0)


def lines_of(blocks: list[Json]) -> list[Json]:
    return [line for block in blocks for line in block.get("lines", ()) if line["spans"]]


def text_of(line: Json) -> str:
    return "".join([span["text"] for span in line["spans"]])


def middle(placed: Json) -> float:
    """Of a character or a span, from left to right."""
    return float(placed["bbox"][0] + placed["bbox"][2]) / 2


class PageText:
    def __init__(self, text_page: pymupdf.TextPage, blocks: list[Json]) -> None:
        self._text_page = text_page
        self.lines = lines_of(blocks)
        self.spans = [span for line in self.lines for span in line["spans"]]  # before any edit
        self.text = "".join([span["text"] for span in self.spans])
        self._has_chars = False

    def horizontal_spans(self) -> list[tuple[Json, Json]]:
        """The drawn spans that run across, each after its line."""
        return [
            (line, span)
            for line in self.lines
            if line["dir"] == HORIZONTAL and not line["wmode"]
            for span in line["spans"]
            if span["alpha"] and span["size"] > 0 and not span["text"].isspace()
        ]

    def load_chars(self) -> None:
        """Gives every span its `chars`, which costs as much as reading the page again."""
        if not self._has_chars:
            self._has_chars = True
            lines = lines_of(self._text_page.extractRAWDICT()["blocks"])
            detailed = [span for line in lines for span in line["spans"]]
            for span, same in zip(self.spans, detailed, strict=True):
                span.setdefault("chars", same["chars"])

    def chars(self, span: Json) -> list[Json]:
        if "chars" not in span and len(text := span["text"]) == 1 and not text.isspace():
            char = {"c": text, "bbox": span["bbox"], "origin": span["origin"], "synthetic": False}
            span["chars"] = [char]
        elif "chars" not in span:
            self.load_chars()
        chars: list[Json] = span["chars"]
        return chars

    def line_chars(self, line: Json) -> list[Json]:
        return [char for span in line["spans"] for char in self.chars(span)]

    def respell(self, line: Json) -> None:
        """Takes over the changed `c` of a line's characters, and drops those that have none."""
        for span in line["spans"]:
            span["chars"] = [char for char in self.chars(span) if char["c"]]
            span["text"] = "".join([char["c"] for char in span["chars"]])
        line["spans"] = [span for span in line["spans"] if span["text"]]
        line["edited"] = True
        if line["spans"]:
            line["bbox"] = Box.around(span["bbox"] for span in line["spans"])

    def split(self, line: Json, span: Json, is_wanted: Callable[[Json], bool]) -> list[Json]:
        """Cuts a span where its characters begin or cease to be wanted. Returns the wanted."""
        groups = [(key, list(chars)) for key, chars in groupby(self.chars(span), is_wanted)]
        if len(groups) == 1:
            return [span] if groups[0][0] else []
        parts = [span_of(chars, span) for _, chars in groups]
        index = next(n for n, own in enumerate(line["spans"]) if own is span)
        line["spans"][index : index + 1] = parts
        return [part for part, (wanted, _) in zip(parts, groups, strict=True) if wanted]

    def between(self, line: Json, span: Json, x0: float, x1: float) -> list[Json]:
        """Cuts out the part of a span that lies between two places."""
        left, _, right, _ = span["bbox"]
        slack = span["size"] / 10  # less than half of any letter
        if x0 < left + slack and right - slack < x1:
            return [span]
        if x1 < left + slack or right - slack < x0:
            return []
        return self.split(line, span, lambda char: x0 <= middle(char) <= x1)


def span_of(chars: Sequence[Json], like: Json) -> Json:
    text, box = "".join([char["c"] for char in chars]), Box.around(c["bbox"] for c in chars)
    return {**like, "chars": list(chars), "text": text, "bbox": box, "origin": chars[0]["origin"]}
