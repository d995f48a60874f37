"""The `pagemill` of another environment, with real OCR. `.ci/installed` makes one and names it."""

import os
import shutil
import subprocess

import pytest

from tests.samples import ROOT, picture
from tests.server.servers import command, send

PROGRAM = os.environ.get("PAGEMILL_INSTALLED")

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not PROGRAM, reason="run .ci/installed")]


@pytest.fixture
def outside(tmp_path):
    return {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": ""}}


def test_ingest_search_and_view(outside, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    subprocess.run([PROGRAM, "ingest", "examples", "--out", "out"], check=True, **outside)
    hits = subprocess.check_output([PROGRAM, "search", "out", "quarry road"], text=True, **outside)
    assert "scan.pdf, page 1" in hits.splitlines()[0]
    with command("view", "out", program=[PROGRAM], **outside) as client:
        assert "static/main.js" in client.get("/").text
        static = ROOT / "pagemill/server/inspector/static"
        for file in (*static.glob("*.css"), *static.rglob("*js")):
            assert client.get(f"/static/{file.relative_to(static)}").status_code == 200
        hit = client.get("/inspect/search?q=quarry").json()[0]
        assert client.get(f"/inspect/documents/{hit['doc_id']}/pages/1/image").status_code == 200


def test_serve(outside):
    with command("serve", program=[PROGRAM], **outside) as client:
        assert send(client, picture("Mind the gap"), "a.png").text.endswith("Mind the gap\n")
