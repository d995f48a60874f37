"""Turns a page's hidden text into blocks: a paragraph for each stretch of lines."""

from collections.abc import Iterator, Sequence

import pymupdf
from pymupdf import mupdf

from pagemill.document import Block, Box, Kind, PageBox, clean_text
from pagemill.formats.pdf.coordinates import PageFrame
from pagemill.formats.pdf.hidden_text.text_objects import FAR
from pagemill.formats.pdf.text_layer import TextRun, read_runs
from pagemill.layout.geometry import BoxIndex, chains
from pagemill.layout.page.elements import Word

NEXT_LINE = 0.8  # of a line's height, between it and the next of its paragraph


def hidden_blocks(
    frame: PageFrame, seen: Sequence[TextRun], added: Sequence[Word]
) -> Iterator[Block]:
    """The hidden blocks of the page as displayed. `added` is its annotations' hidden text."""
    runs = list(_once(_runs(frame)))
    index = BoxIndex([run.box for run in seen] if runs else (), frame.width, frame.height)
    runs = [run for run in runs if not _is_copy(run, [seen[n] for n in index.at(run.box)])]
    found = [
        (" ".join(run.text for run in own), Box.around(run.box for run in own))
        for own in chains(runs, lambda above, run: _follows(above.box, run.box))
    ]
    found += frame.visibility.replacements
    found += [(word.text, Box(word.x0, word.y0, word.x1, word.y1)) for word in added]
    for text, box in found:
        if text := " ".join(clean_text(text).split()):
            place = PageBox(frame.page.number + 1, frame.fractions(box))
            yield Block(Kind.PARAGRAPH, text, (place,), hidden=True)


def _runs(frame: PageFrame) -> list[TextRun]:
    if not frame.visibility.hidden:
        return []
    page = mupdf.FzStextPage(mupdf.FzRect(-FAR, -FAR, FAR, FAR))
    device = mupdf.fz_new_stext_device(page, mupdf.FzStextOptions(pymupdf.TEXT_PRESERVE_WHITESPACE))
    for text, numbers in frame.visibility.hidden.items():
        mupdf.fz_ignore_text(device, text.part(numbers), mupdf.FzMatrix(text.matrix))
    mupdf.fz_close_device(device)
    text_page = pymupdf.TextPage(page)
    return read_runs(text_page, text_page.extractDICT()["blocks"], ())


def _once(runs: Sequence[TextRun]) -> Iterator[TextRun]:
    """Drops the white copy with which a text is rubbed out."""
    last: dict[str, Box] = {}
    for run in runs:
        if run.text not in last or last[run.text].overlap(run.box) <= run.box.area / 2:
            yield run
        last[run.text] = run.box


def _is_copy(run: TextRun, overlapped: Sequence[TextRun]) -> bool:
    """Whether a run only copies seen text, as a shadow or OCR of real text does."""
    there = "".join([word.text for other in overlapped for word in other.words])
    return "".join(run.text.split()) in there


def _follows(above: Box, box: Box) -> bool:
    return above.y0 - above.height / 2 <= box.y0 <= above.y1 + NEXT_LINE * above.height
