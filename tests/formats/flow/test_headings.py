import pytest

from pagemill.document import Block, Kind, Run
from pagemill.formats.flow.headings import infer_headings
from pagemill.formats.flow.items import paragraph


def line(text, size=10, *, bold=False, kind=Kind.PARAGRAPH, level=None):
    styles = frozenset({"bold"} if bold else ())
    return paragraph([Run(text, styles)], kind, level, font_size=size)[0]


BODY = line("This is running text, which goes on for a while and says little. " * 4)


def headings(*blocks):
    found = infer_headings(blocks)
    return [(block.level, block.text) for block in found if block.kind is Kind.HEADING]


def with_text(*blocks):
    return [each for block in blocks for each in (block, BODY)]


def test_larger_type_gives_a_title_and_levels():
    found = headings(
        line("Annual report", 24),
        line("on water", 22),
        *with_text(line("Supply", 14), line("Rivers", 12), line("Demand", 14)),
    )
    assert found == [(1, "Annual report on water"), (2, "Supply"), (3, "Rivers"), (2, "Demand")]


def test_numbers_give_the_levels_of_bold_lines():
    titles = ["Ⅰ. 개요", "1. 목적", "가. 배경", "나. 근거", "2. 범위", "□ 대상", "Ⅱ. 일정"]
    found = headings(*with_text(*(line(title, bold=True) for title in titles)))
    assert found == list(zip([1, 2, 3, 3, 2, 3, 1], titles, strict=True))


def test_a_series_of_section_numbers_needs_no_bold():
    titles = ["1. Scope", "1.1 Terms", "1.2 Units", "2. Method"]
    assert headings(*with_text(*map(line, titles))) == list(zip([1, 2, 2, 1], titles, strict=True))


def test_a_series_keeps_its_level_after_a_larger_heading():
    blocks = line("1. Scope", 12), line("Sample form", 18), line("2. Method", 12)
    assert headings(*with_text(*blocks))[2] == (1, "2. Method")


def test_an_article_is_parted_from_its_title():
    texts = ["제1장 총칙", "제1조(목적) 이 규정은 복무를 정한다.", "제2조(정의) ① 뜻은 같다."]
    assert [(block.level, block.text) for block in infer_headings([*map(line, texts)])] == [
        (1, "제1장 총칙"),
        (2, "제1조(목적)"),
        (None, "이 규정은 복무를 정한다."),
        (2, "제2조(정의)"),
        (None, "① 뜻은 같다."),
    ]


def test_bold_lines_over_text_are_headings_but_one_alone_is_emphasis():
    first, second = line("Background", bold=True), line("Results", bold=True)
    assert headings(BODY, *with_text(first, second)) == [(1, "Background"), (1, "Results")]
    assert headings(BODY, *with_text(first)) == []


@pytest.mark.parametrize(
    "text",
    [
        "Do not switch the device off.",
        "제출하여 주시기 바랍니다",
        "2026. 3. 1.",
        "March 1, 2026",
        "강북구청장 귀하",
        "기간: 3개월",
        "(단위: 천원)",
        "Table 2 Costs",
        "○ 참가 대상",
        "□ 예 □ 아니요",
    ],
)
def test_some_lines_are_no_headings_in_any_type(text):
    assert headings(BODY, *with_text(line(text, 14, bold=True))) == []


def test_the_name_under_a_date_is_a_signature():
    assert headings(BODY, line("2026년 3월 1일"), line("강남구청장", 16), BODY) == []


def test_a_list_is_no_outline():
    steps = [line(text, bold=True) for text in ("1. Open", "2. Read", "3. Close")]
    assert headings(BODY, *steps, BODY) == []


@pytest.mark.parametrize("pages", [("", ""), (" 3", " 5"), (" ····· 3", " ····· 5")])
def test_a_table_of_contents_gives_no_headings(pages):
    titles = ["제1장 총칙", "제2장 운영"]
    entries = [line(title + page, 14) for title, page in zip(titles, pages, strict=True)]
    found = headings(line("목 차", 16), *entries, *with_text(*(line(t, 14) for t in titles)))
    assert found == [(1, title) for title in titles]


def test_a_document_with_styles_needs_nothing_inferred():
    declared = [line(text, 14, kind=Kind.HEADING, level=2) for text in ("Supply", "Demand")]
    blocks = with_text(*declared, line("Note well", 14), line("Mind this", bold=True))
    assert infer_headings(blocks) == blocks


def test_declared_sections_go_under_chapters_that_were_set_in_larger_type():
    declared = [line(text, 12, kind=Kind.HEADING, level=1) for text in ("1. 목적", "2. 범위")]
    found = headings(line("Ⅰ 개요", 18), *with_text(*declared))
    assert found == [(1, "Ⅰ 개요"), (2, "1. 목적"), (2, "2. 범위")]


def test_hidden_text_is_never_a_heading():
    assert headings(Block(Kind.PARAGRAPH, "Secret", font_size=30, hidden=True), BODY, BODY) == []
