import random
from uuid import UUID, uuid5

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from pagemill.chunking.chunker import chunk_document
from pagemill.chunking.tokens import estimate_tokens
from pagemill.config import Chunking, Visibility
from pagemill.document import WHOLE_PAGE, Cell, Kind, PageBox, Span, clean_text, table_block
from tests.samples import block, document
from tests.typesetting import PROSE, Pdf

LONG = " ".join(PROSE)


def heading(text, level, page=1):
    return block(Kind.HEADING, text, page, level=level)


def paragraph(text, page=1):
    return block(Kind.PARAGRAPH, text, page)


def chunks(*blocks, max_tokens=400, **fields):
    return chunk_document(document(*blocks, **fields), Chunking(max_tokens))


def test_a_chunk_knows_its_headings_pages_and_blocks():
    first, second, third = chunks(
        heading("Boats", 1),
        heading("Ferries", 2),
        paragraph(LONG),
        paragraph("two", page=2),
        heading("Tugs", 2, page=2),
        paragraph(LONG, page=2),
        heading("Trains", 1, page=3),
        title="Guide",
        name="ports/Busan_2024.pdf",
    )
    assert [chunk.headings for chunk in (first, second, third)] == [
        ("Boats", "Ferries"),
        ("Boats", "Tugs"),
        ("Trains",),
    ]
    assert (first.page_start, first.page_end, first.block_positions) == (1, 2, (0, 1, 2, 3))
    assert [box.page for box in first.boxes] == [1, 2]
    assert second.text == f"Tugs\n\n{LONG}"
    assert second.embed_text == f"Guide > Boats\n\nTugs\n\n{LONG}"


def test_a_slide_with_only_a_title_is_not_filed_under_the_next():
    found = chunks(heading("Break", 1), heading("Plan", 1, page=2), paragraph("one", page=2))
    assert [(chunk.headings, chunk.page_start) for chunk in found] == [
        (("Break",), 1),
        (("Plan",), 2),
    ]


def test_long_text_is_cut_between_sentences():
    for sentence in (
        "The tide turns at noon.",
        "배가 정오에 떠납니다.",
        "潮水在中午转向。",
        "「船が出ます。」",
        "Dr. Kim met U.S. Navy men.",
    ):
        pieces = [chunk.text for chunk in chunks(paragraph(f"{sentence} " * 20), max_tokens=30)]
        assert len(pieces) > 1
        assert all(piece.startswith(sentence) and piece.endswith(sentence) for piece in pieces)


def test_ids_are_distinct_and_outlast_an_edit_elsewhere():
    rest = [heading("B", 1), paragraph(LONG), heading("B", 1), paragraph(LONG)]
    before = [chunk.chunk_id for chunk in chunks(*rest)]
    after = [chunk.chunk_id for chunk in chunks(heading("A", 1), paragraph(LONG), *rest)]
    elsewhere = [chunk.chunk_id for chunk in chunks(*rest, name="b.pdf")]
    assert after[1:] == before
    assert len({*after, *elsewhere}) == 5


texts = st.text("ab .\n한글。", max_size=300).map(clean_text)
blocks = st.one_of(st.builds(paragraph, texts), st.builds(heading, texts, st.integers(1, 3)))


@given(st.lists(blocks, max_size=8), st.integers(16, 60))
def test_no_text_is_lost_or_doubled_and_no_chunk_is_over_the_limit(content, limit):
    found = chunks(*content, max_tokens=limit, title="Title")
    assert "".join("".join(c.text for c in found).split()) == "".join(
        "".join(b.text for b in content).split()
    )
    assert all(0 < c.token_count == estimate_tokens(c.embed_text) <= limit for c in found)


def test_every_chunk_of_long_hidden_notes_says_so_and_fits():
    notes = block(Kind.NOTE, "Mind the tide. " * 20, hidden=True)
    chunks = chunk_document(document(notes), Chunking(16), None, Visibility(hidden=True))
    assert {chunk.text[:19] for chunk in chunks} == {"Hidden: Notes: Mind"}
    assert max(chunk.token_count for chunk in chunks) <= 16
    assert sum(chunk.text.count("tide") for chunk in chunks) == 20


def test_the_id_is_the_documented_formula():
    (chunk,) = chunks(heading("Boats", 1), paragraph("one"))
    assert chunk.chunk_id == str(uuid5(UUID(chunk.doc_id), "1\nBoats\nBoats\n\none"))


def test_small_sections_share_a_chunk_under_their_common_heading():
    parts = [b for name in ("Ferries", "Tugs") for b in (heading(name, 2), paragraph("Few."))]
    (chunk,) = chunks(heading("Boats", 1), *parts)
    assert chunk.headings == ("Boats",)
    assert chunk.text == "Boats\n\nFerries\n\nFew.\n\nTugs\n\nFew."


def test_stacked_headings_are_one_title_and_only_the_last_has_subsections():
    first, second = chunks(
        *(heading("Arrivals", 1), heading("Winter", 1), paragraph(LONG)),
        *(heading("Tugs", 2), paragraph(LONG)),
    )
    assert (first.headings, second.headings) == (("Arrivals", "Winter"), ("Winter", "Tugs"))


@pytest.mark.parametrize("joined", [False, True])
def test_an_edit_in_a_long_text_with_no_headings_changes_only_the_chunks_beside_it(joined):
    words, chance = LONG.split(), random.Random(1)
    sentences = [" ".join(chance.choices(words, k=20)).capitalize() + "." for _ in range(600)]

    def ids(parts):
        content = map(paragraph, [" ".join(parts)] if joined else parts)
        return {chunk.chunk_id for chunk in chunks(*content)}

    before = ids(sentences)
    assert len(before) > 40
    for place in (0, 100, 333):
        assert len(before - ids([*sentences[:place], PROSE[0], *sentences[place:]])) <= 3


def table(rows, *, header=True):
    cells = [
        Cell(row, column, text, header=header and not row)
        for row, texts in enumerate(rows)
        for column, text in enumerate(texts)
    ]
    return table_block(cells, PageBox(1, WHOLE_PAGE))


SHIPS = [("Ship", "Tons"), *((f"Vessel {n}", f"{n}00") for n in range(1, 80))]
CAPTION = block(Kind.CAPTION, "Table 1. Spare Boats")


@pytest.mark.parametrize("marked", [True, False])
@pytest.mark.parametrize("below", [False, True])
def test_a_long_table_is_cut_between_rows_under_its_caption_and_header(below, marked):
    content = [CAPTION, table(SHIPS, header=marked)]
    found = chunks(*(content[::-1] if below else content), max_tokens=100)
    assert len(found) > 2
    assert all(CAPTION.text in c.text and "Ship|Tons\n" in c.text for c in found[below:])
    rows = [line for c in found for line in c.text.split("\n") if line.startswith("Vessel")]
    assert rows == ["|".join(row) for row in SHIPS[1:]]
    assert all(chunk.embed_text.endswith(chunk.text) for chunk in found)


def test_part_of_a_table_names_the_rows_around_it():
    smallest = min(chunks(CAPTION, table(SHIPS), max_tokens=200), key=lambda c: len(c.text))
    others = smallest.embed_text.split("\n")[0]
    assert others.startswith("Other rows: Vessel ")
    assert f"{others.removeprefix('Other rows: ').split(';')[0]}|" not in smallest.text


def test_chunks_of_a_table_over_many_pages_cite_the_pages_of_their_own_rows():
    pdf = Pdf()
    for page, count in enumerate((40, 12, 40, 25), 1):
        pitch = 640 // count
        ys = [60 + n * pitch for n in range(count + 2)]
        rows = [(f"Page{page} ship {n}", f"{n}00") for n in range(count)]
        pdf.grid((60, 300, 500), ys).rows(72, (65, 305), [("Ship", "Tons")], font="hebo")
        pdf.rows(72 + pitch, (65, 305), rows, pitch)
        if page < 4:
            pdf.new_page()
    assert len(pdf.table().boxes) == 4
    for chunk in chunk_document(pdf.read(), Chunking(60)):
        pages = sorted({int(line[4]) for line in chunk.text.split("\n") if line[:4] == "Page"})
        assert [box.page for box in chunk.boxes] == pages
        assert (chunk.page_start, chunk.page_end) == (pages[0], pages[-1])


class FakeTokens:
    """Its counts do not add up when texts are joined, as a real tokenizer's do not."""

    max_tokens = 40

    def count_tokens(self, text):
        return 2 + len(text.encode()) // 2 + 3 * text.count("a\n")


grids = st.lists(st.lists(texts, min_size=1, max_size=3), min_size=1, max_size=5)


@given(st.lists(st.one_of(blocks, grids.map(table), st.just(CAPTION)), max_size=4))
def test_tables_keep_their_text_and_a_models_own_limit_holds(content):
    tokens = FakeTokens()
    found = chunk_document(document(*content), Chunking(), tokens)
    assert all(c.token_count == tokens.count_tokens(c.embed_text) <= 40 for c in found)
    written = iter("".join(chunk.text for chunk in found))
    assert all(letter in written for b in content for letter in b.text if letter not in " |\n")


@pytest.mark.parametrize("cycle", [["word"], ["a"], list("abcdefg"), list(map(str, range(997)))])
def test_a_paragraph_with_no_stops_keeps_every_word_within_the_limit(cycle):
    words = (cycle * 10_000)[:10_000]
    chunks = chunk_document(document(block(Kind.PARAGRAPH, " ".join(words))), Chunking())
    assert [word for chunk in chunks for word in chunk.text.split()] == words
    assert max(chunk.token_count for chunk in chunks) <= Chunking().max_tokens


def test_struck_text_is_marked_in_headings_paragraphs_and_cells():
    struck = (Span("struck", 5, 7), Span("bold", 0, 4))
    prices = table_block([Cell(0, 0, "Fare"), Cell(0, 1, "30 25")], PageBox(1, WHOLE_PAGE))
    (chunk,) = chunks(
        block(Kind.HEADING, "Line 12 14", level=1, spans=struck),
        block(Kind.PARAGRAPH, "Cost 30 25", spans=struck),
        replace(prices, spans=(Span("struck", 0, 2, cell=1),)),
    )
    assert chunk.headings == ("Line ~~12~~ 14",)
    assert chunk.embed_text == "Line ~~12~~ 14\n\nCost ~~30~~ 25\n\nFare|~~30~~ 25"


def test_each_chunk_of_a_long_struck_text_is_marked_by_itself():
    struck = block(Kind.PARAGRAPH, LONG, spans=(Span("struck", 0, len(LONG)),))
    found = chunks(struck, max_tokens=40)
    assert len(found) > 2
    assert all(chunk.text == f"~~{chunk.text.strip('~ ')}~~" for chunk in found)
    assert " ".join(chunk.text.strip("~") for chunk in found) == LONG
    assert max(chunk.token_count for chunk in found) <= 40


def test_a_moved_file_has_the_same_text_to_embed():
    here, there = (chunks(paragraph(LONG), name=name) for name in ("a/Busan.pdf", "b/Ulsan.pdf"))
    assert [chunk.embed_text for chunk in here] == [chunk.embed_text for chunk in there] == [LONG]


def test_without_context_only_the_text_is_embedded():
    whole = document(heading("Boats", 1), CAPTION, table(SHIPS), title="Guide")
    plain = Chunking(100, context=False)
    assert all(chunk.embed_text == chunk.text for chunk in chunk_document(whole, plain))
    assert Chunking(100).output_settings == {"max_tokens": 100} != plain.output_settings


def test_list_items_keep_their_bullets_numbers_and_depth():
    items = [("Ropes", 1), ("Nylon", 2), ("2. Flares", 1), ("가. 구명조끼", 2), ("☑ Radio", 1)]
    (chunk,) = chunks(*(block(Kind.LIST_ITEM, text, level=level) for text, level in items))
    lines = ["- Ropes", "  - Nylon", "2. Flares", "  가. 구명조끼", "☑ Radio"]
    assert chunk.text == "\n\n".join(lines)
