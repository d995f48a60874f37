"""Figures that are cancelled, corrected or stacked in the less usual ways."""

import pymupdf
import pytest

from pagemill.formats.pdf.characters import symbols
from pagemill.formats.pdf.characters.font_programs import Glyph
from tests.formats.pdf.test_characters import markdown, notice, width, with_lost_glyphs
from tests.typesetting import Pdf


@pytest.mark.parametrize("crossed", [False, True])
def test_a_slanted_stroke_cancels_a_figure(crossed):
    pdf, x0, x1 = notice()
    pdf.page.draw_line((x0, 200), (x1, 193))
    if crossed:
        pdf.page.draw_line((x0, 193), (x1, 200))
    assert markdown(pdf) == "Give ~~30~~ 60 days"


def test_a_ring_cancels_nothing():
    pdf, x0, x1 = notice()
    pdf.page.draw_oval((x0 - 1, 192, x1 + 1, 202))
    assert markdown(pdf) == "Give 3060 days"


def test_dashes_typed_over_a_figure_cancel_it():
    pdf, x0, _ = notice()
    assert markdown(pdf.text(x0, 200, "---")) == "Give ~~30~~ 60 days"


def test_a_listing_keeps_its_struck_figure_marked():
    pdf = Pdf().text(60, 200, "wait = 3060;", font="cour").text(60, 212, "  go();", font="cour")
    expected = "<pre><code>wait = <del>30</del> 60;\n  go();</code></pre>"
    assert markdown(pdf.rule(102, 197, 114, 197)) == expected


def test_a_chart_keeps_its_struck_figure_marked():
    pdf = Pdf()
    for row, (name, value) in enumerate({"North": 41, "South": 25, "East": 60, "Isle": 12}.items()):
        y, end = 200 + 22 * row, 120 + 4 * value
        pdf.page.draw_rect((120, y, end, y + 14), color=None, fill=(0.2, 0.4, 0.8))
        pdf.text(72, y + 11, name).text(end + 4, y + 11, str(value))
    (chart,) = pdf.rule(288, 208, 299, 208).read().blocks
    assert (chart.kind, [chart.text[s.start : s.end] for s in chart.spans]) == ("figure", ["41"])


def test_a_digit_drawn_later_takes_its_place_in_the_figure():
    x = 60 + width("The fee is 1,")
    pdf = Pdf().text(60, 200, "The fee is 1,").text(x + width("9"), 200, "50 euros a year")
    assert pdf.text(x, 200, "9").body() == ["The fee is 1,950 euros a year"]


def test_a_fraction_may_be_all_of_a_cell():
    pdf = Pdf().grid([60, 160, 260], [200, 220, 244])
    pdf.rows(214, [65, 165], [["Heir", "Share"]]).text(65, 235, "Anna")
    pdf.text(165, 230, "1", 7).text(165, 238.5, "6", 7).rule(165, 232, 169, 232)
    assert "| Anna | 1/6 |" in markdown(pdf)


def test_a_fraction_may_be_all_of_a_line():
    pdf = Pdf().text(200, 194, "3").text(200, 207, "4").rule(200, 197, 205.5, 197)
    assert pdf.body() == ["3/4"]


def test_a_sum_with_no_labels_is_no_fraction():
    pdf = Pdf().text(200, 180, "12").text(200, 194, "30").text(200, 208, "42")
    assert "/" not in markdown(pdf.rule(200, 197, 211, 197))


@pytest.mark.parametrize(("before", "expected"), [("Add 5", True), ("Add x", False)])
def test_stacked_numbers_with_no_bar_are_a_fraction_unless_they_index_a_letter(before, expected):
    x = 60 + width(before)
    pdf = Pdf().text(60, 200, before).text(x, 196, "1", 6).text(x, 202.5, "2", 6)
    assert (" 1/2 cups" in markdown(pdf.text(x + 7, 200, "cups"))) is expected


def test_fi_and_fl_are_told_apart_with_no_i_to_compare(monkeypatch):
    monkeypatch.setattr(Glyph, "name", "")
    assert with_lost_glyphs("The ﬁeld was ﬂat, the ﬂeet", "ﬁﬂ").body() == [
        "The field was flat, the fleet"
    ]


def test_the_large_signs_of_an_equation_from_word_are_known_by_number():
    font = pymupdf.Font("helv").this
    signs = [symbols.by_glyph(Glyph(font, n), "CambriaMath", 0.4) for n in (0x1242, 0x1243, 0xDA5)]
    assert signs == ["[", "]", "√"]


def test_an_icon_before_a_figure_garbles_nothing():
    pdf = Pdf().text(60, 200, "Call @ 555 0100 today").remap("helv", {"@": "\ue0b0"})
    assert pdf.read().status == "ok"


@pytest.mark.parametrize(
    ("end", "start"),
    [
        ("doi:10.1000/harbour-", "notes.12"),
        ("--dry-", "run"),
        ("https://example.org/a?", "id=12"),
        ("https://example.org/har", "bour/winter.html"),
    ],
)
def test_an_address_or_an_option_is_whole_again(end, start):
    lines = [f"All that the pilots need to know this winter is under {end}", f"{start} from today."]
    assert end + start in Pdf().lines(60, 200, lines).body()[0]


def test_evenly_spaced_headers_in_lower_case_stay_cells():
    header = ["name", "min", "max", "mean"]
    lefts = [60 + sum(width(name) + 11 for name in header[:n]) for n in range(4)]
    rows = [header, ["rope", "1", "5", "3"], ["tar", "2", "8", "4"], ["oil", "3", "9", "6"]]
    assert "| name | min | max | mean |" in markdown(Pdf().rows(200, lefts, rows, pitch=13))


@pytest.mark.parametrize(
    ("row", "more"), [(["North", "Repair", "410"], False), (["North", "Repair", "shut"], True)]
)
def test_a_first_row_that_wraps_upward_is_not_header(row, more):
    pdf = Pdf().grid([60, 160, 260, 360], [200, 220, 266, 286][: 3 + more])
    pdf.rows(214, [65, 165, 265], [["Berth", "State", "Tonnes"]])
    pdf.text(165, 234, "Closed").text(165, 247, "For")
    pdf.rows(260, [65, 165, 265], [row, ["South", "Open", "385"]][: 1 + more], pitch=20)
    assert f"| North | Closed For Repair | {row[2]} |" in markdown(pdf)


def test_a_currency_sign_goes_with_the_figure_that_stands():
    pdf, x = Pdf().text(60, 200, "Pay $1,2001,500 now"), 60 + width("Pay $")
    assert pdf.rule(x, 197, x + width("1,200"), 197).body() == ["Pay 1,200 $1,500 now"]
    assert markdown(pdf) == "Pay ~~1,200~~ $1,500 now"
