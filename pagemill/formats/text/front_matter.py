"""Finds the YAML or TOML fields at the top of a Markdown file."""

import re
import tomllib
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from pagemill.document import clean_text

LONGEST = 100_000  # characters

_FENCED = re.compile(
    r"---[ \t]*\n(?P<yaml>(?s:.*?)\n)??(?:---|\.\.\.)[ \t]*$"
    r"|\+\+\+[ \t]*\n(?P<toml>(?s:.*?)\n)\+\+\+[ \t]*$",
    re.MULTILINE,
)
_KEY = r"(?:[^\s#*>!\[|`<-]\S*?(?: \S+?){0,3}) ?:(?!\S)"
# By their lines, since editors take much that is not valid YAML. A rule may be followed by text.
_YAML_FIELDS = re.compile(
    rf"(?:#.*\n|[ \t]*\n)*+{_KEY}.*\n(?:(?:{_KEY}|[ \t#\]}}]|-(?!\S)).*\n|\n)*+"
)


class FrontMatter(NamedTuple):
    text: str = ""
    title: str | None = None
    end: int = 0


def front_matter(text: str) -> FrontMatter:
    found = _FENCED.match(text, 0, LONGEST)
    if not found:
        return FrontMatter()
    fields: Any = None
    with suppress(yaml.YAMLError, tomllib.TOMLDecodeError, RecursionError):
        if found["toml"]:
            fields = tomllib.loads(found["toml"])
        elif found["yaml"]:
            fields = yaml.load(found["yaml"], yaml.BaseLoader)  # makes strings, and no objects
    is_mapping = isinstance(fields, dict)
    title = fields.get("title") if is_mapping else None
    if not (title or (is_mapping and found["toml"]) or _YAML_FIELDS.fullmatch(found["yaml"] or "")):
        return FrontMatter()
    title = " ".join(clean_text(title).split()) if isinstance(title, str) else ""
    return FrontMatter(clean_text(found["yaml"] or found["toml"]), title or None, found.end())
