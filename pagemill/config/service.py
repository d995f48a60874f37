"""The settings of the upload service."""

from msgspec import Struct

from pagemill.config.values import Count, Seconds


class Service(Struct, frozen=True):
    upload_mb: Count = 256
    upload_seconds: Seconds = 600.0
    queue: Count = 64
    keep_seconds: Seconds = 3600.0
    keep_mb: Count = 4096
    folder: str | None = None
