"""The whole document model as one line of JSON."""

import msgspec

from pagemill.document import Document


def to_json(document: Document) -> str:
    fields = msgspec.structs.asdict(document)
    del fields["doc_id"]  # so that only `source_uri` depends on where the file lies
    return msgspec.json.encode(fields).decode() + "\n"
