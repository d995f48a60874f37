"""`ingest` reads, commits and indexes while it lists."""

import pytest
from ray import serve

import pagemill
from pagemill.cli.progress import ProgressObserver
from pagemill.commands.ingest import run_ingest
from pagemill.retrieval.databases.registry import open_index
from pagemill.runners.ray_data import live_input, pools
from pagemill.sources.listing import FileListing
from pagemill.store import change_detection, committer
from pagemill.store.tables import Store
from tests.samples import BODY, FAKE, long_pdf, pdf, picture, write
from tests.server.servers import eventually

NOTES = {f"{name}.md": f"The {name} buoy.".encode() for name in "abc"}


def stored(out):
    return sorted(Store(out).current_documents(["relative_path"])["relative_path"].to_pylist())


@pytest.fixture
def pause_listing(monkeypatch):
    """Has the listing call `action` before it gives the file `name`."""
    every = FileListing.__iter__

    def pause(name, action):
        def listing(files):
            for file in every(files):
                if file.relative_path == name:
                    action()
                yield file

        monkeypatch.setattr(FileListing, "__iter__", listing)

    monkeypatch.setattr(change_detection, "PAGE_SECONDS", -1)
    monkeypatch.setattr(committer, "FIRST_COMMIT_SECONDS", 0)
    return pause


def test_the_first_files_are_indexed_before_the_last_is_listed(no_cluster, pause_listing, tmp_path):
    out, written = tmp_path / "out", []

    def indexed():
        with open_index("lancedb", Store(out), "read") as index:
            return index.description() and len(index.stamps()) == 2

    def wait():
        eventually(lambda: stored(out) == ["a.md", "b.md"])
        written.append(eventually(indexed))

    pause_listing("c.md", wait)
    report = pagemill.ingest(write(tmp_path / "in", NOTES), out, index="lancedb")
    assert (written, report.indexed, stored(out)) == ([True], 3, list(NOTES))


@pytest.mark.slow
def test_ray_reads_while_listing_and_grows_with_it(cluster, pause_listing, tmp_path, monkeypatch):
    files = {"a.md": b"First.", "long.pdf": long_pdf(300), "scan.pdf": pdf([BODY, picture()])}
    source, out, served = write(tmp_path / "in", files), tmp_path / "out", []

    def wait():
        eventually(lambda: stored(out))
        served.extend(name for name in serve.status().applications if name not in before)

    before = set(serve.status().applications)
    monkeypatch.setattr(pools, "BYTES_PER_READER", 1000)
    pause_listing("long.pdf", wait)
    report = pagemill.ingest(source, out, model=FAKE, **{"pipeline.range_pages": 8})
    assert (served, report.regions, report.readers) == ([], {"read": 101}, 2)
    assert stored(out) == list(files)


def test_ray_reads_every_block_of_a_listing_that_has_ended(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(live_input, "PLAN_FILES", 1)
    pagemill.ingest(write(tmp_path / "in", NOTES), tmp_path / "out", ocr="off")
    assert stored(tmp_path / "out") == list(NOTES)


def test_a_listing_that_fails_prunes_nothing_and_forgets_no_move(
    no_cluster, pause_listing, tmp_path
):
    def fail():
        raise pagemill.PagemillError("cannot list it")

    source, out = write(tmp_path / "in", NOTES), tmp_path / "out"
    pagemill.ingest(source, out)
    (source / "b.md").rename(source / "0.md")
    pause_listing("c.md", fail)
    with pytest.raises(pagemill.PagemillError, match="cannot list it"):
        pagemill.ingest(source, out, prune=True)
    assert stored(out) == ["0.md", "a.md", "b.md", "c.md"]
    pause_listing(None, None)
    assert len(pagemill.ingest(source, out).moved) == 1
    assert stored(out) == ["0.md", "a.md", "c.md"]


def test_progress_counts_pages_before_their_document_is_done(no_cluster, tmp_path):
    observer, lines = ProgressObserver(print), []
    observer.range_done = lambda _: lines.append(str(observer))
    source = write(tmp_path / "in", {"scan.pdf": pdf([BODY, picture()])})
    run_ingest(source, tmp_path / "out", {"model": FAKE}, observer)
    assert lines == ["0/1 documents, 1 pages, 1 regions, 0 failed"]
