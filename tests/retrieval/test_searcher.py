import pytest

from pagemill import PagemillError, Searcher, UsageError
from pagemill.retrieval.corpus import Corpus
from pagemill.retrieval.ranking import Ranking
from pagemill.retrieval.sections import passage_around
from pagemill.retrieval.sync import sync_index
from tests.inference.embedding.fake_model import FakeSearchModels
from tests.retrieval.outs import Out
from tests.samples import source

DOCUMENTS = {
    "a.pdf": ["ferries at dawn", "a tug waits", "barges at dusk", "cranes"],
    "b.pdf": ["tug"],
}
GROUPS = {"a.pdf": {"group": "port"}, "b.pdf": {"group": "board"}}


def test_it_follows_out(tmp_path):
    out = Out(tmp_path).put(DOCUMENTS)
    with Searcher(out.path) as searcher:
        assert searcher.search("zeppelin") == []
        out.put({"c.pdf": ["a zeppelin"]})
        assert [hit["relative_path"] for hit in searcher.search("zeppelin")] == ["c.pdf"]


def replace_after(owner, name, change, monkeypatch):
    """Changes OUT once, just after the next call of a method."""
    method = getattr(owner, name)

    def then_changing(*arguments):
        monkeypatch.setattr(owner, name, method)
        result = method(*arguments)
        change()
        return result

    monkeypatch.setattr(owner, name, then_changing)


@pytest.mark.parametrize("moment", [(Corpus, "current"), (Ranking, "best")], ids=["early", "late"])
def test_a_document_that_is_replaced_during_a_search_is_found(tmp_path, monkeypatch, moment):
    out = Out(tmp_path).put(DOCUMENTS)
    with Searcher(out.path) as searcher:

        def change():
            out.put({"a.pdf": ["a ferry waits"]})
            searcher.corpus.current()  # as another thread would

        replace_after(*moment, change, monkeypatch)
        (hit,) = searcher.search("waits", context="section")
        assert "a ferry waits" in hit["text"] and "a ferry waits" in hit["context"]["text"]
    with Searcher(out.path) as searcher:
        replace_after(Corpus, "current", lambda: out.put({"b.pdf": ["two tugs"]}), monkeypatch)
        assert "two tugs" in searcher.read(source("b.pdf").doc_id)["text"]


def test_so_is_one_whose_index_is_synced_meanwhile(tmp_path, target, monkeypatch):
    out = Out(tmp_path / "out").put(DOCUMENTS)
    sync_index(out.path, target)
    with Searcher(out.path, index=target) as searcher:
        searcher.search("waits")

        def change():
            sync_index(out.put({"a.pdf": ["a ferry waits"]}).path, target)

        replace_after(Corpus, "current", change, monkeypatch)
        (hit,) = searcher.search("waits", context="section")
        assert hit["text"] in hit["context"]["text"]


def test_a_call_cannot_widen_the_fixed_filter(tmp_path):
    out = Out(tmp_path).put(DOCUMENTS, GROUPS).path
    (secret,) = Searcher(out).search("tug", where={"group": "board"})
    searcher = Searcher(out, where={"group": "port"})
    hits = searcher.search("tug", any={"group": ["port", "board"]}, context="document")
    assert [hit["relative_path"] for hit in hits] == ["a.pdf"]
    assert searcher.search("tug", where={"group": "board"}) == []
    assert [own["relative_path"] for own in searcher.documents()] == ["a.pdf"]
    with pytest.raises(PagemillError, match="there is no chunk"):
        searcher.read(secret["doc_id"])


def test_a_hit_comes_with_its_neighbours(tmp_path):
    (hit,) = Searcher(Out(tmp_path).put(DOCUMENTS).path).search("waits", context="neighbours")
    context = hit["context"]
    assert (context["page_start"], context["page_end"], hit["page_start"]) == (1, 3, 2)
    assert "dawn" in context["text"] and "dusk" in context["text"]


@pytest.mark.parametrize(
    ("position", "context", "limit", "expected"),
    [
        (0, "section", 99, (0, 1, None, None)),
        (2, "section", 99, (2, 5, None, None)),
        (4, "section", 99, (3, 4, None, None)),
        (4, "document", 3, (3, 5, 2, 6)),
        (0, "document", 0, (0, 0, None, 1)),
    ],
)
def test_a_section_holds_its_subsections_and_says_where_it_was_cut(
    position, context, limit, expected
):
    rows = [
        {"position": n, "headings": list(path), "text": "x", "page_start": 1, "page_end": 1}
        for n, path in enumerate(["", "", "A", "Aa", "Aa", "Ab", "B"])
    ]
    found = passage_around(rows, position, context, limit)
    assert (found["first"], found["last"], found["previous"], found["next"]) == expected


def test_a_question_with_no_answer_scores_low(tmp_path, model):
    corpus = Corpus(Out(tmp_path, model).put(DOCUMENTS).path, {})
    searcher = Searcher.over(corpus, models=FakeSearchModels(corpus.config))
    assert searcher.search("where do zeppelins land", min_score=0.1) == []
    assert len(searcher.search("where do zeppelins land")) == 5
    (hit,) = searcher.search("barges dusk", min_score=0.9)
    assert hit["page_start"] == 3


def test_without_the_default_reranker_it_says_so_and_searches(tmp_path, model, caplog):
    class FakeOfflineModels(FakeSearchModels):
        def relevance(self, query, passages):
            raise PagemillError("no way to the hub")

    corpus = Corpus(Out(tmp_path, model).put(DOCUMENTS).path, {})
    searcher = Searcher.over(corpus, models=FakeOfflineModels(corpus.config))
    assert searcher.search("cranes")[0]["page_start"] == 4
    assert "not reranked: no way to the hub" in caplog.text
    with pytest.raises(PagemillError, match="no way"):  # a least score would mean something else
        searcher.search("cranes", min_score=0.1)


@pytest.mark.parametrize(
    "options", [{"mode": "vector"}, {"mode": "best"}, {"context": "all"}, {"min_score": 50}]
)
def test_what_cannot_be_done_is_refused(tmp_path, options):
    with pytest.raises(UsageError):
        Searcher(Out(tmp_path).put(DOCUMENTS).path).search("tug", **options)
