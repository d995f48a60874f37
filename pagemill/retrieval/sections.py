"""The text around a chunk: its neighbours, its section or its document."""

from collections.abc import Sequence
from typing import Any, Literal

Context = Literal["neighbours", "section", "document", "following"]
Row = dict[str, Any]

MOST_CHARACTERS = 20_000
REACH = 200  # chunks on each side that are read; the last only tells whether the text goes on


def passage_around(rows: Sequence[Row], position: int, context: Context, limit: int) -> Row:
    """Joins the chunks around `position`. `rows` are consecutive chunks of one document.

    If they exceed `limit` characters, the nearest are kept, and `next` and `previous` say where the
    rest is.
    """
    at: int = position - rows[0]["position"]
    headings = rows[at]["headings"] if context == "section" else []

    def belongs(index: int) -> bool:
        if not 0 <= index < len(rows) or (context == "neighbours" and abs(index - at) > 1):
            return False
        if context == "following":
            return index >= at
        own = rows[index]["headings"]
        # Text under no heading is a section too, and ends at the first heading.
        return bool(
            own[: len(headings)] == headings and (headings or context != "section" or not own)
        )

    first = last = at
    size = len(rows[at]["text"])
    while True:
        sides = [n for n in (last + 1, first - 1) if belongs(n) and abs(n - at) < REACH]
        fitting = [n for n in sides if size + len(rows[n]["text"]) <= limit]
        if not fitting:
            break
        nearest = min(fitting, key=lambda n: abs(n - at))
        first, last = min(first, nearest), max(last, nearest)
        size += len(rows[nearest]["text"])
    own = rows[first : last + 1]
    return {
        "headings": rows[at]["headings"],
        "page_start": min(row["page_start"] for row in own),
        "page_end": max(row["page_end"] for row in own),
        "first": own[0]["position"],
        "last": own[-1]["position"],
        "previous": own[0]["position"] - 1 if belongs(first - 1) else None,
        "next": own[-1]["position"] + 1 if belongs(last + 1) else None,
        "text": "\n\n".join(row["text"] for row in own),
    }
