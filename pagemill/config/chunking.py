"""The `chunking` and `embedding` sections."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from pagemill.config.values import changed


class Chunking(Struct, frozen=True):
    max_tokens: Annotated[int, Meta(ge=16)] = 400

    @property
    def shaping(self) -> dict[str, Any]:
        """What changes the chunks."""
        return {"max_tokens": self.max_tokens}


class Embedding(Struct, frozen=True):
    @property
    def shaping(self) -> dict[str, Any]:
        """What changes the vectors, besides `embed_model`."""
        return changed(self)
