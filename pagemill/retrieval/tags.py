"""Metadata as `key=value` tags, so that a filter means the same in every database."""

import hashlib
import unicodedata
from collections.abc import Mapping
from typing import Any

LONGEST_TAG = 200  # characters; databases limit the keys of an index


def tags_of(metadata: Mapping[str, Any]) -> list[str]:
    """Returns a tag for each value, or for each item of a list."""
    return [
        tag(key, item)
        for key, value in metadata.items()
        for item in (value if isinstance(value, list) else [value])
    ]


def tag(key: str, value: Any) -> str:
    if isinstance(value, bool):
        value = str(value).lower()
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    text = unicodedata.normalize("NFC", f"{tag_prefix(key)}{value}")
    if len(text) > LONGEST_TAG or not text.isprintable():
        return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
    return text


def tag_prefix(key: str) -> str:
    return key.replace("%", "%25").replace("=", "%3D") + "="
