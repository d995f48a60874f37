import json
import signal
import subprocess

import lancedb
import psycopg
import pytest
from qdrant_client import QdrantClient

from pagemill.commands.vacuum import vacuum
from pagemill.errors import PagemillError, UsageError
from pagemill.retrieval.databases.registry import check_target, masked
from pagemill.retrieval.search import Searcher, search
from pagemill.retrieval.sync import IndexReport, sync_index
from pagemill.store.tables import Store
from tests.fork_server import fork_server, forked_python
from tests.inference.embedding.fake_model import write_fake_model
from tests.retrieval.outs import Out
from tests.samples import files_under

# Dies, with no clean-up, when the database has taken the second batch of two chunks.
KILLED_RUN = """
import os, sys
from pagemill.retrieval import index_writer, records, sync
entries = records.entries
def dying(*arguments):
    for number, batch in enumerate(entries(*arguments)):
        yield batch
        if number == 1:
            os.kill(os.getpid(), 9)
records.BATCH_ROWS, index_writer.entries = 2, dying
sync.sync_index(*sys.argv[1:])
"""


def comparable(rows):
    return sorted(
        (
            str(row["chunk_id"]),
            *(row[name] for name in ("source_uri", "position", "page_start", "headings", "text")),
            json.loads(row["metadata"]) if isinstance(row["metadata"], str) else row["metadata"],
            row.get("embedding"),
        )
        for row in rows
    )


def held(out, target):
    """Read with each database's own client."""
    if target == "lancedb":
        return lancedb.connect(f"{out.path}/index").open_table("chunks").to_arrow().to_pylist()
    if target.startswith("qdrant"):
        folder, _, name = target.removeprefix("qdrant://").rpartition("/")
        client = QdrantClient(path=folder)
        points, _ = client.scroll(name, limit=1000, with_vectors=True)
        client.close()
        return [point.payload | point.vector for point in points]
    url, _, name = target.partition("?table=")
    with psycopg.connect(url) as connection:
        rows = [row for (row,) in connection.execute(f'SELECT to_jsonb(t) FROM "{name}" t')]
    return [row | {"embedding": json.loads(row.get("embedding") or "null")} for row in rows]


def assert_in_sync(out, target):
    for ours, theirs in zip(comparable(out.chunks()), comparable(held(out, target)), strict=True):
        assert ours[:-1] == theirs[:-1]
        assert ours[-1] == pytest.approx(theirs[-1], abs=1e-6)


def pages(word, count=3):
    return [f"{word} {number}" for number in range(count)]


def test_an_index_follows_additions_changes_deletions_and_metadata(tmp_path, target, model):
    out = Out(tmp_path / "out", model).put({name: pages(name) for name in "abcd"})
    assert sync_index(out.path, target) == IndexReport(12, 12, 4, 0)
    assert sync_index(out.path, target) == IndexReport(12, 0, 0, 0)
    out.put({"a": ["a 0", "new"], "b": pages("b"), "e": ["e"]}, {"b": {"team": ["x", "y"], "n": 2}})
    out.remove("c")
    assert sync_index(out.path, target) == IndexReport(9, 6, 3, 1)
    assert_in_sync(out, target)


@pytest.fixture(scope="module")
def python():
    # Not `lancedb` itself, which starts a thread as it is imported.
    with fork_server("pagemill.retrieval.sync", "lance_namespace", "qdrant_client") as address:
        yield forked_python(address)


@pytest.mark.slow
def test_an_index_ends_equal_to_chunks_after_runs_that_were_killed(tmp_path, target, model, python):
    def killed_run():
        run = subprocess.run([*python, "-c", KILLED_RUN, out.path, target])
        assert run.returncode == -signal.SIGKILL

    out = Out(tmp_path / "out", model).put({name: pages(name) for name in "abcd"})
    killed_run()
    assert len(held(out, target)) == 4
    out.put({"a": ["a 0", "new"], "e": pages("e")}, {"a": {"team": "x"}})
    killed_run()
    sync_index(out.path, target)
    assert_in_sync(out, target)
    out.put({"b": pages("b", 5), "d": pages("other")}, {"b": {"team": "y"}})
    out.remove("c")
    killed_run()
    out.remove("e")
    sync_index(out.path, target)
    assert_in_sync(out, target)


@pytest.mark.slow
def test_vectors_can_be_added_later_and_only_current_rows_are_indexed(tmp_path, target, model):
    out = Out(tmp_path / "out").put({"a": ["old"], "b": ["tug"]})
    sync_index(out.path, target)
    out.embed_with(model)
    out.put({"a": ["new"]}, sweep=False)
    sync_index(out.path, target)
    found = {row["text"][-3:]: bool(row.get("embedding")) for row in held(out, target)}
    assert found == {"new": True, "tug": False}
    assert len(search(out.path, "tug", index=target)) == 2


@pytest.mark.parametrize("target", ["qdrant", "postgres"], indirect=True)
def test_a_collection_of_another_out_or_model_is_left_alone(tmp_path, target, model):
    first = Out(tmp_path / "first", model).put({"a": ["tug"]})
    sync_index(first.path, target)
    other_model = write_fake_model(tmp_path / "model", seed=1)
    for name, own, message in (("b", model, "another OUT"), ("c", other_model, "holds vectors of")):
        with pytest.raises(UsageError, match=message):
            sync_index(Out(tmp_path / name, own).put({name: ["ferry"]}).path, target)
    assert_in_sync(first, target)
    assert sync_index((tmp_path / "first").rename(tmp_path / "moved"), target).written == 0


def test_vacuum_erases_deleted_text_from_the_embedded_index(tmp_path):
    out = Out(tmp_path).put({"a": ["zeppelin"], "b": ["tug"]})
    vacuum(out.path, 0)
    assert not (tmp_path / "index").exists()
    sync_index(out.path)
    out.remove("a")
    sync_index(out.path)
    before = set(files_under(tmp_path / "index"))
    vacuum(out.path, 0)
    after = files_under(tmp_path / "index")
    assert not [name for name in before & after.keys() if name.endswith(".lance")]
    assert not any(b"zeppelin" in data for data in after.values())
    assert [row["text"] for row in held(out, "lancedb")] == ["Part 1\n\ntug"]


def test_the_embedded_index_is_searched_though_a_run_died_before_its_last_step(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("pagemill.retrieval.databases.lance.LanceIndex.finish", lambda *_: None)
    sync_index(Out(tmp_path).put({"a": ["tug", "항구에서"]}).path)
    assert [hit["page_start"] for hit in search(tmp_path, "항구")] == [2]


def test_a_table_of_the_users_own_is_left_alone(tmp_path, postgres):
    with psycopg.connect(postgres.url) as connection:
        connection.execute("CREATE TABLE orders (id int)")
    with pytest.raises(UsageError, match="not made by pagemill"):
        sync_index(Out(tmp_path).put({"a": ["tug"]}).path, f"{postgres.url}?table=public.orders")


@pytest.mark.slow
def test_an_index_catches_up_after_an_outage(tmp_path, postgres):
    out = Out(tmp_path).put({"a": ["tug"], "b": ["ferry"]})
    target = f"{postgres.url}?table=outage"
    sync_index(out.path, target)
    postgres.stop()
    try:
        out.put({"a": ["barge"]}).remove("b")
        with pytest.raises(
            PagemillError, match=r"cannot update the index .*tests:\*\*\*@"
        ) as raised:
            sync_index(out.path, target)
    finally:
        postgres.start()
    assert "pg-secret" not in str(raised.value)
    sync_index(out.path, target)
    assert_in_sync(out, target)


@pytest.mark.slow
def test_the_embedded_index_lies_in_out_wherever_that_is(anywhere, model, monkeypatch):
    out = Out(anywhere, model).put({"a": ["tug", "ferry"]})
    assert sync_index(out.path).written == 2
    monkeypatch.delattr("pagemill.retrieval.snapshot.Snapshot.chunks")
    assert search(out.path, "ferry")[0]["page_start"] == 2
    assert Store(anywhere).fs.exists(f"{Store(anywhere).path}/index/chunks.lance")


@pytest.mark.slow
def test_many_vectors_get_an_approximate_index(tmp_path, model, monkeypatch):
    monkeypatch.setattr("pagemill.retrieval.databases.lance.APPROXIMATE_FROM", 300)
    out = Out(tmp_path, model).put({"a": pages("tug", 300)})
    sync_index(out.path)
    table = lancedb.connect(tmp_path / "index").open_table("chunks")
    assert ["embedding"] in [index.columns for index in table.list_indices()]
    chunk = out.chunks()[7]
    (hit,) = Searcher(out.path).search(chunk["embed_text"], 1, mode="vector")
    assert hit["chunk_id"] == chunk["chunk_id"]


@pytest.mark.parametrize(
    "wrong",
    [
        "milvus://me:secret@127.0.0.1",
        "qdrant://127.0.0.1:6333",
        "qdrant://me:secret@127.0.0.1/a",
        "postgresql://me:secret@127.0.0.1/db?table=a;b",
        "postgresql://me:secret@127.0.0.1/db?tabel=a",
    ],
)
def test_a_wrong_target_is_refused_and_its_password_is_never_shown(wrong):
    with pytest.raises(UsageError) as raised:
        check_target(wrong)
    assert "secret" not in f"{raised.value} {masked(wrong)} {masked(wrong + '&password=secret')}"
