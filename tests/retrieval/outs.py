"""Makes an OUT through the real committer, with no Ray."""

import json

import msgspec
import pyarrow as pa

from pagemill.chunking.chunker import chunk_document
from pagemill.config import build_config
from pagemill.document import Kind
from pagemill.inference.embedding.embedder import load_embedder
from pagemill.store.committer import Committer
from pagemill.store.tables import Store
from tests.samples import block, document, rows_of, source


class Out:
    def __init__(self, path, model=None):
        self.path = str(path)
        self.embed_with(model)

    def embed_with(self, model):
        self.embedder = model and load_embedder(build_config({"embed_model": model}))

    def put(self, documents, metadata=None, *, sweep=True):
        """Each document is a list of texts, which become a section and a page each."""
        store, config = Store(self.path), build_config({})
        committer = Committer(store, config)
        for name, texts in documents.items():
            blocks = [
                each
                for page, text in enumerate(texts, 1)
                for each in (
                    block(Kind.HEADING, f"Part {page}", page),
                    block(Kind.PARAGRAPH, text, page),
                )
            ]
            content = document(*blocks, name=name)
            chunks = chunk_document(content, config.chunking)
            rows = rows_of(content, chunks, source(name), "", config)
            own = json.dumps((metadata or {}).get(name, {}))
            rows = {table: _set(r, "metadata", [own] * len(r)) for table, r in rows.items()}
            if self.embedder:
                vectors = self.embedder.passages([chunk.embed_text for chunk in chunks])
                rows["chunks"] = _set(rows["chunks"], "embedding", vectors.tolist())
            committer.add(rows)
        committer.commit()
        if sweep:
            committer.sweep()
        described = json.loads(store.fs.cat_file(f"{store.path}/pagemill.json"))
        described["embedding"] = self.embedder and self.embedder.record
        store.fs.pipe_file(f"{store.path}/pagemill.json", msgspec.json.encode(described))
        return self

    def remove(self, name):
        for table in ("documents", "chunks"):
            Store(self.path).open(table).delete(f"doc_id = '{source(name).doc_id}'")

    def chunks(self):
        return Store(self.path).read("chunks").to_pylist()


def _set(rows, name, values):
    if name not in rows.schema.names:
        return rows
    field = rows.schema.field(name)
    return rows.set_column(rows.schema.names.index(name), field, pa.array(values, field.type))
