"""A run replaces a document after a reader has seen its row, and before it has its text."""

import pytest

import pagemill
from pagemill.commands import export
from pagemill.config import build_config
from pagemill.retrieval.search import Searcher
from pagemill.server.errors import HttpError
from pagemill.server.inspector import out_library
from pagemill.stages.context import RunSpec
from pagemill.store import block_cache
from pagemill.store.tables import Store
from tests.retrieval.outs import Out
from tests.samples import source

DOC_ID = source("a.pdf").doc_id


@pytest.fixture
def out(tmp_path):
    return Out(tmp_path / "out").put({"a.pdf": ["ferries at dawn"]})


def replace_before(owner, name, out, monkeypatch):
    function = getattr(owner, name)

    def replacing(*arguments, **options):
        monkeypatch.setattr(owner, name, function)
        out.put({"a.pdf": ["barges at dusk"]})
        return function(*arguments, **options)

    monkeypatch.setattr(owner, name, replacing)


def test_an_export_has_the_text_as_it_was_at_its_start(out, tmp_path, monkeypatch):
    replace_before(export, "load_rows", out, monkeypatch)
    pagemill.export(out.path, tmp_path / "to")
    assert "ferries at dawn" in (tmp_path / "to/a.pdf.md").read_text()


def test_or_as_it_is_once_all_tables_are_open(out, tmp_path, monkeypatch):
    opened = Store.open

    def open_table(store, name):
        if name == "blocks":
            monkeypatch.setattr(Store, "open", opened)
            out.put({"a.pdf": ["barges at dusk"]})
        return opened(store, name)

    monkeypatch.setattr(Store, "open", open_table)
    pagemill.export(out.path, tmp_path / "to")
    assert "barges at dusk" in (tmp_path / "to/a.pdf.md").read_text()


@pytest.mark.parametrize("call", [("open",), ("download", "markdown"), ("download", "chunks")])
def test_the_inspector_says_so_and_shows_no_empty_document(out, monkeypatch, call):
    library = out_library.OutLibrary(Searcher(out.path))
    replace_before(out_library, "load_rows", out, monkeypatch)
    with pytest.raises(HttpError, match="just replaced"):
        getattr(library, call[0])(DOC_ID, *call[1:])
    assert b"barges at dusk" in library.download(DOC_ID, "markdown")
    library.close()


def test_nor_one_whose_blocks_are_deleted_and_whose_chunks_are_next(out):
    library = out_library.OutLibrary(Searcher(out.path))
    Store(out.path).open("blocks").delete()
    with pytest.raises(HttpError, match="just replaced"):
        library.open(DOC_ID)
    library.close()


def test_a_rebuild_stores_no_empty_document(out, monkeypatch):
    cache = block_cache.BlockCache(out.path, RunSpec(build_config({}), None, rebuilding=True))
    (ranges,) = cache.unchanged([source("a.pdf")]).values()
    replace_before(block_cache, "load_rows", out, monkeypatch)
    with pytest.raises(pagemill.PagemillError, match="changed while it was being read"):
        list(cache.load(ranges))
