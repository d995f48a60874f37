"""The Python files in pipelines/."""

import json
import runpy
import sys

import pyarrow.parquet as pq
import pytest

import pagemill
from tests.inference.embedding.fake_model import SIZE, write_fake_model
from tests.retrieval.outs import Out
from tests.samples import ROOT, pdf, write

pytestmark = pytest.mark.slow


@pytest.fixture
def run(monkeypatch, capsys):
    def run(name, *arguments):
        """Its names, and the lines that it printed."""
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        names = runpy.run_path(str(ROOT / "pipelines" / name), run_name="__main__")
        return names, capsys.readouterr().out.splitlines()

    return run


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    model = write_fake_model(tmp_path_factory.mktemp("model"))
    documents = {"a.pdf": ["tug", "ferry"], "b.pdf": ["barge"]}
    return Out(tmp_path_factory.mktemp("out"), model).put(documents, {"a.pdf": {"year": 2023}})


def test_a_step_of_ones_own(cluster, run, tmp_path):
    source = write(tmp_path / "source", {"a.pdf": pdf(["Write to pilot@port.example today."])})
    run("own_step.py", source, tmp_path / "masked")
    assert pq.read_table(tmp_path / "masked")["text"].to_pylist() == ["Write to [address] today."]


def test_langchain(run, out):
    from langchain_core.embeddings import DeterministicFakeEmbedding
    from langchain_core.vectorstores import InMemoryVectorStore

    names, lines = run("to_langchain.py", out.path)
    assert {json.loads(line)["id"] for line in lines} == {c["chunk_id"] for c in out.chunks()}
    documents = names["PagemillLoader"](out.path).load()
    store = InMemoryVectorStore.from_documents(documents, DeterministicFakeEmbedding(size=8))
    (hit,) = store.similarity_search("a\n\nPart 2\n\nferry", 1)
    assert (hit.metadata["year"], hit.metadata["page_start"]) == (2023, 2)


def test_llamaindex_uses_the_stored_vectors(run, out):
    from llama_index.core import MockEmbedding, QueryBundle, VectorStoreIndex

    names, lines = run("to_llamaindex.py", out.path)
    assert len(lines) == 3
    index = VectorStoreIndex(list(names["nodes"](out.path)), embed_model=MockEmbedding(SIZE))
    for chunk in out.chunks():
        hit = index.as_retriever().retrieve(QueryBundle("", embedding=chunk["embedding"]))[0]
        assert (hit.node_id, hit.node.ref_doc_id) == (chunk["chunk_id"], chunk["doc_id"])


def test_duckdb_and_polars_count_current_rows_only(run, tmp_path):
    out = Out(tmp_path).put({"a.pdf": ["tug"], "b.pdf": ["barge"]})
    out.put({"a.pdf": ["tug", "ferry"]}, sweep=False)
    names, _ = run("query_tables.py", out.path)
    expected = [("a.pdf", 2, 7), ("b.pdf", 1, 4)]
    assert names["with_duckdb"](out.path) == names["with_polars"](out.path).rows() == expected


def test_the_last_runs_changes_keep_another_database_in_sync(no_cluster, run, tmp_path):
    source, out, database = tmp_path / "source", tmp_path / "out", {}

    def ingest(files):
        pagemill.ingest(write(source, files), out, ocr="off")
        changes = [json.loads(line) for line in run("last_run.py", out)[1]]
        for change in changes:
            if row := change.get("upsert"):
                database[row["chunk_id"]] = row["text"]
            else:
                del database[change["delete"]]
        return len(changes), sorted(database.values())

    assert ingest({"a.pdf": pdf(["old"]), "b.pdf": pdf(["kept"])}) == (2, ["kept", "old"])
    assert ingest({"a.pdf": pdf(["the new"])}) == (2, ["kept", "the new"])
    assert ingest({}) == (0, ["kept", "the new"])
