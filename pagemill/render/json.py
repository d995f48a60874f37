"""The whole document model as one line of JSON."""

import msgspec

from pagemill.config import AS_SEEN, Visibility
from pagemill.document import Document, with_visible_title


def to_json(document: Document, visibility: Visibility = AS_SEEN) -> str:
    """Writes every block, even those that `visibility` leaves out of the other formats."""
    fields = msgspec.structs.asdict(with_visible_title(document, hidden=visibility.hidden))
    del fields["doc_id"]  # so that only `source_uri` depends on where the file lies
    return msgspec.json.encode(fields).decode() + "\n"
