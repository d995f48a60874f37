"""The files in jobs/, pipelines/ and serve/, through Ray's own commands."""

import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from ray import serve
from ray.job_submission import JobSubmissionClient

import pagemill
from benchmarks.generated import write_corpus
from benchmarks.local_cluster import titled
from pagemill.config import build_config, given_settings
from pagemill.inference.registry import find_model
from pagemill.runners.ray_data.node_storage import Probe
from tests import s3_server, samples
from tests.samples import ROOT, files_under, picture, run_pagemill, write
from tests.server.servers import eventually


def python_on(cluster):
    """With two clusters on a machine, Ray may give a job the address of the other."""
    return f"env RAY_ADDRESS={cluster.address_info['gcs_address']} {sys.executable}"


def ray_command(name, *arguments):
    command = [Path(sys.executable).with_name(name), *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@pytest.mark.parametrize("path", sorted((ROOT / "pipelines").glob("*.yaml")), ids=lambda p: p.name)
def test_a_pipeline_config_loads(path):
    assert find_model(build_config(given_settings(path, {})).model).slots > 0


@pytest.mark.slow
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
            *python_on(cluster).split(),
            *("jobs/ingest.py", f"{bucket}/docs", "--out", f"{bucket}/out"),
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


@pytest.mark.timeout(480)
@pytest.mark.parametrize(
    "variables",
    [
        pytest.param({"RAY_JOB_STOP_WAIT_TIME_S": "60"}, id="given time", marks=pytest.mark.slow),
        # Ray kills the driver after three seconds; a replica that is left goes when idle.
        pytest.param({}, id="by default", marks=pytest.mark.long),
    ],
)
def test_ray_job_stop_keeps_what_is_finished_and_leaves_no_process(cluster, tmp_path, variables):
    source, out = write_corpus(tmp_path / "source", 6000, 20, 45, 10), tmp_path / "out"
    jobs = JobSubmissionClient(f"http://{cluster.dashboard_url}")
    arguments = f"{source} --out {out} --model {samples.FAKE} --set pipeline.commit_seconds=999"
    arguments += " --set pipeline.runner=ray"
    entrypoint = f"{python_on(cluster)} {ROOT}/jobs/ingest.py {arguments}"
    others = set(psutil.Process().children(recursive=True))
    job = jobs.submit_job(entrypoint=entrypoint, runtime_env={"env_vars": variables})
    eventually((out / "pagemill.json").exists)
    finished = eventually(lambda: (pagemill.status(out).running or {}).get("processed"))
    titles = "MapBatches(", "ServeReplica", "pagemill.formats.sandbox.worker"
    processes = {own for title in titles for own in titled(psutil.Process(), title)} - others
    jobs.stop_job(job)
    eventually(lambda: jobs.get_job_status(job).is_terminal())
    assert finished <= pagemill.status(out).documents["ok"] < len(list(source.rglob("*.pdf")))
    assert processes
    assert psutil.wait_procs(processes, timeout=90 if variables else 240)[1] == []
    if variables:
        assert pagemill.status(out).last_run["completed"] is False


def test_a_node_that_cannot_see_a_local_path_says_so(cluster, tmp_path):
    (path := tmp_path / "a.pdf").touch()
    here, elsewhere = Probe.of("docs", str(path)), Probe("docs", "another node", (str(path),))
    elsewhere.require()
    path.unlink()
    here.require()  # on the driver's own node, the file has merely gone
    with pytest.raises(pagemill.PagemillError, match=r"cannot see docs: .* use a bucket"):
        elsewhere.require()
