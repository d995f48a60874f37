"""The benchmarks of robustness, in small and with their fakes. Nothing is timed."""

import subprocess
import sys

import pytest

from tests import s3_server
from tests.samples import ROOT

pytestmark = [pytest.mark.long, pytest.mark.timeout(600)]


def benchmark(line):
    """Its lines. Each exits with 1 if anything is lost."""
    name, *arguments = line.split()
    command = [sys.executable, ROOT / "benchmarks" / name, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.splitlines()


@pytest.mark.skipif(not s3_server.find_weed(), reason="SeaweedFS is not installed")
def test_chaos():
    lines = benchmark("chaos.py --documents 24 --kinds resets driver")
    assert lines[-1] == "0 chunks lost or doubled"
    assert any(line.startswith("2 faults") for line in lines)


def test_autoscaling():
    *_, nodes, lost = benchmark("autoscaling.py --pages 300")
    assert "one killed: True; 0 nodes left" in nodes
    assert lost == "0 pages or regions lost"


def test_scale(cluster, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", cluster.address_info["gcs_address"])
    assert benchmark("scale.py --only rerun --documents 200")[0].startswith("200 documents: ")


def test_load(cluster, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", cluster.address_info["gcs_address"])
    lines = benchmark("service.py --seconds 3 --pages 40")
    assert lines[-1] == "0 replies with a 5xx; 0 good files refused or bad ones taken"
