"""Which documents a search may see: conditions on their metadata, path and format."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from pagemill.config import StrPath
from pagemill.errors import UsageError
from pagemill.retrieval.paths import format_name, nfc
from pagemill.retrieval.ranges import OPERATORS, Ordered, ordered
from pagemill.retrieval.tags import tag
from pagemill.sources.source import printable

Pairs = Mapping[str, Any] | Iterable[tuple[str, Any]]
Names = StrPath | Iterable[StrPath]
LONGEST_PATTERN = 4096  # characters
_SIGNS = {">=": "gte", "<=": "lte", ">": "gt", "<": "lt"}


@dataclass(frozen=True)
class OneOf:
    key: str
    tags: tuple[str, ...]


@dataclass(frozen=True)
class Range:
    key: str
    bounds: tuple[tuple[str, Ordered], ...]  # such as ("gte", 2020)


@dataclass(frozen=True)
class InPath:
    pattern: str


@dataclass(frozen=True)
class InFormat:
    name: str


Condition = OneOf | Range | InPath | InFormat
Clause = tuple[Condition, ...]


@dataclass(frozen=True)
class Filter:
    """A document passes if it meets at least one condition of every clause."""

    clauses: tuple[Clause, ...] = ()
    is_owner: bool = False

    @classmethod
    def owner(cls) -> Self:
        """Lets every document through, even in an OUT that requires a filter."""
        return cls(is_owner=True)

    @classmethod
    def of(cls, where: Pairs = (), any: Pairs = (), path: Names = (), format: Names = ()) -> Self:
        """All of `where` must hold, one pair of `any`, one `path` and one `format`.

        Only `()` leaves one out. An empty list of alternatives is more likely a user who has no
        groups or folders, and must not see everything.
        """
        clauses: list[Clause] = []
        for key, values in _pairs("where", where):
            if not values:
                raise UsageError("each key of `where` needs a value, and a list may not be empty")
            clauses += [(_condition(key, value),) for value in values]
        alternatives: dict[str, tuple[Any, Iterable[Condition]]] = {
            "any": (any, (c for pair in _pairs("any", any) for c in _alternatives(*pair))),
            "path": (path, (InPath(_pattern(text)) for text in _names("path", path))),
            "format": (format, (InFormat(format_name(n)) for n in _names("format", format))),
        }
        for name, (given, conditions) in alternatives.items():
            if given is None or (isinstance(given, tuple) and not given):
                continue
            if not (clause := tuple(conditions)):
                raise UsageError(f"`{name}` is empty, so nothing could match; or leave it out")
            clauses.append(clause)
        return cls(tuple(clauses))

    def __and__(self, other: "Filter") -> "Filter":
        return Filter(
            tuple(dict.fromkeys(self.clauses + other.clauses)), self.is_owner or other.is_owner
        )

    def __bool__(self) -> bool:
        return bool(self.clauses)

    @property
    def keys(self) -> list[str]:
        conditions = (condition for clause in self.clauses for condition in clause)
        return list(dict.fromkeys(c.key for c in conditions if isinstance(c, OneOf | Range)))

    def unconstrained(self, required: Collection[str]) -> list[str]:
        """Returns the required keys that it leaves open, as an alternative on another key does."""
        constrained: set[str | None] = set()
        for clause in self.clauses:
            keys = {c.key if isinstance(c, OneOf | Range) else None for c in clause}
            if keys.issubset(required):
                constrained |= keys
        return [] if self.is_owner else [key for key in required if key not in constrained]


def parse_condition(text: str) -> tuple[str, Any]:
    """Parses `KEY=VALUE`, or a bound such as `year>=2020`. A value may hold any sign."""
    bound = re.fullmatch(r"([^=]*?)([<>]=?)([^<>=]*)", text)
    key, equals, value = text.partition("=")
    if bound and bound[1].strip():
        pair = bound[1].strip(), {_SIGNS[bound[2]]: bound[3].strip()}
        _condition(*pair)
        return pair
    if bound or not (equals and key.strip()):
        raise UsageError(f"a filter takes KEY=VALUE, or a bound as in year>=2020, not `{text}`")
    return key.strip(), value.strip()


def _pairs(name: str, pairs: Pairs | None) -> Iterator[tuple[str, list[Any]]]:
    shape = f"`{name}` takes a mapping of keys to values, or (key, value) pairs"
    if isinstance(pairs, str) or not isinstance(pairs or (), Iterable):
        raise UsageError(shape)
    for pair in pairs.items() if isinstance(pairs, Mapping) else pairs or ():
        if not (isinstance(pair, list | tuple) and len(pair) == 2 and isinstance(pair[0], str)):
            raise UsageError(shape)
        key, value = pair
        is_one = isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable)
        yield nfc(_encodable(key)), [value] if is_one else list(value)


def _alternatives(key: str, values: list[Any]) -> list[OneOf | Range]:
    return [_condition(key, value) for value in values] or [OneOf(key, ())]


def _condition(key: str, value: Any) -> OneOf | Range:
    if not isinstance(value, Mapping):
        return OneOf(key, (tag(key, value),))
    if not value or value.keys() - OPERATORS.keys():
        raise UsageError(f"a range of `{key}` takes {', '.join(OPERATORS)}, as in {{'gte': 2020}}")
    bounds = []
    for name, given in value.items():
        if (bound := ordered(given)) is None:
            raise UsageError(
                f"a range of `{key}` takes a number or a date such as 2024-01-31, not `{given}`"
            )
        bounds.append((name, bound))
    return Range(key, tuple(bounds))


def _names(name: str, given: Names) -> Iterator[str]:
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    for each in [given] if is_one else given:  # type: ignore[union-attr]
        if not (isinstance(each, str | os.PathLike) and os.fspath(each).strip()):
            raise UsageError(f"`{name}` takes text that is not empty, not {each!r}")
        yield _encodable(os.fspath(each))


def _encodable(text: str) -> str:
    try:
        return printable(text)
    except UnicodeEncodeError:
        raise UsageError(f"a filter holds {text!a}, which is not valid text") from None


def _pattern(text: str) -> str:
    if len(text) > LONGEST_PATTERN:
        raise UsageError(f"a `path` may have {LONGEST_PATTERN} characters at most")
    return "/".join(part for part in nfc(text).split("/") if part not in ("", ".")) or "**"
