"""How a model's makers say that it is used, from the files that sentence-transformers reads."""

import re
from typing import Any

from msgspec import Struct

from pagemill.errors import UsageError
from pagemill.inference.embedding.files import ModelFiles
from pagemill.inference.embedding.record import Metric

_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_METRICS: dict[str, Metric] = {"dot": "dot", "dot_product": "dot", "euclidean": "euclidean"}
# The E5 and Nomic families give their prefixes only in the README's examples.
_README_PREFIXES = (("query: ", "passage: "), ("search_query: ", "search_document: "))
_BASE_MODEL = re.compile(r"^base_model:\s*(?:-\s*)?([\w.-]+/[\w.-]+)", re.M)
_NO_LIMIT = 1 << 20


class Card(Struct, frozen=True):
    max_tokens: int = _NO_LIMIT
    pooling: tuple[str, ...] = ("mean",)
    pools_prefix: bool = True
    normalize: bool = False
    lower_case: bool = False
    query_prefix: str = ""
    passage_prefix: str = ""
    metric: Metric = "cosine"
    other_modules: tuple[str, ...] = ()  # which only a server can run


def read_card(files: ModelFiles) -> Card:
    if not files.find("modules.json") and (base := _BASE_MODEL.search(_readme(files))):
        files = ModelFiles(base[1])  # an ONNX export leaves these files with its original
    try:
        return _card(files)
    except (KeyError, TypeError, AttributeError) as error:
        raise UsageError(f"cannot understand the files of {files.name}: {error!r}") from None


def _card(files: ModelFiles) -> Card:
    modules = {m["type"].rpartition(".")[2]: m["path"] for m in files.json("modules.json") or ()}
    pooling = files.json(f"{modules['Pooling']}/config.json") if "Pooling" in modules else {}
    usage = files.json("config_sentence_transformers.json") or {}
    transformer = files.json("sentence_bert_config.json") or {}
    query_prefix, passage_prefix = _prefixes(files, usage)
    return Card(
        max_tokens=transformer.get("max_seq_length") or _most_tokens(files),
        pooling=_pooling_modes(pooling),
        pools_prefix=pooling.get("include_prompt", True),
        normalize="Normalize" in modules,
        lower_case=transformer.get("do_lower_case", False),
        query_prefix=query_prefix,
        passage_prefix=passage_prefix,
        metric=_METRICS.get(usage.get("similarity_fn_name", ""), "cosine"),
        other_modules=tuple(sorted(modules.keys() - {"Transformer", "Pooling", "Normalize"})),
    )


def _pooling_modes(pooling: dict[str, Any]) -> tuple[str, ...]:
    modes = pooling.get("pooling_mode") or [m for f, m in _POOLING_FLAGS.items() if pooling.get(f)]
    return (modes,) if isinstance(modes, str) else tuple(modes) or ("mean",)


def _most_tokens(files: ModelFiles) -> int:
    tokenizer = (files.json("tokenizer_config.json") or {}).get("model_max_length", _NO_LIMIT)
    return int(min(tokenizer, files.json("config.json").get("max_position_embeddings", _NO_LIMIT)))


def _prefixes(files: ModelFiles, usage: dict[str, Any]) -> tuple[str, str]:
    if prompts := usage.get("prompts"):
        default = prompts.get(usage.get("default_prompt_name"), "")
        passage = (prompts[name] for name in ("document", "passage", "corpus") if prompts.get(name))
        return prompts.get("query") or default, next(passage, default)
    readme = _readme(files)
    for pair in _README_PREFIXES:
        if all(re.search(f"[\"']{prefix}", readme) for prefix in pair):
            return pair
    return "", ""


def _readme(files: ModelFiles) -> str:
    path = files.find("README.md")
    return path.read_text(encoding="utf-8", errors="replace") if path else ""
