"""The settings of `ingest --watch`."""

from typing import Annotated

from msgspec import Meta, Struct

from pagemill.config.values import Seconds


class Watching(Struct, frozen=True):
    list_seconds: Seconds | None = None  # unless given: by how long a listing takes
    settle_seconds: Seconds = 1.0
    warm_seconds: Seconds = 300.0
    retain_seconds: Seconds = 600.0
    stall_seconds: Seconds = 1800.0  # more than `serving.wait_seconds`, for a GPU node to start
    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] | None = None
