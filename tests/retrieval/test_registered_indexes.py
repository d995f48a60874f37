"""An index follows its OUT on every run, whether or not the run names it."""

import shutil

import pytest

import pagemill
from pagemill.retrieval.analyzer import query_terms
from pagemill.retrieval.databases.protocol import Selection
from pagemill.retrieval.databases.registry import open_index, without_secrets
from pagemill.retrieval.sync import sync_index
from pagemill.retrieval.tags import tags_of
from pagemill.store.tables import Store
from tests.nightly.drive import ingest, put
from tests.samples import files_under, run_pagemill

pytestmark = pytest.mark.usefixtures("no_cluster")


def shares(folder, group):
    (put(folder, a="contract") / "list.csv").write_text(f"uri,group\na.pdf,{group}")
    return folder / "list.csv"


def is_found(target, out, group):
    with open_index(target, Store(out), "search") as index:
        return bool(
            index.by_keyword(query_terms("contract"), Selection([tags_of({"group": group})]), 5)
        )


def test_a_withdrawn_permission_leaves_the_index_with_no_flag(target, tmp_path):
    out = tmp_path / "out"
    ingest(shares(tmp_path / "docs", "all"), out, index=target)
    assert is_found(target, out, "all")
    assert not ingest(shares(tmp_path / "docs", "board"), out).problems
    assert (is_found(target, out, "all"), is_found(target, out, "board")) == (False, True)
    assert not any(b"pg-secret" in data for data in files_under(out).values())


def test_a_run_that_leaves_an_index_behind_fails_until_it_is_forgotten(postgres, tmp_path):
    out, address = tmp_path / "out", f"{postgres.url}?table=behind"
    ingest(shares(tmp_path / "docs", "all"), out)
    sync_index(out, address)
    assert pagemill.status(out).indexes == [without_secrets(address)]
    postgres.stop()
    try:
        with pytest.raises(pagemill.PagemillError, match=r"cannot update the index .*--forget"):
            pagemill.ingest(shares(tmp_path / "docs", "board"), out, manifest=True)
        assert run_pagemill("index", out, "--index", address, "--forget").returncode == 0
        assert not ingest(tmp_path / "docs/list.csv", out).problems
    finally:
        postgres.start()


def test_a_copy_of_an_out_does_not_write_to_its_index_unasked(tmp_path):
    out, address = tmp_path / "out", f"qdrant://{tmp_path}/qdrant/passages"
    ingest(shares(tmp_path / "docs", "board"), out, index=address)
    copy = shutil.copytree(out, tmp_path / "copy")
    (problem,) = ingest(shares(tmp_path / "docs", "all"), copy).problems
    assert "left behind" in problem
    assert not is_found(address, out, "all")
    assert not ingest(tmp_path / "docs/list.csv", copy, index=address).problems
    assert not ingest(tmp_path / "docs/list.csv", copy).problems


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("postgresql://me:p%40ss:w@db:5432/d?table=t", "postgresql://me@db:5432/d?table=t"),
        ("postgresql://db/d?password=x&table=t&sslpassword=y", "postgresql://db/d?table=t"),
        ("postgresql://me@db:5432/d?password=x@y", "postgresql://me@db:5432/d"),
        ("postgresql://me:Hun?ter2@db/d?table=t", "postgresql://me@db/d?table=t"),
        ("qdrant://db:6333/passages", "qdrant://db:6333/passages"),
    ],
)
def test_an_address_is_remembered_with_no_secret(given, kept):
    assert without_secrets(given) == kept
