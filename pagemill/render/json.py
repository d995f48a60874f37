"""The whole document model as one line of JSON."""

from typing import Any

import msgspec

from pagemill.config import AS_SEEN, Visibility
from pagemill.document import Document, with_visible_title


def to_json(document: Document, visibility: Visibility = AS_SEEN) -> str:
    """Writes every block, even those that `visibility` leaves out of the other formats."""
    return msgspec.json.encode(_fields(document, visibility)).decode() + "\n"


def _fields(document: Document, visibility: Visibility) -> dict[str, Any]:
    fields = msgspec.structs.asdict(with_visible_title(document, hidden=visibility.hidden))
    # So that only `source_uri` depends on where the file lies.
    del fields["doc_id"], fields["parent_id"]
    if children := fields.pop("children"):
        fields["children"] = [_fields(child, visibility) for child in children]
    return fields
