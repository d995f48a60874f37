"""Writes an OUT of generated chunks straight into its tables, with no files behind them."""

import json
from pathlib import Path
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from deltalake import write_deltalake
from msgspec import to_builtins

from pagemill.config import build_config
from pagemill.inference.embedding.embedder import load_embedder
from pagemill.store.schema import SCHEMAS
from pagemill.store.tables import Store, conformed

CHUNKS, WORDS = 20, 60  # of a document, and of a chunk
VOCABULARY, TOPICS = 50_000, 500
TENANTS, GROUPS, FOLDERS = 1000, 200, 20
FORMATS = ("pdf", "pdf", "pdf", "docx", "hwp")


def word(number: int) -> str:
    return "".join(
        "bcdfgklmnprtvz"[int(digit)] + "ao"[n % 2] for n, digit in enumerate(str(number))
    )


class GeneratedOut:
    def __init__(self, out: Path, model: str) -> None:
        self._random = np.random.default_rng(0)
        self._words = pa.array(map(word, range(VOCABULARY)))
        config = build_config({"embed_model": model})
        self.embedder, self.store = load_embedder(config), Store(out)
        if not self.store.exists:
            self.store.describe(config.stored_settings, to_builtins(self.embedder.record))
        self._topics = self.embedder.passages(self.texts(TOPICS, 4))
        self.reopen()

    def reopen(self) -> None:
        self._tables = {name: self.store.create(name) for name in ("chunks", "documents")}

    def texts(self, count: int, words: int) -> list[str]:
        """Their words follow Zipf's law."""
        ranks = (VOCABULARY ** self._random.random(count * words)).astype(np.int32) - 1
        lists = pa.ListArray.from_arrays(np.arange(count + 1) * words, self._words.take(ranks))
        return list(pc.binary_join(lists, " ").to_pylist())

    def put(self, numbers: range | list[int], batch_id: int) -> None:
        """Commits these documents, or new versions of them, as one batch."""
        documents = pa.Table.from_pylist([self._document(n, batch_id) for n in numbers])
        count = documents.num_rows * CHUNKS
        texts, positions = self.texts(count, WORDS), np.tile(np.arange(CHUNKS), len(numbers))
        vectors = self._topics[self._random.integers(TOPICS, size=count)]
        vectors = vectors + self._random.normal(0, self._topics.std(0), vectors.shape) / 2
        columns = {
            "chunk_id": [str(UUID(int=n << 32 | p)) for n in numbers for p in range(CHUNKS)],
            "position": positions,
            "page_start": positions + 1,
            "page_end": positions + 1,
            "location": [f"page {position + 1}" for position in positions],
            "headings": [["Report", f"Part {position}"] for position in positions],
            "boxes": [[{"page": p + 1, "box": [72.0, 72.0, 520.0, 400.0]}] for p in positions],
            "block_positions": [[position] for position in positions],
            "text": texts,
            "embed_text": texts,
            "token_count": [WORDS] * count,
            "embedding": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]),
        }
        chunks = documents.take(np.repeat(np.arange(documents.num_rows), CHUNKS))
        for name, values in columns.items():
            chunks = chunks.append_column(name, [values])
        for name, rows in (("chunks", chunks), ("documents", documents)):
            write_deltalake(self._tables[name], conformed(rows, SCHEMAS[name]), mode="append")

    def _document(self, number: int, batch_id: int) -> dict[str, object]:
        pick = self._random.integers
        path = f"folder-{pick(FOLDERS)}/file-{number}.{FORMATS[pick(len(FORMATS))]}"
        metadata = {
            "tenant": f"t{pick(TENANTS)}",
            "groups": [f"g{group}" for group in pick(GROUPS, size=2)],
            "year": int(pick(2005, 2025)),
        }
        return {
            "doc_id": str(UUID(bytes=np.random.default_rng(number).bytes(16))),
            "batch_id": batch_id,
            "run_id": "generated",
            "source_uri": f"file:///{path}",
            "relative_path": path,
            "status": "ok",
            "page_count": CHUNKS,
            "chunk_count": CHUNKS,
            "metadata": json.dumps(metadata),
        }
