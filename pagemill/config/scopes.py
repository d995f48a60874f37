"""The settings that each call can honour. Any other that it is given is an error."""

from collections.abc import Sequence

from pagemill.errors import UsageError

# A section's name stands for all its settings.
_MODEL = {"model", "lang", "endpoint", "engine"}
_READING = _MODEL | {"ocr", "images", "password", "limits", "workers", "pipeline.range_pages"}
_EMBEDDING = {"embed", "embed_model", "embedding"}
_CHUNKING = {"chunking", "hidden", "notes"} | _EMBEDDING  # its model counts the tokens
_SHAPING = {"model", "lang", "engine", "ocr", "images"} | _CHUNKING
_LISTING = {"manifest", "manifest_encoding", "limit"}
_ASKING = {"index", "embed_model", "embedding"}

# Those that ingest, and so take every setting but the service's, are not listed.
SCOPES = {
    "pagemill.parse": _READING | {"hidden"},
    "pagemill.read_chunks": _READING | _CHUNKING | _LISTING | {"serving", "pipeline.scratch"},
    "parse": _READING | _CHUNKING | {"limit"},
    "rebuild": _SHAPING | {"workers", "index", "pipeline"},
    "status": _SHAPING,
    "export": {"hidden", "notes"},
    "vacuum": {"pipeline.scratch"},
    "index": {"index"},
    "search": _ASKING,
    "view": _ASKING | {"password", "limits"},
    "serve": (_READING - {"images"}) | _CHUNKING | {"serving", "service"},
    "a model's application": _MODEL | {"serving", "workers"},
}
# These write, so even a shared file's `dry_run` must not be passed over.
_WRITING = {"pagemill.read_chunks", "parse", "rebuild", "export", "vacuum", "index"}


def refuse_unhonoured(call: str, given: Sequence[str], *, is_dry_run: bool) -> None:
    """`given` is what was typed for this call and is no default. A config file may hold more."""
    for key in [*given, *(["dry_run"] if is_dry_run and call in _WRITING else [])]:
        names = {key, key.partition(".")[0]}
        if call in SCOPES and not names & SCOPES[call]:
            raise UsageError(
                f"{call} cannot honour the setting `{key}`; "
                f"it takes {', '.join(sorted(SCOPES[call]))}"
            )
        if call not in SCOPES and "service" in names:
            raise UsageError(f"{call} cannot honour the setting `{key}`, which is for `serve`")
