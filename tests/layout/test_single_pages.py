import pytest

from pagemill.document import Block, Box, Kind, PageBox
from pagemill.document.layout_cues import Cues
from pagemill.layout.structure.furniture import mark_furniture
from tests.typesetting import PROSE, Pdf


def page():
    return Pdf().prose(120).prose(170, PROSE[1]).prose(220, PROSE[2])


@pytest.mark.parametrize(
    "draw",
    [
        lambda pdf: pdf.text(60, 50, "Harbour Review", 8),
        lambda pdf: pdf.text(60, 75, "214").text(400, 75, "Tides and their tables"),
        lambda pdf: pdf.text(60, 765, "Coastal Studies, Vol. 12, No. 3 (2024) 211-230", 8),
        lambda pdf: pdf.text(260, 760, "www.example.org", 9),
        lambda pdf: pdf.text(60, 775, "Downloaded from example.org on 3 May 2025 by guest.", 8),
        lambda pdf: pdf.text(30, 560, "arXiv:2401.00001v2 [cs.CL] 3 Jan 2024", 20, rotate=90),
        lambda pdf: pdf.text(580, 200, "Lent by the town library", 7, rotate=270),
        lambda pdf: pdf.text(295, 270, "37"),
        lambda pdf: pdf.text(290, 750, "6982"),
        lambda pdf: pdf.text(290, 715, "- 4 -"),
    ],
    ids=["head", "folio", "journal", "site", "stamp", "arXiv", "side", "web", "volume", "dashes"],
)
def test_furniture_leaves_a_single_page(draw):
    assert draw(page()).body() == list(PROSE)


@pytest.mark.parametrize(
    ("y", "text", "size", "font"),
    [
        (50, "Winter at the harbour", 16, "helv"),
        (50, "Winter at the harbour", 10, "hebo"),
        (40, "Invoice No. 2024-118", 9, "helv"),
        (40, "12 March 2026", 9, "helv"),
        (40, "Quay Stores, 4 Mole Road, Tel. 01234 567890", 8, "helv"),
        (40, "and was paid for in the spring.", 10, "helv"),
        (770, "Total $1,204.00", 10, "helv"),
        (770, "Figure 3. The outer anchorage", 8, "helv"),
        (770, "Source: the harbour office", 8, "helv"),
        (755, "1 The tables can be downloaded from example.org", 8, "helv"),
    ],
)
def test_content_at_the_edge_stays(y, text, size, font):
    assert text in page().text(60, y, text, size, font).body()


def test_a_letter_keeps_its_letterhead_and_loses_its_page_number():
    pdf = page().text(60, 40, "Quay Stores", 8).text(60, 95, "Dear Ms Holm,")
    body = pdf.text(270, 770, "Page 1 of 1", 8).body()
    assert body == ["Quay Stores", "Dear Ms Holm,", *PROSE]


def kinds_of_heads(*heads, pages=3, y=0.04):
    """The kinds of the blocks that `heads` gives each page, side by side."""

    def block(text, number, x, top, lines=1):
        place = PageBox(number, Box(x, top, x + 0.2, top + 0.013 * lines))
        return Block(Kind.PARAGRAPH, text, (place,), font_size=10, cues=Cues(lines=lines))

    blocks = []
    for n in range(1, pages + 1):
        blocks += [block(head(n), n, 0.1 + 0.6 * at, y) for at, head in enumerate(heads)]
        blocks.append(block(PROSE[n % 3], n, 0.1, 0.3, lines=2))
    return [block.kind for block in mark_furniture(blocks) if block.text not in PROSE]


@pytest.mark.parametrize(("pages", "y"), [(2, 0.04), (6, 0.04), (6, 0.95)])
@pytest.mark.parametrize(
    "form",
    [
        "Invoice {}",
        "Invoice 447{}",
        "INV-447{}",
        "No. {}",
        "000{}",
        "Frachtbrief 52{}",
        "Quay Stores | Order #10{} | Page 1 of 1",
        "Daily report 2026-03-1{}",
        "청구서 번호 2026-01{}",
        "제 2026-{} 호",
        "관리 52{}",
    ],
)
def test_numbers_of_records_stay_though_they_count_up(form, y, pages):
    assert set(kinds_of_heads(form.format, pages=pages, y=y)) == {Kind.PARAGRAPH}


def test_numbers_in_no_order_are_no_page_numbers():
    assert set(kinds_of_heads(lambda n: str(97 * n + 300))) == {Kind.PARAGRAPH}


def test_a_number_stays_with_a_label_that_stands_apart():
    assert set(kinds_of_heads(lambda n: "Ticket No.", str)) == {Kind.PARAGRAPH}


@pytest.mark.parametrize("pages", [2, 3])
def test_a_name_beside_the_page_number_stays(pages):
    names = ("", "Anna Holm", "Piet Roos", "Mina Seo")
    kinds = kinds_of_heads(names.__getitem__, "Page {}".format, pages=pages)
    assert kinds == [Kind.PARAGRAPH, Kind.PAGE_NUMBER] * pages


def test_an_invoice_of_several_pages_gives_its_number_once():
    kinds = kinds_of_heads(lambda n: f"Invoice {4471 + (n - 1) // 2}", pages=4)
    assert kinds == [Kind.PARAGRAPH, Kind.PAGE_HEADER] * 2


@pytest.mark.parametrize("form", ["Harbour Review {}", "Harbour Review | 4{}", "Review, page 31{}"])
def test_a_head_that_holds_the_page_number_leaves(form):
    assert set(kinds_of_heads(form.format, pages=6)) == {Kind.PAGE_HEADER}
