"""Files that say one word each, and what an OUT holds of them."""

import json

import lancedb

from pagemill.commands.ingest import run_ingest
from pagemill.store.tables import Store
from tests.samples import pdf, write

BROKEN = {
    "empty": b"",
    "truncated": pdf(["half"])[:300],
    "wrong_format": b"<!DOCTYPE html><html><body>Please sign in</body></html>",
}


def saying(word):
    return pdf([word], no_new_id=True).ljust(1200, b"\n")  # all of one size, the hardest case


def put(folder, **words):
    """`sub__a="x"` makes sub/a.pdf."""
    return write(folder, {f"{n.replace('__', '/')}.pdf": saying(w) for n, w in words.items()})


def ingest(source, out, **settings):
    """The report, with its problems in it and not raised."""
    is_list = str(source).endswith(".csv")
    return run_ingest(source, out, {"ocr": "off", "manifest": is_list} | settings, None)


def held(out):
    """Each chunk's word, URI and metadata."""
    return _sorted(Store(out).read("chunks", ["text", "source_uri", "metadata"]).to_pylist())


def indexed(out):
    table = lancedb.connect(f"{out}/index").open_table("chunks")
    return _sorted(table.search().select(["text", "source_uri", "metadata"]).limit(None).to_list())


def words(out):
    return [word for word, _, _ in held(out)]


def _sorted(rows):
    found = [(row["text"], row["source_uri"], json.loads(row["metadata"])) for row in rows]
    return sorted(found, key=repr)
