"""What stays when the driver is killed or stopped: every finished document, and no process."""

import signal
import sys
from contextlib import contextmanager

import psutil
import pytest

import pagemill
from benchmarks.local_cluster import kill_tree, titled
from tests import samples
from tests.samples import ROOT, write
from tests.server.servers import eventually

PARSER = "pagemill.formats.sandbox.worker"


@contextmanager
def stuck_run(folder, runner):
    """A run whose parser is in a page that never ends."""
    source = write(folder / "in", {"a.md": b"Done.", "endless.pdf": samples.endless_page_pdf()})
    command = [sys.executable, "-m", "pagemill", "ingest", source, "--out", folder / "out"]
    settings = [f"pipeline.runner={runner}", "limits.page_seconds=3600", "workers=2"]
    with psutil.Popen([*command, *(f"--set={own}" for own in settings)], cwd=ROOT) as driver:
        try:
            eventually(lambda: any(own.cpu_times().user > 1 for own in titled(driver, PARSER)))
            yield driver
        finally:
            kill_tree(driver)


def survivors(processes):
    """An orphan stays as a zombie in a container whose first process collects none."""
    alive = []
    for process in processes:
        try:
            alive += [process] if process.status() != psutil.STATUS_ZOMBIE else []
        except psutil.NoSuchProcess:
            continue
    return alive


@pytest.mark.parametrize("runner", ["local", pytest.param("ray", marks=pytest.mark.long)])
def test_no_process_outlives_a_killed_driver(tmp_path, runner):
    with stuck_run(tmp_path, runner) as driver:
        processes = driver.children(recursive=True)
        driver.kill()
        try:
            eventually(lambda: not survivors(processes))
        finally:
            for process in survivors(processes):
                process.kill()


@pytest.mark.slow
def test_sigterm_to_every_process_commits_what_is_done_and_blames_no_file(tmp_path):
    with stuck_run(tmp_path, "local") as driver:
        for process in [*driver.children(recursive=True), driver]:  # as `ray job stop` does
            process.send_signal(signal.SIGTERM)
        driver.wait()
    status = pagemill.status(tmp_path / "out")
    assert status.documents == {"ok": 1, "partial": 0, "failed": 0}
    assert status.last_run["completed"] is False
