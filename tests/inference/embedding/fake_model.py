"""A fake embedding model: a real BERT of one tiny layer, with random weights."""

import json
import re
import string

import numpy as np
from safetensors.numpy import load_file, save_file

from pagemill.config import Config
from pagemill.retrieval.models import LocalModels

SIZE = 16
MAX_TOKENS = 64


def write_fake_model(folder, *, seed=0, readme="", **files):
    """It spells words letter by letter. `files` replace its JSON files, by their stems."""
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *string.ascii_lowercase, *string.digits]
    vocabulary += [f"##{letter}" for letter in vocabulary[4:]]
    wordpiece = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
    described = {
        "config": {
            "model_type": "bert",
            "hidden_act": "gelu",
            "hidden_size": SIZE,
            "layer_norm_eps": 1e-12,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "max_position_embeddings": MAX_TOKENS,
        },
        "modules": [
            {"type": f"x.{name}", "path": "1_Pooling"} for name in ("Pooling", "Normalize")
        ],
        "1_Pooling/config": {"pooling_mode_mean_tokens": True},
        "tokenizer": {
            "version": "1.0",
            "added_tokens": [],
            "truncation": {
                "max_length": 8,
                "stride": 0,
                "strategy": "LongestFirst",
                "direction": "Right",
            },
            "normalizer": {"type": "Lowercase"},
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
            "model": wordpiece
            | {"max_input_chars_per_word": 100, "vocab": {t: n for n, t in enumerate(vocabulary)}},
        },
    }
    (folder / "1_Pooling").mkdir(parents=True, exist_ok=True)
    (folder / "README.md").write_text(readme)
    for stem, content in (described | files).items():
        (folder / f"{stem}.json").write_text(json.dumps(content))

    chance, layer = np.random.default_rng(seed), "encoder.layer.0"
    rows = {"word": len(vocabulary), "position": MAX_TOKENS, "token_type": 2}
    weights = {f"embeddings.{n}_embeddings": chance.normal(size=(r, SIZE)) for n, r in rows.items()}
    for name in ("query", "key", "value"):
        weights[f"{layer}.attention.self.{name}"] = chance.normal(0, 0.2, (SIZE, SIZE))
    for name in ("attention.output", "intermediate", "output"):
        weights[f"{layer}.{name}.dense"] = chance.normal(0, 0.2, (SIZE, SIZE))
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        weights[f"{name}.LayerNorm"] = np.ones(SIZE)
    stored = {f"{name}.weight": array.astype(np.float32) for name, array in weights.items()}
    save_file(stored, folder / "model.safetensors")
    return str(folder)


def write_fake_reranker(folder, *, seed=0):
    """The same BERT with a classifier on top. Its logits are repeatable, and mean nothing."""
    write_fake_model(folder, seed=seed)
    config = json.loads((folder / "config.json").read_text())
    config |= {"architectures": ["BertForSequenceClassification"], "id2label": {"0": "LABEL_0"}}
    (folder / "config.json").write_text(json.dumps(config))
    chance, weights = np.random.default_rng(seed), load_file(folder / "model.safetensors")
    for name, rows in (("pooler.dense", SIZE), ("classifier", 1)):
        weights[f"{name}.weight"] = chance.normal(0, 0.4, (rows, SIZE)).astype(np.float32)
    save_file(weights, folder / "model.safetensors")
    return str(folder)


class FakeSearchModels(LocalModels):
    """Its relevance runs from -8 to 8 with the share of the query's words that a passage holds."""

    def __init__(self, config=None):
        super().__init__(config or Config())

    def relevance(self, query, passages):
        asked = set(re.findall(r"\w+", query.lower()))
        held = (asked & set(re.findall(r"\w+", passage.lower())) for passage in passages)
        return [16 * len(words) / max(1, len(asked)) - 8 for words in held]
