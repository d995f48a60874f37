import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import msgspec
import numpy as np
import pytest

from pagemill.chunking.chunker import chunk_document
from pagemill.config import Chunking, build_config
from pagemill.document import Kind
from pagemill.errors import PagemillError, UsageError
from pagemill.inference.embedding.embedder import DEFAULT_MODEL, KNOWN_MODELS, load_embedder
from pagemill.inference.embedding.record import EmbeddingRecord
from tests.inference.embedding.fake_model import MAX_TOKENS, SIZE, write_fake_model
from tests.s3_server import free_port
from tests.samples import BODY, block, document

TEXTS = ["a tug", "the ferry leaves at dawn", "crab"]


def embedder(model, stored=None, **settings):
    return load_embedder(build_config({"embed_model": model, "embedding": settings}), stored)


def test_vectors_are_normalized_and_do_not_depend_on_their_batch(tmp_path):
    model = write_fake_model(tmp_path)
    alone = embedder(model).passages(TEXTS)
    assert alone.shape == (3, SIZE)
    assert np.allclose(np.linalg.norm(alone, axis=1), 1)
    assert np.array_equal(alone[1], embedder(model).passages(TEXTS[1:2])[0])
    assert np.allclose(alone, embedder(model, batch_size=3).passages(TEXTS), atol=1e-5)
    assert embedder(model).passages([]).shape == (0, SIZE)


@pytest.mark.parametrize(
    ("files", "settings"),
    [
        ({"readme": "texts = ['query: tide', 'passage: The tide']"}, {}),
        (
            {
                "config_sentence_transformers": {
                    "prompts": {"query": "query: ", "document": "passage: "}
                }
            },
            {},
        ),
        ({}, {"query_prefix": "query: ", "passage_prefix": "passage: "}),
    ],
)
def test_prefixes_come_from_the_card_and_are_counted(tmp_path, files, settings):
    plain = embedder(write_fake_model(tmp_path / "plain"))
    prefixed = embedder(write_fake_model(tmp_path / "prefixed", **files), **settings)
    assert np.array_equal(prefixed.query("tug"), plain.query("query: tug"))
    assert np.array_equal(prefixed.passages(["tug"]), plain.passages(["passage: tug"]))
    assert (plain.count_tokens("tug"), prefixed.count_tokens("tug")) == (5, 13)


def test_chunks_fit_the_model_and_a_longer_query_is_cut_short(tmp_path):
    model = embedder(write_fake_model(tmp_path))
    chunks = chunk_document(document(block(Kind.PARAGRAPH, f"{BODY} " * 5)), Chunking(), model)
    assert len(chunks) == 5
    assert all(8 < chunk.token_count <= MAX_TOKENS for chunk in chunks)
    assert np.array_equal(model.query("a " * 500), model.query("a " * (MAX_TOKENS - 2)))


def test_another_model_or_changed_weights_are_refused_for_an_outs_vectors(tmp_path):
    model = write_fake_model(tmp_path / "one")
    stored = embedder(model).record
    assert embedder(None, stored).record == stored
    for other in (write_fake_model(tmp_path / "two"), write_fake_model(tmp_path / "one", seed=1)):
        with pytest.raises(UsageError, match="pagemill rebuild"):
            embedder(other, stored)


@pytest.mark.parametrize(
    ("files", "settings", "message"),
    [
        ({"modules": [{"type": "x.Dense", "path": "2"}]}, {}, "needs `Dense`"),
        ({"modules": [{}]}, {}, "cannot understand"),
        ({"config": {"model_type": "t5"}}, {}, "no onnx/model.onnx"),
        ({"tokenizer": {}}, {}, "tokenizer.json"),
        ({}, {"gpu": True}, "onnxruntime-gpu"),
        ({}, {"endpoint": "http://me:secret@127.0.0.1/v1"}, "no password"),
    ],
)
def test_what_cannot_run_says_why(tmp_path, files, settings, message):
    with pytest.raises(UsageError, match=message):
        embedder(write_fake_model(tmp_path, **files), **settings).query("tug")


def test_a_folder_that_is_not_there_is_named(tmp_path):
    with pytest.raises(UsageError, match="gone` is no folder"):
        embedder(str(tmp_path / "gone"))


class FakeServer(BaseHTTPRequestHandler):
    """Gives each text its length as a vector, last first, after the statuses that are due."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        key = self.headers["Authorization"]
        self.server.asked.append((self.path, body["model"], body["input"], key))
        data = [{"index": n, "embedding": [len(t), 0]} for n, t in enumerate(body["input"])]
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps({"data": data[::-1]} if status == 200 else key).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("PAGEMILL_EMBED_API_KEY", "sesame")
    with HTTPServer(("127.0.0.1", 0), FakeServer) as server:
        server.asked, server.statuses = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_server_is_asked_in_batches_and_again_when_it_is_busy(server):
    server.statuses = [429]
    model = embedder("remote-3", endpoint=server.url, batch_size=2)
    assert model.passages(TEXTS).tolist() == [[5, 0], [24, 0], [4, 0]]
    assert server.asked[1] == ("/v1/embeddings", "remote-3", TEXTS[:2], "Bearer sesame")
    assert model.record == EmbeddingRecord("remote-3", None, 2, "cosine")
    with pytest.raises(UsageError, match=r"set embedding\.endpoint"):
        embedder(None, model.record)


def test_a_served_model_keeps_its_card(server, tmp_path):
    folder = write_fake_model(tmp_path, readme="'query: a' 'passage: b'")
    model = embedder(folder, endpoint=server.url, served_name="e5")
    assert model.query("tug").tolist() == [1, 0]
    assert server.asked[0][1:3] == ("e5", ["query: tug"])


def test_a_server_that_refuses_or_is_dead_stops_the_work_and_the_key_is_not_shown(server):
    server.statuses = [401]
    with pytest.raises(PagemillError, match=r"answered 401.*Bearer \$PAGEMILL_EMBED_API_KEY"):
        embedder("remote-3", endpoint=server.url).query("tug")
    with pytest.raises(PagemillError, match="does not answer"):
        embedder("remote-3", endpoint=f"http://127.0.0.1:{free_port()}", wait_seconds=0.1).query(
            "a"
        )


def test_the_default_is_int8_in_a_new_out_and_stays_float32_in_an_older_one(tmp_path, monkeypatch):
    monkeypatch.setitem(KNOWN_MODELS, DEFAULT_MODEL, (write_fake_model(tmp_path), None))
    new, exact = embedder(None), embedder(None, precision="float32")
    released = msgspec.to_builtins(exact.record)
    assert (new.record.precision, "precision" in released) == ("int8", False)
    older = embedder(DEFAULT_MODEL, msgspec.convert(released, EmbeddingRecord))
    assert np.array_equal(older.passages(TEXTS), exact.passages(TEXTS))
    assert 0 < abs(new.passages(TEXTS) - exact.passages(TEXTS)).max() < 0.02
    assert np.array_equal(embedder(None, batch_size=3).passages(TEXTS), new.passages(TEXTS))
    with pytest.raises(UsageError, match=r"must not mix with those of .* in int8"):
        embedder(DEFAULT_MODEL, older.record, precision="int8")


def test_the_fast_preset_reads_the_rarer_tokens_of_a_long_text(tmp_path, monkeypatch):
    monkeypatch.setitem(KNOWN_MODELS, "fast", (write_fake_model(tmp_path / "preset"), None))
    preset, plain = embedder("fast"), embedder(str(tmp_path / "preset"), precision="int8")
    rare = " ".join("klmnopqrstuvwxyz" * 2)
    assert np.array_equal(preset.passages([f"a a {rare} a"]), plain.passages([rare]))
    assert np.array_equal(preset.query("a tug"), plain.query("a tug"))

    monkeypatch.chdir(tmp_path)
    folder = write_fake_model(tmp_path / "fast", seed=1)
    assert (embedder("fast").record.name, preset.record.name) == (folder, "fast")
    assert embedder(None, preset.record).record == preset.record
