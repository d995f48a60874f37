"""Reads a file of keys, each bound to a filter. Whatever is in doubt there stops the start."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from pagemill.errors import UsageError
from pagemill.retrieval.filters import Filter

_FILTERS = ("where", "any", "path", "format")
_FIELDS = ("key", *_FILTERS, "all")


class BoundKey(NamedTuple):
    key: str
    filter: Filter


def read_keys(path: str) -> dict[str, BoundKey]:
    """Returns the keys by name. No message quotes the file, which is full of secrets."""
    try:
        entries = yaml.load(Path(path).read_bytes(), _Loader)
        if not (entries and isinstance(entries, dict)):
            raise UsageError("it must hold names, each with a `key` and a filter")
        return {name: _bound_key(name, entry) for name, entry in entries.items()}
    except OSError as error:
        cause = error.strerror
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"it is not YAML{f' at line {mark.line + 1}' if mark else ''}"
    except UsageError as error:
        cause = str(error)
    raise UsageError(f"cannot use the keys in {path}: {cause}")


def _bound_key(name: str, entry: Any) -> BoundKey:
    if not (name and isinstance(entry, dict) and isinstance(entry.get("key"), str)):
        raise UsageError("each name needs a `key` and a filter, indented below it")
    if unknown := [field for field in entry if field not in _FIELDS]:
        raise UsageError(f"`{name}` has `{unknown[0]}`, which is none of {', '.join(_FIELDS)}")
    if empty := [field for field, value in entry.items() if _has_empty(value)]:
        raise UsageError(f"the `{empty[0]}` of `{name}` is empty, or holds something empty")
    given = {field: entry[field] for field in _FILTERS if field in entry}
    if entry.get("all") != (None if given else "true"):
        raise UsageError(f"`{name}` needs either a filter ({', '.join(_FILTERS)}) or `all: true`")
    try:
        return BoundKey(entry["key"], Filter.of(**given) if given else Filter.owner())
    except UsageError as error:
        raise UsageError(f"`{name}`: {error}") from None


def _has_empty(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return not value or any(map(_has_empty, value.values() if isinstance(value, dict) else value))


class _Loader(yaml.BaseLoader):
    """Leaves values as text, and refuses a repeated name, where YAML would drop a condition."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        mapping: Mapping[Any, Any] = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            raise UsageError(f"a name is repeated in the block at line {node.start_mark.line + 1}")
        return mapping
