"""Reads a model's files, from a folder or the hub, and the usage that they describe."""

import hashlib
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from pagemill.errors import PagemillError, UsageError, describe
from pagemill.inference.embedding.record import Metric

_DESCRIPTIONS = [
    "README.md",
    "config*.json",
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer*.json",
    "*Pooling/config.json",
]
_HASHED_SUFFIXES = (".json", ".safetensors", ".onnx", ".onnx_data")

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
NO_LIMIT = 1 << 20


class ModelFiles:
    def __init__(self, name: str, revision: str | None = None, section: str = "embedding") -> None:
        self.section = section  # of the settings, for messages
        folder = Path(name).expanduser().absolute()
        self._is_local = folder.is_dir()
        self.name = str(folder) if self._is_local else name
        self._folder = folder if self._is_local else self._download(_DESCRIPTIONS, revision)
        self.need("config.json")

    @cached_property
    def revision(self) -> str:
        """The hub's commit, or a digest of the folder."""
        if not self._is_local:
            return self._folder.name
        digest = hashlib.sha256()
        for path in sorted(self._folder.rglob("*")):
            if path.suffix in _HASHED_SUFFIXES and path.is_file():
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:40]

    def find(self, file: str) -> Path | None:
        return path if (path := self._folder / file).is_file() else None

    def weights(self, file: str) -> Path | None:
        """Fetches a weights file, and its companions in which ONNX keeps what is over 2 GB."""
        if not self._is_local:
            self._download([f"{file}*", "config.json"], self.revision)  # it warns if none match
        return self.find(file)

    def with_safetensors(self) -> Path | None:
        """The model's folder with all its safetensors files, if it has any."""
        if not self._is_local:
            self._download(["*.safetensors", "*.index.json", "config.json"], self.revision)
        return self._folder if any(self._folder.glob("*.safetensors")) else None

    def need(self, file: str) -> Path:
        if path := self.find(file):
            return path
        raise UsageError(f"the {self.section} model {self.name} has no {file}")

    def json(self, file: str) -> Any:
        """Returns the content of a JSON file, or None if there is no such file."""
        path = self.find(file)
        try:
            return path and msgspec.json.decode(path.read_bytes())
        except msgspec.DecodeError as error:
            raise UsageError(f"{file} of the model {self.name}: {error}") from None

    def readme(self) -> str:
        path = self.find("README.md")
        return path.read_text(encoding="utf-8", errors="replace") if path else ""

    def _download(self, patterns: list[str], revision: str | None) -> Path:
        from huggingface_hub import errors, snapshot_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

        disable_progress_bars()
        try:
            return Path(snapshot_download(self.name, revision=revision, allow_patterns=patterns))
        except (errors.HFValidationError, errors.RepositoryNotFoundError):
            raise UsageError(
                f"the {self.section} model `{self.name}` is no folder, and no model that the "
                "Hugging Face hub gives you (a private one needs HF_TOKEN)"
            ) from None
        except Exception as error:
            raise PagemillError(
                f"cannot download the {self.section} model {self.name}: "
                f"{describe(error.__cause__ or error)}; with no hub, name a folder that holds it"
            ) from None


class ModelCard(Struct, frozen=True):
    """How a model is to be used, by the files that sentence-transformers reads."""

    max_tokens: int = NO_LIMIT
    pooling: tuple[str, ...] = ("mean",)
    pools_prefix: bool = True
    normalize: bool = False
    lower_case: bool = False
    query_prefix: str = ""
    passage_prefix: str = ""
    metric: Metric = "cosine"
    kept_share: float = 1.0  # of a text's tokens, which only the fast preset lowers
    other_modules: tuple[str, ...] = ()  # which only a server can run


def read_card(files: ModelFiles) -> ModelCard:
    if not files.find("modules.json") and (base := _BASE_MODEL.search(files.readme())):
        files = ModelFiles(base[1])  # an ONNX export leaves these files with its original
    try:
        return _card(files)
    except (KeyError, TypeError, AttributeError) as error:
        raise UsageError(f"cannot understand the files of {files.name}: {error!r}") from None


def _card(files: ModelFiles) -> ModelCard:
    modules = {m["type"].rpartition(".")[2]: m["path"] for m in files.json("modules.json") or ()}
    pooling = files.json(f"{modules['Pooling']}/config.json") if "Pooling" in modules else {}
    usage = files.json("config_sentence_transformers.json") or {}
    transformer = files.json("sentence_bert_config.json") or {}
    query_prefix, passage_prefix = _prefixes(files, usage)
    return ModelCard(
        max_tokens=transformer.get("max_seq_length") or most_tokens(files),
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


def most_tokens(files: ModelFiles) -> int:
    tokenizer = (files.json("tokenizer_config.json") or {}).get("model_max_length", NO_LIMIT)
    config = files.json("config.json")
    places = config.get("max_position_embeddings", NO_LIMIT)
    if "roberta" in config.get("model_type", ""):  # its positions start after the padding's id
        places -= config.get("pad_token_id", 1) + 1
    return int(min(tokenizer, places))


def _prefixes(files: ModelFiles, usage: dict[str, Any]) -> tuple[str, str]:
    if prompts := usage.get("prompts"):
        default = prompts.get(usage.get("default_prompt_name"), "")
        passage = (prompts[name] for name in ("document", "passage", "corpus") if prompts.get(name))
        return prompts.get("query") or default, next(passage, default)
    for pair in _README_PREFIXES:
        if all(re.search(f"[\"']{prefix}", files.readme()) for prefix in pair):
            return pair
    return "", ""
