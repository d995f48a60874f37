"""Builds a `Config` from YAML files, flags and Python keywords."""

import difflib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from pagemill.config.languages import beyond_default_model, language_codes
from pagemill.config.scopes import check_scope
from pagemill.config.settings import CPU_MODELS, Config, Settings, StrPath
from pagemill.errors import UsageError, describe


def build_config(*layers: Settings) -> Config:
    """Merges the layers; later ones win. A key may be nested or dotted (`{"a.b": 1}`)."""
    known = dict(_flatten(msgspec.to_builtins(Config())))
    nested: dict[str, Any] = {}
    for layer in layers:
        flat = _with_language(dict(_flatten(layer)), nested.get("model"))
        _drop_former_engine(nested, flat)
        for key, value in flat.items():
            if key == "embed_model" and value:
                nested.setdefault("embed", True)
            if key not in known:
                raise UsageError(_unknown_key_message(key, list(known)))
            section, _, name = key.rpartition(".")
            (nested.setdefault(section, {}) if section else nested)[name] = value
    try:
        return msgspec.convert(nested, Config, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(_wrong_value_message(error)) from None


def _drop_former_engine(nested: dict[str, Any], layer: dict[str, Any]) -> None:
    """Drops what was stored for a model when a layer chooses another model or version."""
    engine = nested.get("engine", {})
    if "model" in nested and layer.get("model", nested["model"]) != nested["model"]:
        engine.clear()
        nested.pop("layout_model", None)
        if layer["model"] in CPU_MODELS:
            nested.pop("cascade", None)
    elif layer.get("engine.version", engine.get("version")) != engine.get("version"):
        engine.pop("revision", None)
        engine.pop("weights", None)


def _with_language(layer: dict[str, Any], model: str | None) -> dict[str, Any]:
    """Normalizes `lang`, and chooses Tesseract for a language that the default model lacks."""
    if "lang" not in layer:
        return layer
    typed = layer["lang"] or ""
    codes = language_codes(typed if isinstance(typed, list | tuple) else str(typed))
    if model in (None, Config().model) and beyond_default_model(codes):
        layer = {"model": "tesseract"} | layer
    return layer | {"lang": codes}


def given_settings(file: StrPath | None, overrides: Settings, call: str | None = None) -> Settings:
    """Returns the settings of a YAML file with `overrides` on top.

    Commands share a file, so it may hold any setting. An override must apply to `call`.
    """
    settings = dict(_flatten(_read_yaml(Path(file)))) if file is not None else {}
    if password := os.environ.get("PAGEMILL_PASSWORD"):
        settings.setdefault("password", password)
    typed = dict(_flatten(overrides))
    if call:
        config = build_config(settings | typed)
        values, usual = (dict(_flatten(msgspec.to_builtins(c))) for c in (config, Config()))
        changed = [key for key in typed if values[key] != usual[key]]
        check_scope(call, changed, is_dry_run=config.dry_run)
    return settings | typed


def _read_yaml(path: Path) -> Settings:
    import yaml

    try:
        # BaseLoader leaves scalars as text for `Config` to type: YAML's own rules would turn
        # `ocr: off` into False.
        loaded = yaml.load(path.read_bytes(), yaml.BaseLoader) or {}
    except (OSError, yaml.YAMLError) as error:
        raise UsageError(f"cannot read the config {path}: {describe(error)}") from None
    if not isinstance(loaded, dict):
        raise UsageError(f"the config {path} must hold `key: value` lines")
    settings = {key: value for key, value in _flatten(loaded) if value != ""}
    try:
        build_config(settings)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    return settings


def _flatten(settings: Settings, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        elif isinstance(value, os.PathLike):
            yield f"{prefix}{key}", os.fspath(value)
        else:
            yield f"{prefix}{key}", None if value in ("null", "~") else value


def _unknown_key_message(key: str, known: list[str]) -> str:
    members = [name for name in known if name.startswith(f"{key}.")]
    if members:
        return f"`{key}` is a section, not a setting; it holds {', '.join(members)}"
    # A right name in the wrong section is as common as a misspelling.
    spellings = {name.rpartition(".")[2]: name for name in known} | {name: name for name in known}
    for attempt in (key, key.rpartition(".")[2]):
        if close := difflib.get_close_matches(attempt.lower(), spellings, n=1):
            return f"unknown setting `{key}`; did you mean `{spellings[close[0]]}`?"
    return f"unknown setting `{key}`; the settings are {', '.join(known)}"


def _wrong_value_message(error: msgspec.ValidationError) -> str:
    problem, _, where = str(error).rpartition(" - at `$.")
    key = where.rstrip("`")
    choices = {"ocr": "auto, off or always", "redo": "failed, partial, stale or all"}.get(key)
    return f"wrong value for `{key}`: {f'choose {choices}' if choices else problem}"
