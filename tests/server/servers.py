"""Real servers on loopback: in a thread with a FAKE model, or as the user's command."""

import asyncio
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, contextmanager

import httpx

from pagemill.config import build_config
from pagemill.errors import PagemillError
from pagemill.inference.engine import Engine
from pagemill.inference.registry import embedding_record
from pagemill.server.api import create_api
from pagemill.server.app import open_port, server_of, url_of
from pagemill.server.documents import DocumentService
from pagemill.server.job_folder import JobFolder
from pagemill.server.keys import MAIN, Keys
from pagemill.server.scheduler import Scheduler
from pagemill.stages.context import RunSpec
from tests.fakes import FakeEngine
from tests.samples import FAKE

PATIENCE = 120  # seconds
SECRET, CLAUSE = "merger", "Everyone has fifteen days of annual leave."
KEYS = "staff: {key: staff-key, any: {groups: [all]}}\nadmin: {key: admin-key, all: true}"


class FakeModel(Engine):
    """While `held`, no region is answered."""

    def __init__(self):
        self.held, self.down, self.waiting = False, False, 0

    async def infer(self, task, images, faults=()):
        if self.down:
            raise PagemillError("the fake is down")
        self.waiting += 1
        try:
            while self.held:
                await asyncio.sleep(0.01)
            return await FakeEngine().infer(task, images)
        finally:
            self.waiting -= 1

    async def is_ready(self):
        return not self.down


def eventually(look):
    """Looks ever less often, since looking may cost as much as the work that is awaited."""
    started = time.monotonic()
    while not (found := look()):
        waited = time.monotonic() - started
        assert waited < PATIENCE
        time.sleep(min(0.05 + waited / 10, 1))
    return found


def client_of(url):
    return httpx.Client(base_url=url, timeout=PATIENCE, trust_env=False)


@contextmanager
def serving(app, port=0):
    with open_port("127.0.0.1", port) as listener:
        server = server_of(app)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with client_of(url_of(listener)) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def api(settings=(), key=None, port=0, held=False, out=None):
    """A client, with the server's fake as its `model`, and its `service`."""
    config, model = build_config({"model": FAKE, "workers": 1, **dict(settings)}), FakeModel()
    model.held, keys = held, out.keys if out else Keys({MAIN: key} if key else {})
    scheduler = Scheduler(RunSpec(config, embedding_record(config)), model, 2)
    with (
        tempfile.TemporaryDirectory() as temporary,
        closing(JobFolder(config.service.folder or temporary, "")) as folder,
    ):
        service = DocumentService(config, scheduler, folder)
        app = create_api(config, service, model.is_ready, keys, out, local_only=not keys)
        with serving(app, port) as client:
            client.model, client.service, client.app = model, service, app
            yield client


@contextmanager
def command(*arguments, program=(sys.executable, "-m", "pagemill"), port=0, ends=0, **options):
    """A client, with `said()` for standard error. The command must end well when it is told to."""
    line = [*program, *map(str, arguments), "--port", str(port)]
    with (
        tempfile.NamedTemporaryFile("a+") as log,
        subprocess.Popen(line, stderr=log, **options) as process,
    ):

        def said():
            log.seek(0)
            return log.read()

        def address():
            assert process.poll() is None, said()
            return re.search(r"^(?:serving|viewing) +(\S+)\n", said(), re.M)

        try:
            with client_of(eventually(address)[1]) as client:
                client.said, client.pid = said, process.pid
                yield client
        finally:
            process.terminate()
        assert process.wait(PATIENCE) == ends, said()


def bearer(name):
    return {"Authorization": f"Bearer {name}-key"}


def send(client, data, name="a.pdf", to="/v1/parse", **query):
    return client.post(to, files={"file": (name, data)}, params=query)


def submit(client, data, name="a.pdf", **query):
    reply = send(client, data, name, "/v1/jobs", **query)
    assert reply.status_code == 202, reply.text
    return reply.headers["Location"]


def ended(client, job):
    eventually(lambda: client.get(job).json()["status"] not in ("queued", "running"))
    return client.get(job).json()


def problem(reply):
    return reply.status_code, reply.json()["code"]
