"""A document's `relative_path`, as filters and keyword search see it."""

import re
import unicodedata

from pagemill.formats.registry import FORMATS, extension, has_document_name

_GLOB_PART = re.compile(r"\\[*?\\]|\*\*/|\*\*|.", re.S)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_SAME_FORMAT = {"jpeg": "jpg", "tiff": "tif", "htm": "html", "markdown": "md"}
_READERS = {format.version.rpartition("-")[0] for format in FORMATS}


def nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def searchable_name(path: str) -> str:
    """Returns the folders and the file's name, without its extension or an archive's."""
    parts = nfc(path).split("/")
    return "/".join(p[: -len(extension(p))] if has_document_name(p) else p for p in parts)


def format_name(text: str) -> str:
    """Returns the format that an extension, or a file's name, ends in."""
    name = text.rpartition(".")[2].strip().lower()
    return _SAME_FORMAT.get(name, name)


def format_of(path: str) -> str:
    name = path.rpartition("/")[2]
    return format_name(name) if "." in name else ""


def detected_format(path: str, reading_fingerprint: str | None) -> str:
    """Returns what a file such as `download` or `get.php` was read as, if its name does not say."""
    reader = (reading_fingerprint or "").partition("/")[2].rpartition("-")[0]
    return reader if reader in _READERS and not has_document_name(path) else ""


def glob_regex(pattern: str) -> str:
    """Returns an RE2 pattern for the paths that a folder or glob names, and all below them.

    Brackets are plain text: many folders are named like `[2024] reports`, and `team[1]` must not
    let `team1` through.
    """
    if pattern.startswith("*") and "/" not in pattern:
        pattern = f"**/{pattern}"
    parts = (
        _WILDCARDS.get(part) or rf"\x{{{ord(part[-1]):x}}}" for part in _GLOB_PART.findall(pattern)
    )
    return f"(?s)^{''.join(parts)}(?:/.*)?$"
