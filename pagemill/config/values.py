"""The kinds of value that settings take."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0, le=1e6)]
Share = Annotated[float, Meta(ge=0, le=1)]


def non_defaults(section: Struct, *names: str) -> dict[str, Any]:
    """Returns the named settings that differ from their defaults.

    A fingerprint holds only these, so that a new setting makes nothing stale.
    """
    values, defaults = msgspec.to_builtins(section), msgspec.to_builtins(type(section)())
    return {name: values[name] for name in names if values[name] != defaults[name]}
