"""`ingest --watch`, stepped by hand on real folders, with real events."""

import logging
import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import ExitStack, closing, suppress

import httpx
import psutil
import pytest
from msgspec.structs import replace
from prometheus_client.parser import text_string_to_metric_families

import pagemill
from pagemill.commands.ingest import Ingestion
from pagemill.commands.vacuum import vacuum
from pagemill.commands.watch import Watcher
from pagemill.errors import UsageError
from pagemill.sources.listing import FileListing
from pagemill.store.fencing import TakenOverError
from pagemill.watching import events
from pagemill.watching.health import serving_health
from tests import s3_server, samples
from tests.nightly.drive import held, indexed, ingest, put, saying, words
from tests.samples import files_under, write

pytestmark = [pytest.mark.usefixtures("no_cluster"), pytest.mark.timeout(180)]
NEVER = 1e6


class Driven(Watcher):
    def __init__(self, ingestion):
        super().__init__(ingestion)
        self.out, self.passes, run = ingestion.store.url, [], ingestion.run

        def noted(observer, paths, is_ready, **how):
            self.passes.append(paths)
            return run(observer, paths, is_ready, **how)

        ingestion.run = noted

    def until(self, holds):
        while self.step() or not holds():
            pass

    def until_it_holds(self, *wanted):
        self.until(lambda: self.journal.total and words(self.out) == list(wanted))

    def after_passes(self, count):
        count += len(self.passes)
        self.until(lambda: len(self.passes) >= count)


@pytest.fixture
def watching(tmp_path):
    with ExitStack() as stack:

        def start(source, out=tmp_path / "out", own=(), **settings):
            own = {"settle_seconds": 0.1, "list_seconds": NEVER} | dict(own)
            settings |= {"ocr": "off", "watch": True, "watching": own, "workers": 1}
            settings["manifest"] = str(source).endswith(".csv")
            watcher = Driven(stack.enter_context(Ingestion(source, out, settings)))
            stack.enter_context(closing(watcher))
            watcher.until(lambda: watcher.journal.total and not watcher.state().lag_seconds)
            return watcher

        yield start


def errors(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno == logging.ERROR]


def test_events_bring_new_changed_moved_and_deleted_files_with_no_listing(
    tmp_path, watching, monkeypatch
):
    source = put(tmp_path / "in", a="ash", sub__b="birch", last__c="cedar")
    watcher = watching(source, source / "out", prune=True, index="lancedb")
    monkeypatch.setattr(FileListing, "_every", None)
    put(source, a="alder", new__deep__d="date")
    watcher.until_it_holds("alder", "birch", "cedar", "date")
    (source / "sub").rename(source / "폴더")
    (source / "last/c.pdf").unlink()
    watcher.until_it_holds("alder", "birch", "date")
    watcher.until(lambda: held(watcher.out)[1][1] == f"file://{source}/폴더/b.pdf")
    assert (watcher.journal.total.reused, watcher.journal.problems) == (1, [])
    assert indexed(source / "out") == held(watcher.out)
    assert not [path for own in watcher.passes for path in own or () if "/out/" in path]


def test_an_idle_watch_writes_nothing_and_reads_no_failed_file_again(tmp_path, watching):
    source = write(put(tmp_path / "in", a="ash"), {"bad.pdf": b"no PDF"})
    write(source, {"list.csv": b"uri\na.pdf\nbad.pdf\nmissing.pdf\n"})
    watcher = watching(source / "list.csv", own={"list_seconds": 0.01}, index="lancedb")
    before, total = files_under(tmp_path / "out"), watcher.journal.total.processed
    watcher.after_passes(2)
    assert (files_under(tmp_path / "out"), watcher.journal.total.processed) == (before, total)
    put(source, missing="maple")
    watcher.until_it_holds("ash", "maple")


def test_a_file_that_is_open_for_writing_waits_and_holds_up_no_other(tmp_path, watching):
    source = write(tmp_path / "in", {"a.txt": b"old"})
    watcher = watching(source)
    with (source / "a.txt").open("wb", buffering=0) as file:
        file.write(b"half")
        write(source, {"b.pdf.crdownload": saying("birch"), "~$c.docx": b"lock", "d.txt": b"date"})
        watcher.until_it_holds("date", "old")
        watcher.until(lambda: watcher.state().waiting == 2)
        file.write(b"way")
    (source / "b.pdf.crdownload").rename(source / "b.pdf")
    watcher.until_it_holds("birch", "date", "halfway")
    assert (watcher.journal.total.processed, watcher.state().waiting) == (4, 0)


def test_a_file_that_goes_before_it_is_read_leaves_no_failure(tmp_path, watching, monkeypatch):
    source = put(tmp_path / "in", a="ash")
    watcher = watching(source)

    def renaming(file):
        if file.relative_path == "untitled.pdf":
            (source / "untitled.pdf").rename(source / "b.pdf")
        return True

    monkeypatch.setattr(watcher, "_is_ready", renaming)
    put(source, untitled="birch")
    watcher.until_it_holds("ash", "birch")
    watcher.until(lambda: not pagemill.status(watcher.out).failures)
    assert watcher.journal.documents["failed"] == 1


def test_a_manifest_and_its_files_are_followed_but_half_of_it_is_not(tmp_path, watching):
    files, manifest = put(tmp_path / "files", a="ash", b="birch"), tmp_path / "list.csv"
    manifest.write_text("uri,team\nfiles/a.pdf,all\nfiles/b.pdf,all\n")
    watcher = watching(manifest, prune=True)
    put(files, a="alder")
    watcher.until_it_holds("alder", "birch")
    with manifest.open("w", buffering=1) as file:
        file.write("uri,team\nfiles/a.pdf,board\n")
        os.utime(manifest, (time.time() - 10,) * 2)  # its writer has stalled
        for _ in range(8):
            watcher.step()
        assert [own["team"] for _, _, own in held(watcher.out)] == ["all", "all"]
        file.write("files/b.pdf,all\n")
    watcher.until(lambda: [own["team"] for _, _, own in held(watcher.out)] == ["board", "all"])
    assert watcher.journal.total.pruned == 0


def test_a_manifest_that_never_rests_is_read_and_prunes_nothing_until_it_does(tmp_path, watching):
    files = put(tmp_path / "files", a="ash", b="birch")
    shutil.copy(files / "b.pdf", files / "c.pdf")  # which is no move
    (manifest := tmp_path / "list.csv").write_text("uri\nfiles/a.pdf\nfiles/b.pdf\n")
    watcher = watching(manifest, prune=True)
    manifest.write_text("uri\nfiles/a.pdf\nfiles/c.pdf\n")
    watcher._note_events = lambda: (time.sleep(0.01), manifest.touch())
    watcher._settings = replace(watcher._settings, settle_seconds=0.3)
    watcher.until(lambda: watcher.journal.total.processed == 3)
    assert words(watcher.out) == ["ash", "birch", "birch"]
    del watcher._note_events
    watcher.until_it_holds("ash", "birch")


def test_a_file_that_is_being_written_gets_its_new_metadata_at_once(tmp_path, watching):
    write(tmp_path, {"log.txt": b"old", "list.csv": b"uri,team\nlog.txt,all\n"})
    watcher = watching(tmp_path / "list.csv")
    with (tmp_path / "log.txt").open("ab", buffering=0) as file:
        file.write(b"er")
        write(tmp_path, {"list.csv": b"uri,team\nlog.txt,board\n"})
        watcher.until(lambda: held(watcher.out)[0][2] == {"team": "board"})
        assert words(watcher.out) == ["old"]
    watcher.until_it_holds("older")


def test_a_file_that_is_held_open_moves_with_its_folder(tmp_path, watching):
    source = put(tmp_path / "in", a="ash", old__b="birch")
    watcher = watching(source, prune=True)
    with (source / "old/b.pdf").open("r+b"):
        (source / "old").rename(source / "new")
        watcher.until(lambda: "/old/" not in str(held(watcher.out)))
        assert words(watcher.out) == ["ash", "birch"]
    assert (watcher.journal.total.reused, watcher.journal.total.pruned) == (1, 0)


def test_a_drives_trash_and_an_editors_files_are_no_documents(tmp_path, watching):
    source = put(tmp_path / "in", a="ash", b="birch", c="cedar")
    write(source, dict.fromkeys(["a.pdf~", "#a.pdf#", ".stversions/a~1.pdf"], saying("older")))
    for link in (".#a.pdf", ".stversions/link"):
        (source / link).symlink_to("nowhere")
    watcher = watching(source, prune=True)
    assert (words(watcher.out), watcher.journal.problems) == (["ash", "birch", "cedar"], [])
    (trash := source / ".Trash-1000/files").mkdir(parents=True)
    (source / "b.pdf").rename(trash / "b.pdf")
    watcher.until_it_holds("ash", "cedar")


def test_what_was_asked_for_from_a_snapshot_is_read_and_kept(tmp_path):
    source, out = put(tmp_path / "in", a="ash", b="birch"), tmp_path / "out"
    write(source, {".snapshot/monday/c.pdf": saying("cedar")})
    ingest(f"{tmp_path}/*/.snapshot/*/*.pdf", out)
    assert ingest(source, out, prune=True).problems == []
    assert words(out) == ["ash", "birch", "cedar"]


@pytest.mark.slow
def test_an_idle_watch_holds_no_file_open(tmp_path, watching):
    def is_open():
        files = []
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                files += child.open_files()
        return str(tmp_path / "in/a.pdf") in [file.path for file in files]

    watcher = watching(put(tmp_path / "in", a="ash"))
    watcher.until(lambda: not is_open())
    put(tmp_path / "in", b="birch")
    watcher.until_it_holds("ash", "birch")


def test_a_folder_that_is_unmounted_prunes_nothing_and_says_so_once(tmp_path, watching, caplog):
    source = put(tmp_path / "in", a="ash", b="birch", disk__c="cedar")
    watcher = watching(source, prune=True, own={"list_seconds": 0.2})
    (source / "disk").rename(tmp_path / "away")
    (source / "disk").mkdir()
    watcher.after_passes(3)
    assert words(watcher.out) == ["ash", "birch", "cedar"]
    assert errors(caplog) == watcher.state().problems
    assert ["nothing at all is left" in error for error in errors(caplog)] == [True]
    (tmp_path / "away").rename(source / "disk")
    watcher.until(lambda: not watcher.state().problems)


def test_a_folder_in_the_trash_is_pruned_but_not_a_removed_mount_point(
    tmp_path, watching, monkeypatch
):
    monkeypatch.setattr(os.path, "ismount", lambda path: str(path).endswith("/usb"))
    source = put(tmp_path / "in", a="ash", b="birch", old__deep__c="cedar", media__usb__d="date")
    watcher = watching(source, prune=True)
    (source / "media").rename(tmp_path / "unmounted")
    (source / "old").rename(tmp_path / "trash")
    watcher.until(lambda: watcher.journal.total.pruned)
    assert (words(watcher.out), watcher.journal.problems) == (["ash", "birch", "date"], [])


@pytest.mark.long
def test_a_glob_is_followed_from_no_file_to_none(tmp_path, watching, caplog):
    source = write(tmp_path / "in", {"a.txt": b"other"})
    watcher = watching(f"{source}/*.pdf", prune=True)
    put(source, a="ash", b="birch")
    watcher.until_it_holds("ash", "birch")
    (source / "a.pdf").unlink()
    watcher.until_it_holds("birch")
    (source / "b.pdf").unlink()
    watcher.until(lambda: errors(caplog))
    assert "1 of 1 documents are gone" in errors(caplog)[0] and words(watcher.out) == ["birch"]


@pytest.mark.parametrize("away", ["in", pytest.param("out", marks=pytest.mark.long)])
def test_an_outage_is_told_once_and_outlasted(tmp_path, watching, caplog, away):
    source = put(tmp_path / "in", a="ash")
    watcher = watching(source, prune=True, max_prune_share=1, own={"list_seconds": 0.1})
    (tmp_path / away).rename(tmp_path / "away")
    put(tmp_path / "away" if away == "in" else source, b="birch")
    watcher.after_passes(2)
    assert watcher.state().outage and watcher.state().lag_seconds > 0
    assert not (tmp_path / away).exists()
    (tmp_path / "away").rename(tmp_path / away)
    watcher.until_it_holds("ash", "birch")
    assert (len(errors(caplog)), watcher.state().outage) == (1, None)


@pytest.mark.parametrize("had_outage", [True, False])
def test_deletions_that_never_pause_hold_up_no_listing(tmp_path, watching, had_outage):
    source = put(tmp_path / "in", a="ash")
    watcher = watching(source, own={"list_seconds": 0.1, "settle_seconds": 0.3})
    if had_outage:
        source.rename(tmp_path / "away")
        watcher.until(lambda: watcher.state().outage)
        (tmp_path / "away").rename(source)

    def note_a_deletion():
        watcher._backlog.add(str(source / "lock.md"), deleted=True)
        time.sleep(0.01)

    watcher._note_events, watcher.passes[:] = note_a_deletion, []
    watcher.until(lambda: None in watcher.passes)
    assert (watcher.state().outage, words(watcher.out)) == (None, ["ash"])


@pytest.mark.long
def test_listings_go_on_when_there_are_no_events(tmp_path, watching, monkeypatch, caplog):
    def exhausted(*_, **__):
        raise OSError("OS file watch limit reached")
        yield

    monkeypatch.setattr(events, "watch", exhausted)
    watcher = watching(put(tmp_path / "in", a="ash"), own={"list_seconds": 0.1})
    put(tmp_path / "in", b="birch")
    watcher.until_it_holds("ash", "birch")
    assert not watcher.state().events and "watch limit reached" in caplog.text


def test_an_idle_watch_stops_when_another_run_takes_over(tmp_path, watching):
    watcher = watching(put(tmp_path / "in", a="ash"), own={"list_seconds": 0.1})
    ingest(tmp_path / "in", tmp_path / "out")
    with pytest.raises(TakenOverError, match="another run has taken over"):
        watcher.after_passes(1)


@pytest.mark.long
def test_old_files_and_logs_are_erased_and_models_are_let_go(tmp_path, watching, monkeypatch):
    source, out, released = put(tmp_path / "in", a="ash"), tmp_path / "out", []
    monkeypatch.setattr(Ingestion, "release", lambda _: released.append(True))
    watcher = watching(source, own={"retain_seconds": 0.2, "warm_seconds": 0.5})
    time.sleep(1.1)  # Delta counts whole seconds
    put(source, a="birch")
    watcher.until_it_holds("birch")
    watcher.until(lambda: len(list(out.glob("chunks/*.parquet"))) == 1 and released)
    put(source, a="cedar")
    watcher.until_it_holds("cedar")
    assert vacuum(out, retain_hours=1) == 0
    assert not (out / f"chunks/_delta_log/{0:020}.json").exists()


def test_the_probe_fails_only_when_nothing_moves(tmp_path, watching):
    own = {"port": s3_server.free_port(), "stall_seconds": 0.5}
    watcher = watching(put(tmp_path / "in", a="ash"), own=own)
    client = httpx.Client(base_url=f"http://127.0.0.1:{own['port']}", trust_env=False)
    with client, serving_health(watcher._settings, watcher.state):
        time.sleep(0.5)
        assert client.get("/healthz").status_code == 503
        watcher.until(lambda: client.get("/healthz").status_code == 200)
        families = text_string_to_metric_families(client.get("/metrics").text)
        values = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert values["pagemill_watch_lag_seconds",] == 0
    assert values["pagemill_watch_documents_total", "ok"] == 1


@pytest.mark.parametrize("setting", [{"dry_run": True}, {"limit": 1}])
def test_what_must_end_is_refused(tmp_path, setting):
    with pytest.raises(UsageError, match="--watch never ends"):
        pagemill.ingest(put(tmp_path / "in", a="ash"), tmp_path / "out", watch=True, **setting)


def test_a_source_that_is_not_there_at_the_start_is_an_error(tmp_path):
    with pytest.raises(UsageError, match="nothing found at"):
        pagemill.ingest(tmp_path / "typo", tmp_path / "out", watch=True)


@pytest.mark.slow
def test_a_bucket_is_followed_by_listings(s3, bucket, watching):
    watcher = watching(f"{bucket}/in", f"{bucket}/out", own={"list_seconds": 0.1}, prune=True)
    s3.pipe({f"{bucket}/in/{word}.pdf": saying(word) for word in ("ash", "birch")})
    watcher.until_it_holds("ash", "birch")
    s3.mv(f"{bucket}/in/ash.pdf", f"{bucket}/in/moved.pdf")
    s3.rm(f"{bucket}/in/birch.pdf")
    watcher.until_it_holds("ash")
    assert (watcher.journal.total.reused, held(watcher.out)[0][1]) == (1, f"{bucket}/in/moved.pdf")
    s3.pipe(f"{bucket}/in/2025/only.pdf", saying("oak"))
    watcher.until_it_holds("ash", "oak")
    s3.rm(f"{bucket}/in/2025/only.pdf")
    watcher.until_it_holds("ash")


@pytest.mark.long
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_the_command_shows_in_status_and_stops_cleanly(tmp_path, stop):
    source, out = put(tmp_path / "in", a="ash"), tmp_path / "out"
    command = [*samples.PYTHON, "-m", "pagemill", "ingest", source, "--out", out, "--watch"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if " watching " in line)
        while not (status := pagemill.status(out)).watching or status.watching.lag_seconds:
            time.sleep(0.2)
        assert re.search(r"watching +.*: lag", samples.run_pagemill("status", out).stdout)
        process.send_signal(stop)
        assert "documents  1 (1 ok)" in process.stderr.read()
    assert (process.returncode, words(out), pagemill.status(out).watching) == (0, ["ash"], None)
