"""python to_langchain.py OUT: loads OUT's chunks as LangChain documents."""

import json
import sys
from collections.abc import Iterator

import pyarrow as pa
from deltalake import DeltaTable
from langchain_core.document_loaders import BaseLoader
from langchain_core.documents import Document

PLACE = ["source_uri", "page_start", "page_end"]


class PagemillLoader(BaseLoader):
    def __init__(self, out: str) -> None:
        self.chunks = DeltaTable(f"{out}/chunks")

    def lazy_load(self) -> Iterator[Document]:
        for batch in self.chunks.scan(["chunk_id", "embed_text", "metadata", *PLACE]):
            for row in pa.record_batch(batch).to_pylist():
                metadata = json.loads(row["metadata"]) | {name: row[name] for name in PLACE}
                yield Document(row["embed_text"], id=row["chunk_id"], metadata=metadata)


if __name__ == "__main__":
    for document in PagemillLoader(sys.argv[1]).lazy_load():
        print(document.model_dump_json())
