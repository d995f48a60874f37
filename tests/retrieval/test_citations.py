from urllib.parse import parse_qs

import msgspec
import pytest
from msgspec.structs import replace

from pagemill.chunking.chunker import chunk_document
from pagemill.config import Chunking
from pagemill.document import (
    WHOLE_PAGE,
    Block,
    Cell,
    CellRange,
    Kind,
    PageBox,
    PartKind,
    Span,
    table_block,
)
from pagemill.retrieval.citations import cite, cite_chunk
from tests.samples import block, document

TWO_PAGES = PageBox(1, WHOLE_PAGE), PageBox(2, WHOLE_PAGE)


def cited(whole, query, holding=None, max_tokens=400):
    chunks = chunk_document(whole, Chunking(max_tokens))
    chunk = next(chunk for chunk in chunks if (holding or query) in chunk.text)
    hit = cite_chunk(chunk, "dir/a.pdf", query)
    return hit["citation"] | {"location": hit["location"]}


def cells(*rows):
    return [
        Cell(y, x, text, header=not y)
        for y, row in enumerate(rows)
        for x, text in enumerate(row.split("|"))
    ]


def joined(first, second, **fields):
    return Block(Kind.PARAGRAPH, first + second, TWO_PAGES, box_starts=(0, len(first)), **fields)


def test_a_hit_names_the_sentence_that_matched_and_its_page():
    first, second = "Tugs leave at dawn.", "Pilots board at noon. Fog stops the ferry."
    whole = document(block(Kind.PARAGRAPH, first), block(Kind.PARAGRAPH, second, 2))
    (chunk,) = chunk_document(whole, Chunking())
    hit = cite(msgspec.structs.asdict(chunk) | {"relative_path": "dir/a.pdf"}, "ferries & fog?")
    citation = hit["citation"]
    assert (hit["location"], hit["page_start"], hit["page_end"]) == ("p. 2", 1, 2)
    assert (citation["label"], citation["block"], citation["row"]) == ("dir/a.pdf, p. 2", 1, None)
    assert citation["text"] == hit["text"][citation["start"] : citation["end"]]
    assert citation["text"] == "Fog stops the ferry."
    assert citation["boxes"] == [{"page": 2, "box": [0, 0, 1, 1]}]
    address = {"doc": chunk.doc_id, "chunk": chunk.chunk_id, "page": "2", "q": "ferries & fog?"}
    assert parse_qs(citation["url"].removeprefix("/#")) == {k: [v] for k, v in address.items()}
    assert "places" not in hit


@pytest.mark.parametrize(
    ("query", "location", "page"),
    [
        ("outer anchorage", "p. 1", 1),
        ("second launch", "p. 2", 2),
        ("anchorage needs", "p. 1–2", 1),
        ("launches", "p. 2", 2),
    ],
)
@pytest.mark.parametrize("spans", [(), (Span("struck", 0, 3), Span("struck", 10, 25))])
def test_a_sentence_across_pages_is_cited_where_its_matching_words_are(
    query, location, page, spans
):
    whole = document(joined("The outer anchorage ", "needs a second launch.", spans=spans))
    citation = cited(whole, query, "outer")
    assert (citation["location"], citation["page"]) == (location, page)


def test_pieces_of_a_paragraph_across_pages_have_only_their_own_pages():
    whole = document(joined("Ropes are checked. " * 30, "Masts are painted. " * 10))
    for chunk in chunk_document(whole, Chunking(30)):
        pages = [page for page, word in ((1, "Ropes"), (2, "Masts")) if word in chunk.text]
        assert [box.page for box in chunk.boxes] == pages
        assert (chunk.page_start, chunk.page_end) == (pages[0], pages[-1])


@pytest.mark.parametrize(
    ("query", "sentence"),
    [
        ("red buoy", "Pass the red buoy."),
        ("buoy wreck", "A wreck lies north."),
        ("B3", "Berth B3 is shut."),
        ("연차 휴가는 며칠", "연차휴가를 15일 준다."),
    ],
)
def test_a_phrase_comes_first_and_then_the_rarer_term(query, sentence):
    text = (
        "The buoy is red. Pass the red buoy. A wreck lies north. Berth B34 is open. "
        "Berth B3 is shut. 경조 휴가는 따로 준다. 연차휴가를 15일 준다."
    )
    assert cited(document(block(Kind.PARAGRAPH, text)), query, "buoy")["text"] == sentence


@pytest.mark.parametrize("query", ["weather", "", "?!", "\udc80", "(a+)+ ["])
def test_with_no_shared_term_the_whole_chunk_is_cited(query):
    citation = cited(document(joined("Tugs leave ", "before dawn.")), query, "Tugs")
    assert (citation["location"], citation["page"], citation["text"]) == ("p. 1–2", 1, None)
    assert (citation["start"], citation["end"], len(citation["boxes"])) == (0, 23, 2)


def test_a_row_is_found_by_its_label_and_the_name_of_a_column():
    table = table_block(
        cells("직급|국내 숙박비", "임원|실비", "직원|7만 원"), PageBox(3, WHOLE_PAGE)
    )
    whole = document(table, part_kind=PartKind.SLIDE)
    citation = cited(whole, "직원의 국내 숙박비", "직원")
    assert (citation["location"], citation["row"], citation["text"]) == (
        "slide 3",
        2,
        "직원|7만 원",
    )
    assert cited(whole, "국내 숙박비")["row"] == 0


@pytest.mark.parametrize("max_tokens", [40, 400])
def test_a_row_of_a_sheet_gives_its_cells(max_tokens):
    first = cells("Part|Cost", *(f"Part p{n}|100" for n in range(3, 20)))
    numbers = [*range(20, 30), *range(32, 50)]  # two are hidden
    later = "\n".join(["Part | Cost", *(f"Part p{n} | 100" for n in numbers)])
    whole = document(
        table_block(first, CellRange(2, "Costs", "A2:B19")),
        Block(Kind.TABLE, later, cell_range=CellRange(2, "Costs", "A20:B29,A32:B49")),
        part_kind=PartKind.SHEET,
    )
    for n in (*range(3, 20), *numbers):
        citation = cited(whole, f"p{n}", f"p{n}|", max_tokens)
        row = (0, n - 2) if n < 20 else (1, numbers.index(n) + 1)
        assert (citation["location"], citation["page"]) == (f"Costs!A{n}:B{n}", 2)
        assert (citation["block"], citation["row"]) == row
    assert cited(whole, "cost", "p45|", max_tokens)["location"] == "Costs!A2:B2"


def test_a_text_without_pages_gives_the_heading_over_the_match():
    whole = document(
        Block(Kind.PARAGRAPH, "Read this first. Keep it dry."),
        *(Block(Kind.HEADING, "Tugs", level=1), Block(Kind.LIST_ITEM, "Ropes", level=1)),
        *(Block(Kind.HEADING, "Ferries", level=1), table_block(cells("A|B", "C|D", "Fare|9"))),
        part_kind=PartKind.FLOW,
    )
    found = [cited(whole, query) for query in ("dry", "Ropes", "Fare")]
    places = [("“Keep it dry.”", 0, None), ("Tugs", 2, None), ("Ferries", 4, 2)]
    assert [(each["location"], each["block"], each["row"]) for each in found] == places


def test_a_line_with_no_heading_is_quoted_as_far_as_the_words_that_matched():
    lines = (f"2024-01-01 INFO a request was served for user{n}" for n in range(9))
    whole = document(Block(Kind.PARAGRAPH, "\n".join(lines)))
    assert cited(whole, "user7")["location"] == "“…INFO a request was served for user7”"


@pytest.mark.parametrize("holding", ["B0|", "B59|"])
def test_a_tables_title_and_its_columns_names_are_rows_of_their_own(holding):
    rows = cells("Port fees", "Berth|Cargo", *(f"B{n}|{n}" for n in range(60)))
    rows[0] = replace(rows[0], column_span=2)
    rows[1:3] = [replace(cell, header=True) for cell in rows[1:3]]
    whole = document(table_block(rows))
    assert [cited(whole, query, holding, 64)["row"] for query in ("fees", "Cargo")] == [0, 1]


def test_what_an_older_format_did_not_store_is_not_guessed():
    paragraph = joined("Tugs leave at dawn. ", "Fog stops the ferry.")
    (chunk,) = chunk_document(document(paragraph), Chunking())
    (rebuilt,) = chunk_document(document(replace(paragraph, box_starts=())), Chunking())
    for older in (replace(chunk, places=""), rebuilt):
        citation = cite_chunk(older, "a.pdf", "fog")["citation"]
        assert (citation["label"], citation["page"]) == ("a.pdf, p. 1–2", None)
        assert (citation["text"], citation["block"]) == ("Fog stops the ferry.", 0)
        assert "page=" not in citation["url"]
