import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from uuid import uuid4

import pytest

from tests.inference.embedding.fake_model import write_fake_model
from tests.s3_server import free_port
from tests.samples import ROOT


class Postgres:
    """A real server on loopback."""

    def __init__(self, programs, folder):
        self._programs, self._folder, self._port = programs, folder, free_port()
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(folder, self._user)
        self.url = f"postgresql://tests:pg-secret@127.0.0.1:{self._port}/postgres"
        self._run("initdb", "--username=tests", "--auth=trust", "--encoding=UTF8", "--no-sync")

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k '' -F"
        self._run("pg_ctl", "start", "--log=log", f"--options={options}")

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def _run(self, program, *arguments):
        command = [self._programs / program, f"--pgdata={self._folder}/data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True)


def has_pgvector(programs):
    if not all((programs / name).exists() for name in ("pg_ctl", "pg_config")):
        return False
    shared = subprocess.check_output([programs / "pg_config", "--sharedir"], text=True).strip()
    return Path(shared, "extension/vector.control").exists()


@pytest.fixture(scope="session")
def postgres():
    found = next(filter(has_pgvector, [ROOT / ".tools/bin", *map(Path, os.get_exec_path())]), None)
    if not found:
        pytest.skip("PostgreSQL with pgvector is not installed; see docs/development.md")
    with tempfile.TemporaryDirectory() as folder:  # another user cannot enter pytest's own
        server = Postgres(found, folder)
        server.start()
        yield server
        server.stop()


@pytest.fixture(params=["lancedb", "qdrant", "postgres"])
def target(request, tmp_path):
    """A collection that does not exist yet. Qdrant is its client's local mode."""
    if request.param == "postgres":
        return f"{request.getfixturevalue('postgres').url}?table=T-{uuid4().hex}"
    return {"lancedb": "lancedb", "qdrant": f"qdrant://{tmp_path}/qdrant/passages"}[request.param]


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return write_fake_model(tmp_path_factory.mktemp("model"))
