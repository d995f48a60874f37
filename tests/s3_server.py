"""A real S3 server on loopback: SeaweedFS."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

BUCKET = "pagemill-tests"
STARTUP_SECONDS = 90
_CLAIM = socket.socket(type=socket.SOCK_DGRAM)


def free_ports(count):
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.socket()) for _ in range(count)]
        for listener in listeners:
            listener.bind(("127.0.0.1", 0))
        return [listener.getsockname()[1] for listener in listeners]


def free_port():
    return free_ports(1)[0]


def _port_that_stays_free():
    """Below the range that the system hands out, which Ray draws on before the server starts.

    Holding the UDP port of the same number keeps it from other test processes.
    """
    for port in range(29000, 30000):
        with socket.socket() as listener, suppress(OSError):
            listener.bind(("127.0.0.1", port))
            _CLAIM.bind(("127.0.0.1", port))
            return port
    raise RuntimeError("no free port for the S3 server")


PORT = _port_that_stays_free()
ENVIRONMENT = {
    "AWS_ENDPOINT_URL": f"http://127.0.0.1:{PORT}",
    "AWS_ACCESS_KEY_ID": "PAGEMILLTESTKEYID",
    "AWS_SECRET_ACCESS_KEY": "pagemill-test-secret",
}


def find_weed():
    installed_by_ci = Path(__file__).parent.parent / ".tools/bin"
    return shutil.which("weed") or shutil.which("weed", path=installed_by_ci)


@contextmanager
def running(weed, folder):
    keys = {
        "accessKey": ENVIRONMENT["AWS_ACCESS_KEY_ID"],
        "secretKey": ENVIRONMENT["AWS_SECRET_ACCESS_KEY"],
    }
    identity = {
        "name": "tests",
        "credentials": [keys],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [
        f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")
    ]
    ports = dict(zip([*names, "s3.port.grpc"], free_ports(7), strict=True)) | {"s3.port": PORT}
    command = [
        *(weed, "server", "-s3", f"-dir={folder}", f"-s3.config={folder / 's3.json'}"),
        *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0"),
        *("-master.volumeSizeLimitMB=64", "-volume.max=64", "-volume.minFreeSpace=0"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(command, stdout=log, stderr=log, cwd=folder) as server,
    ):
        try:
            yield
        finally:
            server.kill()


def make_bucket(fs):
    """Returns once the server takes writes."""
    deadline = time.monotonic() + STARTUP_SECONDS
    while True:
        try:
            socket.create_connection(("127.0.0.1", PORT)).close()
            fs.makedirs(BUCKET, exist_ok=True)
            fs.pipe_file(f"{BUCKET}/ready", b"x" * 4096)
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.3)
        else:
            return
