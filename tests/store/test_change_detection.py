import pytest

from pagemill.config import Config
from pagemill.errors import Code, Failure
from pagemill.formats.registry import PDF
from pagemill.sources import selection
from pagemill.sources.listing import list_files
from pagemill.stages.records import failed_document
from pagemill.store.change_detection import ChangeSet
from pagemill.store.committer import Committer
from pagemill.store.tables import Store
from tests.samples import document, rows_of, source, write

FAILURES = {"bad.pdf": Code.ENCRYPTED, "unlucky.pdf": Code.UNREACHABLE}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("out"))
    committer = Committer(store, Config())
    documents = [failed_document(source(n), Failure(code, "")) for n, code in FAILURES.items()]
    for each in [*documents, document(name="same.pdf"), document(name="changed.pdf")]:
        committer.add(rows_of(each, [], source(each.relative_path), None, Config(), PDF.version))
    committer.commit()
    return store


@pytest.mark.parametrize(
    ("settings", "names", "stale"),
    [
        ({}, "changed new unlucky", 0),
        ({"limit": 2}, "changed new", 0),
        ({"ocr": "off"}, "changed new unlucky", 1),
        ({"ocr": "off", "redo": "stale"}, "changed new same unlucky", 0),
        ({"redo": "failed"}, "bad changed new unlucky", 0),
        ({"redo": "all"}, "bad changed new same unlucky", 0),
    ],
)
def test_what_a_run_reads(store, settings, names, stale):
    files = [
        source(f"{name}.pdf", version="2" if name == "changed" else "1")
        for name in ("bad", "changed", "new", "same", "unlucky")
    ]
    selection = ChangeSet("file:///", store, Config(**settings)).compare_all(files)
    assert [file.relative_path for file in selection.to_read] == [f"{n}.pdf" for n in names.split()]
    assert (selection.listed, selection.stale) == (5, stale)


def test_a_file_that_is_no_document_is_looked_into_once(store, tmp_path, monkeypatch):
    files = list_files(write(tmp_path, {"notes.log": b"hello"}))
    ChangeSet("notes", store, Config()).compare_all(files).ignored_cache.save()
    monkeypatch.setattr(selection, "_begins_like_a_document", pytest.fail)
    assert ChangeSet("notes", store, Config()).compare_all(files).ignored == {".log": 1}


def test_a_limit_is_filled_with_new_files_before_retries(store):
    files = [source("unlucky.pdf"), source("new.pdf")]
    assert (
        list(ChangeSet("file:///", store, Config(limit=1)).compare_all(files).to_read) == files[1:]
    )
    assert (
        list(ChangeSet("file:///", store, Config(limit=2)).compare_all(files).to_read)
        == files[::-1]
    )
