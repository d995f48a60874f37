import gc
import logging
import os
from contextlib import ExitStack
from pathlib import Path
from uuid import uuid4

import fsspec
import pytest
from hypothesis import settings
from ray import serve
from ray._private import auto_init_hook

from pagemill.runners import choice
from pagemill.runners.ray_cluster.environment import PRIVATE_ENVIRONMENT
from tests import fake_aws, s3_server, samples
from tests.clusters import forking_cluster
from tests.fork_server import forked_python, forked_readers

ROOT = Path(__file__).parent.parent

_running_cluster = ExitStack()

settings.register_profile(
    "seeded", derandomize=True, max_examples=150, deadline=None, database=None
)
settings.load_profile("seeded")


def pytest_configure():
    """Before anything starts, so that every process inherits it and none meets a real account."""
    for name in [name for name in os.environ if name.startswith("AWS_") or name == "RAY_ADDRESS"]:
        del os.environ[name]
    # Or a Ray call from a stray thread would start a cluster with none of these settings.
    auto_init_hook.enable_auto_connect = False
    os.environ.update(PRIVATE_ENVIRONMENT | s3_server.ENVIRONMENT, PYTHONPATH=str(ROOT))
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # its threads spin in each process that imports numpy


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """With `-n`, keeps tests that share a cluster or a file on one worker, the longest first."""
    if not hasattr(config, "workerinput"):
        return
    for item in items:
        group = "cluster" if "cluster" in item.fixturenames else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(group))
    items.sort(key=lambda i: ("cluster" not in i.fixturenames, not i.get_closest_marker("timeout")))


def pytest_collection_finish():
    """Or each collection of garbage would walk all the libraries that the tests import."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item, nextitem):
    """Stops a worker's cluster after its last test, since an idle one takes a fifth of a core."""
    try:
        return (yield)
    finally:
        if (
            hasattr(item.config, "workerinput")
            and nextitem
            and "cluster" not in nextitem.fixturenames
        ):
            _running_cluster.close()


@pytest.fixture(scope="session", autouse=True)
def _forked_readers():
    with forked_readers():
        yield


@pytest.fixture(scope="session")
def cluster():
    """One real cluster for all tests, with the job server and two logical GPUs."""
    started = forking_cluster(
        num_gpus=2,
        include_dashboard=True,
        dashboard_port=s3_server.free_port(),
        logging_level=logging.ERROR,
        log_to_driver=False,
    )
    with _running_cluster:
        context = _running_cluster.enter_context(started)
        _running_cluster.callback(serve.shutdown)  # ends the routers that tests started here
        yield context


@pytest.fixture
def forked_commands(cluster, monkeypatch):
    """`run_pagemill` then forks from the server of the cluster's workers. Returns its `python`."""
    monkeypatch.setattr(samples, "PYTHON", forked_python(os.environ["TESTS_FORK_SERVER"]))
    return samples.PYTHON


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    weed = s3_server.find_weed()
    if weed is None:
        pytest.skip("SeaweedFS is not installed; see docs/development.md")
    with s3_server.running(weed, tmp_path_factory.mktemp("seaweedfs")):
        fs = fsspec.filesystem("s3", use_listings_cache=False)
        s3_server.make_bucket(fs)
        yield fs


@pytest.fixture
def bucket(s3):
    """A URL under which nothing exists yet."""
    return f"s3://{s3_server.BUCKET}/{uuid4().hex}"


@pytest.fixture
def aws(s3, monkeypatch, tmp_path_factory):
    """Puts the bucket in Seoul, for this process and those that it starts from now on."""
    with fake_aws.running(s3_server.PORT, tmp_path_factory.mktemp("aws")) as front:
        monkeypatch.setenv("AWS_ENDPOINT_URL", front.url)
        s3.clear_instance_cache()  # a client keeps the endpoint that it was made with
        yield front
        s3.clear_instance_cache()


@pytest.fixture
def no_cluster(monkeypatch):
    """`ingest` then runs in this process, even if other tests have connected it to Ray."""
    monkeypatch.setattr(choice, "has_connection", lambda: False)
    monkeypatch.setattr(choice, "will_start_cluster", lambda: True)


@pytest.fixture(params=["disk", "s3"])
def anywhere(request, tmp_path):
    """A place on disk, then one on S3, with a name that a URL parser would misread."""
    parent = tmp_path if request.param == "disk" else request.getfixturevalue("bucket")
    return f"{parent}/저장 #2 100%"
