"""`pagemill check` on the tests' cluster, with a real S3 server."""

import os

import pytest

import pagemill
from pagemill import UsageError
from pagemill.preflight.checks import run_checks
from tests.inference.embedding.fake_model import write_fake_model
from tests.samples import BODY, FAKE, files_under, pdf, run_pagemill, write

pytestmark = pytest.mark.usefixtures("cluster", "forked_commands")


@pytest.fixture
def source(tmp_path):
    return write(tmp_path / "source", {"a.pdf": pdf([BODY]), "empty.pdf": b"", "notes.log": b"hi"})


def check(source, out, **settings):
    """By subject and place, with a node's address left out."""
    findings = []
    passed = run_checks(source, out, {"ocr": "off"} | settings, findings.append)
    assert passed == all(finding.passed for finding in findings)
    return {f"{each.subject} {each.place.split()[0]}": each for each in findings}


def failures(findings):
    return {name: f"{f.text} => {f.remedy}" for name, f in findings.items() if f.outcome == "FAIL"}


def test_all_passes_on_the_driver_and_the_node_and_nothing_is_stored(source, tmp_path, bucket, s3):
    model = write_fake_model(tmp_path / "model")
    before = sorted(tmp_path.rglob("*"))
    settings = {"embed": True, "embed_model": str(model), "index": "lancedb"}
    found = check(source, bucket, **settings, **{"pipeline.scratch": f"{tmp_path}/new/scratch"})
    assert not failures(found)
    assert set(found) == {
        *(
            f"{name} driver"
            for name in ("OUT", "scratch", "SOURCE", "embedder", "index", "cluster")
        ),
        *(f"{name} node" for name in ("versions", "OUT", "scratch", "SOURCE", "embedder")),
    }
    assert sorted(tmp_path.rglob("*")) == before
    assert not any(map(s3.isfile, s3.find(bucket)))


@pytest.mark.slow
def test_an_out_in_use_is_left_as_it_was_and_its_settings_count(source, tmp_path):
    out = tmp_path / "out"
    pagemill.ingest(source, out, model=FAKE)
    before = files_under(out)
    findings = []
    run_checks(source, out, {}, findings.append)
    (failure,) = [finding for finding in findings if not finding.passed]
    assert f"`{FAKE}` loaded, but read an image of 'The ferry" in failure.text
    assert "as 'fake 1000x200'" in failure.text
    assert files_under(out) == before


def test_each_fault_is_told_and_does_not_hide_the_others(tmp_path):
    out = write(tmp_path / "out", {"documents/mine.txt": b"mine"})
    source = write(tmp_path / "source", {"notes.log": b"hi"})
    found = failures(check(source, out, model="paddleocr-vl", ocr="auto", endpoint="ftp://x"))
    assert set(found) == {"OUT driver", "SOURCE driver", "model driver"}
    assert "already holds `documents`" in found["OUT driver"]
    assert "holds no document => correct SOURCE" in found["SOURCE driver"]


@pytest.mark.parametrize("settings", [{"model": "paddle"}, {"index": "mysql://x"}, {"limt": 1}])
def test_a_typing_mistake_is_a_usage_error(source, tmp_path, settings):
    with pytest.raises(UsageError):
        check(source, tmp_path / "out", **settings)


@pytest.mark.slow
def test_a_model_that_does_not_load_gives_its_cause_node_and_log(source, tmp_path):
    found = failures(check(source, tmp_path / "out", model="tests.fakes:FAKE_BROKEN", ocr="auto"))
    assert list(found) == ["model node"]
    assert "the fake has no weights (on the node 127.0.0.1" in found["model node"]


@pytest.mark.slow
def test_the_command_passes_with_real_ocr_and_exits_with_1_on_a_fault(source, tmp_path, cluster):
    joining = os.environ | {"RAY_ADDRESS": cluster.address_info["gcs_address"]}
    done = run_pagemill("check", source, "--out", tmp_path / "out", env=joining)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert done.stdout.splitlines()[-1].endswith(
        "`rapidocr` loaded, and read a known image rightly"
    )
    done = run_pagemill("check", tmp_path / "x", "--out", tmp_path, "--ocr", "off", env=joining)
    assert done.returncode == 1
    assert f"FAIL  SOURCE    driver: nothing found at {tmp_path}/x. Remedy: " in done.stdout
