import json
import math
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from pagemill.config import build_config
from pagemill.errors import PagemillError, UsageError
from pagemill.inference.embedding.model_files import ModelCard, ModelFiles
from pagemill.inference.embedding.tokenizer import Tokenizer
from pagemill.retrieval.models import LocalModels
from tests.inference.embedding.fake_model import write_fake_model, write_fake_reranker

PASSAGES = ["a tug", "the ferry leaves at dawn", "", "a tug"]


def relevance(query, passages, **settings):
    return LocalModels(build_config({"reranking": settings})).relevance(query, passages)


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_a_passages_score_does_not_depend_on_the_others(tmp_path, precision):
    settings = {"model": write_fake_reranker(tmp_path), "precision": precision}
    together = relevance("ferry", PASSAGES, **settings)
    assert together == [relevance("ferry", [one], **settings)[0] for one in PASSAGES]
    assert len(set(together)) == 3
    assert together == pytest.approx(relevance("ferry", PASSAGES, model=str(tmp_path)), abs=0.1)


@pytest.mark.parametrize(
    ("asked", "read", "kept"),
    [(3, 4, (3, 4)), (3, 99, (3, 14)), (99, 4, (13, 4)), (99, 99, (8, 9)), (99, 0, (17, 0))],
)
def test_a_long_pair_loses_the_passages_end_first_and_never_either_text(
    tmp_path, asked, read, kept
):
    tokenizer = Tokenizer(ModelFiles(write_fake_reranker(tmp_path)), ModelCard(max_tokens=20))
    start, a, b, end = tokenizer.ids("a b")
    ids, types = tokenizer.truncated_pair("a " * asked, "b " * read)
    assert ids == [start, *[a] * kept[0], end, *[b] * kept[1], end]
    assert types == [0] * (kept[0] + 2) + [1] * (kept[1] + 1)


def test_what_cannot_rerank_says_why(tmp_path):
    with pytest.raises(UsageError, match="is no cross-encoder"):
        relevance("a", ["b"], model=write_fake_model(tmp_path))
    with pytest.raises(UsageError, match=r"reranking model `.*gone` is no folder"):
        relevance("a", ["b"], model=str(tmp_path / "gone"))
    with pytest.raises(UsageError, match=r"reranking\.gpu needs"):
        relevance("a", ["b"], model=write_fake_reranker(tmp_path), gpu=True)


class FakeHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        assert (self.path, self.headers["Authorization"]) == ("/v1/rerank", "Bearer sesame")
        status, reply = self.server.reply(body)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@contextmanager
def served(reply):
    with HTTPServer(("127.0.0.1", 0), FakeHandler) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PAGEMILL_RERANK_API_KEY", "sesame")
        server.reply = reply
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def scored(body, activation=lambda logit: logit):
    """A passage's logit is a tenth of its length. The best comes first."""
    scores = [activation(len(text) / 10) for text in body["documents"]]
    results = [{"index": n, "relevance_score": score} for n, score in enumerate(scores)]
    return sorted(results, key=lambda result: result["relevance_score"])


def sigmoid(logit):
    return 1 / (1 + math.exp(-logit))


def vllm(body):
    if max(map(len, body["documents"])) > 7 and body.get("truncate_prompt_tokens") != -1:
        return 400, "This model's maximum context length is 512 tokens"
    return 200, {"results": scored(body, sigmoid)}


@pytest.mark.parametrize(
    "reply",
    [
        vllm,
        lambda body: (200, {"results": scored(body)}),
        lambda body: (200, {"data": scored(body, sigmoid)}),
    ],
    ids=["probabilities, and no truncation unasked", "logits", "another name for the list"],
)
def test_a_servers_scores_become_logits(reply):
    with served(reply) as url:
        logits = relevance("q", ["ab", "abcdefgh", "a"], endpoint=url, batch_size=2)
    assert logits == pytest.approx([0.2, 0.8, 0.1])


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (lambda body: (200, {"results": scored(body)[:1]}), "did not score each of 2"),
        (lambda body: (401, "sesame is wrong"), r"401: \"\$PAGEMILL_RERANK_API_KEY is wrong"),
    ],
)
def test_a_server_that_fails_is_named_and_its_key_is_not(reply, message):
    with served(reply) as url, pytest.raises(PagemillError, match=f"server {url}.*{message}"):
        relevance("q", ["a", "b"], endpoint=url)
