"""The whole pipeline on a real cluster. The model is a fake unless a test says otherwise."""

import hashlib
import json
import shutil
from collections import defaultdict
from contextlib import nullcontext
from types import SimpleNamespace

import psutil
import pyarrow as pa
import pytest
import ray.data
from deltalake import DeltaTable

import pagemill
from pagemill.commands import ingest as ingesting
from pagemill.runners.ray_data import runner
from pagemill.runners.runner import Message
from pagemill.stages.report import Observer
from tests import samples
from tests.fakes import REFUSED_WIDTH
from tests.samples import BODY, FAKE, files_under, pdf, picture, run_pagemill, write

pytestmark = pytest.mark.usefixtures("cluster", "forked_commands")

GOOD = {
    "long.pdf": samples.long_pdf(40),
    "sub/한글 #1.pdf": pdf([BODY]),
    "sub/blank.pdf": pdf([]),
    "deck.pptx": samples.deck_of_pictures(picture(), picture(size=(REFUSED_WIDTH, 100))),
    "download": picture(),
}
BAD = {
    "cut.pdf": GOOD["long.pdf"][:20000],
    "empty.pdf": b"",
    "locked.pdf": samples.encrypted_pdf(),
    "page.pdf": b"<html>Not found</html>",
}


class Readers(Observer):
    def __init__(self):
        self.by_document = defaultdict(set)

    def range_done(self, done):
        self.by_document[done.doc_id].add(done.reader)


def table(out, name):
    return pa.table(DeltaTable(out / name).scan()).to_pylist()


def parsed(source, to, format, *options):
    run_pagemill("parse", source, "--to", to, "--format", format, "--model", FAKE, *options)
    return files_under(to)


@pytest.fixture(scope="module")
def run(cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    source = write(folder / "source", GOOD | BAD | {"notes.log": b"hello"})
    settings = {"model": FAKE, "workers": 2, "pipeline.range_pages": 3, "chunking.max_tokens": 50}
    readers = Readers()
    report = ingesting.run_ingest(source, folder / "out", settings | {"images": True}, readers)
    return SimpleNamespace(source=source, out=folder / "out", report=report, readers=readers)


def test_every_file_is_accounted_for(run):
    report, status = run.report, pagemill.status(run.out)
    assert report.documents == status.documents == {"ok": 4, "partial": 1, "failed": 4}
    assert (report.listed, report.processed, report.ignored_by_extension) == (9, 9, {".log": 1})
    assert report.pages == status.pages == 44
    assert report.chunks == status.chunks == len(table(run.out, "chunks"))
    assert (report.regions, report.unread_pages) == ({"read": 15, "failed": 1}, 1)
    assert report.too_many_failures
    assert report.failures == status.failures
    assert [(each.source_uri.rpartition("/")[2], each.code) for each in status.failures] == [
        ("cut.pdf", "truncated"),
        ("empty.pdf", "empty"),
        ("locked.pdf", "encrypted"),
        ("page.pdf", "wrong_format"),
    ]
    assert not list((run.out / "_scratch").rglob("*"))


def test_a_long_document_is_spread_over_the_readers(run):
    assert max(map(len, run.readers.by_document.values())) == 2


def test_chunks_carry_pages_boxes_and_headings(run):
    (chunk,) = [row for row in table(run.out, "chunks") if "fake 312x100" in row["text"]]
    assert chunk["headings"] == ["The Ferry Book", "Chapter 11"]
    assert chunk["page_start"] <= 12 <= chunk["page_end"]
    assert 12 in [box["page"] for box in chunk["boxes"]]
    assert chunk["source_uri"] == f"file://{run.source}/long.pdf"
    (row,) = [row for row in table(run.out, "documents") if row["doc_id"] == chunk["doc_id"]]
    assert (row["batch_id"], row["page_count"]) == (chunk["batch_id"], 40)
    assert row["content_sha256"] == hashlib.sha256(GOOD["long.pdf"]).hexdigest()


@pytest.mark.parametrize("format", ["markdown", "html", "json", "chunks"])
def test_export_is_what_parse_writes_with_other_workers_and_ranges(run, tmp_path, format):
    pagemill.export(run.out, tmp_path / "exported", format=format)
    options = ("--workers", "1", "--set", "chunking.max_tokens=50", "--set", "images=true")
    expected = parsed(run.source, tmp_path / "parsed", format, *options)
    images = {f"images/{name}" for name in files_under(run.out / "images")}
    assert len(images) >= 2
    assert len(expected) == (1 if format == "chunks" else len(GOOD) + len(images))
    assert files_under(tmp_path / "exported") == expected


def test_a_second_run_opens_no_file_and_remembers_the_settings(run, tmp_path, monkeypatch):
    out = shutil.copytree(run.out, tmp_path / "out")
    monkeypatch.setattr(runner.RayRunner, "running", pytest.fail)
    monkeypatch.setattr("pagemill.sources.selection._begins_like_a_document", pytest.fail)
    report = pagemill.ingest(run.source, out)
    assert (report.processed, report.skipped, report.ignored, report.stale) == (0, 9, 1, 0)
    assert json.loads((out / "pagemill.json").read_text())["settings"]["model"] == FAKE
    assert pagemill.ingest(run.source, out, ocr="off").stale == pagemill.status(out).stale == 5


def test_a_changed_file_is_replaced_and_one_that_vanishes_keeps_its_last_version(tmp_path):
    source, out = tmp_path / "source", tmp_path / "out"
    write(source, {"a.pdf": pdf(["old a"]), "b.pdf": pdf(["old b"]), "c.pdf": pdf(["old c"])})
    pagemill.ingest(source, out, ocr="off")
    write(source, {"a.pdf": pdf(["the new a"]), "b.pdf": pdf(["the new b"])})
    observer = Readers()
    observer.active = lambda now: now.step and (source / "b.pdf").unlink(missing_ok=True)  # listed
    report = ingesting.run_ingest(source, out, {}, observer)
    assert (report.skipped, [failure.code for failure in report.failures]) == (
        1,
        ["source_changed"],
    )
    assert sorted(row["text"] for row in table(out, "chunks")) == ["old b", "old c", "the new a"]
    assert [row["status"] for row in table(out, "documents")] == ["ok"] * 3


def test_a_document_that_never_arrives_is_noticed(tmp_path, monkeypatch):
    def losing(_, feed, *others):
        while not feed.is_done:
            feed.take(1, 0)
            yield Message()

    monkeypatch.setattr(runner.RayRunner, "running", lambda *a: nullcontext(losing(*a)))
    with pytest.raises(pagemill.PagemillError, match="1 documents were lost"):
        pagemill.ingest(write(tmp_path / "s", {"a.pdf": pdf(["a"])}), tmp_path / "out", ocr="off")
    (row,) = table(tmp_path / "out", "documents")
    assert (row["error_code"], row["retryable"]) == ("lost", True)


@pytest.mark.slow
def test_an_archives_members_are_spread_and_read_as_parse_reads_them(tmp_path):
    members = {
        "long.pdf": GOOD["long.pdf"],
        "in.zip": samples.zipped({"a.md": "# Hi"}),
        "e.pdf": "",
    }
    source, observer = write(tmp_path / "source", {"a.zip": samples.zipped(members)}), Readers()
    settings = {"model": FAKE, "workers": 2, "pipeline.range_pages": 3}
    report = ingesting.run_ingest(source, tmp_path / "out", settings, observer)
    assert (report.listed, report.documents) == (5, {"ok": 4, "partial": 0, "failed": 1})
    assert max(map(len, observer.by_document.values())) == 2
    pagemill.export(tmp_path / "out", tmp_path / "exported", format="chunks")
    assert files_under(tmp_path / "exported") == parsed(source, tmp_path / "parsed", "chunks")


def actors(stage):
    processes = psutil.Process().children(recursive=True)
    title = f"MapBatches({stage})"
    return [
        each for each in processes if title in " ".join(each.as_dict(["cmdline"])["cmdline"] or ())
    ]


@pytest.mark.slow
def test_killed_actors_lose_and_double_nothing(tmp_path):
    source = write(tmp_path / "source", {f"{n}.pdf": samples.long_pdf(40) for n in range(5)})
    observer, killed = Readers(), []

    def kill_once(_):
        if not killed:
            killed.extend(actors("Assemble") + actors("Read"))
            for actor in killed:
                actor.kill()

    observer.range_done = kill_once
    settings = {"ocr": "off", "workers": 1, "pipeline.range_pages": 2}
    ingesting.run_ingest(source, tmp_path / "out", settings, observer)
    assert len(killed) == 2
    pagemill.export(tmp_path / "out", tmp_path / "exported", format="chunks")
    expected = parsed(source, tmp_path / "parsed", "chunks", "--ocr", "off")
    assert files_under(tmp_path / "exported") == expected
    assert len(table(tmp_path / "out", "chunks")) == expected["chunks.jsonl"].count(b"\n")


@pytest.mark.slow
def test_an_interrupted_run_keeps_what_is_finished_and_stops_its_actors(tmp_path):
    source = write(tmp_path / "source", {f"{n}.pdf": samples.long_pdf(40) for n in range(5)})
    observer, readers = Readers(), []

    def interrupt(_):
        readers.extend(actors("Read"))
        raise KeyboardInterrupt

    observer.document_done = interrupt
    with pytest.raises(KeyboardInterrupt):
        ingesting.run_ingest(source, tmp_path / "out", {"ocr": "off", "workers": 1}, observer)
    status = pagemill.status(tmp_path / "out")
    assert (status.documents["ok"], status.last_run["completed"]) == (1, False)
    assert readers
    assert psutil.wait_procs(readers, timeout=60)[1] == []


def test_read_chunks_is_a_dataset_to_build_on(run, tmp_path):
    dataset = pagemill.read_chunks(
        run.source, model=FAKE, chunking={"max_tokens": 50}, workers=1
    ).map(lambda row: {"id": row["chunk_id"], "length": len(row["text"])})
    assert isinstance(dataset, ray.data.Dataset)
    assert sorted((row["id"], row["length"]) for row in dataset.take_all()) == sorted(
        (row["chunk_id"], len(row["text"])) for row in table(run.out, "chunks")
    )
