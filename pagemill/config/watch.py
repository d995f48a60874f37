"""The settings of `ingest --watch`."""

from msgspec import Struct

from pagemill.config.values import Seconds


class Watching(Struct, frozen=True):
    list_seconds: Seconds = 60.0
