"""Real weights from the hub, against sentence-transformers.

That runs in the Python that SENTENCE_TRANSFORMERS_PYTHON names, else in this one.
"""

import json
import os
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from pagemill.config import build_config
from pagemill.inference.embedding.embedder import DEFAULT_MODEL, load_embedder
from pagemill.inference.reranking.reranker import Reranker
from tests.typesetting import PROSE

pytestmark = pytest.mark.slow

TEXTS = [
    "풍력 발전기는 바람으로 전기를 만든다.",
    "潮水在中午转向。",
    "Net|5,363\n\nÜber",
    " ".join(PROSE * 3),
]
EXACT = {"batch_size": 4, "precision": "float32"}
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
# Ours, theirs, and the prefixes that the card gives.
MODELS = [
    (DEFAULT_MODEL, DEFAULT_MODEL, "", ""),
    ("ibm-granite/granite-embedding-107m-multilingual",) * 2 + ("", ""),
    ("intfloat/e5-small-v2", "intfloat/e5-small-v2", "query: ", "passage: "),
    ("Xenova/all-MiniLM-L6-v2", MINILM, "", ""),
]
THEIRS = """
import json, sys, torch
from sentence_transformers import SentenceTransformer
models, texts = json.load(sys.stdin)
found = {}
for ours, name, *prefixes in models:
    model = SentenceTransformer(name, device="cpu", model_kwargs={"dtype": torch.float32})
    found[ours] = [model.encode(texts, prompt=prefix).tolist() for prefix in prefixes]
    found[ours].append([len(model.tokenizer(prefixes[1] + text).input_ids) for text in texts])
print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def theirs():
    python = os.environ.get("SENTENCE_TRANSFORMERS_PYTHON")
    if not (python or find_spec("sentence_transformers")):
        pytest.skip("sentence-transformers is not installed; see docs/development.md")
    command, given = [python or sys.executable, "-c", THEIRS], json.dumps([MODELS, TEXTS])
    return json.loads(subprocess.check_output(command, input=given, text=True))


@pytest.mark.parametrize("name", [model[0] for model in MODELS])
def test_vectors_and_counts_are_those_of_sentence_transformers(name, theirs):
    queries, passages, counts = theirs[name]
    model = load_embedder(build_config({"embed_model": name, "embedding": EXACT}))
    assert [model.count_tokens(text) for text in TEXTS] == counts
    assert np.abs(model.passages(TEXTS) - passages).max() < 1e-4
    assert np.abs(np.array([model.query(text) for text in TEXTS]) - queries).max() < 1e-4


@pytest.mark.parametrize("name", [DEFAULT_MODEL, "fast"])
def test_int8_stays_close_to_float32(name):
    rounded, exact = (
        load_embedder(build_config({"embed_model": name, "embedding": own})) for own in ({}, EXACT)
    )
    assert rounded.record.precision == "int8"
    assert (rounded.passages(TEXTS) * exact.passages(TEXTS)).sum(1).min() > 0.995


def test_the_default_reranker_finds_the_answer_across_languages():
    passages = ["직원의 연차 휴가는 15일이다.", "Staff get 15 days of annual leave.", TEXTS[0]]
    logits = Reranker(build_config({})).relevance(
        "How many days of annual leave do I get?", passages
    )
    assert logits == pytest.approx([2.27, 5.97, -9.59], abs=0.4)  # those of float32


def test_the_default_model_answers_korean_questions_from_korean_and_english():
    model = load_embedder(build_config({}))
    passages = model.passages([TEXTS[0], "김치는 배추를 발효시킨 음식이다.", *PROSE])
    questions = [
        "재생 에너지",
        "한국의 전통 반찬",
        "등대 수리는 언제 끝났나요?",
        "어선은 무엇을 잡았나요?",
    ]
    assert [(passages @ model.query(question)).argmax() for question in questions] == [0, 1, 3, 4]
