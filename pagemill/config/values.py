"""The kinds of value that settings have."""

import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

Settings = Mapping[str, Any]
StrPath = str | os.PathLike[str]
Count = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0, le=1e6)]
Share = Annotated[float, Meta(ge=0, le=1)]
Ocr = Literal["auto", "off", "always"]
Redo = Literal["failed", "partial", "stale", "all"]


def changed(section: Struct, *names: str) -> dict[str, Any]:
    """Those of the named settings that are not at their defaults.

    A fingerprint holds only these, so that a new setting makes nothing stale.
    """
    values, defaults = msgspec.to_builtins(section), msgspec.to_builtins(type(section)())
    return {name: values[name] for name in names if values[name] != defaults[name]}
