"""The `engine` section: how a model's weights are run (docs/models/README.md)."""

from typing import Any, Literal

from msgspec import Struct

from pagemill.config.values import Count, Seconds, changed


class EngineSettings(Struct, frozen=True):
    name: Literal["vllm", "transformers"] | None = None
    device: Literal["gpu", "cpu"] = "gpu"
    concurrency: Count | None = None
    arguments: str = ""
    weights: str | None = None
    revision: str | None = None
    trust_remote_code: bool = False
    served_name: str | None = None
    timeout_seconds: Seconds = 600.0
    outage_seconds: Seconds = 120.0
    version: str | None = None
    page_mode: str | None = None
    min_pixels: Count | None = None
    max_pixels: Count | None = None
    max_tokens: Count | None = None

    @property
    def asking(self) -> dict[str, Any]:
        """What changes how a model is asked."""
        return changed(self, "version", "page_mode", "min_pixels", "max_pixels", "max_tokens")

    @property
    def shaping(self) -> dict[str, Any]:
        """What changes a model's text."""
        return self.asking | changed(self, "weights", "revision")
