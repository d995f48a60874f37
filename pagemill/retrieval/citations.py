"""Cites a hit: finds the row or sentence of its chunk that matched, and says where that is."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote, urlencode

import msgspec

from pagemill.chunking.chunker import Chunk
from pagemill.chunking.places import (
    QUOTED_CHARACTERS,
    Place,
    between,
    boxes_of,
    decoded,
    opening_words,
)
from pagemill.document import PartKind, page_location
from pagemill.retrieval.matches import Match, best_match

Row = dict[str, Any]


def cite(row: Mapping[str, Any], query: str) -> Row:
    """Returns the row with a `citation`, and with `location` narrowed to the place that matched."""
    places = decoded(row.get("places"))
    match = best_match(row["text"], places, query)
    found = _narrowed(row, places, match) if match and places else _whole(row, places, match)
    location = found.pop("location")
    address = {"doc": row["doc_id"], "chunk": row["chunk_id"], "page": found["page"], "q": query}
    given = {key: value for key, value in address.items() if value}
    citation = {
        "label": f"{row['relative_path']}, {location}" if location else row["relative_path"],
        "url": "/#" + urlencode(given, quote_via=quote, errors="replace"),
        **found,
        "text": row["text"][found["start"] : found["end"]] if match else None,
    }
    fields = {name: value for name, value in row.items() if name != "places"}
    return fields | {"location": location, "citation": citation}


def cite_chunk(chunk: Chunk, relative_path: str, query: str) -> Row:
    """Cites a chunk that is not stored, and gives the same row as for one that is."""
    fields = msgspec.structs.asdict(chunk)
    del fields["embedding"]
    return cite(_plain(fields) | {"relative_path": relative_path}, query)


def _whole(row: Mapping[str, Any], places: Sequence[Place], match: Match | None) -> Row:
    """A chunk with no places does not know which of its pages or blocks a match is in."""
    blocks = row["block_positions"]
    return {
        "location": row["location"],
        "page": row["page_start"] if places or row["page_start"] == row["page_end"] else None,
        "block": blocks[0] if blocks and (places or len(blocks) == 1) else None,
        "row": None,
        "boxes": _plain(row["boxes"]),
        "start": match.start if match else 0,
        "end": match.end if match else len(row["text"]),
    }


def _narrowed(row: Mapping[str, Any], places: Sequence[Place], match: Match) -> Row:
    text = row["text"]
    own = between(places, text, match.first, match.last)
    first = own[0]
    # Of a sentence that goes on to another page, only the part that matched is cited.
    start = max(match.start, *(place.start for place in places if place.start <= match.first))
    end = min([match.end, *(place.start for place in places if place.start >= match.last)])
    page: int | None = row["page_start"]
    if boxes := boxes_of(own):
        pages = [box.page for box in boxes]
        kind = PartKind.SLIDE if row["location"].startswith("slide") else PartKind.PAGE
        location = page_location(kind, min(pages), max(pages))
        page = pages[0] if len({number for number, _ in first.boxes}) <= 1 else None
    elif first.cells:
        last = between(places, text, match.last - 1, match.last)[0]
        rest = [last.cells] if last.cells and last.block == first.block else []
        location, page = first.cells.around(rest).reference or row["location"], first.cells.sheet
    else:
        heading = row["location"] if first.heading is None else first.heading
        location = heading or _quotation(text[start:end], match.last - start)
    return {
        "location": location,
        "page": page,
        "block": first.block,
        "row": first.row,
        "boxes": _plain(boxes),
        "start": start,
        "end": start + len(text[start:end].rstrip()),
    }


def _quotation(sentence: str, matched_to: int) -> str:
    """It reaches the last word that matched, since many lines of a log or a list begin alike."""
    earliest = matched_to - QUOTED_CHARACTERS
    if earliest <= 0 or (space := sentence.find(" ", earliest - 1, matched_to)) < 0:
        return opening_words(sentence)
    return "“…" + opening_words(sentence[space:]).removeprefix("“")


def _plain(value: object) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value))
