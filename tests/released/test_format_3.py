"""An OUT as the release of format 3 wrote it, beside what that release exported from it.

It has a manifest's metadata, vectors, kept images, an embedded index, a nested archive with styled
text and a failed member, and a document that is out of date.
"""

import json

import pytest

import pagemill
from pagemill.commands.vacuum import vacuum
from pagemill.retrieval.search import Searcher
from pagemill.store.tables import Store
from tests.released.test_format_1 import chunks, unpacked
from tests.samples import files_under


@pytest.fixture
def old(tmp_path):
    return unpacked(3, tmp_path)


def assert_exported_as_before(old):
    """Leaves today's exports in `now-FORMAT`."""
    for format in ("markdown", "html", "json", "chunks"):
        pagemill.export(old / "out", old / f"now-{format}", format=format)
    for format in ("markdown", "html"):
        assert files_under(old / f"now-{format}") == files_under(old / format)
    for now, then in zip(chunks(old / "now-chunks"), chunks(old / "chunks"), strict=True):
        assert now.items() >= then.items()
        assert len(now["embedding"]) == 384


def assert_whole(old):
    status = pagemill.status(old / "out")
    assert status.documents == {"ok": 9, "partial": 0, "failed": 1}
    assert [each.source_uri for each in status.out_of_date] == ["file:///srv/examples/kept.txt"]
    assert_exported_as_before(old)
    prices = "drive.zip/안내/prices.md"
    assert "~~30~~ **25 euros**" in (old / f"now-markdown/{prices}.md").read_text("utf-8")
    now, then = (json.loads((old / f"{n}json/{prices}.json").read_bytes()) for n in ("now-", ""))
    assert [block["spans"] for block in now["blocks"]] == [b["spans"] for b in then["blocks"]]
    rows = {row["relative_path"]: row for row in Store(old / "out").read("documents").to_pylist()}
    assert rows["drive.zip/old.zip/notes.txt"]["parent_id"] == rows["drive.zip/old.zip"]["doc_id"]
    (hit,) = Searcher(old / "out").search("euros", 1, {"team": "영업"}, mode="keyword")
    assert (hit["source_uri"].partition("!/")[2], hit["location"]) == ("안내/prices.md", "Prices")


def test_it_is_read_as_it_is(old):
    before = files_under(old / "out")
    assert_whole(old)
    assert files_under(old / "out") == before


def test_it_is_whole_after_a_run_and_a_vacuum(old):
    (old / "nothing").mkdir()
    pagemill.ingest(old / "nothing", old / "out", embed=False)
    vacuum(old / "out", 0)
    assert_whole(old)


def test_a_hit_is_cited_without_the_places_that_it_lacks(old):
    citation = pagemill.search(old / "out", "euros", 1, mode="keyword")[0]["citation"]
    assert (citation["label"], citation["block"]) == ("drive.zip/안내/prices.md, Prices", None)
    assert citation["text"] == "A tour costs ~~30~~ 25 euros, see the list."
