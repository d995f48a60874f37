"""Retrieval on the filings, beside a naive splitter over plain text, and what it costs.

SHARED holds `corpus/filings` and the scorers in `bench/`, which run through `uv`.
`search` embeds both sides' chunks of the `--files` that have the most questions a page, which takes
a core about two seconds a page; `--cache` keeps the vectors for the next run.
`speed` needs sentence-transformers, here or in the Python that SENTENCE_TRANSFORMERS_PYTHON names.
"""

import argparse
import hashlib
import json
import os
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from statistics import mean
from typing import Any, get_args
from uuid import NAMESPACE_URL, uuid4, uuid5

import msgspec
import numpy as np
import pyarrow as pa
from deltalake import write_deltalake

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.commands import children_seconds, run, run_script
from pagemill.chunking.chunker import chunk_document
from pagemill.config import Chunking, Config
from pagemill.document import Document
from pagemill.inference.embedding.embedder import Embedder, load_embedder
from pagemill.retrieval.search import Mode, Searcher
from pagemill.retrieval.sync import sync_index
from pagemill.store.schema import FORMAT_VERSION, SCHEMAS

TOP = 5
TIMED_CHUNKS = 96
THEIR_SPEED = """
import json, sys, time, torch
from sentence_transformers import SentenceTransformer
torch.set_num_threads(1)
name, texts = json.load(sys.stdin)
model = SentenceTransformer(name, device="cpu", model_kwargs={"dtype": torch.float32})
model.encode(texts[:1])
def speed(batch_size):
    started = time.process_time()
    model.encode(texts, batch_size=batch_size)
    return len(texts) / (time.process_time() - started)
print(max(speed(1), speed(32)))
"""

Row = dict[str, Any]
Figure = tuple[str, str]


def read_lines(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


class Bench:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.options, self.work = options, work
        self.corpus = options.shared / "corpus/filings"
        self.questions = read_lines(self.corpus / "questions.jsonl")
        self.parse_seconds = 0.0

    def script(self, name: str, *arguments: str | Path) -> str:
        return run_script(self.options.shared, name, *arguments)

    def parse(self, format: str) -> Path:
        command = [sys.executable, "-m", "pagemill", "parse", "--ocr", "off", "--workers", "1"]
        before = children_seconds()
        run(*command, self.corpus, "--format", format, "--to", self.work / format)
        self.parse_seconds = children_seconds() - before
        return self.work / format

    @cached_property
    def documents(self) -> list[Document]:
        paths = sorted(self.parse("json").glob("*.json"))
        named = (json.loads(path.read_bytes()) | {"doc_id": str(uuid4())} for path in paths)
        return [msgspec.convert(fields, Document) for fields in named]

    @cached_property
    def naive(self) -> Path:
        self.script("peers.py", "text", self.corpus, self.work / "naive")
        return self.work / "naive"

    @cached_property
    def embedder(self) -> Embedder:
        return load_embedder(Config(embed_model=self.options.embed_model))

    def evidence(self) -> Iterator[Figure]:
        ours, naive = (
            float(self.script("score.py", "retrieval", self.corpus, output).split()[0])
            for output in (self.parse("chunks"), self.naive)
        )
        yield f"{ours / naive:.2f}", f"times the naive splitter's evidence ({ours} / {naive})"

    def cost(self) -> Iterator[Figure]:
        documents, started = self.documents, time.process_time()
        for document in documents:
            chunk_document(document, Chunking())
        seconds = time.process_time() - started
        share = seconds / self.parse_seconds
        yield f"{share:.1%}", f"CPU added by chunking ({seconds:.1f} / {self.parse_seconds:.1f} s)"

    def search(self) -> Iterator[Figure]:
        asked = Counter(question["file"] for question in self.questions)
        densest = sorted(self.documents, key=lambda d: -asked[d.relative_path] / len(d.pages))
        documents = densest[: self.options.files]
        files = {document.relative_path for document in documents}
        questions = [question for question in self.questions if question["file"] in files]
        ours = [
            msgspec.to_builtins(chunk) | {"source_uri": document.relative_path}
            for document in documents
            for chunk in chunk_document(document, Chunking(), self.embedder)
        ]
        naive = [
            row for row in read_lines(self.naive / "chunks.jsonl") if row["source_uri"] in files
        ]
        for name, chunks in (("pagemill", ours), ("naive", naive)):
            searcher = Searcher(self.stored(chunks), {})
            for mode in get_args(Mode):
                share = mean(finds(searcher, question, mode) for question in questions)
                yield (
                    f"{share:.3f}",
                    f"of {len(questions)} questions in the top {TOP}: {name}, {mode}",
                )

    def stored(self, chunks: list[Row]) -> Path:
        """An indexed OUT with just what search reads, so that both sides are searched alike."""
        out, counts = (
            Path(tempfile.mkdtemp(dir=self.work)),
            Counter(c["source_uri"] for c in chunks),
        )
        keys = {
            file: {
                "doc_id": str(uuid5(NAMESPACE_URL, file)),
                "batch_id": 1,
                "metadata": json.dumps({"file": file}),
            }
            for file in counts
        }
        tables = {
            "documents": [keys[file] | {"chunk_count": count} for file, count in counts.items()],
            "chunks": [
                chunk | keys[chunk["source_uri"]] | {"chunk_id": str(uuid4()), "embedding": vector}
                for chunk, vector in zip(chunks, self.vectors(chunks), strict=True)
            ],
        }
        for name, rows in tables.items():
            write_deltalake(out / name, pa.Table.from_pylist(rows, SCHEMAS[name]))
        description = {"format_version": FORMAT_VERSION, "embedding": self.embedder.record}
        (out / "pagemill.json").write_bytes(msgspec.json.encode(description))
        sync_index(out)
        return out

    def vectors(self, chunks: list[Row]) -> Iterator[Any]:
        cache = sqlite3.connect(self.options.cache, isolation_level=None)
        cache.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")
        for text in (chunk["embed_text"] for chunk in chunks):
            key = hashlib.sha256(f"{self.embedder.record}\n{text}".encode()).hexdigest()
            found = cache.execute("SELECT vector FROM vectors WHERE key = ?", [key]).fetchone()
            vector = found[0] if found else self.embedder.passages([text]).tobytes()
            cache.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?)", [key, vector])
            yield np.frombuffer(vector, np.float32)

    def speed(self) -> Iterator[Figure]:
        chunks = [c for d in self.documents for c in chunk_document(d, Chunking(), self.embedder)]
        sample = chunks[:: len(chunks) // TIMED_CHUNKS][:TIMED_CHUNKS]
        texts = [chunk.embed_text for chunk in sample]
        self.embedder.passages(texts[:1])
        started = time.process_time()
        self.embedder.passages(texts)
        ours = len(texts) / (time.process_time() - started)
        unit = f"chunks a CPU second, of {mean(c.token_count for c in sample):.0f} tokens"
        yield f"{ours:.1f}", f"{unit}: pagemill"
        python = os.environ.get("SENTENCE_TRANSFORMERS_PYTHON", sys.executable)
        theirs = run(
            python, "-c", THEIR_SPEED, given=json.dumps([self.embedder.record.name, texts])
        )
        yield f"{float(theirs):.1f}", f"{unit}: sentence-transformers"


def finds(searcher: Searcher, question: Row, mode: Mode) -> bool:
    hits = searcher.search(question["question"], TOP, {"file": question["file"]}, mode)
    return any(h["page_start"] <= page <= h["page_end"] for h in hits for page in question["pages"])


def main() -> None:
    parts = ["evidence", "cost", "search", "speed"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--shared", type=Path, default=Path(__file__).resolve().parents[2] / "shared"
    )
    parser.add_argument("--only", nargs="+", choices=parts, default=parts[:3])
    parser.add_argument("--files", type=int, default=4, help="21 are all")
    parser.add_argument("--embed-model")
    parser.add_argument("--cache", default=":memory:", metavar="FILE")
    options = parser.parse_args()
    if not (options.shared / "bench/score.py").exists():
        parser.error(f"no bench/score.py in {options.shared}; name its folder with --shared")
    figures = []
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(options, Path(work))
        for part in options.only:
            for figure in getattr(bench, part)():
                figures.append(figure)
                print("{:<7}{}".format(*figure), flush=True)
    print(*figures[0])


if __name__ == "__main__":
    main()
