"""vLLM's pooling runner on the CPU, with real weights, against ONNX Runtime."""

import asyncio

import numpy as np
import pytest

from pagemill.config import build_config
from pagemill.inference.embedding.embedder import DEFAULT_MODEL, load_embedder
from pagemill.inference.reranking import endpoint, reranker
from tests.real_vllm import cpu_shim

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]
EXACT = {"precision": "float32"}
ON_VLLM = {"gpu": True, "arguments": cpu_shim.ARGUMENTS}
# Longer than a local attention window, and than all but the default model take.
LOG = " ".join(f"Crane {number} lifted {number * 7} crates." for number in range(70))
TEXTS = ["풍력 발전기는 바람으로 전기를 만든다.", "The ferry leaves at dawn.", LOG]


def long(model):
    return pytest.param(model, marks=pytest.mark.long)


@pytest.mark.parametrize("model", [DEFAULT_MODEL, long("intfloat/e5-small-v2"), long("fast")])
def test_vllm_gives_the_vectors_of_onnx_runtime(model):
    ours, theirs = (
        load_embedder(build_config({"embed_model": model, "embedding": settings}))
        for settings in (EXACT, ON_VLLM)
    )
    assert theirs.record == ours.record
    results = asyncio.run(theirs.infer("passage", [text.encode() for text in TEXTS]))
    vectors = [np.frombuffer(result.vector, np.float32) for result in results]
    assert abs(vectors - ours.passages(TEXTS)).max() < 1e-4
    assert abs(theirs.query(TEXTS[0]) - ours.query(TEXTS[0])).max() < 1e-4


@pytest.mark.parametrize(
    "model", ["cross-encoder/ms-marco-MiniLM-L6-v2", long(reranker.DEFAULT_MODEL)]
)
def test_vllm_gives_the_logits_of_onnx_runtime(model):
    ours, theirs = (
        reranker.Reranker(build_config({"reranking": settings | {"model": model}}))
        for settings in (EXACT, ON_VLLM)
    )
    query = "When does the boat go?"
    assert theirs.relevance(query, TEXTS) == pytest.approx(ours.relevance(query, TEXTS), abs=0.01)


def test_vllms_server_understands_our_rerank_request():
    from vllm.entrypoints.pooling.scoring.protocol import RerankRequest

    request = RerankRequest(model="m", query="q", documents=["a"], **endpoint._TRUNCATE)
    assert not request.model_extra
