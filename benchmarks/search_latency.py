"""The P95 of a filtered search, beside LanceDB's own keyword and vector queries with that filter.

The chunks are generated, with 60 words each. The default model is a FAKE one whose vectors have 16
numbers, which makes the database quicker and the ratio worse. No reranker runs. `http` is
`POST /v1/search` to a `pagemill serve OUT` of its own, from the request until the hits are decoded.
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import lancedb
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.generated_chunks import CHUNKS, GeneratedOut
from pagemill.retrieval.analyzer import query_terms
from pagemill.retrieval.databases.lance import REFINE
from pagemill.retrieval.filters import Filter
from pagemill.retrieval.ranking import CANDIDATES
from pagemill.retrieval.search import Searcher
from pagemill.retrieval.sync import sync_index
from tests.inference.embedding.fake_model import write_fake_model
from tests.server.servers import command

BATCH_DOCUMENTS = 2500
WARM_UP = 5  # queries for each filter
QUERY_WORDS = 4


class Query(NamedTuple):
    text: str
    vector: list[float]
    filter: dict[str, Any]  # as `Searcher.search` takes it
    sql: str  # the same, as one would write it for the database


def tagged(key: str, values: list[Any]) -> str:
    return f"array_has_any(tags, {[f'{key}={value}' for value in values]})"


def one_tenant(n: int) -> tuple[dict[str, Any], str]:
    return {"where": {"tenant": f"t{n}"}}, tagged("tenant", [f"t{n}"])


def five_groups(n: int) -> tuple[dict[str, Any], str]:
    groups = [f"g{(n + 7 * step) % 200}" for step in range(5)]
    return {"any": {"groups": groups}}, tagged("groups", groups)


def ten_years(n: int) -> tuple[dict[str, Any], str]:
    years = list(range(2005 + n % 10, 2015 + n % 10))
    return {"where": {"year": {"gte": years[0], "lte": years[-1]}}}, tagged("year", years)


def one_folder(n: int) -> tuple[dict[str, Any], str]:
    return {"path": f"folder-{n % 20}"}, f"relative_path LIKE 'folder-{n % 20}/%'"


def one_format(_: int) -> tuple[dict[str, Any], str]:
    return {"format": "pdf"}, "relative_path LIKE '%.pdf'"


FILTERS = {
    "one tenant, 0.1%": one_tenant,
    "any of five groups, 5%": five_groups,
    "a range of years, 50%": ten_years,
    "a folder, 5%": one_folder,
    "a format, 60%": one_format,
}


def ways_to_search(
    out: Path, searcher: Searcher, server: httpx.Client
) -> dict[str, Callable[[Query], object]]:
    """The first is the peer."""
    table = lancedb.connect(out / "index").open_table("chunks")

    def database(query: Query) -> object:
        keyword = table.search(" ".join(query_terms(query.text)), query_type="fts")
        vector: Any = table.search(query.vector)
        vector = vector.distance_type("cosine").refine_factor(REFINE)
        return [
            each.where(query.sql).select(["chunk_id", "text", score]).limit(CANDIDATES).to_list()
            for each, score in ((keyword, "_score"), (vector, "_distance"))
        ]

    def corpus(query: Query) -> object:
        view, filter = searcher.corpus.current(), Filter.of(**query.filter)
        view.check(filter)
        hits = view.by_keyword(query_terms(query.text), filter, CANDIDATES)
        return view.rows(hits + view.by_vector(query.vector, filter, CANDIDATES), filter)

    def http(query: Query) -> object:
        reply = server.post("/v1/search", json={"query": query.text, **query.filter})
        return reply.raise_for_status().json()

    return {
        "database": database,
        "corpus": corpus,
        "searcher": lambda query: searcher.search(query.text, **query.filter),
        "http": http,
    }


def measure(ways: dict[str, Callable[[Query], object]], queries: list[Query]) -> dict[str, Any]:
    """The ways take turns to go first, so that none profits more from the caches."""
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    for number, query in enumerate(queries):
        for name in np.roll(list(ways), number):
            started = time.perf_counter()
            ways[name](query)
            seconds[name].append(time.perf_counter() - started)
    p95 = {name: np.percentile(own[WARM_UP:], 95) * 1000 for name, own in seconds.items()}
    peer = p95.pop("database")
    return {"database_p95_ms": round(peer, 1)} | {n: round(ms / peer, 2) for n, ms in p95.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chunks", type=int, default=100_000)
    parser.add_argument("--queries", type=int, default=100, help="for each filter")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the OUT for another run")
    parser.add_argument("--embed-model", help="a real model, in place of the fake one")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (arguments.keep or Path(temporary)).resolve()
        if not (arguments.embed_model or (folder / "model").exists()):
            write_fake_model(folder / "model")
        generated = GeneratedOut(folder / "out", arguments.embed_model or str(folder / "model"))
        texts = generated.texts(WARM_UP + arguments.queries, QUERY_WORDS)
        documents, stored = arguments.chunks // CHUNKS, generated.store.read("documents").num_rows
        for start in range(stored, documents, BATCH_DOCUMENTS):
            generated.put(range(start, min(start + BATCH_DOCUMENTS, documents)), start + 1)
        figures: dict[str, Any] = {"chunks": sync_index(folder / "out").chunks}
        vectors = [generated.embedder.query(text).tolist() for text in texts]
        with (
            closing(Searcher(folder / "out", rerank=False)) as searcher,
            command("serve", folder / "out", "--set", "rerank=false") as server,
        ):
            ways = ways_to_search(folder / "out", searcher, server)
            for name, filter_for in FILTERS.items():
                pairs = enumerate(zip(texts, vectors, strict=True))
                figures[name] = measure(ways, [Query(*own, *filter_for(n)) for n, own in pairs])
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
