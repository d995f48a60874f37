"""A file that was moved, renamed or copied is neither parsed nor embedded again."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

from pagemill.formats.sandbox.process import ReaderProcess
from pagemill.inference.embedding.embedder import Embedder
from pagemill.store import batch_index, block_cache
from pagemill.store.schema import DOCUMENT_TABLES
from pagemill.store.tables import Store
from tests.inference.embedding.fake_model import write_fake_model
from tests.nightly.drive import ingest, put, saying, words
from tests.samples import encrypted_pdf, files_under, pdf, picture, write, zipped

pytestmark = pytest.mark.usefixtures("no_cluster")
FILES = {
    "a.pdf": pdf([("Ferries", 20), "They sail at noon.", picture()], ["And at night."]),
    "deck.pptx": Path(__file__).parents[2].joinpath("examples/deck.pptx").read_bytes(),
    "costs.csv": b"item,cost\nrope,7\n",
    "notes.md": b"# Tides\n\nThey **turn** twice a day.\n",
    "page.html": b"<html><title>Pier</title><p>Open all year.</p></html>",
    "scan.png": picture(),
    "m.eml": b"From: a@b.c\nSubject: Fares\n\nThey rise in May.\n",
    "box.zip": zipped({"b.txt": "bee", "in.zip": zipped({"deep.txt": "down"})}),
}


@pytest.fixture
def work(monkeypatch):
    """Counts the ranges that are parsed and the texts that are embedded."""
    counts, read, passages = Counter(), ReaderProcess.read, Embedder.passages

    def counted_read(self, file, pages):
        counts["parsed"] += 1
        return read(self, file, pages)

    def counted_passages(self, texts):
        counts["embedded"] += len(texts)
        return passages(self, texts)

    monkeypatch.setattr(ReaderProcess, "read", counted_read)
    monkeypatch.setattr(Embedder, "passages", counted_passages)
    return counts


def tables(out):
    def rows(name):
        table = Store(out).read(name)
        kept = [column for column in table.column_names if column not in ("batch_id", "run_id")]
        return sorted(table.select(kept).to_pylist(), key=repr)

    return {name: rows(name) for name in DOCUMENT_TABLES}


@pytest.mark.slow
def test_a_moved_and_a_copied_folder_cost_no_work_and_equal_a_fresh_ingest(tmp_path, work):
    source, out, fresh = write(tmp_path / "in/old", FILES).parent, tmp_path / "out", tmp_path / "f"
    write_fake_model(tmp_path / "model")
    settings = {"embed_model": tmp_path / "model", "images": True}
    ingest(source, out, **settings)
    assert work["parsed"] == 9 and work["embedded"] > 8
    work.clear()
    (source / "old").rename(source / "새 폴더")
    write(source, {f"copy of {name}": data for name, data in FILES.items()})
    report = ingest(source, out)
    assert (work, report.reused, len(report.moved)) == ({}, 22, 11)
    ingest(source, fresh, **settings)
    assert tables(out) == tables(fresh)
    assert files_under(out / "images") == files_under(fresh / "images")


def test_a_file_is_known_in_and_out_of_an_archive_and_two_may_swap_names(tmp_path, work):
    source, out = put(tmp_path / "in", a="ash", b="birch"), tmp_path / "out"
    write(source, {"x.zip": zipped({"c.pdf": saying("cedar")})})
    ingest(source, out)
    work.clear()
    put(source, a="birch", b="ash", c="cedar")
    write(source, {"x.zip": zipped({"renamed.pdf": saying("ash")})})
    ingest(source, out, prune=True)
    assert (work, words(out)) == ({}, ["ash", "ash", "birch", "cedar"])


@pytest.mark.long
def test_a_file_that_moves_in_a_manifest_is_not_parsed_and_gets_its_new_metadata(anywhere, work):
    store = Store(f"{anywhere}/in")
    store.fs.makedirs(store.path, exist_ok=True)
    for name, row in (("a.pdf", "a.pdf,7,all"), ("b.pdf", "b.pdf,7,board"), ("c.pdf", "c.pdf,8,x")):
        store.fs.pipe_file(f"{store.path}/{name}", saying("ash"))
        store.fs.pipe_file(f"{store.path}/list.csv", f"uri,id,readers\n{row}\n".encode())
        ingest(f"{anywhere}/in/list.csv", f"{anywhere}/out", prune=True, max_prune_share=1)
    chunks = Store(f"{anywhere}/out").read("chunks")
    assert (work, chunks["metadata"].to_pylist()) == ({"parsed": 1}, ['{"readers":"x"}'])


def test_a_name_that_makes_the_same_bytes_another_format_has_them_parsed(tmp_path):
    source, out = write(tmp_path / "in", {"a.txt": FILES["notes.md"]}), tmp_path / "out"
    ingest(source, out)
    shutil.copy(source / "a.txt", source / "a.md")
    assert ingest(source, out).reused == 0
    ingest(source, tmp_path / "fresh")
    assert tables(out) == tables(tmp_path / "fresh")


def test_a_copy_of_an_encrypted_file_needs_the_password(tmp_path):
    source, out = write(tmp_path / "in", {"a.pdf": encrypted_pdf()}), tmp_path / "out"
    ingest(source, out, password="open")
    shutil.copy(source / "a.pdf", source / "b.pdf")
    assert [failure.code for failure in ingest(source, out).failures] == ["encrypted"]
    assert ingest(source, out, password="open", redo="failed").reused == 1


@pytest.mark.parametrize("settings", [{"redo": "all"}, {"images": True}])
def test_a_twin_is_not_used_when_all_is_redone_or_it_was_read_otherwise(tmp_path, settings):
    source, out = put(tmp_path / "in", a="ash"), tmp_path / "out"
    ingest(source, out)
    assert ingest(put(source, b="ash"), out, **settings).reused == 0


def test_a_lookup_reads_each_stored_batch_once_and_no_rows_for_a_new_file(tmp_path, monkeypatch):
    source, out, read = tmp_path / "in", tmp_path / "out", Counter()

    def counted(module):
        def scan(table, *arguments, scan=module.scan):
            rows = scan(table, *arguments)
            read[module] += rows.num_rows
            read["lookups"] += module is block_cache and table is not None
            return rows

        monkeypatch.setattr(module, "scan", scan)

    counted(batch_index), counted(block_cache)
    for word in ("ash", "birch", "cedar"):
        ingest(put(source, **{word: word}), out)
    assert (read[batch_index], read["lookups"]) == (2, 0)


def test_copies_that_are_new_in_one_run_are_parsed_once(tmp_path, work):
    source = put(tmp_path / "in", a="ash", b="birch", c="ash", sub__d="ash")
    report = ingest(source, tmp_path / "out")
    assert (work, report.reused, report.processed) == ({"parsed": 2}, 2, 4)
    assert words(tmp_path / "out") == ["ash", "ash", "ash", "birch"]
