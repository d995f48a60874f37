"""The settings of the embedding and reranking models."""

import re
import shlex
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct

from pagemill.config.values import Count, Seconds, non_defaults
from pagemill.errors import UsageError

Precision = Literal["int8", "float32"]

_PLAIN_URL = re.compile(r"https?://[^\s/@?#]+(/[^\s?#]*)?")


class EncoderSettings(Struct, frozen=True):
    """Where and how the embedder or the reranker runs."""

    section: ClassVar[str]
    key_variable: ClassVar[str]

    gpu: bool = False
    endpoint: str | None = None
    served_name: str | None = None
    batch_size: Count | None = None
    wait_seconds: Seconds = 60.0
    precision: Precision | None = None  # on a CPU; unless given, int8 where it is known to be safe
    application: str | None = None  # a Serve application that others use too
    max_replicas: Count | None = None
    arguments: str = ""  # vLLM's

    def __post_init__(self) -> None:
        if self.endpoint is not None and not _PLAIN_URL.fullmatch(self.endpoint):
            raise UsageError(
                f"`{self.section}.endpoint` must be an http(s) URL with no password or query, such "
                f"as http://127.0.0.1:8000/v1; a key goes in {self.key_variable}"
            )
        try:
            shlex.split(self.arguments)
        except ValueError as error:
            raise UsageError(f"wrong value for `{self.section}.arguments`: {error}") from None

    @property
    def needs_gpu(self) -> bool:
        """Whether this run or server must find a GPU for it."""
        return self.gpu and not (self.endpoint or self.application)

    @property
    def is_served(self) -> bool:
        """Whether it runs in Serve replicas, for a command that uses Ray."""
        return self.needs_gpu or bool(self.application)

    @property
    def on_cpu(self) -> bool:
        return not (self.gpu or self.endpoint or self.application)


class Embedding(EncoderSettings, frozen=True):
    section: ClassVar[str] = "embedding"
    key_variable: ClassVar[str] = "PAGEMILL_EMBED_API_KEY"

    query_prefix: str | None = None
    passage_prefix: str | None = None

    @property
    def output_settings(self) -> dict[str, Any]:
        """The settings that change the vectors, besides `embed_model`."""
        return non_defaults(self, "query_prefix", "passage_prefix")


class Reranking(EncoderSettings, frozen=True):
    section: ClassVar[str] = "reranking"
    key_variable: ClassVar[str] = "PAGEMILL_RERANK_API_KEY"

    model: str | None = None  # a hub id or a folder
    max_tokens: Annotated[int, Meta(ge=16)] | None = None  # of a query and a passage together
