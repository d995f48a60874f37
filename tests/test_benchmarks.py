"""The benchmarks of robustness, in small and with their fakes. Nothing is timed."""

import os
import socket
import subprocess
import sys

import psutil
import pytest

from benchmarks.local_cluster import kill_tree
from tests import s3_server
from tests.clusters import MODULES
from tests.fork_server import fork_server
from tests.samples import ROOT

pytestmark = pytest.mark.timeout(900)


def benchmark(line):
    """Its lines. Each exits with 1 if anything is lost."""
    name, *arguments = line.split()
    command = [sys.executable, ROOT / "benchmarks" / name, *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with socket.socket() as deaf:
        # `ray start --head` sends one usage report even with reports off.
        deaf.bind(("127.0.0.1", 0))
        quiet = {"RAY_USAGE_STATS_REPORT_URL": f"http://127.0.0.1:{deaf.getsockname()[1]}"}
        with subprocess.Popen(command, env=os.environ | quiet, **pipes) as process:
            try:
                output, errors = process.communicate()
            finally:
                if process.poll() is None:  # the test has timed out, and the cluster must go too
                    kill_tree(psutil.Process(process.pid))
    assert process.returncode == 0, output + errors
    return output.splitlines()


@pytest.mark.slow
@pytest.mark.skipif(not s3_server.find_weed(), reason="SeaweedFS is not installed")
def test_a_killed_driver_and_reset_connections_lose_and_double_nothing(monkeypatch):
    """Jobs are run until both faults have struck, so a busy machine only makes it longer."""
    with fork_server(*MODULES) as address:
        monkeypatch.setenv("TESTS_FORK_SERVER", address)
        monkeypatch.setenv("RAY_RUNTIME_ENV_HOOK", "tests.fork_server.with_forked_workers")
        lines = benchmark("chaos.py --seed 1 --documents 12 --kinds resets driver")
    *_, faults, _, documents, _, _, _, chunks = lines
    assert faults.endswith("{'resets': 1, 'driver': 1}")
    assert documents.split()[:2] == ["documents", "12"]
    assert chunks == "0 chunks lost or doubled"


@pytest.mark.slow
def test_a_watch_that_is_killed_and_cut_off_ends_with_the_rows_of_a_fresh_ingest():
    _, faults, *_, verdict = benchmark("watch.py churn --files 8 --changes 40 --faults 4")
    assert all(f"'{kind}': 1" in faults for kind in ("kill", "source", "out", "index"))
    assert verdict == "the tables and the index equal a fresh ingest's"


@pytest.mark.long
def test_autoscaling():
    *_, nodes, lost = benchmark("autoscaling.py --pages 300")
    assert "one killed: True; 0 nodes left" in nodes
    assert lost == "0 pages or regions lost"


@pytest.mark.long
def test_scale(cluster, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", cluster.address_info["gcs_address"])
    assert benchmark("scale.py --only rerun --documents 200")[0].startswith("200 documents: ")


@pytest.mark.long
def test_load(cluster, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", cluster.address_info["gcs_address"])
    lines = benchmark("service.py --seconds 3 --pages 40")
    assert lines[-1] == "0 replies with a 5xx; 0 good files refused or bad ones taken"
