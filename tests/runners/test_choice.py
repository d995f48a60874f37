"""Which runner a job gets, and that the tables do not depend on it."""

import subprocess
import sys

import pytest

import pagemill
from pagemill.runners import choice
from pagemill.runners.ray_data.runner import RayRunner
from pagemill.store.schema import DOCUMENT_TABLES
from pagemill.store.tables import Store
from tests import samples
from tests.samples import BODY, FAKE, pdf, picture, write

FILES = {
    "a.md": b"# Tides\n\nHigh at noon.",
    "b.zip": samples.zipped({"in.pdf": pdf([BODY]), "empty.pdf": ""}),
    "long.pdf": samples.long_pdf(7),
    "scan.pdf": pdf([BODY, picture()]),
    "unreadable.pdf": b"",
}
SETTINGS = {"model": FAKE, "workers": 1, "pipeline.range_pages": 3}


def tables(out):
    def rows(name):
        table = Store(out).read(name)
        table = table.select([c for c in table.column_names if c not in ("batch_id", "run_id")])
        return sorted(table.to_pylist(), key=repr)

    return {name: rows(name) for name in DOCUMENT_TABLES}


@pytest.fixture
def on_ray(cluster, monkeypatch):
    """As in a submitted job. Gives the names of the files that Ray is left with."""
    left, running = [], RayRunner.running

    def noted(runner, feed, *others):
        waiting = feed.take(feed.waiting, feed.bytes)
        feed.put_back(waiting)
        left.extend(file.relative_path for file in waiting)
        return running(runner, feed, *others)

    answers = iter([False])  # the connection is not the caller's own
    monkeypatch.setattr(choice, "has_connection", lambda: next(answers, True))
    monkeypatch.setattr(RayRunner, "running", noted)
    return left


def test_a_small_job_imports_no_ray(tmp_path):
    code = (
        "import sys, pagemill; print(pagemill.ingest(*sys.argv[1:]).chunks, 'ray' in sys.modules)"
    )
    source = write(tmp_path / "in", {"a.md": FILES["a.md"]})
    command = [sys.executable, "-c", code, source, tmp_path / "out"]
    assert subprocess.check_output(command, text=True) == "1 False\n"


def test_a_small_job_on_a_cluster_starts_no_worker_even_with_a_gpu_model(on_ray, tmp_path):
    source = write(tmp_path / "in", {"a.md": FILES["a.md"]})
    assert pagemill.ingest(source, tmp_path / "out", model=f"{FAKE}_GPU").chunks == 1
    assert on_ray == []


@pytest.mark.long
def test_a_region_for_a_gpu_moves_the_rest_to_ray(on_ray, tmp_path):
    source, settings = write(tmp_path / "in", FILES), SETTINGS | {"model": f"{FAKE}_GPU"}
    report = pagemill.ingest(source, tmp_path / "moved", **settings)
    assert "scan.pdf" in on_ray
    assert (report.processed, report.regions, report.replicas) == (7, {"read": 3}, 1)


@pytest.mark.slow
def test_both_runners_and_a_move_between_them_give_the_same_tables(on_ray, tmp_path, monkeypatch):
    source = write(tmp_path / "in", FILES)
    monkeypatch.setattr(choice.AutoRunner, "_is_outgrown", lambda *given: given[-1] >= 2)
    pagemill.ingest(source, tmp_path / "moved", **SETTINGS)
    assert 0 < len(on_ray) < len(FILES)
    for runner in ("local", "ray"):
        pagemill.ingest(source, tmp_path / runner, **SETTINGS, **{"pipeline.runner": runner})
    assert tables(tmp_path / "local") == tables(tmp_path / "ray") == tables(tmp_path / "moved")
    assert len(tables(tmp_path / "local")["documents"]) == 7
