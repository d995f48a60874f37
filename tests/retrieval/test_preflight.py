"""The index's line in `pagemill check`."""

from functools import partial
from uuid import uuid4

import psycopg
import pytest

from pagemill.inference.embedding.record import EmbeddingRecord
from pagemill.preflight.findings import attempt
from pagemill.preflight.storage import check_index, trial_folder
from pagemill.retrieval.databases.registry import open_index
from pagemill.retrieval.sync import sync_index
from pagemill.store.tables import Store
from tests.retrieval.outs import Out
from tests.s3_server import free_port


def check(target, out):
    model = EmbeddingRecord("a/b", None, 4, "cosine")
    with trial_folder(str(out)) as trial:
        return attempt("index", "", partial(check_index, target, Store(out), trial, model))


def test_it_passes_and_makes_no_collection(target, tmp_path):
    assert check(target, tmp_path / "out").passed
    assert not list(tmp_path.iterdir())
    with open_index(target, Store(tmp_path / "out"), "open") as index:
        assert index.description() is None


def test_it_leaves_an_index_in_use_as_it_was_and_refuses_another_outs(target, tmp_path):
    out = Out(tmp_path / "out").put({"a": ["ferry"]}).path
    sync_index(out, target)
    assert check(target, out).passed
    assert sync_index(out, target).written == 0
    if target != "lancedb":
        assert "follows another OUT" in check(target, tmp_path / "other").text


@pytest.mark.parametrize("exists", [False, True])
def test_a_user_who_may_only_read_fails(postgres, tmp_path, exists):
    name, out = f"t{uuid4().hex}", Out(tmp_path / "out").put({"a": ["ferry"]}).path
    if exists:
        sync_index(out, f"{postgres.url}?table={name}")
    with psycopg.connect(postgres.url, autocommit=True) as database:
        database.execute("CREATE EXTENSION IF NOT EXISTS vector")
        database.execute(f"CREATE USER {name} IN ROLE pg_read_all_data")
    finding = check(f"{postgres.url.replace('tests:', f'{name}:')}?table={name}", out)
    assert "permission denied" in finding.text
    assert "give its user the right" in finding.remedy


def test_a_database_that_is_down_fails_and_its_password_is_not_shown(tmp_path):
    finding = check(f"postgresql://me:hush@127.0.0.1:{free_port()}/db", tmp_path)
    assert "see that the database runs" in finding.remedy
    assert "hush" not in finding.text
