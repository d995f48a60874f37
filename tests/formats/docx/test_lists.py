import pytest

from pagemill.formats.flow.numbering import numeral
from tests.formats.docx.documents import (
    abstract,
    item,
    lvl,
    num,
    outline,
    p,
    style,
    tbl,
    tc,
    texts,
    tr,
    val,
)

OUTLINE = abstract(0, lvl(0, "%1."), lvl(1, "%1.%2"), lvl(2, "%1.%2.%3")) + num(1, 0)


def labels(*items, **sides):
    body = "".join(item("x", *each) for each in items)
    return [text.removesuffix("x").strip() for text in texts(body, **sides)]


def test_korean_articles_have_their_numbers_and_depths():
    levels = lvl(0, "제%1조"), lvl(1, "%2", "decimalEnclosedCircle"), lvl(2, "%3.", "ganada")
    body = "".join(item("한다.", level) for level in (0, 1, 1, 2, 2, 0, 1))
    assert [each[1:] for each in outline(body, numbering=abstract(0, *levels) + num(1, 0))] == [
        (level, f"{label} 한다.")
        for level, label in zip(
            (1, 2, 2, 3, 3, 1, 2), ("제1조", "①", "②", "가.", "나.", "제2조", "①"), strict=True
        )
    ]


def test_a_skipped_level_counts_as_begun():
    assert labels((0,), (2,), (1,), (0,), numbering=OUTLINE) == ["1.", "1.1.1", "1.2", "2."]


def test_lists_of_one_definition_count_on_unless_one_restarts():
    restart = f'<w:lvlOverride w:ilvl="0">{val(startOverride=7)}</w:lvlOverride>'
    reworded = f'<w:lvlOverride w:ilvl="0">{lvl(0, "(%1)", "lowerLetter")}</w:lvlOverride>'
    numbering = OUTLINE + num(2, 0, reworded) + num(3, 0, restart)
    lists = [(0, 1), (0, 2), (0, 3), (0, 3), (0, 1), (0, 0), (0, 99)]
    assert labels(*lists, numbering=numbering) == ["1.", "(b)", "7.", "8.", "9.", "", ""]


def test_a_level_may_be_legal_and_never_restart():
    levels = lvl(0, "%1", "upperRoman"), lvl(1, "%1.%2", more=val(isLgl=1, lvlRestart=0))
    numbering = abstract(0, *levels) + num(1, 0)
    assert labels((0,), (1,), (0,), (1,), numbering=numbering) == ["I", "1.1", "II", "2.2"]


def test_headings_are_numbered_through_their_styles_and_a_list_style():
    levels = lvl(0, "%1", start=3), lvl(1, "%1.%2", more=val(pStyle="Heading2"))
    numbering = abstract(0, val(styleLink="Outline"), *levels)
    numbering += abstract(1, val(numStyleLink="Outline")) + num(1, 1)
    numbered = f"<w:numPr>{val(numId=1)}</w:numPr>"
    styles = style("Heading1", format=numbered) + style("Heading2", base="Heading1")
    body = p("A", style="Heading1") + p("B", style="Heading2") + p("C", style="Heading2")
    assert outline(body, styles=styles, numbering=numbering) == [
        ("heading", 1, "3 A"),
        ("heading", 2, "3.1 B"),
        ("heading", 2, "3.2 C"),
    ]


def test_an_indented_list_of_bullets_lies_inside_the_item_before_it():
    bullets = lvl(0, "\uf0b7", "bullet", '<w:pPr><w:ind w:left="720"/></w:pPr>')
    body = item("a") + item("b", list=2) + item("c")
    found = outline(body, numbering=OUTLINE + abstract(1, bullets) + num(2, 1))
    assert [each[1:] for each in found] == [(1, "1. a"), (2, "b"), (1, "2. c")]


def test_empty_cells_show_their_automatic_numbers():
    table = tbl(tr(tc(item("")), "Kim"), tr(tc(item("")), "Lee"))
    assert texts(table, numbering=OUTLINE) == ["1. | Kim\n2. | Lee"]


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("koreanCounting", {1: "일", 10: "십", 21: "이십일", 112: "백십이", 1000: "1000"}),
        ("koreanDigital", {10: "일영"}),
        ("koreanLegal", {1: "하나", 20: "스물", 34: "서른넷"}),
        ("chineseCountingThousand", {11: "十一", 30: "三十"}),
        ("decimalEnclosedCircle", {20: "⑳", 21: "21"}),
        ("decimalEnclosedParen", {2: "⑵"}),
        ("ordinal", {1: "1st", 12: "12th", 23: "23rd"}),
        ("cardinalText", {8: "Eight", 40: "Forty", 42: "Forty-two"}),
        ("ordinalText", {4: "Fourth", 12: "Twelfth", 20: "Twentieth", 21: "Twenty-first"}),
        ("unheardOf", {5: "5"}),
    ],
)
def test_numerals(name, written):
    assert {count: numeral(count, name) for count in written} == written
