"""A result as a file to save: its media type, and a name that is safe on any system."""

import re
import unicodedata
from urllib.parse import quote

from fastapi import Response

MEDIA_TYPES = {
    "markdown": "text/markdown",
    "html": "text/html",
    "json": "application/json",
    "chunks": "application/x-ndjson",
}
_SUFFIXES = {"markdown": ".md", "html": ".html", "json": ".json", "chunks": ".chunks.jsonl"}
NAME_BYTES = 200  # file systems take 255
# With the marks that reverse text, and so can disguise an extension.
_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f"*/:<>?\\|\u200e\u200f\u202a-\u202e\u2066-\u2069]')


def download(body: bytes, relative_path: str, format: str, how: str = "attachment") -> Response:
    name = unicodedata.normalize("NFC", relative_path.rpartition("/")[2])  # macOS sends NFD
    name = _UNSAFE.sub("_", name).encode(errors="replace")[:NAME_BYTES].decode(errors="ignore")
    name = (name.strip(". ") or "document") + _SUFFIXES[format]
    plain = re.sub(r"[^\w .()-]", "_", name, flags=re.ASCII)  # for clients that know no other
    disposition = f"{how}; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"
    return Response(body, 200, {"Content-Disposition": disposition}, MEDIA_TYPES[format])
