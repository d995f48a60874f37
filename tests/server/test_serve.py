"""`pagemill serve` and `serve/api.yaml` on a real cluster."""

import os
import pkgutil
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import ray
import yaml
from ray import serve

import pagemill
from tests import samples
from tests.ports import LOOPBACK, listening
from tests.retrieval.outs import Out
from tests.s3_server import free_port
from tests.samples import FAKE, ROOT, pdf, picture, run_pagemill, write
from tests.server.servers import client_of, command, ended, eventually, problem, send, submit


@pytest.fixture
def joining(cluster):
    return os.environ | {"RAY_ADDRESS": ray.get_runtime_context().gcs_address}


def replicas(application):
    (deployment,) = serve.status().applications[application].deployments.values()
    return sum(deployment.replica_states.values())


@pytest.mark.slow
def test_a_batch_job_shares_the_replicas_of_serve(joining, tmp_path):
    with command("serve", "--model", FAKE, env=joining) as client:
        eventually(lambda: client.get("/ready").is_success)
        assert send(client, picture(), "a.png").text == "fake 400x100\n"
        shared, before = client.said().split("serving.application=")[1].split()[0], serve.status()
        source = write(tmp_path / "source", {"a.pdf": pdf([picture()])})
        report = pagemill.ingest(
            source, tmp_path / "out", model=FAKE, serving={"application": shared}
        )
        assert (report.regions["read"], replicas(shared)) == (1, 1)
        assert set(serve.status().applications) <= set(before.applications)
    eventually(lambda: shared not in serve.status().applications)


@pytest.mark.slow
def test_with_no_ray_jobs_survive_a_kill_and_a_stop_leaves_no_traceback(tmp_path):
    arguments = "serve", "--model", "tesseract", "--set", "limits.page_seconds=1000"
    options = {"port": free_port(), "env": os.environ | {"TMPDIR": str(tmp_path)}}
    options["start_new_session"] = True  # a terminal signals the parsers too
    with command(*arguments, ends=-signal.SIGKILL, **options) as client:
        ended(client, done := submit(client, picture("Mind the gap"), "a.png"))
        endless = submit(client, samples.endless_page_pdf())
        assert not any("ray" in own.name() for own in psutil.Process(client.pid).children())
        os.killpg(client.pid, signal.SIGKILL)
    with command(*arguments, **options) as client, ThreadPoolExecutor() as threads:
        assert client.get(f"{done}/result").text.endswith("Mind the gap\n")
        waiting = threads.submit(send, client, samples.endless_page_pdf())
        eventually(lambda: len(list(tmp_path.glob("*/*/job-*/upload"))) == 3)
        eventually(lambda: client.get(endless).json()["status"] == "running")
        os.killpg(client.pid, signal.SIGINT)
        eventually(lambda: not psutil.Process(client.pid).net_connections()[1:])
        os.kill(client.pid, signal.SIGTERM)  # a second signal ends the wait for requests
        assert problem(waiting.result()) == (503, "unavailable")
        eventually(lambda: psutil.Process(client.pid).status() == psutil.STATUS_ZOMBIE)
        assert client.said() == f"serving    {client.base_url}\n"
    assert len(list(tmp_path.glob("*/*/job-*"))) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="it reads another process's limits")
def test_a_server_may_open_more_files_than_its_shell(tmp_path):
    shell = "sh", "-c", 'ulimit -n 1000; ulimit -Sn 256; exec "$@"', "sh"
    out = Out(tmp_path).put({"a.pdf": ["ferries"]}).path
    with command("view", out, program=(*shell, sys.executable, "-m", "pagemill")) as client:
        assert psutil.Process(client.pid).rlimit(psutil.RLIMIT_NOFILE) == (1000, 1000)


@pytest.mark.parametrize("arguments", [["serve"], ["view", "out"]], ids=["serve", "view"])
def test_a_port_in_use_is_said_at_once(arguments):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_pagemill(*arguments, "--port", taken.getsockname()[1])
    assert (done.returncode, "cannot listen on 127.0.0.1" in done.stderr) == (2, True)


@pytest.mark.slow
def test_the_api_as_a_serve_application(cluster):
    """With real OCR. Through Serve's proxy, on a port of the test's own."""
    config, port = yaml.safe_load((ROOT / "serve/api.yaml").read_text()), free_port()
    serve.shutdown()  # a proxy keeps the address that it first had
    serve.start(config["proxy_location"], config["http_options"] | {"port": port})
    try:
        for own in reversed(config["applications"]):
            application = pkgutil.resolve_name(own["import_path"])(own["args"])
            serve.run(application, name=own["name"], route_prefix=own["route_prefix"])
        with client_of(f"http://127.0.0.1:{port}") as client:
            assert client.get("/ready").json() == {"status": "ready"}
            assert send(client, picture("Mind the gap"), "a.png").text.endswith("Mind the gap\n")
            assert send(client, b"").json()["code"] == "empty"
            assert "<title>pagemill" in client.get("/").text
            own = {address for title, address in listening() if title.endswith(":Api")}
            assert own and own <= LOOPBACK
    finally:
        serve.shutdown()
