import json
import os
import pty
import subprocess
import sys

import pytest

from tests import s3_server
from tests.samples import BODY, FAKE, files_under, pdf, picture, run_pagemill, write


def test_parse_prints_data_and_keeps_the_summary_apart(tmp_path):
    done = run_pagemill("parse", write(tmp_path, {"a.pdf": pdf([BODY]), "b.pdf": pdf(["two"])}))
    assert (done.returncode, done.stdout) == (0, f"{BODY}\n\ntwo\n")
    assert done.stderr.startswith("documents  2 (2 ok)\n")


def test_parse_keeps_the_good_files_and_exits_with_3(tmp_path):
    write(tmp_path / "in", {"a/b.pdf": pdf([BODY]), "bad\x1b[2J.pdf": b"", "c.log": b"x"})
    done = run_pagemill("parse", tmp_path / "in", "--to", tmp_path / "to")
    assert (done.returncode, list(files_under(tmp_path / "to"))) == (3, ["a/b.pdf.md"])
    assert r"bad\x1b[2J.pdf: the file is empty (0 bytes) [empty]" in done.stderr
    assert "failures   1 (1 empty)" in done.stderr
    assert "ignored    1 (1 .log)" in done.stderr


def test_a_named_file_of_no_known_format_is_an_error(tmp_path):
    done = run_pagemill("parse", write(tmp_path, {"plan.dwg": b"AC1032"}) / "plan.dwg")
    assert (done.returncode, done.stdout) == (3, "")
    assert "plan.dwg: not in a format that pagemill reads" in done.stderr


def test_two_files_of_one_name_are_both_written(tmp_path):
    write(tmp_path, {"x/a.pdf": pdf(["x"]), "y/a.pdf": pdf(["y"])})
    run_pagemill("parse", "y", "x", "x/a.pdf", "--to", "to", cwd=tmp_path)
    assert files_under(tmp_path / "to") == {"a.pdf.md": b"x\n", "a.pdf~2.md": b"y\n"}


def test_parse_loads_neither_ray_nor_arrow_nor_a_model(tmp_path):
    write(tmp_path, {"a.pdf": pdf([BODY])})
    command = [sys.executable, "-X", "importtime", "-m", "pagemill", "parse", tmp_path]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "fsspec" in loaded
    assert not loaded & {"ray", "pyarrow", "deltalake", "onnxruntime", "pymupdf", "numpy"}


def test_a_terminal_gets_a_bar(tmp_path):
    write(tmp_path / "in", {"a.png": picture()})
    screen, terminal = pty.openpty()
    command = ["-m", "pagemill", "parse", tmp_path / "in", "--to", tmp_path, "--model", FAKE]
    environment = os.environ | {"TERM": "xterm", "PYTHONUTF8": "1"}
    subprocess.run([sys.executable, *command], stderr=terminal, env=environment, check=True)
    shown = os.read(screen, 1 << 16).decode(errors="replace")
    os.close(screen)
    os.close(terminal)
    assert "━" in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("parse missing.pdf", "nothing found at missing.pdf"),
        ("parse . --set ocrr=off", "did you mean `ocr`"),
        ("parse . --set ocr", "KEY=VALUE"),
        ("parse . --model gpt", "unknown model `gpt`; choose from rapidocr"),
        ("parse . --config missing.yaml", "missing.yaml"),
        ("status .", "not the output of `pagemill ingest`"),
        ("export . --to to", "not the output of `pagemill ingest`"),
        ("status a%20b", "cannot use a path that holds `%20`"),
        ("status [a]", "cannot use a path that holds `[`"),
        ("ingest missing --out out", "nothing found at missing"),
    ],
)
def test_wrong_usage_exits_with_2_and_leaves_nothing(tmp_path, arguments, message):
    done = run_pagemill(*arguments.split(), cwd=tmp_path)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert message in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.usefixtures("forked_commands")
def test_ingest_joins_ray_address_exits_with_3_and_status_tells_why(cluster, tmp_path):
    write(tmp_path / "in", {"good.pdf": pdf([BODY]), "bad.pdf": b""})
    environment = os.environ | {"RAY_ADDRESS": cluster.address_info["gcs_address"]}
    done = run_pagemill(
        "ingest", "in", "--out", "out", "--ocr", "off", cwd=tmp_path, env=environment
    )
    assert done.returncode == 3, done.stderr
    status = json.loads(run_pagemill("status", tmp_path / "out", "--json").stdout)
    assert status["documents"] == {"ok": 1, "partial": 0, "failed": 1}
    assert (status["stale"], status["pages"], status["chunks"]) == (0, 1, 1)
    assert status["failures"] == [
        {
            "source_uri": f"file://{tmp_path}/in/bad.pdf",
            "code": "empty",
            "message": "the file is empty (0 bytes)",
        }
    ]
    counts = [status["last_run"][key] for key in ("listed", "processed", "skipped", "ignored")]
    assert counts == [2, 2, 0, 0]
    assert status["last_run"]["seconds"] > 0
    assert "bad.pdf: the file is empty" in run_pagemill("status", tmp_path / "out").stdout


@pytest.mark.parametrize("fault", ["wrong key", "server down"])
def test_a_storage_error_shows_neither_endpoint_nor_credentials(bucket, fault):
    changed = {"AWS_ACCESS_KEY_ID": "WRONGKEYID"}
    if fault == "server down":
        changed = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{s3_server.free_port()}"}
    done = run_pagemill("parse", bucket, env=os.environ | changed | {"AWS_MAX_ATTEMPTS": "1"})
    assert done.returncode == 1
    assert f"cannot list {bucket}" in done.stderr
    for secret in ("127.0.0.1", *(s3_server.ENVIRONMENT | changed).values()):
        assert secret not in done.stderr
