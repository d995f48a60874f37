"""A warm corpus, and the thread that syncs, while OUT and its indexes change."""

import gc
import shutil
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import lancedb
import psycopg
import pytest

from pagemill.commands.vacuum import vacuum
from pagemill.retrieval import index_writer, records
from pagemill.retrieval.corpus import Corpus
from pagemill.retrieval.databases.registry import open_index
from pagemill.retrieval.filters import Filter
from pagemill.retrieval.snapshot import Snapshot, Version
from pagemill.retrieval.sync import IndexFollower, sync_index
from pagemill.store.tables import Store
from tests.retrieval.outs import Out
from tests.retrieval.test_sync import assert_in_sync, held

ALL = Filter.of({"readers": "all"})


def found(corpus, words="tug", filter=ALL, limit=5):
    view = corpus.current()
    hits = view.by_keyword(words.split(), filter, limit)
    rows = view.rows(hits, filter)
    return [rows[hit.chunk_id]["relative_path"] for hit in hits]


def put(out, readers="all", **documents):
    return out.put(documents, {name: {"readers": readers} for name in documents})


@pytest.fixture
def read(monkeypatch):
    """The paths of the documents whose chunks are read from OUT."""
    paths, chunks = [], Snapshot.chunks

    def noting(self, versions, columns):
        paths.extend(version.relative_path for version in versions)
        return chunks(self, versions, columns)

    monkeypatch.setattr(Snapshot, "chunks", noting)
    return paths


def test_with_no_index_each_version_is_read_once_and_old_views_are_freed(tmp_path, read):
    out = put(Out(tmp_path), a=["tug tug"], b=["tug"])
    corpus = Corpus(out.path, {})
    assert found(corpus) == found(corpus) == ["a", "b"]
    assert corpus.current() is corpus.current()
    first = weakref.ref(corpus.current())
    put(out, c=["tug tug tug"])
    put(out, "few", a=["tug tug"])
    gc.disable()
    try:
        assert (found(corpus), first()) == (["c", "b"], None)
    finally:
        gc.enable()
    assert sorted(read) == ["a", "b", "c"]


def test_an_index_that_is_behind_is_used_and_only_the_rest_is_scanned(tmp_path, target, read):
    out = put(Out(tmp_path / "out"), a=["tug tug"] * 30, b=["tug tug"] * 30, c=["tug"], d=["x"])
    sync_index(out.path, target)
    with closing(Corpus(out.path, {"index": target})) as corpus:
        assert found(corpus, limit=1) in (["a"], ["b"])
        read.clear()
        put(out, "few", a=["tug tug"] * 30).remove("b")
        assert found(corpus, limit=1) == ["c"]
        put(out, e=["zeppelin"], f=["tug among many other words that make it long"])
        first, *rest = found(corpus, "tug zeppelin")
        assert (first, sorted(rest)) == ("e", ["c", "f"])
        assert found(corpus, filter=Filter.of({"readers": "few"}), limit=1) == ["a"]
        assert sorted(read) == ["a", "e", "f"]
        sync_index(put(out, g=["x"]).path, target)
        read.clear()
        assert (found(corpus, "tug zeppelin"), read) == (["e", "c", "f"], [])


@pytest.mark.slow
def test_a_corpus_outlasts_a_vacuum_wherever_out_is(anywhere):
    out = put(Out(anywhere), a=["tug"], b=["tug tug"])
    sync_index(out.path)
    corpus = Corpus(out.path, {})
    assert found(corpus) == ["b", "a"]
    out.remove("b")
    vacuum(out.path, 0)
    assert found(corpus) == ["a"]
    put(out, "few", a=["tug"])
    assert found(corpus) == []


def test_a_corpus_follows_another_out_that_is_moved_into_its_place(tmp_path):
    for name in "ac":
        sync_index(put(Out(tmp_path / name), **{name: ["tug"]}).path)
    corpus = Corpus(tmp_path / "a", {})
    assert found(corpus) == ["a"]
    shutil.rmtree(tmp_path / "a")
    (tmp_path / "c").rename(tmp_path / "a")
    assert found(corpus) == ["c"]


def test_a_corpus_reads_chunks_whose_files_were_compacted_and_erased(tmp_path):
    out = put(put(Out(tmp_path), a=["tug"]), b=["tug tug"])
    corpus, chunks = Corpus(out.path, {}), Store(out.path).open("chunks")
    chunks.optimize.compact()
    assert chunks.vacuum(0, dry_run=False, enforce_retention_duration=False)
    assert found(corpus) == ["b", "a"]


def test_a_damaged_embedded_index_is_passed_over(tmp_path, caplog):
    sync_index(put(Out(tmp_path), a=["tug"]).path)
    shutil.rmtree(tmp_path / "index/chunks.lance/data")
    assert found(Corpus(tmp_path, {})) == ["a"]
    assert "reading the chunks instead" in caplog.text


def as_released(out, target, monkeypatch):
    """Fills an index as the releases did that had no `details`, and no path in their terms."""

    def entries(*arguments):
        for batch in records.entries(*arguments):
            for entry in batch:
                entry.fields["stamp"] = Version(*[entry.fields["stamp"]] * 6).first_stamp
                for name in ("location", "relative_path", "details"):
                    del entry.fields[name]
            yield batch

    with monkeypatch.context() as patch:
        patch.setattr(index_writer, "entries", entries)
        patch.setattr(records, "searchable_name", lambda _: "")
        sync_index(out.path, target)
    with open_index(target, Store(out.path), "update") as index:
        if target == "lancedb":
            index._table.drop_columns(["location", "relative_path", "details"])
        elif target.startswith("postgres"):
            index._run("ALTER TABLE {table} DROP location, DROP relative_path, DROP details")


def test_a_released_index_is_searched_and_the_next_sync_upgrades_it(
    tmp_path, target, monkeypatch, read
):
    out = put(Out(tmp_path / "out"), harbor=["tug"], b=["tug tug"], c=["ferry"])
    as_released(out, target, monkeypatch)
    read.clear()
    with closing(Corpus(put(out, "few", b=["tug tug"]).path, {"index": target})) as corpus:
        assert found(corpus) == found(corpus, filter=Filter.of(path="harbor")) == ["harbor"]
        assert set(read) == {"harbor"}
        assert sync_index(out.path, target).written == 3
        assert_in_sync(out, target)
        assert {row["location"] for row in held(out, target)} == {"p. 1"}
        put(out, d=["x"])
        assert found(corpus, "harbor") == ["harbor"]


def test_records_that_an_older_release_adds_to_an_upgraded_index_are_found(tmp_path, caplog):
    out = put(Out(tmp_path), a=["tug"], b=["tug tug"])
    sync_index(out.path, "lancedb")
    table = lancedb.connect(tmp_path / "index").open_table("chunks")
    table.update("relative_path = 'a'", values_sql={"details": "CAST(NULL AS string)"})
    with closing(Corpus(out.path, {})) as corpus:
        assert (found(corpus), caplog.text) == (["b", "a"], "")


def test_a_follower_asks_only_about_what_changed(tmp_path, target, read, monkeypatch):
    out = put(Out(tmp_path / "out"), a=["tug"], b=["tug"], c=["tug"])
    follower = IndexFollower(Store(out.path), target)
    assert follower.sync() == []
    read.clear()
    monkeypatch.setattr(index_writer.IndexWriter, "_prepare", pytest.fail)
    put(out, "few", a=["barge"], d=["tug", "tug"]).remove("b")
    assert follower.finish() == (6, [])
    assert sorted(read) == ["a", "d"]
    assert_in_sync(out, target)


def wait_until(is_done):
    deadline = time.monotonic() + 120
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.slow
def test_searches_of_postgres_do_not_wait_for_each_other(tmp_path, postgres):
    out, target = put(Out(tmp_path), a=["tug"]), f"{postgres.url}?table=shared"
    sync_index(out.path, target)
    sessions = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'searcher'"
    with (
        closing(Corpus(out.path, {"index": f"{target}&application_name=searcher"})) as corpus,
        psycopg.connect(postgres.url, autocommit=True) as watcher,
        ThreadPoolExecutor(3) as threads,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr("pagemill.retrieval.index_reader.IN_SYNC_SECONDS", 1e9)
        assert found(corpus) == ["a"]
        with psycopg.connect(postgres.url) as blocker:
            blocker.execute("LOCK TABLE shared")
            searches = [threads.submit(found, corpus) for _ in range(3)]
            waiting = f"{sessions} AND wait_event_type = 'Lock'"
            wait_until(lambda: watcher.execute(waiting).fetchone() == (3,))
        assert [search.result() for search in searches] == [["a"]] * 3
        corpus.close()
        wait_until(lambda: watcher.execute(sessions).fetchone() == (0,))


def test_a_follower_and_a_corpus_outlast_an_outage(tmp_path, postgres):
    out, target = put(Out(tmp_path), a=["tug"]), f"{postgres.url}?table=followed"
    with IndexFollower(Store(out.path), target) as follower:
        follower.sync()
        corpus = Corpus(out.path, {"index": target})
        assert found(corpus) == ["a"]
        postgres.stop()
        try:
            put(out, b=["tug"]).remove("a")
            follower.wake()
            wait_until(lambda: follower.problems)
            assert "cannot update the index" in follower.problems[0]
            assert follower.behind_since
        finally:
            postgres.start()
        assert found(corpus) == ["b"]
        wait_until(lambda: not follower.behind_since)
        assert follower.problems == []
    corpus.close()
    assert_in_sync(out, target)


@pytest.mark.slow
def test_threads_search_while_a_follower_writes_and_compacts(tmp_path, monkeypatch):
    monkeypatch.setattr(index_writer, "OPTIMIZE_SYNCS", 2)
    monkeypatch.setattr(index_writer, "OPTIMIZE_SHARE", 1e9)
    out = put(Out(tmp_path), steady=["tug"])
    corpus = Corpus(out.path, {})
    with IndexFollower(Store(out.path), "lancedb") as follower, ThreadPoolExecutor(3) as threads:
        for number in range(6):
            searches = [threads.submit(found, corpus) for _ in range(6)]
            put(out, "few", changing=[f"tug {number}"])
            follower.wake()
            searches += [threads.submit(found, corpus) for _ in range(3)]
            assert found(corpus, str(number), Filter.of({"readers": "few"})) == ["changing"]
            assert [search.result() for search in searches] == [["steady"]] * 9
        assert follower.finish()[1] == []
    assert_in_sync(out, "lancedb")
    table = lancedb.connect(tmp_path / "index").open_table("chunks")
    assert table.stats()["fragment_stats"]["num_fragments"] <= 2
