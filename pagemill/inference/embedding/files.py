"""A model's files: in a folder, or on the Hugging Face hub at one revision."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from pagemill.errors import PagemillError, UsageError, describe

_DESCRIPTIONS = [
    "README.md",
    "config*.json",
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer*.json",
    "*Pooling/config.json",
]
_SHAPING_SUFFIXES = (".json", ".safetensors", ".onnx", ".onnx_data")


class ModelFiles:
    def __init__(self, name: str, revision: str | None = None) -> None:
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
            if path.suffix in _SHAPING_SUFFIXES and path.is_file():
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:40]

    def find(self, file: str) -> Path | None:
        return path if (path := self._folder / file).is_file() else None

    def weights(self, file: str) -> Path | None:
        """With the files whose names begin with its name, where ONNX keeps what is over 2 GB."""
        if not self._is_local:
            self._download([f"{file}*", "config.json"], self.revision)  # it warns if none match
        return self.find(file)

    def need(self, file: str) -> Path:
        if path := self.find(file):
            return path
        raise UsageError(f"the embedding model {self.name} has no {file}")

    def json(self, file: str) -> Any:
        """None if there is no such file."""
        path = self.find(file)
        try:
            return path and msgspec.json.decode(path.read_bytes())
        except msgspec.DecodeError as error:
            raise UsageError(f"{file} of the embedding model {self.name}: {error}") from None

    def _download(self, patterns: list[str], revision: str | None) -> Path:
        from huggingface_hub import errors, snapshot_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

        disable_progress_bars()
        try:
            return Path(snapshot_download(self.name, revision=revision, allow_patterns=patterns))
        except (errors.HFValidationError, errors.RepositoryNotFoundError):
            raise UsageError(
                f"the embedding model `{self.name}` is no folder, and no model that the "
                "Hugging Face hub gives you (a private one needs HF_TOKEN)"
            ) from None
        except Exception as error:
            raise PagemillError(
                f"cannot download the embedding model {self.name}: "
                f"{describe(error.__cause__ or error)}; with no hub, name a folder that holds it"
            ) from None
