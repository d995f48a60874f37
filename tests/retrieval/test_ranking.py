import pytest

from pagemill import search
from pagemill.retrieval.analyzer import query_terms
from pagemill.retrieval.databases.protocol import Hit
from pagemill.retrieval.excerpts import excerpts
from pagemill.retrieval.fusion import fuse, with_neighbours
from pagemill.retrieval.named_pages import named_pages
from tests.retrieval.outs import Out


def row(text, position=0, page=1, path="a.pdf", headings=()):
    place = {"doc_id": path, "position": position, "page_start": page, "page_end": page}
    return place | {"text": text, "embed_text": text, "relative_path": path, "headings": headings}


@pytest.mark.parametrize(
    "answer", ["연차 유급휴가는 15일로 한다.", "Le congé annuel dure 15 jours."]
)
def test_stray_words_do_not_bury_an_answer_in_another_language(answer):
    query = "How many days of annual leave do I get?"
    rows = {f"stray{n}": row("Invoices are due in 30 days.") for n in range(8)}
    keyword = [Hit(key, "", 2 - n / 10) for n, key in enumerate(rows)]
    rows |= {"answer": row(answer), "last": row("Nothing alike.")}
    similar = [Hit("answer", "", 0.9), *(Hit(hit.chunk_id, "", 0.75) for hit in keyword)]
    scores = fuse(query, query_terms(query), keyword, [*similar, Hit("last", "", 0.74)], rows)
    assert max(scores, key=scores.get) == "answer"


@pytest.mark.parametrize("keyword", [[], [Hit("stray", "", 1)]])
def test_another_script_does_not_raise_a_chunk_over_a_more_similar_one(keyword):
    rows = {"answer": row("The chief earns most."), "other": row("출장비는 실비로 준다.")}
    rows["stray"] = row("Compensation for delays.")
    similar = [Hit("answer", "", 0.9), Hit("other", "", 0.86), Hit("stray", "", 0.8)]
    query = "What is the CEO compensation?"
    scores = fuse(query, query_terms(query), keyword, similar, rows)
    assert scores["answer"] > scores["other"]


def test_a_chunk_with_all_the_words_passes_one_that_is_only_similar():
    rows = {"exact": row("Error E4711: the pump is dry."), "alike": row("Pumps can fail.")}
    similar = [Hit("alike", "", 0.9), Hit("exact", "", 0.8)]
    scores = fuse("E4711", query_terms("E4711"), [Hit("exact", "", 3)], similar, rows)
    assert scores["exact"] > scores["alike"]


def test_only_a_neighbour_on_the_same_page_gains():
    rows = {"before": row("", 0, 1), "best": row("", 1, 2), "after": row("", 2, 2)}
    scores = with_neighbours({"before": 0, "best": 1, "after": 0}, rows)
    assert scores == {"before": 0, "best": 1, "after": 0.3}


@pytest.mark.parametrize(
    ("query", "pages"),
    [
        ("the chart on Page 12?", {12}),
        ("pages fourteen", set()),
        ("fax number on page fourteen", {14}),
        ("the 2nd slide and p. 7", {2, 7}),
        ("who is on the cover page", {1}),
        ("3쪽의 표", {3}),
        ("5번째 슬라이드", {5}),
        ("30페이지 이내로 작성", set()),
        ("cost per page 0.05", set()),
        ("도로 표지판", set()),
    ],
)
def test_the_pages_that_a_query_names(query, pages):
    assert named_pages(query) == pages


def test_a_named_page_is_found_without_its_words(tmp_path):
    out = Out(tmp_path).put({"pump.pdf": ["pump", "pump", "Call 555 0100.", "pump"]}).path
    assert search(out, "pump manual, page three")[0]["page_start"] == 3


def test_a_request_is_no_subject_unless_the_query_is_short():
    assert query_terms("write speed") == ["write", "speed"]
    assert "write" not in query_terms("Please write the disk speed of model X200")


def test_the_reranker_reads_the_matching_rows_with_their_header_and_folder():
    table = "Item|Tonnes\n" + "\n".join(f"B{n} sand and stone|{n}" for n in range(200))
    own = row(
        table.replace("B150 sand", "B150 gravel"), path="삼호/stock_list.pdf", headings=["Yard"]
    )
    (text,) = excerpts([own], query_terms("B150 gravel"))
    assert text.startswith("삼호 / stock list > Yard\nItem|Tonnes\n")
    assert "B150 gravel" in text and len(text) < 600
    assert excerpts([own], query_terms("자갈 재고"))[0].endswith(own["text"])
