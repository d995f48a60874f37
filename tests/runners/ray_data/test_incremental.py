"""What a later run does not do again, on a real cluster. The model is a fake."""

import shutil

import pytest

import pagemill
from pagemill.commands.rebuild import run_rebuild
from pagemill.store.tables import Store
from tests.samples import BODY, FAKE, files_under, long_pdf, pdf, picture, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_cluster")]
SCAN = pdf([BODY, picture()])


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    source = write(folder / "source", {"scan.pdf": SCAN, "long.pdf": long_pdf(9), "bad.pdf": b""})
    pagemill.ingest(source, folder / "out", model=FAKE, images=True, pipeline={"runner": "local"})
    return source, folder / "out"


def chunks(out):
    rows = Store(out).read("chunks", ["source_uri", "position", "chunk_id", "text"])
    return rows.sort_by([("source_uri", "ascending"), ("position", "ascending")]).to_pylist()


def test_a_copy_of_a_scan_is_not_sent_to_the_model(first, tmp_path):
    out = shutil.copytree(first[1], tmp_path / "out")
    report = pagemill.ingest(write(tmp_path / "more", {"copy.pdf": SCAN}), out)
    assert (report.documents["ok"], report.regions, report.replicas) == (1, {"read": 1}, 0)
    pagemill.export(out, tmp_path / "to")
    exported = files_under(tmp_path / "to")
    assert exported["copy.pdf.md"] == exported["scan.pdf.md"]


def test_a_copy_takes_no_blocks_that_an_older_reader_made(first, tmp_path):
    out = shutil.copytree(first[1], tmp_path / "out")
    older = {"reading_fingerprint": "split_part(reading_fingerprint, '/', 1)"}
    Store(out).open("documents").update(older)
    assert pagemill.ingest(write(tmp_path / "more", {"copy.pdf": SCAN}), out).replicas == 1


def test_a_new_chunk_size_needs_no_reading_in_place_or_in_a_rebuild(cluster, first, tmp_path):
    source, old = first
    out, new = shutil.copytree(old, tmp_path / "out"), tmp_path / "new"
    smaller = {"chunking.max_tokens": 32}
    report = pagemill.ingest(source, out, redo="stale", **smaller)
    assert (report.processed, report.replicas, report.stages_busy["read"]) == (2, 0, 0)
    assert run_rebuild(old, new, smaller | {"pipeline.runner": "ray"}, None).processed == 3
    assert chunks(new) == chunks(out) != chunks(old)
    assert files_under(new / "images") == files_under(old / "images") != {}
    assert run_rebuild(old, new, {}, None).processed == 0
    again = pagemill.ingest(source, new)
    assert (again.skipped, again.stale) == (3, 0)
