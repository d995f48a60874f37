"""The graphs against a plain NumPy ModernBERT that computes every token in every layer."""

import json

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from pagemill.config import build_config
from pagemill.inference.embedding.embedder import load_embedder
from tests.inference.embedding.fake_model import SIZE, write_fake_model

LAYERS, HEADS, DISTANCE, THETA = 6, 2, 3, 100.0
CONFIG = {
    "model_type": "modernbert",
    "hidden_activation": "silu",
    "hidden_size": SIZE,
    "norm_eps": 1e-5,
    "num_hidden_layers": LAYERS,
    "num_attention_heads": HEADS,
    "local_attention": 2 * DISTANCE,
    "global_attn_every_n_layers": 3,
    "global_rope_theta": THETA,
}
TEXTS = ["a", "tug", "harbour", "a tug and crab", "the ferry leaves the quay at dawn"]


def fake_modernbert(folder, pooling):
    write_fake_model(folder, config=CONFIG, **{"1_Pooling/config": {"pooling_mode": pooling}})
    words = load_file(folder / "model.safetensors")["embeddings.word_embeddings.weight"]
    weights, chance = {"embeddings.tok_embeddings": words}, np.random.default_rng(0)
    for n in range(LAYERS):
        for name, parts in {"attn.Wqkv": 3, "attn.Wo": 1, "mlp.Wi": 2, "mlp.Wo": 1}.items():
            weights[f"layers.{n}.{name}"] = chance.normal(0, 0.2, (parts * SIZE, SIZE))
    norms = [f"layers.{n}.{kind}_norm" for n in range(LAYERS) for kind in ("attn", "mlp")]
    weights |= dict.fromkeys([*norms, "embeddings.norm", "final_norm"], np.ones(SIZE))
    stored = {f"{name}.weight": array.astype(np.float32) for name, array in weights.items()}
    save_file(stored, folder / "model.safetensors")
    return weights


def states(weights, ids):
    def norm(x):
        return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)

    def turned(x):
        half = x.shape[-1] // 2
        angles = np.outer(places, THETA ** -(np.arange(half) / half))
        product = (x[..., :half] + 1j * x[..., half:]) * np.exp(1j * angles)
        return np.concatenate([product.real, product.imag], -1)

    places, x = np.arange(len(ids)), norm(weights["embeddings.tok_embeddings"][ids])
    for n in range(LAYERS):
        views = (norm(x) if n else x) @ weights[f"layers.{n}.attn.Wqkv"].T
        query, key, value = views.reshape(len(ids), 3, HEADS, -1).transpose(1, 2, 0, 3)
        shares = np.exp(turned(query) @ turned(key).swapaxes(1, 2) / (SIZE / HEADS) ** 0.5)
        shares *= abs(places[:, None] - places) <= (DISTANCE if n % 3 else len(ids))
        attended = (shares / shares.sum(2, keepdims=True) @ value).swapaxes(0, 1)
        x = x + attended.reshape(x.shape) @ weights[f"layers.{n}.attn.Wo"].T
        wide, gate = np.split(norm(x) @ weights[f"layers.{n}.mlp.Wi"].T, 2, 1)
        x = x + wide / (1 + np.exp(-wide)) * gate @ weights[f"layers.{n}.mlp.Wo"].T
    return norm(x)


@pytest.mark.parametrize("pooling", ["cls", "mean"])
@pytest.mark.parametrize(
    ("settings", "tolerance"),
    [({}, 1e-5), ({"batch_size": 5}, 1e-5), ({"precision": "int8"}, 0.05)],
)
def test_windows_and_skipped_rows_change_no_vector(tmp_path, pooling, settings, tolerance):
    weights = fake_modernbert(tmp_path, pooling)
    vocabulary = json.loads((tmp_path / "tokenizer.json").read_text())["model"]["vocab"]
    model = load_embedder(build_config({"embed_model": tmp_path, "embedding": settings}))
    for text, vector in zip(TEXTS, model.passages(TEXTS), strict=True):
        letters = ["##" * bool(n) + c for word in text.split() for n, c in enumerate(word)]
        own = states(weights, [vocabulary[token] for token in ["[CLS]", *letters, "[SEP]"]])
        expected = own[0] if pooling == "cls" else own.mean(0)
        assert abs(vector - expected / np.linalg.norm(expected)).max() < tolerance
