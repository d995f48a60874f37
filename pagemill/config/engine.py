"""The `engine` section: how a model's weights are run."""

from typing import Any

from msgspec import Struct

from pagemill.config.values import changed


class EngineSettings(Struct, frozen=True):
    @property
    def shaping(self) -> dict[str, Any]:
        """What changes a model's text."""
        return changed(self)
