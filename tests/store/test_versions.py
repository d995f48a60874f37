"""An OUT of each earlier format opens whole."""

import json

import pyarrow as pa
import pytest

import pagemill
from pagemill.chunking.chunker import chunk_document
from pagemill.config import Config
from pagemill.document import Cell, CellRange, Kind, PartKind, Span, table_block
from pagemill.store import schema, tables
from pagemill.store.committer import Committer
from pagemill.store.reader import load_rows
from pagemill.store.tables import Store
from tests.samples import block, document, files_under, rows_of, source, write

FORMAT_1_BLOCKS = "doc_id batch_id position boxes kind level text cells origin confidence font_size"


def commit(out, **blocks):
    committer = Committer(Store(out), Config())
    for name, content in blocks.items():
        committer.add(rows_of(document(content, name=name), [], source(name), "", Config()))
    committer.commit()
    committer.sweep()


def version(out):
    store = Store(out)
    return json.loads(store.fs.cat_file(f"{store.path}/pagemill.json"))["format_version"]


def test_format_1_is_read_as_it_is_and_upgraded_by_a_run(anywhere, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        fields = map(schema.SCHEMAS["blocks"].field, FORMAT_1_BLOCKS.split())
        patch.setitem(schema.SCHEMAS, "blocks", pa.schema(fields))
        patch.setattr(tables, "FORMAT_VERSION", 1)
        commit(anywhere, a=block(Kind.PARAGRAPH, "old"), b=block(Kind.PARAGRAPH, "kept"))
    assert pagemill.status(anywhere).documents["ok"] == 2
    pagemill.export(anywhere, tmp_path / "before")
    assert files_under(tmp_path / "before") == {"a.md": b"old\n", "b.md": b"kept\n"}
    assert version(anywhere) == 1

    commit(anywhere, a=block(Kind.PARAGRAPH, "new", spans=(Span("link", 0, 3, "tel:1"),)))
    pagemill.export(anywhere, tmp_path / "after")
    assert files_under(tmp_path / "after") == {"a.md": b"[new](tel:1)\n", "b.md": b"kept\n"}
    assert (version(anywhere), Store(anywhere).read("blocks").num_rows) == (4, 2)

    (tmp_path / "empty").mkdir()
    assert pagemill.ingest(tmp_path / "empty", anywhere).listed == 0


def test_a_newer_format_is_refused_by_name(tmp_path):
    (tmp_path / "pagemill.json").write_text('{"format_version": 5}')
    with pytest.raises(pagemill.PagemillError, match=r"format version 5, .* reads up to 4"):
        pagemill.status(tmp_path)


def test_a_cell_range_and_the_kind_of_part_are_read_back(tmp_path):
    table = table_block([Cell(0, 0, "fuel"), Cell(0, 1, "30")], CellRange(2, "Costs", "A2:B2"))
    sheets = document(table, name="a.xlsx", part_kind=PartKind.SHEET)
    chunks = chunk_document(sheets, Config().chunking)
    committer = Committer(store := Store(tmp_path), Config())
    committer.add(rows_of(sheets, chunks, source("a.xlsx"), "", Config()))
    committer.commit()
    ((_, *loaded),) = load_rows(store, store.current_documents(), "blocks", "chunks")
    assert loaded == [sheets, chunks]
    assert pagemill.search(tmp_path, "fuel")[0]["location"] == "Costs!A2:B2"


def test_json_that_an_older_release_exported_is_known_and_replaced(tmp_path):
    commit(tmp_path / "out", a=block(Kind.PARAGRAPH, "old"))
    pagemill.export(tmp_path / "out", tmp_path / "now", format="json")
    fields = json.loads((tmp_path / "now/a.json").read_text())
    del fields["part_kind"], fields["blocks"][0]["cell_range"]
    write(tmp_path / "then", {"a.json": json.dumps(fields, separators=",:").encode() + b"\n"})
    pagemill.export(tmp_path / "out", tmp_path / "then", format="json")
    assert files_under(tmp_path / "then") == files_under(tmp_path / "now")
