from pagemill import Searcher
from tests.retrieval.outs import Out


def test_reading_on_from_next_gives_a_document_of_many_short_chunks_whole(tmp_path, monkeypatch):
    for module in ("search", "sections"):
        monkeypatch.setattr(f"pagemill.retrieval.{module}.REACH", 3)
    texts = [f"tug number {n}." for n in range(10)]
    with Searcher(Out(tmp_path).put({"a.pdf": texts}).path) as searcher:
        (doc_id,) = (row["doc_id"] for row in searcher.documents())
        parts = [searcher.read(doc_id, context="document")]
        while parts[-1]["next"] is not None:
            parts.append(searcher.read(doc_id, parts[-1]["next"], context="following"))
        assert [text for part in parts for text in texts if text in part["text"]] == texts
        middle = searcher.read(doc_id, 5, context="document")
        assert [middle[name] for name in ("previous", "first", "last", "next")] == [2, 3, 7, 8]
