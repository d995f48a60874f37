"""The settings that each command or function accepts."""

from collections.abc import Sequence

from pagemill.errors import UsageError

# A section's name stands for all its settings.
_MODEL = {"model", "lang", "recognizer", "endpoint", "engine"}
_ROUTING = {"ocr", "cascade", "layout_model"}
_READING = _MODEL | _ROUTING | {"images", "password", "limits", "workers", "pipeline.range_pages"}
_EMBEDDING = {"embed", "embed_model", "embedding"}
_CHUNKING = {"chunking", "hidden", "notes"} | _EMBEDDING  # its model counts the tokens
_OUTPUT = {"model", "lang", "recognizer", "engine", "images"} | _ROUTING | _CHUNKING
_LISTING = {"manifest", "manifest_encoding", "limit"}
_SEARCH = {"index", "embed_model", "embedding", "rerank", "reranking"}
_UPLOADS = (_READING - {"images"}) | _CHUNKING | {"serving", "service"}

# Calls that ingest, and so take every setting but the service's, are not listed.
SCOPES = {
    "pagemill.parse": _READING | {"hidden"},
    "pagemill.read_chunks": _READING | _CHUNKING | _LISTING | {"serving", "pipeline.scratch"},
    "parse": _READING | _CHUNKING | {"limit"},
    "rebuild": _OUTPUT | {"workers", "index", "pipeline"},
    "status": _OUTPUT,
    "export": {"hidden", "notes"},
    "vacuum": {"pipeline.scratch"},
    "index": {"index"},
    "require": set(),
    "search": _SEARCH,
    "eval": _SEARCH,
    "mcp": _SEARCH | {"serving", "password", "limits"},
    "view": _SEARCH | {"password", "limits"},
    "serve": _UPLOADS,
    "serve OUT": _UPLOADS | _SEARCH,
    "a model's application": _MODEL | {"serving", "workers"},
}
# These write, so even a shared file's `dry_run` must not be ignored.
_WRITING = {"pagemill.read_chunks", "parse", "rebuild", "export", "vacuum", "index", "require"}


def check_scope(call: str, given: Sequence[str], *, is_dry_run: bool) -> None:
    """Raises UsageError if `call` cannot honour one of the `given` settings."""
    for key in [*given, *(["dry_run"] if is_dry_run and call in _WRITING else [])]:
        names = {key, key.partition(".")[0]}
        if call in SCOPES and not names & SCOPES[call]:
            raise UsageError(
                f"{call} cannot honour the setting `{key}`; "
                f"it takes {', '.join(sorted(SCOPES[call]))}"
            )
        if call not in SCOPES and "service" in names:
            raise UsageError(f"{call} cannot honour the setting `{key}`, which is for `serve`")
