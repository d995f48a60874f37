"""An OUT as the release of format 1 wrote it, beside what that release exported from it."""

import json
import tarfile
from pathlib import Path

import pytest

import pagemill
from pagemill.retrieval.sync import sync_index
from pagemill.server.view import create_viewer
from pagemill.store import older_rows
from pagemill.store.tables import Store
from tests.samples import files_under
from tests.server.servers import serving


def unpacked(version, folder):
    with tarfile.open(Path(__file__).with_name(f"format-{version}.tar.gz")) as archive:
        archive.extractall(folder, filter="data")
    assert json.loads((folder / "out/pagemill.json").read_text())["format_version"] == version
    return folder


@pytest.fixture
def old(tmp_path):
    return unpacked(1, tmp_path)


def chunks(folder):
    return [json.loads(line) for line in (folder / "chunks.jsonl").read_text("utf-8").splitlines()]


def assert_located(old):
    """After `now-chunks` has been exported."""
    exported = {chunk["chunk_id"]: chunk for chunk in chunks(old / "now-chunks")}
    slides = [c["location"] for c in exported.values() if c["source_uri"].endswith(".pptx")]
    assert slides == ["slide 1", "slide 2"]
    assert {c["location"][:3] for c in exported.values()} == {"sli", "p. "}
    for chunk in exported.values():
        hits = pagemill.search(old / "out", chunk["text"], k=1)
        assert hits[0]["location"] == exported[hits[0]["chunk_id"]]["location"]


def assert_whole(old):
    assert pagemill.status(old / "out").documents == {"ok": 4, "partial": 0, "failed": 1}
    pagemill.export(old / "out", old / "now-markdown")
    written = files_under(old / "now-markdown").items()
    unlabelled = {name: text.replace(b"**Notes:** ", b"") for name, text in written}
    assert unlabelled == files_under(old / "markdown")
    pagemill.export(old / "out", old / "now-chunks", format="chunks")
    for now, then in zip(chunks(old / "now-chunks"), chunks(old / "chunks"), strict=True):
        assert now.items() >= then.items()
    assert_located(old)


def test_it_is_read_searched_and_viewed_as_it_is(old):
    before = files_under(old / "out")
    assert_whole(old)
    with serving(create_viewer(old / "out", {})) as client:
        hit = client.get("/inspect/search?q=변속기").json()[0]
        page = client.get(f"/inspect/documents/{hit['doc_id']}/pages/1").json()
    assert hit["name"] == "풍력 안내.pdf"
    assert any("변속기" in item["block"]["text"] for item in page["blocks"])
    assert files_under(old / "out") == before


def test_it_is_whole_after_a_run_upgrades_it(old):
    (old / "nothing").mkdir()
    pagemill.ingest(old / "nothing", old / "out")
    assert "spans" in [field.name for field in Store(old / "out").open("blocks").schema().fields]
    assert_whole(old)
    assert sync_index(old / "out", "lancedb").written == len(chunks(old / "chunks"))


def test_a_deck_whose_name_does_not_tell_is_known_by_its_blocks(old, monkeypatch):
    monkeypatch.setattr(older_rows, "extension", lambda uri: "")
    assert_whole(old)
