"""What the LangChain and LlamaIndex retrievers share."""

from typing import Any

from pagemill.config import StrPath
from pagemill.retrieval.corpus import Row
from pagemill.retrieval.filters import Filter
from pagemill.retrieval.search import Searcher

_COLUMNS = ("score", "doc_id", "position", "relative_path", "page_start", "page_end")


def fixed_searcher(out: StrPath | Searcher, filter: Filter) -> Searcher:
    searcher = out if isinstance(out, Searcher) else Searcher(out)
    searcher.corpus.current().check_keys(filter, searcher.filter)
    return searcher.narrowed(filter)


def text_of(hit: Row) -> str:
    return str(hit.get("context", hit)["text"])


def metadata_of_hit(hit: Row, base_url: str) -> dict[str, Any]:
    """The document's own metadata stays apart, so that none of its keys can pose as a citation."""
    return {
        "citation": hit["citation"]["label"],
        "url": base_url.rstrip("/") + hit["citation"]["url"],
        "source": hit["source_uri"],
        "headings": " > ".join(hit["headings"]),
        **{name: hit[name] for name in _COLUMNS},
        "duplicates": [own["citation"]["label"] for own in hit["duplicates"]],
        "metadata": hit["metadata"],
    }
