"""Every command embeds through the one stage, with a fake model's weights."""

import json

import numpy as np
import pytest

import pagemill
from pagemill.commands.parse import parse_to
from pagemill.config import build_config
from pagemill.inference.embedding.embedder import Embedder, load_embedder
from pagemill.store.tables import Store
from tests.inference.embedding.fake_model import write_fake_model
from tests.samples import files_under, pdf, run_pagemill, write
from tests.server.servers import api, ended, send, submit


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    write_fake_model(folder := tmp_path_factory.mktemp("model") / "fake")
    return {"ocr": "off", "embed_model": str(folder), "chunking.max_tokens": 16}


def book(last):
    return pdf(["The ferries leave the harbour at dawn.", f"The cranes lift {last} all day."])


def assert_own_vectors(chunks, settings):
    expected = load_embedder(build_config(settings)).passages([c["embed_text"] for c in chunks])
    assert len(chunks) > 1
    assert np.array_equal([chunk["embedding"] for chunk in chunks], expected)


def test_only_the_text_that_changed_is_embedded(tmp_path, monkeypatch, settings, no_cluster):
    pagemill.ingest(write(tmp_path / "in", {"a.pdf": book("timber")}), tmp_path / "out", **settings)
    asked, passages = [], Embedder.passages
    monkeypatch.setattr(
        Embedder, "passages", lambda e, texts: asked.extend(texts) or passages(e, texts)
    )
    pagemill.ingest(write(tmp_path / "in", {"a.pdf": book("gravel")}), tmp_path / "out")
    assert ["gravel" in text for text in asked if text != "."] == [True]
    assert_own_vectors(Store(tmp_path / "out").read("chunks").to_pylist(), settings)


def test_many_documents_load_the_tokenizer_no_more_often_than_one(
    tmp_path, monkeypatch, settings, no_cluster
):
    def loads(count):
        made.clear()
        source = write(tmp_path / f"in{count}", {f"{n}.txt": b"tug %d" % n for n in range(count)})
        pagemill.ingest(source, tmp_path / f"out{count}", **settings)
        return len(made)

    made, make = [], Embedder.__init__
    monkeypatch.setattr(Embedder, "__init__", lambda *given: made.append(1) or make(*given))
    assert loads(1) >= loads(12) > 0


def test_parse_writes_the_vectors_that_export_does(tmp_path, settings, no_cluster):
    source = write(tmp_path / "in", {"a.pdf": book("timber"), "b.pdf": b""})
    parse_to([source], tmp_path / "parsed", "chunks", build_config(settings), None)
    pagemill.ingest(source, tmp_path / "out", **settings)
    pagemill.export(tmp_path / "out", tmp_path / "exported", format="chunks")
    parsed = files_under(tmp_path / "parsed")
    assert parsed == files_under(tmp_path / "exported")
    assert_own_vectors(list(map(json.loads, parsed["chunks.jsonl"].splitlines())), settings)


def test_parse_refuses_to_embed_what_has_no_chunks(tmp_path):
    done = run_pagemill("parse", tmp_path, "--embed")
    assert (done.returncode, "--format chunks" in done.stderr) == (2, True)


def test_the_api_gives_vectors_whenever_chunks_are_asked_for(settings):
    data = book("timber")
    with api(settings) as client:
        replies = [send(client, data, format="chunks")]
        for format in ("chunks", "markdown"):
            ended(client, job := submit(client, data, format=format))
            replies.append(client.get(f"{job}/result", params={"format": "chunks"}))
    assert len({reply.text for reply in replies}) == 1
    assert_own_vectors(list(map(json.loads, replies[0].text.splitlines())), settings)
