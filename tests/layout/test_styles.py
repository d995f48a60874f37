import random
import re

import pymupdf
import pytest
from msgspec.structs import replace

from pagemill.document import Run, StyledText
from pagemill.layout.page.analysis import lay_out
from pagemill.layout.page.elements import PageContent, Word
from pagemill.layout.structure.continuations import join_continued
from pagemill.layout.structure.line_breaks import mend_breaks
from pagemill.render.html import to_html
from pagemill.render.json import to_json
from pagemill.render.markdown import to_markdown
from tests.typesetting import PROSE, Pdf

FONTS = {"*": "hebo", "_": "heit", "`": "cour", "^": "helv", "~": "helv"}
SHIFTS = {"^": -3.5, "~": 2}


def marked(pdf, x, y, *lines):
    """Sets `*bold*`, `_italic_`, `` `monospace` ``, `^raised^` and `~lowered~`."""
    for number, line in enumerate(lines):
        left = x
        for mark, inner, plain in re.findall(r"([*_`^~])(.+?)\1|([^*_`^~]+)", line):
            font, size = FONTS.get(mark, "helv"), 7 if mark in SHIFTS else 10
            pdf.text(left, y + 13 * number + SHIFTS.get(mark, 0), inner or plain, size, font)
            left += pymupdf.get_text_length(inner or plain, font, size)
    return pdf


def styled(block):
    texts = {None: block.text} | {index: cell.text for index, cell in enumerate(block.cells)}
    return [(span.kind, texts[span.cell][span.start : span.end]) for span in block.spans]


def words_of(line, y, x=60):
    """One letter is an em wide. A word that begins with `*` is bold, and with `_` italic."""
    words = []
    for word in line.split():
        text = word.lstrip("*_")
        marks = word.removesuffix(text)
        words.append(Word(text, x, y, x + 10 * len(text), y + 10, 10, "*" in marks, "_" in marks))
        x += 10 * len(text) + 3
    return words


def assembled(*pages):
    blocks = [
        block
        for number, runs in enumerate(pages, 1)
        for block in lay_out(PageContent(900, 800, runs), number)
    ]
    return [block.assembled() for block in mend_breaks(join_continued(blocks))]


def test_each_style_covers_its_letters_even_inside_a_word():
    line = "*Note*: the (_Star_) burns CO~2~ as `fuel` in the harbour,^12^ they say."
    (block,) = marked(Pdf(), 60, 200, line).read().blocks
    assert block.text == "Note: the (Star) burns CO2 as fuel in the harbour,12 they say."
    assert styled(block) == [
        *[("bold", "Note"), ("italic", "Star"), ("lowered", "2")],
        *[("code", "fuel"), ("raised", "12")],
    ]


def test_a_bold_phrase_crosses_a_mended_hyphen():
    lines = "The council asked for a *second launch at the outer anchor-*", "*age* to be _kept_."
    (block,) = marked(Pdf(), 60, 200, *lines).read().blocks
    assert block.text == "The council asked for a second launch at the outer anchorage to be kept."
    assert styled(block) == [("bold", "second launch at the outer anchorage"), ("italic", "kept")]


def test_a_bold_phrase_crosses_korean_breaks():
    lines = [
        "겨울에는 도선사가 모자라서 *큰 *배가 *외항",
        "*에서 기다렸고 의회는 새해부터 *그 *시간을",
        "*줄이기로 했다.",
    ]
    (block,) = assembled([words_of(line, 200 + 13 * n) for n, line in enumerate(lines)])
    assert block.text.endswith("큰 배가 외항에서 기다렸고 의회는 새해부터 그 시간을 줄이기로 했다.")
    assert styled(block) == [("bold", "큰 배가 외항에서"), ("bold", "그 시간을 줄이기로")]


def test_a_bold_phrase_crosses_a_page_join():
    pdf = marked(
        Pdf(),
        60,
        680,
        PROSE[0][:74],
        "since the mole was built, and asked the council for *a second*",
    )
    marked(pdf.new_page(), 60, 120, "*launch* to be kept at the _outer_ anchorage.")
    (block,) = pdf.read().blocks
    assert [place.page for place in block.boxes] == [1, 2]
    assert styled(block) == [("bold", "a second launch"), ("italic", "outer")]


def test_a_bullet_takes_its_style_with_it_and_a_number_keeps_it():
    pdf = marked(Pdf(), 60, 200, "*- Tugs* wait outside.", "`o` Pilots board _here_.")
    blocks = marked(pdf, 60, 260, "*1. Ferries* leave at noon.").read().blocks
    assert [(block.kind, block.text, styled(block)) for block in blocks] == [
        ("list_item", "Tugs wait outside.", [("bold", "Tugs")]),
        ("list_item", "Pilots board here.", [("italic", "here")]),
        ("list_item", "1. Ferries leave at noon.", [("bold", "1. Ferries")]),
    ]


def test_cells_keep_their_styles_in_a_table_that_goes_on():
    pdf = Pdf()
    for top, rows in (
        (600, [("Tug", "4"), ("_Star_ ferry", "7")]),
        (100, [("Barge", "9"), ("Total", "*20*")]),
    ):
        page = pdf.new_page() if top == 100 else pdf
        page.grid([55, 200, 300], range(top, top + 61, 20))
        for number, row in enumerate([("*Ship*", "*Crew*"), *rows]):
            for x, text in zip((60, 205), row, strict=True):
                marked(page, x, top + 14 + 20 * number, text)
    table = pdf.table()
    assert styled(table) == [("bold", "Ship"), ("bold", "Crew"), ("italic", "Star"), ("bold", "20")]
    assert [span.cell for span in table.spans] == [0, 1, 4, 9]


def test_html_and_json_have_the_styles_and_markdown_has_not():
    document = marked(Pdf(), 60, 150, "*The Star*").prose(170).read()
    assert styled(document.blocks[0]) == [("bold", "The Star")]
    assert "<h1><strong>The Star</strong></h1>" in to_html(document)
    assert to_markdown(document).startswith("# The Star\n")
    assert '"bold"' in to_json(document)
    assert '"runs"' not in to_json(document)


def test_plain_text_has_no_runs_and_a_typed_page_is_no_code():
    for font in ("helv", "cour"):
        (page,) = Pdf().prose(200, letters=70, font=font).pages()
        assert [(block.kind, block.styled.runs) for block in page.blocks] == [("paragraph", ())]


def test_a_style_moves_with_its_word_in_right_to_left_text():
    (block,) = assembled([words_of("ברכה *Star Line שלום לכולם היום", 200)])
    assert block.text == "היום לכולם שלום Star Line ברכה"
    assert styled(block) == [("bold", "Star")]


def test_an_accent_in_another_style_is_composed_with_its_letter():
    italic = frozenset({"italic"})
    text = StyledText.of([Run("a  "), Run("cafe", italic), Run("\u0301 here")])
    assert text.cleaned().runs == (Run("a "), Run("café", italic), Run(" here"))


def test_a_text_that_was_changed_without_its_runs_is_refused():
    (block,) = lay_out(PageContent(900, 800, [words_of("*Tugs wait", 200)]))
    with pytest.raises(AssertionError, match="runs"):
        replace(block, text="wait").assembled()


@pytest.mark.parametrize("seed", range(25))
def test_spans_cover_just_the_letters_that_were_set_in_their_style(seed):
    """Each look has its own letters, so a letter tells its style wherever it ends up."""
    rng = random.Random(seed)
    letters = {"": "ac가나灯", "*": "bd다라台", "_": "eg마바港", "*_": "hk사아船"}

    def word():
        marks = rng.choice(["", "", *letters])
        script = rng.choice([slice(0, 2), slice(0, 2), slice(2, 4), slice(4, 5)])
        text = "".join(rng.choices(letters[marks][script], k=rng.randint(1, 6)))
        return (
            marks + text + rng.choice(["", "", "", "", "-", "-", "\u00ad", ".", "\u0001", "...."])
        )

    def line(y):
        if rng.random() < 0.3:  # a row of a table
            return [words_of(f"{word()} {word()}", y, x) for x in (60, 300, 540)]
        marker = rng.choice(["", "", "", "• ", "*• ", "_1. "])
        return [words_of(marker + " ".join(word() for _ in range(rng.randint(8, 11))), y)]

    pages = [[run for y in range(100, 700, 13) for run in line(y)] for _ in range(3)]
    seen = 0
    for block in assembled(*pages):
        texts = dict(enumerate(cell.text for cell in block.cells)) or {None: block.text}
        assert all(0 <= s.start < s.end <= len(texts[s.cell]) for s in block.spans)
        for cell, text in texts.items():
            for kind, mark in (("bold", "*"), ("italic", "_")):
                own = "".join(each for marks, each in letters.items() if mark in marks)
                spans = [span for span in block.spans if (span.kind, span.cell) == (kind, cell)]
                covered = {n for s in spans for n in range(s.start, s.end) if text[n].isalpha()}
                assert covered == {n for n, letter in enumerate(text) if letter in own}
                seen += len(covered)
    given = [word for page in pages for run in page for word in run]
    assert seen == sum((w.bold + w.italic) * sum(map(str.isalpha, w.text)) for w in given)


def test_a_unicode_font_is_no_code():
    pdf = marked(Pdf().prose(150), 60, 200, "The keeper's cottage waits for a `roof` this winter.")
    assert styled(pdf.read().blocks[-1]) == [("code", "roof")]
    (xref,) = [font[0] for font in pdf.page.get_fonts() if font[3] == "Courier"]
    pdf.document.xref_set_key(xref, "BaseFont", "/ArialUnicodeMS")
    assert styled(pdf.read().blocks[-1]) == []
