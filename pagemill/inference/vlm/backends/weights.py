"""Finds a model's weights in a folder, or on the Hugging Face hub through this node's cache."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pagemill.config import EngineSettings
from pagemill.errors import PagemillError, describe
from pagemill.inference.vlm.adapter import Adapter

# No pickles, which run code when they load, and none of a model card's pictures.
FILES = ["*.json", "*.safetensors", "*.txt", "*.jinja", "*.model", "*.tiktoken"]
_COMMIT = re.compile(r"[0-9a-f]{40}")


def current_revision(adapter: Adapter, settings: EngineSettings) -> str | None:
    """Returns the commit that `engine.revision`, or else main, names. A folder has none."""
    if settings.weights or _COMMIT.fullmatch(settings.revision or ""):
        return settings.revision
    with _from_hub(adapter, settings) as repo:
        from huggingface_hub import hf_hub_download

        # The cache keeps each commit's files in a folder of its name, and answers offline too.
        return Path(hf_hub_download(repo, "config.json", revision=settings.revision)).parent.name


def weights_folder(adapter: Adapter, settings: EngineSettings) -> str:
    if settings.weights:
        folder = Path(settings.weights).expanduser().absolute()
        if not (folder / "config.json").is_file():
            raise PagemillError(f"`engine.weights` is {folder}, which holds no config.json here")
        return str(folder)
    with _from_hub(adapter, settings) as repo:
        from huggingface_hub import snapshot_download

        files = FILES + ["*.py"] * settings.trust_remote_code
        return str(snapshot_download(repo, revision=settings.revision, allow_patterns=files))


@contextmanager
def _from_hub(adapter: Adapter, settings: EngineSettings) -> Iterator[str]:
    repo = adapter.repo(settings)
    try:
        yield repo
    except Exception as error:
        raise PagemillError(
            f"cannot get {repo} at {settings.revision or 'main'} from the hub or its cache; "
            f"download it elsewhere and name the folder in `engine.weights`. {describe(error)}"
        ) from None
