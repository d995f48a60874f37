"""The settings of the embedding and reranking models."""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from pagemill.config.values import Count, Seconds, non_defaults
from pagemill.errors import UsageError

Precision = Literal["int8", "float32"]

_PLAIN_URL = re.compile(r"https?://[^\s/@?#]+(/[^\s?#]*)?")


class Embedding(Struct, frozen=True):
    gpu: bool = False
    endpoint: str | None = None
    served_name: str | None = None
    batch_size: Count | None = None
    wait_seconds: Seconds = 60.0
    query_prefix: str | None = None
    passage_prefix: str | None = None
    precision: Precision | None = (
        None  # unless given: OUT's, or int8 if the model is known to bear it
    )

    def __post_init__(self) -> None:
        if self.endpoint is not None and not _PLAIN_URL.fullmatch(self.endpoint):
            raise UsageError(
                "`embedding.endpoint` must be an http(s) URL with no password or query, such as "
                "http://127.0.0.1:8000/v1; a key goes in PAGEMILL_EMBED_API_KEY"
            )

    @property
    def output_settings(self) -> dict[str, Any]:
        """The settings that change the vectors, besides `embed_model`."""
        return non_defaults(self, "query_prefix", "passage_prefix")


class Reranking(Struct, frozen=True):
    model: str | None = None  # a hub id or a folder
    max_tokens: Annotated[int, Meta(ge=16)] | None = None  # of a query and a passage together
    precision: Precision | None = None
