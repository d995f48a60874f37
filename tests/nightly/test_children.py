"""The documents in an archive follow it through every change, even if a run is stopped."""

import random
from contextlib import suppress
from uuid import NAMESPACE_URL, uuid5

import pytest

import pagemill
from pagemill.commands import run
from pagemill.commands.parse import parse_to
from pagemill.commands.rebuild import run_rebuild
from pagemill.config import Config
from pagemill.server.view import create_viewer
from pagemill.store.committer import Committer
from pagemill.store.tables import Store
from tests.inference.embedding.fake_model import write_fake_model
from tests.nightly.drive import held, indexed, ingest, saying, words
from tests.samples import files_under, write, zipped
from tests.server.servers import serving

pytestmark = pytest.mark.usefixtures("no_cluster")
OTHERS = {"y.txt": b"yew", "z.txt": b"zed"}  # so that one archive is less than half of SOURCE


def archive(**words):
    """`deep` lies in an archive within it."""
    members = {f"{name}.txt": word for name, word in words.items() if name != "deep"}
    inner = {"in.zip": zipped({"deep.txt": words["deep"]})} if "deep" in words else {}
    return zipped(members | inner)


@pytest.fixture
def first(tmp_path):
    source = write(tmp_path / "in", {"a.zip": archive(b="bee", c="sea", deep="down")} | OTHERS)
    report = ingest(source, tmp_path / "out", index="lancedb")
    assert (report.listed, report.documents["ok"]) == (7, 7)
    return source, tmp_path / "out"


def test_children_are_rows_like_any_other_and_are_skipped_with_their_file(first, tmp_path):
    source, out = first
    rows = {row["relative_path"]: row for row in Store(out).read("documents").to_pylist()}
    deep, uri = rows["a.zip/in.zip/deep.txt"], f"file://{source}/a.zip!/in.zip!/deep.txt"
    assert (deep["source_uri"], deep["doc_id"]) == (uri, str(uuid5(NAMESPACE_URL, uri)))
    assert deep["parent_id"] == rows["a.zip/in.zip"]["doc_id"]
    assert deep["root_id"] == rows["a.zip/in.zip"]["parent_id"] == rows["a.zip"]["doc_id"]
    assert pagemill.search(out, "down")[0]["source_uri"] == uri
    (source / "a.zip").touch()
    report = ingest(source, out, prune=True)
    assert (report.listed, report.skipped, report.processed, report.gone) == (7, 7, 0, 0)
    for format in ("markdown", "json", "chunks"):
        pagemill.export(out, tmp_path / format, format=format)
        parse_to([source], tmp_path / "parsed" / format, format, Config(ocr="off"), None)
        assert files_under(tmp_path / format) == files_under(tmp_path / "parsed" / format)


def test_a_changed_archive_has_only_its_changed_members_read(first, monkeypatch):
    source, out = first
    write(source, {"a.zip": archive(b="bee", d="dee")})
    parsed, range_done = [], run.RunStats.range_done
    monkeypatch.setattr(
        run.RunStats, "range_done", lambda own, done: parsed.append(done) or range_done(own, done)
    )
    report = ingest(source, out)
    assert sum(done.seconds > 0 for done in parsed) == 1
    assert words(out) == ["bee", "dee", "yew", "zed"]
    assert indexed(out) == held(out)
    assert [uri.partition("!/")[2] for uri in report.removed] == [
        "c.txt",
        "in.zip",
        "in.zip!/deep.txt",
    ]


def test_children_are_pruned_and_moved_with_their_archive(first):
    source, out = first
    (source / "a.zip").rename(source / "moved.zip")
    report = ingest(source, out)
    assert report.moved[f"file://{source}/a.zip!/b.txt"] == f"file://{source}/moved.zip!/b.txt"
    assert (report.pruned, [uri for _, uri, _ in held(out) if "a.zip" in uri]) == (0, [])
    (source / "moved.zip").unlink()
    assert (ingest(source, out).gone, len(words(out))) == (1, 5)
    foreseen = ingest(source, out, prune=True, dry_run=True).removed
    assert (ingest(source, out, prune=True).removed, len(foreseen)) == (foreseen, 5)
    assert words(out) == [word for word, _, _ in indexed(out)] == ["yew", "zed"]
    assert pagemill.status(out).documents["ok"] == 2


def test_children_inherit_permissions_and_keep_their_ids_when_a_named_file_moves(tmp_path):
    source, out = write(tmp_path / "in", {"a.zip": archive(b="bee", deep="down")}), tmp_path / "out"

    def readers_after(row):
        (source / "list.csv").write_text(f"uri,id,readers\n{row}\n")
        ingest(source / "list.csv", out, index="lancedb")
        assert indexed(out) == held(out)
        ids = sorted(Store(out).read("documents")["doc_id"].to_pylist())
        return [metadata["readers"] for _, _, metadata in held(out)], ids

    readers, ids = readers_after("a.zip,7,all")
    assert readers == ["all", "all"]
    assert readers_after("a.zip,7,board") == (["board", "board"], ids)
    (source / "a.zip").rename(source / "b.zip")
    assert readers_after("b.zip,7,legal") == (["legal", "legal"], ids)
    assert all("/b.zip!/" in uri for _, uri, _ in held(out))


def test_the_last_good_text_stays_when_a_member_or_the_archive_breaks(first):
    source, out = first
    write(source, {"a.zip": archive(b="", c="see")})
    ingest(source, out)
    assert words(out) == ["bee", "see", "yew", "zed"]
    assert [each.source_uri[-12:] for each in pagemill.status(out).out_of_date] == ["a.zip!/b.txt"]
    assert ingest(source, out).processed == 0
    write(source, {"a.zip": archive(b="new")[:-30]})
    assert (ingest(source, out).out_of_date, words(out)) == (2, ["bee", "see", "yew", "zed"])
    write(source, {"a.zip": archive(b="new")})
    assert (ingest(source, out).out_of_date, words(out)) == (0, ["new", "yew", "zed"])


def test_an_inner_archive_that_breaks_keeps_its_children_and_an_emptied_one_has_none(first):
    source, out = first
    write(source, {"a.zip": zipped({"in.zip": b"PK\3\4 cut short"})})
    ingest(source, out)
    assert (words(out), ingest(source, out).processed) == (["down", "yew", "zed"], 0)
    write(source, {"a.zip": zipped({})})
    ingest(source, out)
    assert words(out) == ["yew", "zed"]


def test_old_text_does_not_stay_under_an_id_that_passes_to_another_archive(tmp_path):
    files = {"board.zip": archive(report="secret"), "public.zip": archive(report="")}
    source = write(tmp_path / "in", files)
    for rows in ("board.zip,1,board", "public.zip,1,all\nboard.zip,2,board"):
        (source / "list.csv").write_text(f"uri,id,readers\n{rows}\n")
        ingest(source / "list.csv", tmp_path / "out")
    assert [(word, own) for word, _, own in held(tmp_path / "out")] == [
        ("secret", {"readers": "board"})
    ]


def test_a_move_that_would_lose_a_members_text_leaves_the_old_archive(first):
    source, out = first
    (source / "a.zip").rename(source / "moved.zip")
    report = ingest(source, out, limits={"depth": 1})
    assert (report.moved, report.gone, "down" in words(out)) == ({}, 1, True)


def test_a_limit_gets_past_an_archive_whose_member_keeps_failing(tmp_path):
    source = write(tmp_path / "in", {"a.zip": archive(b=""), "b.zip": archive(deep="down")})
    ingest(source, tmp_path / "out", limits={"depth": 1})
    for _ in range(3):
        ingest(source, tmp_path / "out", redo="failed", limit=1)
    assert words(tmp_path / "out") == ["down"]


def test_a_member_that_failed_is_read_again_when_asked(tmp_path):
    source, out = write(tmp_path / "in", {"a.zip": archive(b="bee", deep="down")}), tmp_path / "out"
    assert ingest(source, out, limits={"depth": 1}).documents["failed"] == 1
    assert ingest(source, out).processed == 0
    ingest(source, out, redo="failed")
    assert words(out) == ["bee", "down"]


def test_children_gain_vectors_and_are_rebuilt_with_no_file(first, tmp_path):
    source, out = first
    write_fake_model(tmp_path / "model")
    report = ingest(source, out, embed_model=tmp_path / "model")
    assert (report.processed, report.stages_busy.get("read", 0)) == (7, 0)
    assert Store(out).read("chunks")["embedding"].null_count == 0
    (source / "a.zip").unlink()
    assert run_rebuild(out, tmp_path / "new", {}, None).processed == 7
    columns = ["doc_id", "parent_id", "root_id", "root_sha256"]
    old, new = (Store(each).read("documents", columns) for each in (out, tmp_path / "new"))
    assert (old.sort_by("doc_id"), held(out)) == (new.sort_by("doc_id"), held(tmp_path / "new"))


def test_a_dry_run_counts_the_pages_in_an_archive(tmp_path):
    source = write(
        tmp_path / "in", {"a.zip": archive(b="bee", c="sea", d=""), "e.zip": zipped({"x": ""})}
    )
    estimate = ingest(source, tmp_path / "out", dry_run=True).estimate
    assert (estimate.pages, estimate.failed) == (2, 1)


def test_the_inspector_shows_a_members_page(tmp_path):
    source = write(tmp_path / "in", {"a.zip": zipped({"b.pdf": saying("bee")})})
    ingest(source, tmp_path / "out")
    child = f"/inspect/documents/{pagemill.search(tmp_path / 'out', 'bee')[0]['doc_id']}"
    with serving(create_viewer(tmp_path / "out", {})) as client:
        (source / "a.zip").touch()
        assert client.get(child).json()["source"]["state"] == "same"
        assert client.get(f"{child}/pages/1/image").headers["content-type"] == "image/jpeg"
        write(source, {"a.zip": zipped({"b.pdf": saying("be")})})
        assert client.get(child).json()["source"]["state"] == "changed"


class KilledError(BaseException):
    pass


@pytest.mark.parametrize("seed", range(3))
def test_a_whole_run_mends_whatever_killed_ones_left(tmp_path, monkeypatch, seed):
    """Each document is committed alone, and a killed run writes nothing more."""
    pick, source, out = random.Random(seed), write(tmp_path / "in", OTHERS), tmp_path / "out"
    versions = [{"b": "bee", "c": "sea"}, {"b": "be", "deep": "down"}, {"c": "see"}]
    add, commit, commits_left = Committer.add, Committer.commit, [0]

    def commit_unless_killed(committer):
        if commits_left[0] <= 0:
            raise KilledError
        commit(committer)

    def add_alone(committer, rows):
        add(committer, rows)
        committer.commit()
        commits_left[0] -= 1

    monkeypatch.setattr(Committer, "commit", commit_unless_killed)
    monkeypatch.setattr(Committer, "add", add_alone)
    for commits in [pick.randint(1, 4), 99, pick.randint(1, 3), pick.randint(1, 4), 99]:
        version, readers = pick.choice(versions), pick.choice(["all", "board"])
        write(source, {"a.zip": archive(**version), "list.csv": f"uri,r\na.zip,{readers}".encode()})
        commits_left[0] = commits
        with suppress(KilledError):
            ingest(source / "list.csv", out)
        if commits == 99:
            found = [(word, metadata["r"]) for word, _, metadata in held(out)]
            assert found == sorted((word, readers) for word in version.values())
