"""From files to a search, on a real cluster. The embedding model is a tiny fake."""

import json

import numpy as np
import pytest

import pagemill
from pagemill.commands.rebuild import run_rebuild
from pagemill.config import build_config
from pagemill.inference.embedding.embedder import load_embedder
from pagemill.store.tables import Store
from tests.inference.embedding.fake_model import MAX_TOKENS, write_fake_model
from tests.samples import pdf, run_pagemill, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("cluster", "forked_commands")]


def book(last):
    return pdf([("Ferries", 16), "They leave at dawn."], [("Cranes", 16), last])


def vectors(out):
    rows = Store(out).read("chunks").to_pylist()
    assert max(row["token_count"] for row in rows) <= MAX_TOKENS
    return {row["embed_text"]: row["embedding"] for row in rows}


def by(model, texts):
    return load_embedder(build_config({"embed_model": model})).passages(list(texts))


def test_vectors_are_made_once_indexed_and_never_mixed(tmp_path):
    source, out = write(tmp_path / "in", {"a.pdf": book("They lift timber.")}), tmp_path / "out"
    one, two = tmp_path / "one", tmp_path / "two"
    write_fake_model(one)
    write_fake_model(two, seed=1)
    report = pagemill.ingest(source, out, ocr="off", workers=1, embed_model=one, index="lancedb")
    first = vectors(out)
    assert report.indexed == len(first) == 2
    assert np.allclose(list(first.values()), by(one, first))

    write(source, {"a.pdf": book("They lift gravel.")})
    pagemill.ingest(source, out, workers=1, index="lancedb")
    second = vectors(out)
    assert [second[text] == first[text] for text in second.keys() & first.keys()] == [True]
    hits = json.loads(run_pagemill("search", out, "gravel", "--json").stdout)
    assert (hits[0]["page_start"], "gravel" in hits[0]["text"]) == (2, True)
    assert run_pagemill("vacuum", out).returncode == 0
    assert not [p for p in out.rglob("*") if p.is_file() and b"timber" in p.read_bytes()]

    with pytest.raises(pagemill.UsageError, match="must not mix"):
        pagemill.ingest(source, out, embed_model=two)
    run_rebuild(out, tmp_path / "new", {"embed_model": two, "workers": 1}, None)
    moved = vectors(tmp_path / "new")
    assert np.allclose(list(moved.values()), by(two, second))
