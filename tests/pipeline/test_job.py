"""The files in jobs/, pipelines/ and serve/, through Ray's own commands."""

import subprocess
import sys
from pathlib import Path

import pytest
from ray import serve

import pagemill
from pagemill.config import build_config, given_settings
from pagemill.models import find_model
from tests import s3_server, samples
from tests.samples import ROOT, files_under, picture, run_pagemill, write


def ray_command(name, *arguments):
    command = [Path(sys.executable).with_name(name), *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@pytest.mark.parametrize("path", sorted((ROOT / "pipelines").glob("*.yaml")), ids=lambda p: p.name)
def test_a_pipeline_config_loads(path):
    assert find_model(build_config(given_settings(path, {})).model).slots > 0


def test_a_job_goes_from_s3_to_s3_through_a_deployed_model(cluster, s3, bucket, tmp_path):
    """With real OCR."""
    files = {
        "book #1.pdf": samples.pdf(*([f"Page {n}."] for n in range(9))),
        "signs/간판.pptx": samples.deck_of_pictures(picture("Mind the gap")),
        "empty.pdf": b"",
    }
    for name, data in files.items():
        s3.pipe_file(f"{bucket}/docs/{name}", data)
    address = f"http://{cluster.dashboard_url}"
    deployed = ray_command("serve", "deploy", "serve/rapidocr.yaml", "--address", address)
    assert deployed.returncode == 0, deployed.stderr
    try:
        job = ray_command(
            *("ray", "job", "submit", "--address", address, "--working-dir", ".", "--"),
            *(sys.executable, "jobs/ingest.py", f"{bucket}/docs", "--out", f"{bucket}/out"),
            *("--config", "pipelines/cpu.yaml", "--max-failure-rate", "0.5"),
            *("--set", "pipeline.range_pages=2", "--set", "serving.application=rapidocr"),
        )
    finally:
        serve.delete("rapidocr")
    log = job.stdout + job.stderr
    assert job.returncode == 0, log
    assert "documents  3 (2 ok, 1 failed)" in log
    assert f"failed {bucket}/docs/empty.pdf: the file is empty" in log

    pagemill.export(f"{bucket}/out", tmp_path / "exported")
    run_pagemill("parse", write(tmp_path / "docs", files), "--to", tmp_path / "parsed")
    assert files_under(tmp_path / "exported") == files_under(tmp_path / "parsed")
    assert b"Mind the gap" in files_under(tmp_path / "exported")["signs/간판.pptx.md"]

    again = pagemill.ingest(f"{bucket}/docs", f"{bucket}/out")
    assert (again.processed, again.skipped) == (0, 3)
    stored = b"".join(map(s3.cat_file, s3.find(f"{bucket}/out")))
    for secret in s3_server.ENVIRONMENT.values():
        assert secret not in log
        assert secret.encode() not in stored
