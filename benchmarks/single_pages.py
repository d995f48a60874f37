"""Running heads and page numbers left out of single pages that are cut from longer PDFs.

The whole document gives the labels, with no help from pagemill: a line is furniture if, but for
its digits, it stands at the same height on several pages, with only such lines between it and the
edge. So is a short line beside it, which names the section. Every other line is body.
"""

import argparse
import re
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pymupdf

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from pagemill.document import FURNITURE, Block, Box
from pagemill.formats.pdf.reader import PdfReader
from pagemill.formats.reader import ReadOptions
from pagemill.layout.geometry import chains, holds
from pagemill.layout.structure.furniture import mark_furniture

# Of the page's height.
MARGIN = 0.12
DRIFT = 0.01

FEWEST_PAGES = 3
PARTS = 3  # of a running head: left, centre and right; a table's header has more
LONGEST = 60  # characters of the part that names a section
SHARE = 0.2  # of the pages; a heading or a table's header may open a few pages too
OPTIONS = ReadOptions(ocr="off", dpi=72, max_side=1000)


class TextLine(NamedTuple):
    text: str
    box: Box
    furniture: bool = False

    @property
    def pattern(self) -> str:
        return re.sub(r"\d+|^[ivx]+$", "#", "".join(self.text.split()))

    @property
    def middle(self) -> float:
        return (self.box.y0 + self.box.y1) / 2


def text_lines(page: pymupdf.Page) -> Iterator[TextLine]:
    for block in page.get_text("dict", flags=pymupdf.TEXT_MEDIABOX_CLIP)["blocks"]:
        for line in block["lines"]:
            if text := "".join(span["text"] for span in line["spans"]).strip():
                shown = pymupdf.Rect(line["bbox"]) * page.rotation_matrix
                yield TextLine(text, Box.on_page(shown, page.rect.width, page.rect.height))


def labelled(document: pymupdf.Document) -> list[list[TextLine]]:
    pages = [sorted(text_lines(page), key=lambda line: line.middle) for page in document.pages()]
    places: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for number, lines in enumerate(pages):
        for line in lines:
            if not MARGIN < line.middle < 1 - MARGIN or line is lines[-1]:
                places[line.pattern].append((number, line.middle))

    def repeats(line: TextLine, *, last: bool) -> bool:
        # A page that is printed from the web is numbered where its text ends.
        anywhere = last and line.pattern == "#"
        if MARGIN < line.middle < 1 - MARGIN and not anywhere:
            return False
        seen = {n for n, y in places[line.pattern] if anywhere or abs(y - line.middle) < DRIFT}
        return len(seen) >= max(FEWEST_PAGES, SHARE * len(pages))

    def label(lines: list[TextLine]) -> list[TextLine]:
        repeated: set[TextLine] = set()
        for row in chains(lines, lambda a, b: b.middle - a.middle < DRIFT / 2):
            last = row == lines[-1:]
            if len(row) <= PARTS and any(repeats(line, last=last) for line in row):
                repeated.update(line for line in row if len(line.text) < LONGEST or len(row) == 1)
        body = [line.middle for line in lines if line not in repeated] or [0.5]
        top, bottom = body[0] + DRIFT / 2, body[-1] - DRIFT / 2
        return [
            line._replace(furniture=line in repeated and not top < line.middle < bottom)
            for line in lines
        ]

    return [label(lines) for lines in pages]


def read_alone(document: pymupdf.Document, index: int) -> list[Block]:
    single = pymupdf.open()
    single.insert_pdf(document, from_page=index, to_page=index, links=False)
    with tempfile.TemporaryFile() as file:
        file.write(single.tobytes())
        file.flush()
        return mark_furniture(PdfReader(file, OPTIONS).read_part(1, OPTIONS).blocks)


def mistakes(lines: Sequence[TextLine], blocks: Sequence[Block]) -> list[TextLine]:
    """The furniture that stayed in the body, and the body that became furniture."""
    left_out = [block.boxes[0].box for block in blocks if block.kind in FURNITURE]
    kept = [block.boxes[0].box for block in blocks if block.in_body and not block.hidden]

    def is_wrong(line: TextLine) -> bool:
        is_out = any(holds(box, line.box) for box in left_out)
        is_in = any(holds(box, line.box) for box in kept)
        return is_in and not is_out if line.furniture else is_out and not is_in

    return list(filter(is_wrong, lines))


def count(lines: Sequence[TextLine]) -> Counter[str]:
    words = sum(len(line.text.split()) for line in lines if not line.furniture)
    return Counter(furniture=sum(line.furniture for line in lines), body=words)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path, help="folders of PDFs")
    parser.add_argument("--pages", type=int, default=10, help="evenly spread over each document")
    parser.add_argument("-v", "--verbose", action="store_true", help="print each mistake")
    options = parser.parse_args()
    for corpus in options.corpora:
        total: Counter[str] = Counter()
        wrong: Counter[str] = Counter()
        for path in sorted(corpus.glob("*.pdf")):
            document = pymupdf.open(path)
            pages = labelled(document)
            spread = {int((n + 0.5) * len(pages) / options.pages) for n in range(options.pages)}
            for index in sorted(spread) if len(pages) >= FEWEST_PAGES else ():
                found = mistakes(pages[index], read_alone(document, index))
                total += count(pages[index])
                wrong += count(found)
                for line in found if options.verbose else ():
                    print(path.name, index + 1, "kept:" if line.furniture else "lost:", line.text)
        left_out, kept = (1 - wrong[key] / max(1, total[key]) for key in ("furniture", "body"))
        print(
            f"{left_out:.3f} of {total['furniture']} running heads and page numbers left out, "
            f"{kept:.4f} of {total['body']} body words kept, on {corpus.name}"
        )


if __name__ == "__main__":
    main()
