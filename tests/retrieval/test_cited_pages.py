"""Citations of real files, from their pages to the search's hits."""

import pytest

import pagemill
from benchmarks.citations import measure
from pagemill.chunking.chunker import chunk_document
from pagemill.config import Config
from pagemill.retrieval.citations import cite_chunk
from pagemill.store.committer import Committer
from pagemill.store.reader import load_rows
from pagemill.store.tables import Store
from tests.samples import ROOT, rows_of, source
from tests.typesetting import Pdf

CORPORA = ROOT.parent / "shared/corpus"
needs_corpora = pytest.mark.skipif(not CORPORA.exists(), reason="the corpora are not there")


def stored(document, out):
    committer = Committer(Store(out), Config())
    chunks = chunk_document(document, Config().chunking)
    committer.add(rows_of(document, chunks, source(document.relative_path), "", Config()))
    committer.commit()
    return chunks


def middle(pdf, words, page):
    own = pdf.document[page - 1]
    (found,) = own.search_for(words)
    x, y = (found.tl + found.br) / 2 * own.rotation_matrix
    return x / own.rect.width, y / own.rect.height


def holds(box, point):
    return box[0] < point[0] < box[2] and box[1] < point[1] < box[3]


def ships(pdf, numbers, top):
    pdf.grid((60, 300, 500), [top + 20 * n for n in range(len(numbers) + 2)])
    pdf.rows(top + 14, (65, 305), [("Ship", "Tons")], font="hebo")
    pdf.rows(top + 34, (65, 305), [(f"Ship S{n}", f"{n}00") for n in numbers], 20)


def test_a_row_of_a_table_across_pages_is_cited_by_its_own_page_and_box(tmp_path):
    pdf = Pdf()
    ships(pdf, range(1, 5), 600)
    ships(pdf.new_page(), range(5, 9), 60)
    document = pdf.read()
    (chunk,) = stored(document, tmp_path)
    ((_, loaded, _),) = load_rows(Store(tmp_path), Store(tmp_path).current_documents(), "blocks")
    assert (chunk.location, loaded.blocks) == ("p. 1–2", document.blocks)
    for query, page, row in (("tons", 1, 0), ("S4", 1, 4), ("S5", 2, 5), ("tons of S7", 2, 7)):
        (hit,) = pagemill.search(tmp_path, query)
        citation = hit["citation"]
        assert (hit["location"], citation["page"], citation["row"]) == (f"p. {page}", page, row)
        ((number, box),) = (each.values() for each in citation["boxes"])
        assert number == page
        assert holds(box, middle(pdf, f"S{row}" if row else "Tons", page))
        assert box[3] - box[1] < 25 / pdf.page.rect.height


def test_a_paragraph_across_pages_knows_where_it_breaks_after_its_hyphens_are_mended():
    pdf = Pdf()
    line = "the harbour master keeps the record of each arrival and each depar-"
    pdf.lines(60, 660, ["Each day " + line, *["ture, and " + line] * 4])
    pdf.new_page().lines(60, 70, ["ture, in a ledger that is kept in the signal tower."])
    document = pdf.read()
    (paragraph,) = document.blocks
    assert paragraph.text.count("departure") == 5
    assert paragraph.text[paragraph.box_starts[1] :].startswith("ture, in a ledger")
    (chunk,) = chunk_document(document, Config().chunking)
    queries = "Each day", "in a ledger"
    assert [cite_chunk(chunk, "a.pdf", query)["location"] for query in queries] == ["p. 1", "p. 2"]


@needs_corpora
def test_the_gravel_is_on_page_2(tmp_path):
    document = pagemill.parse(CORPORA / "cases/table-across-pages.pdf", ocr="off")
    (chunk,) = [c for c in chunk_document(document, Config().chunking) if "B34" in c.text]
    citation = cite_chunk(chunk, "a.pdf", "B34 gravel")["citation"]
    assert (citation["label"], citation["text"][:3]) == ("a.pdf, p. 2", "B34")


@pytest.mark.slow
@needs_corpora
def test_every_hit_that_holds_a_phrase_names_its_page(tmp_path):
    found = list(measure([CORPORA / "cases", CORPORA / "tables"], tmp_path))
    assert len(found) >= 200
    assert [each.phrase for each in found if not each.is_right] == []
