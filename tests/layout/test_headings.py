import pytest

from pagemill.document import Block, Box, Kind, PageBox
from pagemill.document.layout_cues import Cues
from pagemill.layout.structure.headings import rank_headings
from tests.typesetting import PROSE, Pdf

KOREAN = "올겨울 항구에 들어온 배는 지난해보다 많았고, 도선사 협회는 배 한 척을 더 달라고 요청했다."


def headings(pdf):
    return [(block.level, block.text) for block in pdf.read().blocks if block.kind == "heading"]


def sections(titles, size=10, font="hebo", y=130, pdf=None):
    pdf = pdf or Pdf()
    for number, title in enumerate(titles):
        top = y + 75 * number
        pdf.text(60, top, title, size, font).prose(top + 20, PROSE[number % 3])
    return pdf


@pytest.mark.parametrize(
    "titles",
    [
        ["1 Arrivals", "1.1 Pilots", "1.1.1 Launches", "1.2 Tugs", "2 Repairs"],
        ["I. Arrivals", "A. Pilots", "1) Launches", "B. Tugs", "II. Repairs"],
        ["Part I Arrivals", "Item 1. Pilots.", "Launches", "Item 2. Tugs.", "Part II Repairs"],
    ],
)
def test_numbers_give_the_levels_where_the_type_is_the_same(titles):
    assert headings(sections(titles)) == list(zip([1, 2, 3, 2, 1], titles, strict=True))


@pytest.mark.parametrize(
    "titles",
    [
        ["제1장 총칙", "제1절 입항", "1. 도선", "제2절 출항", "제2장 보칙"],
        ["Ⅰ. 추진 배경", "1. 입항 현황", "가. 도선 실적", "2. 출항 현황", "Ⅱ. 향후 계획"],
    ],
)
def test_korean_numbers_give_the_levels(titles):
    pdf = Pdf()
    for number, title in enumerate(titles):
        top = 130 + 80 * number
        pdf.text(60, top, title, 12, "korea").prose(top + 22, KOREAN, letters=40, font="korea")
    assert headings(pdf) == list(zip([1, 2, 3, 2, 1], titles, strict=True))


def test_references_and_appendices_are_peers_of_the_numbered_sections():
    titles = ["1 Arrivals", "2 Repairs", "References", "A Tides"]
    assert headings(sections(titles, 12)) == [(1, title) for title in titles]


def test_centred_capitals_in_the_body_type_are_headings():
    pdf = Pdf()
    for number, title in enumerate(["I. ARRIVALS", "II. REPAIRS", "III. LANDINGS"]):
        pdf.text(250, 130 + 70 * number, title).prose(148 + 70 * number, PROSE[number])
    assert [text for _, text in headings(pdf)] == ["I. ARRIVALS", "II. REPAIRS", "III. LANDINGS"]


def test_a_wrapped_heading_is_one():
    pdf = Pdf().lines(60, 130, ["Harbour Dues", "And Other Charges"], 20).prose(190)
    assert headings(pdf) == [(1, "Harbour Dues And Other Charges")]


def test_a_number_that_stands_apart_joins_its_heading():
    pdf = Pdf().text(60, 130, "Chapter 2", 14, "hebo").text(60, 175, "Repairs", 22, "hebo")
    assert headings(pdf.prose(210)) == [(1, "Chapter 2 Repairs")]


def test_a_korean_chapter_number_keeps_a_space_before_its_heading():
    pdf = Pdf().text(60, 130, "제2장", 16, "korea").text(60, 165, "입항 절차", 22, "korea")
    assert headings(pdf.prose(200, KOREAN, letters=40, font="korea")) == [(1, "제2장 입항 절차")]


def test_a_full_line_in_another_colour_is_a_heading_and_not_the_start_of_its_paragraph():
    title = "Arrivals at the outer anchorage rose again this winter despite the closure of the mole"
    pdf = Pdf().prose(130).text(60, 180, title, color=(0.1, 0.3, 0.7)).prose(193, PROSE[1])
    assert pdf.body() == [PROSE[0], title, PROSE[1]]


@pytest.mark.parametrize(
    "draw",
    [
        lambda pdf: pdf.text(60, 300, "WARNING", 12, "hebo"),
        lambda pdf: pdf.prose(280, f"“{PROSE[1]}”", 90, 60, size=14, font="heit"),
        lambda pdf: pdf.prose(290, PROSE[1][:139] + ".", font="hebo"),
        lambda pdf: (
            pdf.text(200, 265, "Quay", 12, "hebo")
            .text(330, 285, "Lock Gate", 12, "hebo")
            .text(60, 310, "Figure 1: The inner basin.")
        ),
        lambda pdf: (
            pdf.text(60, 270, "More crab than herring was landed this year", 12, "hebo")
            .text(60, 284, "% of all landings", 8, "heit")
            .rows(298, [60, 200], [["Crab", "61"], ["Herring", "39"]], pitch=11)
            .text(60, 322, "Source: Harbour office.", 8)
        ),
    ],
    ids=["warning", "pull quote", "bold sentence", "labels in a figure", "chart title"],
)
def test_what_only_looks_like_a_heading_is_none(draw):
    pdf = draw(sections(["Arrivals", "Repairs"], 14)).prose(350, PROSE[2])
    assert headings(pdf) == [(1, "Arrivals"), (1, "Repairs")]


def test_authors_are_no_headings():
    pdf = Pdf().text(150, 100, "Tides of the Outer Harbour", 16, "hebo")
    pdf.text(200, 125, "Ada Marsh and Tom Reed", 12, "hebo")
    sections(["Abstract", "1 Introduction"], 12, y=170, pdf=pdf)
    assert [text for _, text in headings(pdf)][1:] == ["Abstract", "1 Introduction"]


def test_a_heading_repeated_on_top_of_its_next_page_opens_no_section():
    pdf = sections(["Arrivals"], 20)
    sections(["Arrivals"], 20, pdf=pdf.new_page())
    assert headings(pdf) == [(1, "Arrivals")]


def with_cover(line, y=200):
    pdf = Pdf().text(60, y, line, 30, "hebo").text(60, 320, "Harbour Review", 24, "hebo")
    return sections(["Arrivals", "Repairs"], 14, pdf=pdf.new_page())


@pytest.mark.parametrize(
    ("line", "y"),
    [("March 2024", 200), ("FOR RELEASE MAY 3, 2024", 200), ("Mole Press Ltd.", 200), ("MOLE", 80)],
)
def test_a_cover_line_is_not_the_title(line, y):
    pdf = with_cover(line, y)
    assert pdf.read().title == "Harbour Review"
    assert headings(pdf) == [(1, "Harbour Review"), (2, "Arrivals"), (2, "Repairs")]


@pytest.mark.parametrize(
    ("declared", "title"), [("Harbour review", "Harbour Review"), ("Template", "Port Papers")]
)
def test_the_declared_title_counts_only_if_the_page_shows_it(declared, title):
    pdf = with_cover("Port Papers")
    pdf.document.set_metadata({"title": declared})
    assert pdf.read().title == title


def test_on_a_scan_large_type_and_section_numbers_make_headings():
    lines = [("Arrivals", 15), (PROSE[0], 10), ("1.1 Pilots", 11), (PROSE[1], 10), ("Tugs", 11)]
    blocks = [
        Block(
            Kind.PARAGRAPH,
            text,
            (PageBox(1, Box(0.1, 0.2 + n / 10, 0.9, 0.22 + n / 10)),),
            font_size=size,
            cues=Cues(measured=True),
        )
        for n, (text, size) in enumerate(lines)
    ]
    assert [block.level for block in rank_headings(blocks)] == [1, None, 2, None, None]
