"""PDFs, PowerPoint decks and scans in, embedding-ready chunks out.

The names in `__all__` are the whole public API (docs/python.md).
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pagemill.document import Block, Document
from pagemill.errors import DocumentError, PagemillError, UsageError

if TYPE_CHECKING:
    from pagemill.indexes.searching import search
    from pagemill.local.exporting import export
    from pagemill.local.parsing import parse
    from pagemill.pipeline.ingesting import ingest
    from pagemill.pipeline.reading import read_chunks
    from pagemill.steps.report import Report
    from pagemill.store.state import Status, status

__all__ = [
    "Block",
    "Document",
    "DocumentError",
    "PagemillError",
    "Report",
    "Status",
    "UsageError",
    "export",
    "ingest",
    "parse",
    "read_chunks",
    "search",
    "status",
]

# Imported on first use: Ray and Arrow take seconds to load, and `parse` needs neither.
_HOMES = {
    "Report": "pagemill.steps.report",
    "Status": "pagemill.store.state",
    "export": "pagemill.local.exporting",
    "ingest": "pagemill.pipeline.ingesting",
    "parse": "pagemill.local.parsing",
    "read_chunks": "pagemill.pipeline.reading",
    "search": "pagemill.indexes.searching",
    "status": "pagemill.store.state",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pagemill' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
