"""PDFs, scans, Office and HWP files, mail and web pages in, embedding-ready chunks out.

The names in `__all__` are the whole public API (docs/python.md).
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pagemill.document import Block, Document
from pagemill.errors import DocumentError, PagemillError, UsageError

if TYPE_CHECKING:
    from pagemill.commands.export import export
    from pagemill.commands.ingest import ingest
    from pagemill.commands.parse import parse
    from pagemill.commands.read_chunks import read_chunks
    from pagemill.commands.status import Status, status
    from pagemill.retrieval.search import Searcher, search
    from pagemill.stages.report import Report

__all__ = [
    "Block",
    "Document",
    "DocumentError",
    "PagemillError",
    "Report",
    "Searcher",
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
    "Report": "pagemill.stages.report",
    "Searcher": "pagemill.retrieval.search",
    "Status": "pagemill.commands.status",
    "export": "pagemill.commands.export",
    "ingest": "pagemill.commands.ingest",
    "parse": "pagemill.commands.parse",
    "read_chunks": "pagemill.commands.read_chunks",
    "search": "pagemill.retrieval.search",
    "status": "pagemill.commands.status",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pagemill' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
