"""Decodes a manifest, and tells a plain list of names from a structured file.

What is unclear is refused, since a manifest's metadata may decide who sees what.
"""

import re
from typing import NamedTuple

import chardet

from pagemill.formats.registry import has_document_name
from pagemill.formats.text.encoding import LEGACY, UNICODE

ADVICE = 'save it as UTF-8 ("CSV UTF-8"), or name its encoding'
NO_TEXT = "save it as text, CSV, JSON Lines or Parquet"
_TABLE = "a table's row; a table needs a header with `uri` in its first ten rows, and commas, "
_TABLE += "semicolons or tabs"
_OTHER = "; save it as CSV, JSON Lines, Parquet, or text with only a name on each line"
_SHAPES = {
    f"JSON{_OTHER}": re.compile(r"""[\[\]{},\s]+$|[\[{][\[{\s]*["']|"[^"]*"\s*:"""),
    f"XML or HTML{_OTHER}": re.compile(r"<.*>$|<[!?]"),
    f"YAML or TOML{_OTHER}": re.compile(r"(?i)---$|- |\w+:$|uri\s*[:=]|\[\[\w+\]\]$"),
    _TABLE: re.compile(r'(?i).*\t|\|.*\|$|(.*[,;|]\s*)?"?uri"?(\s*[,;|]|\s*$)|uri\s[^.]*$'),
}
_DELIMITER = re.compile("[,;|]")
_URL_PARAMETERS = re.compile(r"https?://[^,|]*[?;]\S*=")


class Decoded(NamedTuple):
    text: str
    guess: str | None  # the legacy encoding that it was found to have


def decode(data: bytes, named: str | None) -> Decoded:
    """Decodes by the BOM, or as UTF-8 if valid, whatever is `named`. Raises ValueError."""
    found = chardet.detect(
        data,
        include_encodings=UNICODE if named else UNICODE + LEGACY,
        max_bytes=len(data) + 1,
        compat_names=False,
        no_match_encoding=None,
    )
    is_sure = found["confidence"] >= chardet.MINIMUM_THRESHOLD
    # It names no encoding for what begins like a binary file, as `MZ plan.pdf` does.
    encoding = (found["encoding"] if is_sure else named) or "utf-8"
    try:
        text = data.decode(encoding)
    except LookupError:
        raise ValueError(f"`manifest_encoding` is {named}, which is no known encoding") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        if is_sure and not found["encoding"]:
            raise ValueError(f"it is not UTF-8; {NO_TEXT}") from None
        if is_sure or named:
            raise ValueError(f"line {line} is not {encoding}; {ADVICE} rightly") from None
        raise ValueError(
            f"line {line} is not UTF-8, and its encoding cannot be told for sure; {ADVICE}, as in "
            "--set manifest_encoding=cp949 (Korean Windows; Japanese is cp932, Chinese gb18030 or "
            "cp950, Western cp1252)"
        ) from None
    if "\0" in text:
        raise ValueError(NO_TEXT)
    is_guess = is_sure and encoding in LEGACY and not data.isascii()
    return Decoded(text, encoding if is_guess else None)


def structure_of(line: str, *, is_first: bool) -> str | None:
    """Names the format that a line seems to be in, with a remedy. None for a file name."""
    if shape := next((shape for shape, form in _SHAPES.items() if form.match(line)), None):
        return shape
    *cells, last = (cell.strip(' "') for cell in _DELIMITER.split(line))
    if not cells or _URL_PARAMETERS.match(line):
        return None
    is_header = is_first and "://" not in line and not has_document_name(last)
    return _TABLE if is_header or any(map(has_document_name, cells)) else None
