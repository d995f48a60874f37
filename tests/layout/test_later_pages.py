import pytest

from tests.typesetting import PROSE, Pdf


def page(number="14", top=120):
    pdf = Pdf().prose(top).prose(top + 50, PROSE[1]).prose(top + 100, PROSE[2])
    return pdf.text(295, 760, number)


@pytest.mark.parametrize(
    ("x", "y", "text", "font"),
    [
        (60, 85, "Harbour Review", "helv"),
        (440, 85, "Harbour Review", "helv"),
        (60, 85, "Notes on the tides (continued)", "hebo"),
    ],
)
def test_a_line_is_a_head_on_a_later_page_and_a_title_on_the_first(x, y, text, font):
    assert page().text(x, y, text, 10, font).body() == list(PROSE)
    assert text in page("1").text(x, y, text, 10, font).body()


def test_a_bold_head_leaves_and_the_heading_under_it_stays():
    pdf = page(top=90).text(262, 45, "QUAY STORES", 10, "hebo")
    assert pdf.text(255, 72, "BALANCE SHEET", 10, "hebo").body() == ["BALANCE SHEET", *PROSE]


@pytest.mark.parametrize("text", ["ARTICLE IV", "EXHIBIT B"])
def test_the_name_of_a_part_stays_over_its_heading(text):
    pdf = page(top=90).text(270, 45, text, 10, "hebo").text(265, 72, "COVENANTS", 10, "hebo")
    assert text in pdf.body()


@pytest.mark.parametrize(
    ("y", "text", "font"),
    [(50, "Winter dues", "hebo"), (45, "and was paid for in the spring.", "helv")],
)
def test_the_first_line_of_a_later_page_stays(y, text, font):
    assert text in page(top=72).text(60, y, text, 10, font).body()


@pytest.mark.parametrize(
    "draw",
    [
        lambda pdf: pdf.text(60, 50, "tidecalc User's Manual").text(520, 50, "3"),
        lambda pdf: pdf.text(60, 85, "Harbour Review | 14"),
        lambda pdf: pdf.text(60, 725, "Harbour Review - Page 14"),
        lambda pdf: pdf.text(268, 750, "12 March 2026").text(274, 762, "Page 2 of 9", 11),
    ],
    ids=["small letter", "bar", "word", "stacked"],
)
def test_a_head_leaves_with_its_page_number(draw):
    assert draw(Pdf().prose(120).prose(170, PROSE[1]).prose(220, PROSE[2])).body() == list(PROSE)
