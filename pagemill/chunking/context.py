"""What `embed_text` says before a chunk's own text."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from pagemill.chunking.tokens import Count
from pagemill.document import Document

CONTEXT_SHARE = 4  # the names and headings take at most a quarter of a chunk
OUTER_SHARE = 16  # and outer headings, which say least, are left out of a line longer than this
NEAR_HEADINGS = 2

_PLURAL = re.compile(r"\b[a-z]{2,}[a-hj-rtv-z]s\b")  # not `business`, `status` or `basis`
_ENDINGS = re.compile(r"(?<=ss|sh|ch)es$|(?<=x)es$|s$")


def names_of(document: Document) -> tuple[str, ...]:
    """A file's name often says whose it is and of what year, where a cover says only its kind."""
    stem = " ".join(PurePosixPath(document.relative_path).stem.replace("_", " ").split())
    return tuple(dict.fromkeys(filter(None, (stem, document.title))))


def trail(
    names: tuple[str, ...],
    headings: tuple[str, ...],
    own: tuple[str, ...],
    count: Count,
    limit: int,
) -> str:
    """`own` are the headings that the chunk's text holds itself."""
    path = [heading for heading in headings if heading not in names]
    while len(path) > NEAR_HEADINGS and count(" > ".join([*names, *path])) > limit // OUTER_SHARE:
        path.pop(0)
    steps = [*names, *(heading for heading in path if heading not in own)]
    while steps and count(" > ".join(steps)) > limit // CONTEXT_SHARE:
        steps.pop(0)
    return " > ".join(steps)


def singulars(texts: Iterable[str]) -> list[str]:
    """Prose names its subject in many forms, but a table once, and mostly in the plural. A keyword
    search that does not stem would not find `Spare Parts` by `spare part`."""
    plurals = dict.fromkeys(_PLURAL.findall(" ".join(texts).lower()))
    return [p[:-3] + "y" if p.endswith("ies") else _ENDINGS.sub("", p) for p in plurals]
