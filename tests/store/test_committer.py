import json

import pytest

import pagemill
from pagemill import PagemillError, UsageError
from pagemill.chunking.chunker import chunk_document
from pagemill.config import Config, build_config
from pagemill.document import Kind
from pagemill.store.committer import Committer
from pagemill.store.tables import Store
from tests.samples import block, document, files_under, rows_of, source, write


def rows(name, text):
    content = document(block(Kind.PARAGRAPH, text), name=name)
    return rows_of(content, chunk_document(content, Config().chunking), source(name), "", Config())


def commit(out, files):
    committer = Committer(Store(out), Config())
    for name, text in files.items():
        committer.add(rows(name, text))
    committer.commit()
    return committer


def stored(out, table="chunks"):
    return sorted(Store(out).read(table)["text"].to_pylist())


def exported(out, folder):
    pagemill.export(out, folder)
    return files_under(folder)


def test_a_new_version_counts_at_once_and_the_old_goes_in_the_sweep(anywhere, tmp_path):
    commit(anywhere, {"a": "old", "b": "kept"})
    committer = commit(anywhere, {"a": "new"})
    assert stored(anywhere) == ["kept", "new", "old"]
    assert exported(anywhere, tmp_path / "x") == {"a.md": b"new\n", "b.md": b"kept\n"}
    assert pagemill.status(anywhere).chunks == 2
    committer.sweep()
    assert stored(anywhere) == stored(anywhere, "blocks") == ["kept", "new"]
    assert Store(anywhere).read("documents").num_rows == 2


def test_a_batch_whose_documents_were_never_written_does_not_count(tmp_path, monkeypatch):
    out = tmp_path / "out"
    committer = commit(out, {"a": "whole"})
    append = committer.writer.append

    def die_before_documents(name, table):
        if name == "documents":
            raise KeyboardInterrupt
        append(name, table)

    monkeypatch.setattr(committer.writer, "append", die_before_documents)
    committer.add(rows("a", "half"))
    with pytest.raises(KeyboardInterrupt):
        committer.commit()
    assert stored(out) == ["half", "whole"]
    assert exported(out, tmp_path / "x") == {"a.md": b"whole\n"}
    Committer(Store(out), Config())
    assert stored(out) == stored(out, "blocks") == ["whole"]


def test_a_newer_run_fences_an_older_one_out(anywhere):
    older = commit(anywhere, {"a": "first"})
    commit(anywhere, {"b": "second"})
    older.add(rows("c", "late"))
    with pytest.raises(PagemillError, match="another run has taken over"):
        older.commit()
    assert stored(anywhere) == ["first", "second"]


@pytest.mark.parametrize(
    ("settings", "text", "count"),
    [({}, "x", 0), ({"commit_seconds": 1e-9}, "x", 1), ({"commit_mb": 1}, "word " * 100_000, 1)],
    ids=["neither", "timer", "size"],
)
def test_a_commit_falls_due_by_size_or_by_time(tmp_path, settings, text, count):
    committer = Committer(Store(tmp_path), build_config({"pipeline": settings}))
    committer.add(rows("a", text))
    committer.commit_if_due()
    assert pagemill.status(tmp_path).documents["ok"] == count


def test_export_stays_inside_its_folder(tmp_path):
    commit(tmp_path / "out", {"../../up": "text"})
    assert exported(tmp_path / "out", tmp_path / "a/b") == {"_/_/up.md": b"text\n"}


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "pagemill.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(PagemillError, match="format version 99"):
        pagemill.status(tmp_path)


@pytest.mark.parametrize("name", ["documents", "_scratch"])
def test_a_folder_of_someone_elses_is_not_written_into(tmp_path, name):
    write(tmp_path, {f"{name}/mine.pdf": b"x"})
    with pytest.raises(UsageError, match=f"already holds `{name}`"):
        Committer(Store(tmp_path), Config())
    assert list(files_under(tmp_path)) == [f"{name}/mine.pdf"]


def test_a_document_that_comes_twice_is_stored_once(tmp_path):
    committer = commit(tmp_path, {"a": "text"})
    committer.add(rows("a", "text"))
    committer.add(rows("a", "text"))
    committer.commit()
    committer.sweep()
    assert stored(tmp_path) == ["text"]
