"""Tells a list of names from a structured file, whose every line would be taken for a name."""

import re

from pagemill.formats.registry import has_document_name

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


def structure_of(line: str, *, is_first: bool) -> str | None:
    """What the line is if it is no name, with the remedy. A file may yet be called so."""
    if shape := next((shape for shape, form in _SHAPES.items() if form.match(line)), None):
        return shape
    *cells, last = (cell.strip(' "') for cell in _DELIMITER.split(line))
    if not cells or _URL_PARAMETERS.match(line):
        return None
    is_header = is_first and "://" not in line and not has_document_name(last)
    return _TABLE if is_header or any(map(has_document_name, cells)) else None
