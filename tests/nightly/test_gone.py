"""Files that move, go, or lie on a disk that is not mounted."""

import shutil
from unittest.mock import ANY

import pytest

import pagemill
from pagemill.cli.summary import estimate_lines, summary_lines
from pagemill.commands.rebuild import run_rebuild
from pagemill.store.removals import RemovalPlan
from tests.nightly.drive import held, indexed, ingest, put, saying, words

pytestmark = pytest.mark.usefixtures("no_cluster")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def docs(tmp_path, out):
    folder = put(tmp_path / "docs", a="alpha", b="beta", c="gamma", nas__d="delta", nas__e="eta")
    ingest(folder, out)
    return folder


def places(out, word):
    return [uri.rpartition("docs/")[2] for own, uri, _ in held(out) if own == word]


def test_a_move_replaces_the_old_document_and_a_copy_does_not(docs, out):
    (docs / "secret").mkdir()
    (docs / "a.pdf").rename(docs / "secret/a.pdf")
    shutil.copy(docs / "b.pdf", docs / "secret/b.pdf")
    moved = {(docs / "a.pdf").as_uri(): (docs / "secret/a.pdf").as_uri()}
    assert ingest(docs, out, dry_run=True).moved == moved
    report = ingest(docs, out)
    assert (report.moved, report.gone, report.pruned) == (moved, 0, 0)
    assert places(out, "alpha") == ["secret/a.pdf"]
    (docs / "b.pdf").unlink()  # its copy is not new any more
    assert (ingest(docs, out).gone, places(out, "beta")) == (1, ["b.pdf", "secret/b.pdf"])


def test_a_move_into_another_source_replaces_it_too(docs, out, tmp_path):
    (tmp_path / "board").mkdir()
    (docs / "a.pdf").rename(tmp_path / "board/a.pdf")
    ingest(tmp_path / "board", out)
    assert places(out, "alpha") == [(tmp_path / "board/a.pdf").as_uri()]


def test_a_move_on_s3(s3, bucket):
    s3.pipe_file(f"{bucket}/docs/public/a.pdf", saying("alpha"))
    ingest(f"{bucket}/docs", f"{bucket}/out")
    s3.mv(f"{bucket}/docs/public/a.pdf", f"{bucket}/docs/secret/a.pdf")
    ingest(f"{bucket}/docs", f"{bucket}/out")
    assert places(f"{bucket}/out", "alpha") == ["secret/a.pdf"]


def test_a_manifests_row_that_follows_its_file_takes_the_old_permission_away(tmp_path, out):
    docs = put(tmp_path / "docs", a="alpha")
    (docs / "list.csv").write_text("uri,group\na.pdf,all")
    ingest(docs / "list.csv", out)
    (docs / "a.pdf").rename(docs / "z.pdf")
    (docs / "list.csv").write_text("uri,group\nz.pdf,board")
    ingest(docs / "list.csv", out)
    assert [metadata for _, _, metadata in held(out)] == [{"group": "board"}]


def test_a_move_is_settled_by_the_run_after_one_that_was_stopped(docs, out, monkeypatch):
    (docs / "a.pdf").rename(docs / "z.pdf")
    with monkeypatch.context() as stopping, pytest.raises(ZeroDivisionError):
        stopping.setattr(RemovalPlan, "apply", lambda *_: 1 / 0)
        ingest(docs, out)
    assert places(out, "alpha") == ["a.pdf", "z.pdf"]
    ingest(docs, out)
    assert places(out, "alpha") == ["z.pdf"]


def test_a_renamed_folder_is_no_cause_for_suspicion(docs, out):
    ingest(put(docs, nas__f="phi"), out)
    (docs / "nas/e.pdf").unlink()
    (docs / "nas").rename(docs / "share")
    report = ingest(docs, out, prune=True)
    assert (report.problems, len(report.moved), report.pruned) == ([], 2, 1)


def test_one_copied_file_does_not_make_an_unmounted_folder_a_moved_one(docs, out):
    shutil.copy(docs / "nas/d.pdf", docs / "copy.pdf")
    shutil.rmtree(docs / "nas")
    assert ingest(docs, out, prune=True).problems
    assert "eta" in words(out)


def test_a_manifest_that_is_made_from_a_disk_does_not_empty_an_unmounted_folder(tmp_path, out):
    docs = put(tmp_path / "docs", a="a", b="b", c="c", nas__deep__d="d", old__e="e")

    def listed():
        (tmp_path / "list.csv").write_text("\n".join(["uri", *map(str, docs.rglob("*.pdf"))]))
        return tmp_path / "list.csv"

    ingest(listed(), out)
    shutil.rmtree(docs / "nas/deep")
    shutil.rmtree(docs / "old")
    assert "nas/deep" in ingest(listed(), out, prune=True).problems[0]
    assert words(out) == list("abcd")


def test_a_fault_in_the_listing_stops_the_prune_but_not_the_count(docs, out):
    (docs / "a.pdf").unlink()
    (docs / "link").symlink_to("nothing")
    report = ingest(docs, out, prune=True)
    assert (report.gone, report.pruned, len(report.problems)) == (1, 0, 1)


def test_a_rebuild_takes_out_what_its_out_has_lost(docs, out, tmp_path):
    run_rebuild(out, tmp_path / "new", {"index": "lancedb"}, None)
    ingest(put(tmp_path / "more", f="phi"), tmp_path / "new")
    (docs / "a.pdf").rename(docs / "nas/a.pdf")
    (docs / "b.pdf").unlink()
    ingest(docs, out, prune=True)
    assert len(run_rebuild(out, tmp_path / "new", {}, None).removed) == 2
    assert indexed(tmp_path / "new") == [*held(out), ("phi", ANY, {})]


def test_an_export_follows_an_out_that_has_moved(docs, out, tmp_path):
    pagemill.export(out, tmp_path / "to")
    (docs / "a.pdf").unlink()
    ingest(docs, out.rename(tmp_path / "moved"), prune=True)
    pagemill.export(tmp_path / "moved", tmp_path / "to")
    assert sorted(path.name for path in (tmp_path / "to").glob("*.md*")) == ["b.pdf.md", "c.pdf.md"]


@pytest.mark.parametrize("left", [None, [], [".DS_Store", "NOT_MOUNTED"]])
@pytest.mark.parametrize("source", ["", "list.csv"])
def test_a_folder_that_has_lost_everything_is_not_pruned(tmp_path, out, left, source):
    docs = put(tmp_path / "docs", **{name: name for name in "abcde"}, nas__deep__f="f")
    names = [path.relative_to(docs).as_posix() for path in docs.rglob("*.pdf")]
    if source:
        (docs / source).write_text("\n".join(["uri", *names]))
    ingest(docs / source, out)
    shutil.rmtree(docs / "nas")
    if left is not None:
        (docs / "nas/deep").mkdir(parents=True)
        for name in left:
            (docs / "nas/deep" / name).touch()
    (docs / "a.pdf").unlink()
    report = ingest(docs / source, out, prune=True)
    assert f"nothing at all is left in {(docs / 'nas/deep').as_uri()}" in report.problems[0]
    assert (words(out), report.gone) == (list("bcdef"), 1)
    ingest(docs / source, out, prune=True, max_prune_share=1)
    assert words(out) == list("bcde")


def test_what_is_gone_is_counted_and_what_is_pruned_is_named(docs, out):
    (docs / "nas/d.pdf").unlink()
    uri = (docs / "nas/d.pdf").as_uri()
    assert "gone       1 from SOURCE" in "\n".join(summary_lines(ingest(docs, out), ""))
    trial = ingest(docs, out, prune=True, dry_run=True)
    assert uri in "\n".join(estimate_lines(trial, trial.estimate))
    assert "delta" in words(out)
    assert uri in "\n".join(summary_lines(ingest(docs, out, prune=True), ""))
    assert "delta" not in words(out)


def test_a_listed_file_that_is_gone_loses_its_text_only_to_prune(docs, out):
    (docs / "list.csv").write_text("uri\na.pdf\nb.pdf\nc.pdf")
    (docs / "a.pdf").unlink()
    assert (ingest(docs / "list.csv", out).gone, "alpha" in words(out)) == (1, True)
    assert (ingest(docs / "list.csv", out, prune=True).pruned, "alpha" in words(out)) == (1, False)
