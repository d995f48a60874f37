"""`pagemill check` under Ray's real autoscaler, and on a node that differs from the driver."""

import os

import pytest

from benchmarks.local_cluster import autoscaling, node_type
from pagemill import PagemillError
from pagemill.preflight.nodes import compare_versions, version_probe
from tests.samples import BODY, pdf, run_pagemill, write


def test_a_node_with_other_code_or_libraries_fails():
    driver = version_probe()()
    assert "as on the driver" in compare_versions(driver, driver)
    with pytest.raises(PagemillError, match=r"pymupdf is 1\.0, and .* pagemill is 0000, and"):
        compare_versions(driver, driver | {"pymupdf": "1.0", "pagemill": "0000"})
    with pytest.raises(PagemillError, match="pagemill is not installed"):
        compare_versions(driver, {"Python": driver["Python"]})


@pytest.mark.slow
def test_it_brings_a_node_of_each_kind_and_finds_what_only_they_lack(tmp_path, bucket):
    source = write(tmp_path / "source", {"a.pdf": pdf([BODY])})
    smi = write(tmp_path, {"nvidia-smi": b"#!/bin/sh\necho FAKE L4, 23034 MiB, 580.65.06\n"})
    (smi / "nvidia-smi").chmod(0o755)
    on_nodes = {"AWS_SECRET_ACCESS_KEY": "wrong", "PATH": f"{smi}{os.pathsep}{os.environ['PATH']}"}
    kinds = {"cpu": node_type(0, 1, CPU=2), "gpu": node_type(0, 1, CPU=0, GPU=1)}
    with autoscaling(5, on_nodes, **kinds) as cluster:
        driver = cluster.environment | {
            "AWS_SECRET_ACCESS_KEY": os.environ["AWS_SECRET_ACCESS_KEY"]
        }
        model = "--model", "tests.fakes:FAKE_GPU"
        done = run_pagemill("check", source, "--out", bucket, *model, env=driver)
    lines = {" ".join(line.split()[:2]): line for line in done.stdout.splitlines()}
    assert done.returncode == 1
    assert "driver: " in lines["ok OUT"]
    assert "renew the AWS credentials" in lines["FAIL OUT"]
    assert "FAKE L4, 23034 MiB, driver 580.65.06" in lines["ok GPU"]
    assert "as '0 1'" in lines["FAIL model"]  # the fake's reply: it saw one GPU
    assert done.stdout.count("ok    versions") == 2
