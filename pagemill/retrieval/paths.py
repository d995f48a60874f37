"""Matches a document's `relative_path` by folder, glob and format."""

import re
import unicodedata
from functools import lru_cache

_GLOB_PART = re.compile(r"\*\*/|\*\*|[*?]|\[!?[^\]/]+\]|.", re.S)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_SAME_FORMAT = {"jpeg": "jpg", "tiff": "tif", "htm": "html", "markdown": "md"}


def normal_path(path: str) -> str:
    return unicodedata.normalize("NFC", path)


def format_name(text: str) -> str:
    """Returns the format that an extension, or a file's name, ends in."""
    name = text.rpartition(".")[2].lower()
    return _SAME_FORMAT.get(name, name)


def format_of(path: str) -> str:
    name = path.rpartition("/")[2]
    return format_name(name) if "." in name else ""


@lru_cache(256)
def glob_regex(pattern: str) -> re.Pattern[str]:
    """Matches the paths that the glob names, and those below them."""
    parts = [_part_regex(part) for part in _GLOB_PART.findall(pattern)]
    return re.compile(f"{''.join(parts)}(?:/.*)?", re.S)


def _part_regex(part: str) -> str:
    return _WILDCARDS.get(part) or re.escape(part)
