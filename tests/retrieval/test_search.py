import json
import unicodedata

import pytest
from click.testing import CliRunner

from pagemill.cli.app import commands
from pagemill.errors import PagemillError, UsageError
from pagemill.retrieval.analyzer import passage_terms, query_terms
from pagemill.retrieval.search import Searcher, search
from pagemill.retrieval.sync import sync_index
from tests.retrieval.outs import Out
from tests.samples import files_under

DOCUMENTS = {
    "harbour.pdf": ["The ferries leave at dawn.", "A tug is waiting."],
    "풍력.pdf": ["발전기는 바람에서 전기를 얻는다.", "배가 항구를 떠났다."],
    "many.pdf": ["tug tug tug"] * 60,
}
METADATA = {"harbour.pdf": {"year": 2023, "readers": ["o'neil", "법무"], "a.b": "x=y"}}


def places(hits):
    return [(hit["source_uri"].removeprefix("file:///"), hit["page_start"]) for hit in hits]


def assert_searches(out, index):
    searcher = Searcher(out.path, index=index, rerank=False)
    assert places(searcher.search("ferry", 5, mode="keyword")) == [("harbour.pdf", 1)]
    assert places(searcher.search("바람을", 5, mode="keyword")) == [("풍력.pdf", 1)]
    assert searcher.search('"zeppelin" AND (\' --', 5, mode="keyword") == []
    (chunk,) = [row for row in out.chunks() if "dawn" in row["text"]]
    assert places(searcher.search(chunk["embed_text"], 1, mode="vector")) == [("harbour.pdf", 1)]
    assert len(searcher.search("tug", 62, mode="vector")) == 62
    # Sixty others rank above it, so a filter after the cut would leave nothing.
    where = [("year", "2023"), ("readers", "o'neil"), ("readers", "법무"), ("a.b", "x=y")]
    assert places(searcher.search("tug", 1, where, mode="keyword")) == [("harbour.pdf", 2)]
    assert places(searcher.search("tug", 5, where)) == [("harbour.pdf", 2), ("harbour.pdf", 1)]
    assert searcher.search("tug", 5, {"year": 2023, "readers": "o"}) == []


def test_search_with_no_index_writes_nothing(tmp_path, model):
    out = Out(tmp_path, model).put(DOCUMENTS, METADATA)
    before = files_under(tmp_path)
    assert_searches(out, None)
    assert files_under(tmp_path) == before


def test_every_database_searches_alike(tmp_path, target, model, monkeypatch):
    out = Out(tmp_path / "out", model).put(DOCUMENTS, METADATA)
    sync_index(out.path, target)
    monkeypatch.delattr("pagemill.retrieval.snapshot.Snapshot.chunks")
    assert_searches(out, target)


@pytest.mark.parametrize("target", ["lancedb", "postgres"], indirect=True)
def test_an_index_that_is_behind_shows_nothing_deleted_or_restricted(tmp_path, target, caplog):
    everyone = {name: {"readers": "all"} for name in "abc"}
    out = Out(tmp_path).put({name: ["tug"] for name in "abc"}, everyone)
    sync_index(out.path, target)
    out.put({"a": ["tug"]}, {"a": {"readers": "few"}}).remove("b")
    assert places(search(out.path, "tug", where={"readers": "all"}, index=target)) == [("c", 1)]
    assert ("is behind" in caplog.text) == (target != "lancedb")


def test_an_empty_out_finds_nothing_and_an_unfilled_index_says_so(tmp_path):
    out = Out(tmp_path / "out").put({})
    assert search(out.path, "tug") == []
    assert sync_index(out.path).chunks == 0
    assert search(out.path, "tug") == []
    out.put({"a": ["tug"]})
    with pytest.raises(PagemillError, match="run `pagemill index`"):
        search(out.path, "tug", index=f"qdrant://{tmp_path}/qdrant/none")


@pytest.mark.parametrize(
    ("query", "text", "found"),
    [
        ("계약", "계약서에서는", True),
        ("계약서를", "계약서의", True),
        ("물", "물을 마신다", True),
        ("물은", "물을 마신다", True),
        ("gpu", "GPU를", True),
        (unicodedata.normalize("NFD", "항구"), "항구로", True),
        ("서울에서", "부산에서", False),
        ("풍력", "풍경", False),
        ("风力", "海上风力发电", True),
        ("タワー", "東京タワーに行く", True),
        ("cafe", "Café", True),
        ("ISO9001", "iso 9001", True),
        ("what is the tide", "it is the ferry", False),
        ("the", "the ferry", True),
    ],
)
def test_words_are_found_in_their_other_forms(query, text, found):
    assert bool(set(query_terms(query)) & set(passage_terms(text))) == found


def test_the_commands(tmp_path):
    def run(*arguments):
        return CliRunner().invoke(commands, arguments, catch_exceptions=False)

    out = Out(tmp_path).put(DOCUMENTS | {"a\x1b[2J.pdf": ["barge"]}, METADATA).path
    assert run("search", out, "dawn").stdout == (
        "1. /harbour.pdf, page 1\n   Part 1\n   Part 1 The ferries leave at dawn.\n"
    )
    assert "a\\x1b[2J.pdf" in run("search", out, "barge").stdout
    assert "65 chunks (65 written)" in run("index", out).stderr
    (hit,) = json.loads(run("search", out, "tug", "--where", "year=2023", "--json").stdout)
    assert (hit["metadata"], hit["page_end"], hit["score"]) == (METADATA["harbour.pdf"], 2, 1)
    scores = [hit["score"] for hit in json.loads(run("search", out, "tug", "-k3", "--json").stdout)]
    assert scores == sorted(scores, reverse=True) and len(scores) == 3
    for arguments in (("tug", "--where", "year"), (" ",)):
        with pytest.raises(UsageError):
            run("search", out, *arguments)
