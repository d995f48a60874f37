"""Two OUTs as the release of format 2 wrote them, beside what that release exported from them.

`out` has a manifest's metadata, kept images and an embedded index; `embedded` has vectors.
"""

import json

import pytest

import pagemill
from pagemill.commands.vacuum import vacuum
from pagemill.retrieval.full_scan import FullScan
from pagemill.retrieval.snapshot import Snapshot
from tests.released.test_format_1 import assert_located, chunks, unpacked
from tests.samples import files_under


@pytest.fixture
def old(tmp_path):
    return unpacked(2, tmp_path)


def assert_whole(old):
    status = pagemill.status(old / "out")
    assert status.documents == {"ok": 4, "partial": 0, "failed": 1}
    assert (status.stale, status.indexes) == (4, ["lancedb"])  # that release showed hidden text
    pagemill.export(old / "out", old / "now-markdown")
    assert files_under(old / "now-markdown") == files_under(old / "markdown")
    assert files_under(old / "now-markdown/images")
    pagemill.export(old / "out", old / "now-chunks", format="chunks")
    for now, then in zip(chunks(old / "now-chunks"), chunks(old / "chunks"), strict=True):
        assert now.items() >= then.items()
    assert_located(old)
    hit = pagemill.search(old / "out", "변속기", where={"team": "운영"})[0]
    assert hit["source_uri"].endswith("풍력 안내.pdf")


def test_it_is_read_as_it_is_and_searched_by_its_index(old, monkeypatch):
    monkeypatch.setattr(FullScan, "by_keyword", pytest.fail)
    before = files_under(old / "out")
    assert_whole(old)
    assert files_under(old / "out") == before


def test_it_is_whole_after_a_run_and_a_vacuum(old):
    (old / "nothing").mkdir()
    pagemill.ingest(old / "nothing", old / "out")
    vacuum(old / "out", 0)
    assert_whole(old)


def test_its_vectors_are_whole(old):
    current = Snapshot(old / "embedded")
    assert current.embedding.dimension == 384
    batches = current.chunks(current.versions().values(), ["chunk_id", "embedding"])
    vectors = {row["chunk_id"]: row["embedding"] for rows in batches for row in rows.to_pylist()}
    assert vectors == json.loads((old / "vectors.json").read_text())
