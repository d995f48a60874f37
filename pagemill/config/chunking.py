"""The `chunking` and `embedding` sections."""

import re
from typing import Annotated, Any

from msgspec import Meta, Struct

from pagemill.config.values import Count, Seconds, changed
from pagemill.errors import UsageError

_PLAIN_URL = re.compile(r"https?://[^\s/@?#]+(/[^\s?#]*)?")


class Chunking(Struct, frozen=True):
    max_tokens: Annotated[int, Meta(ge=16)] = 400

    @property
    def shaping(self) -> dict[str, Any]:
        """What changes the chunks."""
        return {"max_tokens": self.max_tokens}


class Visibility(Struct, frozen=True):
    """What chunks, titles, Markdown and HTML hold besides the text that a page shows."""

    hidden: bool = False
    notes: bool = True  # a speaker's, and comments


AS_SEEN = Visibility()


class Embedding(Struct, frozen=True):
    gpu: bool = False
    endpoint: str | None = None
    served_name: str | None = None
    batch_size: Count | None = None
    wait_seconds: Seconds = 60.0
    query_prefix: str | None = None
    passage_prefix: str | None = None

    def __post_init__(self) -> None:
        if self.endpoint is not None and not _PLAIN_URL.fullmatch(self.endpoint):
            raise UsageError(
                "`embedding.endpoint` must be an http(s) URL with no password or query, such as "
                "http://127.0.0.1:8000/v1; a key goes in PAGEMILL_EMBED_API_KEY"
            )

    @property
    def shaping(self) -> dict[str, Any]:
        """What changes the vectors, besides `embed_model`."""
        return changed(self, "query_prefix", "passage_prefix")
