"""What the inspector is told of documents that have no pages."""

import pytest

from pagemill.chunking.chunker import chunk_document
from pagemill.config import Chunking
from pagemill.document import (
    WHOLE_PAGE,
    Block,
    Cell,
    CellRange,
    Document,
    Kind,
    Page,
    PageBox,
    PartKind,
    table_block,
)
from pagemill.server.inspector import hits, screens, views
from pagemill.server.inspector.library import LibraryEntry
from tests import samples

ROWS = [("id", "name"), *((str(n), f"item{n}x") for n in range(200))]


@pytest.fixture(autouse=True)
def _small_screens(monkeypatch):
    monkeypatch.setattr(screens, "SCREEN_CHARACTERS", 2000)


def entry(kind, *blocks, pages=1):
    source, own = samples.source(), tuple(Page(n + 1, 0, 0) for n in range(pages))
    document = Document(source.doc_id, source.uri, "a", "ok", None, None, own, blocks, (), kind)
    return LibraryEntry(document, chunk_document(document, Chunking(max_tokens=64)), source, None)


def long_table():
    cells = (Cell(y, x, t, header=not y) for y, row in enumerate(ROWS) for x, t in enumerate(row))
    return entry(PartKind.FLOW, table_block(cells))


def long_sheet():
    def name(number, text, hidden=False):
        return Block(Kind.HEADING, text, level=1, cell_range=CellRange(number, text), hidden=hidden)

    text = "\n".join(map(" | ".join, ROWS))
    table = Block(Kind.TABLE, text, cell_range=CellRange(1, "Costs", "A2:B51,A61:B210"))
    return entry(PartKind.SHEET, name(1, "Costs"), table, name(2, "Old", hidden=True), pages=2)


def shown_rows(opened, number):
    """Each row of the screen's table, by its number in the sheet or else in the table."""
    view = views.page_view(opened, number)["blocks"][-1]
    cells = view["block"].cells
    return {
        (own["row"], own["number"]): tuple(cell.text for cell in cells if cell.row == y)
        for y, own in enumerate(view.get("rows", ()))
    }


@pytest.mark.parametrize("make", [long_table, long_sheet])
def test_a_long_table_is_shown_a_few_rows_at_a_time_under_its_header(make):
    opened = make()
    count = views.document_view(opened)["pages"]
    tables = [rows for n in range(count) if (rows := [*shown_rows(opened, n + 1).values()])]
    assert len(tables) > 3
    assert {rows[0] for rows in tables} == {ROWS[0]}
    assert [row for rows in tables for row in rows[1:]] == ROWS[1:]


@pytest.mark.parametrize(("make", "number"), [(long_table, None), (long_sheet, 161)])
def test_a_hit_names_its_rows_and_the_screen_of_the_best(make, number):
    opened = make()
    chunk = next(chunk for chunk in opened.chunks if "item150x" in chunk.text)
    hit = hits.hit_view(opened, chunk.chunk_id, "item150x")
    assert shown_rows(opened, hit["page"])[hit["row"], number] == ("150", "item150x")
    held = [n for n, (_, name) in enumerate(ROWS) if n and name in chunk.text]
    assert hit["rows"] == {hit["block"]: held}
    on_screen = [each["chunk"] for each in views.page_view(opened, hit["page"])["chunks"]]
    assert chunk in on_screen
    assert opened.chunks[0] not in on_screen


def hit_for(opened, query, holding=None):
    chunk = next(chunk for chunk in opened.chunks if (holding or query) in chunk.text)
    return hits.hit_view(opened, chunk.chunk_id, query)


@pytest.mark.parametrize("kind", [Kind.PARAGRAPH, Kind.CODE, Kind.LIST_ITEM])
def test_a_hit_in_a_long_block_is_at_its_own_line_among_equal_ones(kind):
    text = "".join(f"Tug {n} left the 🚢 quay\nLine parted\n" for n in range(100)).strip()
    opened = entry(PartKind.FLOW, Block(kind, text))
    assert text[slice(*hit_for(opened, "Tug 0 left")["passage"])] == "Tug 0 left the 🚢 quay"
    start, end = hit_for(opened, "parted", "Tug 70 ")["passage"]
    assert text[start:end] == "Line parted"
    assert abs(start - text.index("Tug 70 ")) < 4 * 64


def test_a_hit_in_a_header_of_two_rows_marks_the_row_that_matched():
    cells = [Cell(0, 0, "Port", row_span=2, header=True)]
    cells += [Cell(0, 1, "Cargo", column_span=2, header=True)]
    cells += [Cell(1, x, text, header=True) for x, text in ((1, "Tea"), (2, "Cocoa"))]
    cells += [Cell(2, x, text) for x, text in enumerate(("Busan", "3", "4"))]
    opened = entry(PartKind.FLOW, table_block(cells))
    assert [hit_for(opened, word)["row"] for word in ("Cargo", "Cocoa", "Busan")] == [0, 1, 2]


def test_a_part_of_a_word_is_marked_only_where_the_whole_is_missing():
    assert hit_for(long_table(), "item150x")["words"] == ["item150x"]
    assert hit_for(long_table(), "row150", "item150x")["words"] == ["150"]


def test_each_sheet_is_named_with_its_first_screen():
    view = views.document_view(long_sheet())
    assert view["sheets"] == [
        {"name": "Costs", "page": 1, "hidden": False},
        {"name": "Old", "page": view["pages"], "hidden": True},
    ]


def test_a_slide_whose_text_has_no_place_has_no_image():
    opened = entry(PartKind.SLIDE, Block(Kind.PARAGRAPH, "Fares", (PageBox(1, WHOLE_PAGE),)))
    assert not views.document_view(opened)["has_images"]
    assert views.page_view(opened, 1)["blocks"][0]["block"].text == "Fares"
