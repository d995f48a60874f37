"""Schemathesis asks whatever OpenAPI allows, and much that it does not."""

import subprocess
import sys
from pathlib import Path

from tests.server.servers import api

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance"
)


def test_no_request_gets_a_5xx_or_an_undeclared_reply(tmp_path):
    with api() as client:
        command = [Path(sys.executable).with_name("schemathesis"), "run"]
        command += [str(client.base_url.join("/openapi.json")), f"--checks={CHECKS}"]
        command += ["--seed=1", "--max-examples=25", "--generation-database=none"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Tested: 9" in done.stdout
