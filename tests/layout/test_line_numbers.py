import textwrap

import pytest

from pagemill.layout.page.analysis import lay_out
from pagemill.layout.page.elements import PageContent, Word
from tests.typesetting import PROSE, Pdf

TEXT = " ".join(PROSE)
LINES = textwrap.wrap(TEXT, 50)


def numbers(pdf, x, every=1, count=None, first=1, pitch=13, size=10):
    for line in range(every - 1, count or len(LINES), every):
        pdf.text(x, 100 + pitch * line, str(first + line), size)
    return pdf


def furniture(pdf):
    return [block.text for block in pdf.read().blocks if not block.in_body]


@pytest.mark.parametrize(
    "draw",
    [
        lambda pdf: numbers(pdf, 70),
        lambda pdf: numbers(pdf, 70, first=213, size=5),
        lambda pdf: numbers(pdf, 360),
        lambda pdf: numbers(numbers(pdf, 70), 360),
        lambda pdf: numbers(pdf, 70, every=5),
        lambda pdf: numbers(pdf, 70, count=28, pitch=24),
        lambda pdf: numbers(pdf, 70, count=28, pitch=24).rule(90, 0, 90, 800),
    ],
    ids=["left", "small", "right", "both", "fifth", "pleading", "ruled"],
)
def test_line_numbers_leave_the_paragraph_whole(draw):
    assert draw(Pdf().lines(100, 100, LINES)).body() == [TEXT]


def test_line_numbers_are_stored():
    assert furniture(numbers(Pdf().lines(100, 100, LINES), 70, every=5)) == ["5 10"]


def test_a_patent_is_numbered_in_its_gutter():
    pdf = numbers(Pdf().lines(50, 100, LINES).lines(325, 100, LINES), 295, every=5)
    assert pdf.body() == [TEXT, TEXT]


def test_a_misread_number_goes_with_the_others():
    def word(text, x, line):
        return Word(text, x, 100 + 13 * line, x + 5 * len(text), 110 + 13 * line, 10)

    runs = [[word("l" if n == 0 else str(n + 1), 70, n)] for n in range(len(LINES))]
    for n, line in enumerate(LINES):
        starts = [0, *(at + 1 for at, letter in enumerate(line) if letter == " ")]
        runs.append([word(w, 100 + 5 * x, n) for w, x in zip(line.split(), starts, strict=True)])
    blocks = lay_out(PageContent(600, 800, runs, measured=True))
    assert [block.text for block in blocks if block.in_body] == [TEXT]


STEPS = [f"Check the {part} before the launch leaves" for part in ("oil", "fuel", "lamp", "horn")]


@pytest.mark.parametrize(
    "rows",
    [
        [(str(n), step) for n, step in enumerate(STEPS * 6, 1)],
        [(str(n), step.lower()) for n, step in enumerate(STEPS, 1)],
        [(str(n), "timber", str(400 + 7 * n)) for n in range(1, 13)],
        [(str(5 * n), "timber", str(400 + 7 * n)) for n in range(1, 7)],
        [("", step, str(n)) for n, step in enumerate(STEPS * 2, 1)],
        [row for n in range(1, 5) for row in ((str(n), LINES[0]), ("", LINES[1] + "."))],
    ],
    ids=["list", "lower-case list", "table", "table by fives", "contents", "wrapped items"],
)
def test_lists_tables_and_contents_keep_their_numbers(rows):
    assert furniture(Pdf().rows(120, (70, 100, 420), rows, pitch=21)) == []
