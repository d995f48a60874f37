"""Fingerprints, which tell whether today's settings and code would store a document differently.

A fingerprint is a digest of the settings, and then the version of the code.
"""

import pyarrow.compute as pc

from pagemill.chunking.chunker import CHUNKER_VERSION
from pagemill.config import Config
from pagemill.errors import Code
from pagemill.formats.registry import FORMATS, REGISTRY_VERSION

FINGERPRINTS = ("reading_fingerprint", "chunking_fingerprint", "embedding_fingerprint")
_HAS_TEXT = pc.field("status") != "failed"


def reading_fingerprint(config: Config, reader_version: str | None) -> str:
    """`reader_version` is None for a file that did not open."""
    return f"{config.reading_fingerprint}/{reader_version or REGISTRY_VERSION}"


def current_reading_fingerprints(config: Config) -> list[str]:
    return [reading_fingerprint(config, format.version) for format in FORMATS]


def chunking_fingerprint(config: Config) -> str:
    return f"{config.chunking_fingerprint}/{CHUNKER_VERSION}"


def has_stale_blocks(config: Config) -> pc.Expression:
    return ~pc.field("reading_fingerprint").isin(current_reading_fingerprints(config))


def predates_formats() -> pc.Expression:
    """Selects the files and archives in which an older release found a format that it lacked."""
    versions = "|".join([REGISTRY_VERSION, *(format.version for format in FORMATS)])
    is_current = pc.match_substring_regex(pc.field("reading_fingerprint"), f"/({versions})$")
    was_refused = pc.field("error_code").isin([Code.UNSUPPORTED.value, Code.WRONG_FORMAT.value])
    is_archive = _HAS_TEXT & (pc.field("page_count") == 0)
    return (was_refused | is_archive) & ~is_current


def has_stale_chunks(config: Config) -> pc.Expression:
    return _HAS_TEXT & (pc.field("chunking_fingerprint") != chunking_fingerprint(config))


def is_stale(config: Config) -> pc.Expression:
    return (_HAS_TEXT & has_stale_blocks(config)) | has_stale_chunks(config)
