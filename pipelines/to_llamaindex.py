"""python to_llamaindex.py OUT: loads OUT's chunks and any vectors as LlamaIndex nodes.

`VectorStoreIndex(list(nodes(out)), embed_model=...)` embeds only the nodes that have no vector.
Pass it the model named in `OUT/pagemill.json`, so that all vectors come from one model.
"""

import json
import sys
from collections.abc import Iterator

import pyarrow as pa
from deltalake import DeltaTable
from llama_index.core.schema import NodeRelationship, RelatedNodeInfo, TextNode

PLACE = ["source_uri", "page_start", "page_end"]


def nodes(out: str) -> Iterator[TextNode]:
    for batch in DeltaTable(f"{out}/chunks").scan():
        for row in pa.record_batch(batch).to_pylist():
            metadata = json.loads(row["metadata"]) | {name: row[name] for name in PLACE}
            yield TextNode(
                id_=row["chunk_id"],
                text=row["embed_text"],
                embedding=row.get("embedding"),
                metadata=metadata,
                excluded_embed_metadata_keys=list(metadata),
                relationships={NodeRelationship.SOURCE: RelatedNodeInfo(node_id=row["doc_id"])},
            )


if __name__ == "__main__":
    for node in nodes(sys.argv[1]):
        print(node.to_json())
