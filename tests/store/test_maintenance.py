"""What changes OUT with no reading, and so with no Ray."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

import pagemill
from pagemill import PagemillError, UsageError
from pagemill.chunking.chunker import chunk_document
from pagemill.commands import run as running
from pagemill.config import Config
from pagemill.document import Document, Kind
from pagemill.formats.reader import ImageFile
from pagemill.runners.choice import AutoRunner
from pagemill.sources.listing import FileListing
from pagemill.sources.manifest import Manifest
from pagemill.stages.context import RunSpec
from pagemill.store import heartbeat, maintenance, tables
from pagemill.store.block_cache import BlockCache
from pagemill.store.change_detection import ChangeSet
from pagemill.store.committer import Committer
from pagemill.store.maintenance import erase_unused
from pagemill.store.rebuild_diff import rebuild_diff
from pagemill.store.scratch import scratch_of
from pagemill.store.tables import Store
from tests.inference.embedding.fake_model import write_fake_model
from tests.samples import BODY, block, files_under, pdf, picture, rows_of, run_pagemill, write


@pytest.fixture(autouse=True)
def no_ray(monkeypatch):
    monkeypatch.setattr(AutoRunner, "running", pytest.fail)


def store(out, sources, **options):
    return commit(Committer(Store(out), Config()), sources, **options)


def commit(committer, sources, *, one_by_one=False, **fields):
    """As if each had been read, and said its own name."""
    for source in sources:
        blocks = (block(Kind.PARAGRAPH, f"Text of {source.relative_path}", **fields),)
        document = Document(source.doc_id, source.uri, source.relative_path, "ok", blocks=blocks)
        chunks = chunk_document(document, Config().chunking)
        committer.add(rows_of(document, chunks, source, None, Config()))
        if one_by_one:
            committer.commit()
    committer.commit()
    return committer


def names(out):
    paths = sorted(Store(out).read("documents")["relative_path"].to_pylist())
    for table in ("blocks", "chunks"):
        assert sorted(Store(out).read(table)["text"].to_pylist()) == [f"Text of {p}" for p in paths]
    return [path.removesuffix(".pdf") for path in paths]


@pytest.fixture
def docs(tmp_path):
    write(tmp_path, {f"docs/{name}.pdf": b"x" for name in "abc"} | {"docs2/z.pdf": b"x"})
    store(tmp_path / "out", [*FileListing(tmp_path / "docs"), *FileListing(tmp_path / "docs2")])
    return tmp_path / "docs"


@pytest.mark.parametrize("pattern", ["", "/", "/*.pdf"])
def test_prune_removes_what_is_gone_from_under_source_alone(docs, tmp_path, pattern):
    (docs / "a.pdf").unlink()
    (tmp_path / "docs2/z.pdf").unlink()
    out = tmp_path / "out"
    assert pagemill.ingest(docs, out).pruned == 0
    assert pagemill.ingest(docs, out, prune=True, dry_run=True).estimate.pruned == 1
    assert names(out) == list("abcz")
    assert pagemill.ingest(f"{docs}{pattern}", out, prune=True).pruned == 1
    assert names(out) == list("bcz")


def test_prune_on_s3(s3, bucket):
    for name in ("a", "b #1", "c"):
        s3.pipe_file(f"{bucket}/in/{name}.pdf", b"x")
    store(f"{bucket}/out", FileListing(f"{bucket}/in"))
    s3.rm_file(f"{bucket}/in/b #1.pdf")
    pagemill.ingest(f"{bucket}/in", f"{bucket}/out", prune=True)
    assert names(f"{bucket}/out") == ["a", "c"]


def test_prune_takes_more_than_half_only_when_allowed(docs, tmp_path):
    for name in "ab":
        (docs / f"{name}.pdf").unlink()
    with pytest.raises(PagemillError, match=r"2 of 3 documents are gone.*max_prune_share"):
        pagemill.ingest(docs, tmp_path / "out", prune=True)
    assert names(tmp_path / "out") == list("abcz")
    pagemill.ingest(docs, tmp_path / "out", prune=True, max_prune_share=1)
    assert names(tmp_path / "out") == list("cz")


def test_prune_needs_a_whole_listing(docs, tmp_path):
    (docs / "a.pdf").unlink()
    with pytest.raises(UsageError, match="--limit"):
        pagemill.ingest(docs, tmp_path / "out", prune=True, limit=1)
    (docs / "mount").symlink_to(tmp_path / "unmounted")
    with pytest.raises(PagemillError, match=r"nothing was pruned.*mount"):
        pagemill.ingest(docs, tmp_path / "out", prune=True)
    assert names(tmp_path / "out") == list("abcz")


def test_a_manifests_changes_reach_the_chunks_with_no_reading(tmp_path):
    def readers():
        rows = Store(out).read("chunks").sort_by("text")["metadata"].to_pylist()
        return [json.loads(metadata)["readers"] for metadata in rows]

    out, manifest = tmp_path / "out", tmp_path / "docs/list.csv"
    write(manifest.parent, {f"{name}.pdf": b"x" for name in "abc"})
    manifest.write_text("uri,readers\na.pdf,all\nb.pdf,all\nc.pdf,all\n")
    store(out, Manifest(manifest))
    manifest.write_text("uri,readers\na.pdf,board\nb.pdf,all\n")
    report = pagemill.ingest(manifest, out, manifest=True, prune=True)
    assert (report.processed, report.relabelled, report.pruned) == (0, 1, 1)
    assert (names(out), readers()) == (["a", "b"], ["board", "all"])
    pagemill.ingest(manifest.parent / "a.pdf", out)  # with no manifest, it keeps what it has
    assert readers() == ["board", "all"]


def test_a_file_is_stored_once_whether_or_not_it_comes_with_an_id(docs, tmp_path):
    out, manifest = tmp_path / "out", docs / "list.csv"
    manifest.write_text("uri,id\na.pdf,7")
    store(out, Manifest(manifest))
    pagemill.ingest(manifest, out, manifest=True)
    assert names(out) == list("abcz")
    assert (pagemill.ingest(docs, out, prune=True).skipped, names(out)) == (3, list("abcz"))


def fake_process(read):
    """In place of `IngestRun.process`: gives `read` the run and the whole listing."""

    def process(run, feed, *_, between):
        while not feed.is_closed:
            between()
        read(run, feed.sources)

    return process


def test_a_new_id_replaces_the_old_and_is_no_prune(tmp_path, monkeypatch):
    out, manifest = tmp_path / "out", write(tmp_path, {"a.pdf": b"x"}) / "list.csv"
    manifest.write_text("uri,id\na.pdf,7")
    store(out, Manifest(manifest))
    manifest.write_text("uri,id\na.pdf,8")
    monkeypatch.setattr(
        running.IngestRun, "process", fake_process(lambda run, new: commit(run.committer, new))
    )
    assert pagemill.ingest(manifest, out, manifest=True, prune=True).pruned == 0
    assert names(out) == ["a"]
    assert (
        Store(out).read("documents")["doc_id"][0].as_py() == next(iter(Manifest(manifest))).doc_id
    )


def test_two_ids_of_one_file_are_two_documents_until_a_prune(tmp_path):
    out, manifest = tmp_path / "out", write(tmp_path, {"a.pdf": b"x"}) / "list.csv"
    manifest.write_text("uri,id\na.pdf,7\na.pdf,8")
    store(out, Manifest(manifest))
    manifest.write_text("uri,id\na.pdf,8")
    pagemill.ingest(manifest, out, manifest=True)
    assert names(out) == ["a", "a"]
    assert (pagemill.ingest(manifest, out, manifest=True, prune=True).pruned, names(out)) == (
        1,
        ["a"],
    )


def test_a_name_that_may_be_misread_stops_a_prune(tmp_path, monkeypatch):
    name = "항만 운영팀 회의 자료.pdf"
    write(tmp_path, {"list.txt": f"{name}\nb.pdf".encode("cp949"), name: b"x", "b.pdf": b"x"})
    store(tmp_path / "out", Manifest(tmp_path / "list.txt"))
    (tmp_path / name).unlink()
    monkeypatch.setattr(running.IngestRun, "process", fake_process(lambda *_: None))
    with pytest.raises(PagemillError, match=r"nothing was pruned.*cp949, which is a guess"):
        pagemill.ingest(tmp_path / "list.txt", tmp_path / "out", manifest=True, prune=True)


@pytest.mark.parametrize(("status", "is_gone"), [(404, 1), (410, 1), (503, 0), (403, 0)])
def test_a_web_hosts_outage_is_not_taken_for_a_file_that_is_gone(tmp_path, status, is_gone):
    class Host(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(status)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Host) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        (tmp_path / "list.txt").write_text(f"http://127.0.0.1:{server.server_port}/a.pdf")
        manifest = Manifest(tmp_path / "list.txt")
        assert (len(list(manifest)), len(manifest.missing)) == (1, is_gone)
        server.shutdown()


def test_a_second_rebuild_brings_what_is_newer_and_rolls_nothing_back(docs, tmp_path):
    def to_bring():
        sources = rebuild_diff(Store(new), Store(old), Config()).missing
        return "".join(sorted(source.relative_path[0] for source in sources))

    def store_on(day, out, sources):
        committer = Committer(Store(out), Config())
        committer.run_id = f"2999010{day}-000000-abcdef"
        commit(committer, sources)

    old, new, (a, b, c) = tmp_path / "out", tmp_path / "new", FileListing(docs)
    assert to_bring() == "abcz"
    store_on(1, new, [a, b, c])
    assert to_bring() == "z"
    store_on(2, new, [replace(a, version="later")])
    store_on(2, old, [b])
    assert to_bring() == "bz"


def test_an_id_that_moves_to_a_file_of_the_same_size_and_time_is_read(docs, tmp_path):
    first = next(iter(FileListing(docs)))
    moved = replace(first, uri="file:///other.pdf", own_id=first.doc_id)
    assert list(BlockCache(tmp_path / "out", RunSpec(Config())).unchanged([first, moved])) == [
        first
    ]


def test_a_document_with_no_extension_that_becomes_none_is_read_again(tmp_path):
    store(tmp_path / "out", FileListing(write(tmp_path / "docs", {"scan": pdf([BODY])})))
    files = FileListing(write(tmp_path / "docs", {"scan": b""}))
    assert (
        len(ChangeSet(files.url, Store(tmp_path / "out"), Config()).compare_all(files).to_read) == 1
    )


def test_vacuum_erases_what_a_killed_run_was_writing(docs, tmp_path):
    drafts = ["blocks/part-0.parquet#1", f"images/.{'a' * 32}"]
    erase_unused(Store(write(tmp_path / "out", dict.fromkeys(drafts, b"secret"))), 0)
    assert not set(drafts) & set(files_under(tmp_path / "out"))
    assert names(tmp_path / "out") == list("abcz")


@pytest.mark.parametrize("command", ["vacuum", "ingest"])
def test_a_killed_runs_parts_go_from_a_shared_scratch_folder(docs, tmp_path, command):
    out, shared = tmp_path / "out", write(tmp_path / "shared", {"mine.txt": b"mine"})
    for each in (out, tmp_path / "another"):
        folder = scratch_of(Store(each), str(shared)).url.removeprefix("file://")
        write(Path(folder), {"run/document/1.part": each.name.encode()})
    arguments = [out] if command == "vacuum" else [docs, "--out", out]
    assert run_pagemill(command, *arguments, "--set", f"pipeline.scratch={shared}").returncode == 0
    assert sorted(files_under(shared).values()) == [b"another", b"mine"]


class TestRedoAll:
    """Reading is faked: a run stores its first document, and is stopped if it has more."""

    @pytest.fixture
    def asked(self, monkeypatch, tmp_path):
        def process(run, sources, *_):
            runs.append("".join(source.relative_path[0] for source in sources))
            first = next(iter(sources))
            document = Document(first.doc_id, first.uri, first.relative_path, "ok")
            run.committer.add(rows_of(document, [], first, None, Config()))
            run.committer.commit()
            if len(sources) > 1:
                raise KeyboardInterrupt

        def asked(source, **settings):
            runs.clear()
            with suppress(KeyboardInterrupt):
                pagemill.ingest(source, tmp_path / "out", **{"redo": "all"} | settings)
            return "".join(runs)

        runs = []
        monkeypatch.setattr(running.IngestRun, "process", fake_process(process))
        return asked

    def test_it_goes_on_where_it_was_and_starts_over_once_it_is_done(self, docs, asked):
        assert [asked(docs) for _ in range(4)] == ["abc", "bc", "c", "abc"]

    def test_a_dry_run_between_changes_nothing(self, docs, asked):
        assert [asked(docs), asked(docs, dry_run=True), asked(docs)] == ["abc", "", "bc"]

    def test_it_starts_over_after_another_run_or_with_other_settings(self, docs, asked):
        assert [asked(docs), asked(docs, redo=None), asked(docs)] == ["abc", "", "abc"]
        assert asked(docs, ocr="off") == "abc"

    def test_with_a_limit_each_run_takes_the_next(self, docs, asked):
        assert [asked(docs, limit=1) for _ in range(4)] == list("abca")

    def test_it_starts_over_with_another_endpoint(self, docs, asked):
        def through(port):
            return asked(docs, model="paddleocr-vl", endpoint=f"http://127.0.0.1:{port}/v1")

        assert [through(port) for port in (1, 1, 2)] == ["abc", "bc", "abc"]

    def test_a_note_that_was_cut_short_is_passed_over(self, docs, tmp_path, asked):
        asked(docs)
        next((tmp_path / "out").rglob("redo.json")).write_bytes(b"")
        assert asked(docs) == "abc"

    def test_new_metadata_is_not_taken_for_reading(self, docs, asked):
        def with_owner(owner):
            rows = "uri,owner\n" + "".join(f"{name}.pdf,{owner}\n" for name in "abc")
            return asked(write(docs, {"list.csv": rows.encode()}) / "list.csv", manifest=True)

        assert [with_owner(owner) for owner in "xyy"] == ["abc", "bc", "ac"]


def everything_in(out):
    files = files_under(out)
    tables = [pq.read_table(pa.BufferReader(d)) for n, d in files.items() if n.endswith(".parquet")]
    return repr([table.to_pylist() for table in tables]) + repr(files)


@pytest.mark.parametrize("properties", [tables.PROPERTIES, None], ids=["today", "format 1"])
def test_vacuum_erases_pruned_text_and_images(tmp_path, monkeypatch, properties):
    monkeypatch.setattr(tables, "PROPERTIES", properties)
    docs, out = write(tmp_path / "docs", {"kept.pdf": b"x", "secret.pdf": b"x"}), tmp_path / "out"
    images = [ImageFile.of(name, "png") for name in (b"1", b"2")]
    for source, image in zip(FileListing(docs), images, strict=True):
        store(out, [source], image=image.path)
        write(out, {image.path: image.data})
    (docs / "secret.pdf").unlink()
    pagemill.ingest(docs, out, prune=True)
    erase_unused(Store(out), retain_hours=1)
    assert "Text of secret" in everything_in(out)
    assert len(files_under(out / "images")) == 2
    assert erase_unused(Store(out), retain_hours=0) > 0
    assert "secret" not in everything_in(out)
    assert (names(out), list(files_under(out / "images").values())) == (["kept"], [b"1"])
    assert pagemill.ingest(docs, out).skipped == 1


def test_status_shows_a_live_run_and_vacuum_leaves_it_alone(docs, tmp_path, monkeypatch):
    monkeypatch.setattr(heartbeat, "BEAT_SECONDS", 0.05)
    out = Store(tmp_path / "out")
    with heartbeat.heartbeat(out, lambda: {"pages": 7}):
        while not heartbeat.read_heartbeat(out):
            time.sleep(0.01)
        assert pagemill.status(out.url).running["pages"] == 7
        with pytest.raises(PagemillError, match="a run is writing"):
            erase_unused(out, 0)
    assert pagemill.status(out.url).running is None


def test_many_commits_leave_few_files(docs, tmp_path, monkeypatch):
    monkeypatch.setattr(maintenance, "SMALL_FILES", 4)
    first = next(iter(FileListing(docs)))
    sources = [replace(first, uri=f"file:///{n}", relative_path=f"{n}.pdf") for n in range(9)]
    store(out := tmp_path / "long", sources, one_by_one=True)
    assert len(Store(out).open("chunks").file_uris()) == 2
    assert names(out) == list("012345678")


def test_a_dry_run_estimates_and_writes_nothing(tmp_path):
    files = {f"{n}.pdf": pdf([BODY], [BODY, picture()]) for n in range(50)}
    docs = write(tmp_path / "docs", files)
    estimate = pagemill.ingest(
        docs, tmp_path / "out", dry_run=True, model="tests.fakes:FAKE"
    ).estimate
    assert (estimate.documents, estimate.sampled, estimate.pages, estimate.regions) == (
        50,
        40,
        100,
        50,
    )
    assert estimate.reading_hours > 0 < estimate.model_hours
    assert not (tmp_path / "out").exists()


def test_a_dry_run_counts_embedding_and_no_reading_of_what_is_stored(tmp_path):
    docs = write(tmp_path / "docs", {"a.pdf": pdf([BODY, picture()])})
    store(tmp_path / "out", FileListing(docs))
    write_fake_model(model := tmp_path / "model")
    settings = {"dry_run": True, "embed": True, "embed_model": str(model)}
    estimate = pagemill.ingest(docs, tmp_path / "out", **settings).estimate
    assert (estimate.documents, estimate.regions, estimate.reading_hours) == (1, 0, 0)
    assert estimate.embedding_hours > 0
    assert pagemill.ingest(docs, tmp_path / "out", dry_run=True).estimate.embedding_hours == 0
