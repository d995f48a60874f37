"""An OUT as the release of format 4 wrote it, beside what that release exported from it.

It has all that the one of format 3 has, a sheet, and a table and a paragraph that cross pages.
"""

import json

import pytest

import pagemill
from pagemill.commands.vacuum import vacuum
from tests.released.test_format_1 import unpacked
from tests.released.test_format_3 import assert_exported_as_before
from tests.samples import files_under

CITED = {
    "Ship S7": ("ships.pdf, p. 2", 7),
    "in a ledger": ("ships.pdf, p. 3", None),
    "hawser": ("costs.csv, A3:B3", 2),
    "euros": ("drive.zip/안내/prices.md, Prices", None),
}


@pytest.fixture
def old(tmp_path):
    return unpacked(4, tmp_path)


def assert_whole(old):
    status = pagemill.status(old / "out")
    assert status.documents == {"ok": 11, "partial": 0, "failed": 1}
    assert [each.source_uri for each in status.out_of_date] == ["file:///srv/examples/kept.txt"]
    assert_exported_as_before(old)
    now, then = (json.loads((old / f"{n}json/ships.pdf.json").read_bytes()) for n in ("now-", ""))
    assert all(a.items() >= b.items() for a, b in zip(now["blocks"], then["blocks"], strict=True))
    for query, place in CITED.items():
        citation = pagemill.search(old / "out", query, 1, mode="keyword")[0]["citation"]
        assert (citation["label"], citation["row"]) == place


def test_it_is_read_as_it_is(old):
    before = files_under(old / "out")
    assert_whole(old)
    assert files_under(old / "out") == before


def test_it_is_whole_after_a_run_and_a_vacuum(old):
    (old / "nothing").mkdir()
    pagemill.ingest(old / "nothing", old / "out", embed=False)
    vacuum(old / "out", 0)
    assert_whole(old)
