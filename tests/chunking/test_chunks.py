from hypothesis import given
from hypothesis import strategies as st

from pagemill.chunking.chunks import chunk_document
from pagemill.chunking.splitting import count_tokens
from pagemill.config import Chunking
from pagemill.document import Kind, clean_text
from tests.samples import block, document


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
        paragraph("one"),
        paragraph("two", page=2),
        heading("Tugs", 2, page=2),
        paragraph("three", page=2),
        heading("Trains", 1, page=3),
        title="Guide",
    )
    assert [chunk.headings for chunk in (first, second, third)] == [
        ("Boats", "Ferries"),
        ("Boats", "Tugs"),
        ("Trains",),
    ]
    assert (first.page_start, first.page_end, first.block_positions) == (1, 2, (0, 1, 2, 3))
    assert [box.page for box in first.boxes] == [1, 2]
    assert second.text == "Tugs\n\nthree"
    assert second.embed_text == "Guide > Boats > Tugs\n\nTugs\n\nthree"


def test_a_slide_with_only_a_title_is_not_filed_under_the_next():
    found = chunks(heading("Break", 1), heading("Plan", 1, page=2), paragraph("one", page=2))
    assert [(chunk.headings, chunk.page_start) for chunk in found] == [
        (("Break",), 1),
        (("Plan",), 2),
    ]


def test_long_text_is_cut_between_sentences():
    for sentence in ("The tide turns at noon.", "배가 정오에 떠납니다.", "潮水在中午转向。"):
        pieces = [chunk.text for chunk in chunks(paragraph(f"{sentence} " * 20), max_tokens=30)]
        assert len(pieces) > 1
        assert all(piece.startswith(sentence) and piece.endswith(sentence) for piece in pieces)


def test_ids_are_distinct_and_outlast_an_edit_elsewhere():
    rest = [heading("B", 1), paragraph("same"), heading("B", 1), paragraph("same")]
    before = [chunk.chunk_id for chunk in chunks(*rest)]
    after = [chunk.chunk_id for chunk in chunks(heading("A", 1), paragraph("new"), *rest)]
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
    assert all(0 < c.token_count == count_tokens(c.embed_text) <= limit for c in found)


def test_every_chunk_of_long_hidden_notes_says_so_and_fits():
    notes = block(Kind.NOTE, "Mind the tide. " * 20, hidden=True)
    chunks = chunk_document(document(notes), Chunking(16))
    assert {chunk.text[:19] for chunk in chunks} == {"Hidden: Notes: Mind"}
    assert max(chunk.token_count for chunk in chunks) <= 16
    assert sum(chunk.text.count("tide") for chunk in chunks) == 20
