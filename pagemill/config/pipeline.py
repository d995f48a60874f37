"""The settings of how a run is spread over workers and replicas."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from pagemill.config.values import Count, Seconds


class Pipeline(Struct, frozen=True):
    range_pages: Count = 32
    commit_mb: Count = 64
    commit_seconds: Seconds = 30.0
    scratch: str | None = None
    runner: Literal["auto", "local", "ray"] = "auto"


class Serving(Struct, frozen=True):
    application: str | None = None
    min_replicas: Annotated[int, Meta(ge=0)] = 0
    max_replicas: Count | None = None
    wait_seconds: Seconds = 1200.0
