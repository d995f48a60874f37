"""An OUT that an older release filled gains the formats that were added since."""

import pytest

import pagemill
from pagemill.formats import registry
from pagemill.store import change_detection, fingerprints
from pagemill.store.tables import Store
from tests.samples import write, zipped

RTF = rb"{\rtf1 The ferry leaves at dawn.\par}"
FILES = {
    "a.rtf": RTF,
    "download": RTF,
    "b.zip": zipped({"c.rtf": RTF, "d.txt": "words"}),
    "login.pdf": b"<html>",
}


def statuses(out):
    rows = Store(out).current_documents(["relative_path", "status"]).to_pylist()
    return {row["relative_path"]: row["status"] for row in rows}


def as_an_older_release(patch):
    """It has other versions, lists no RTF, and refuses one that it is made to open."""
    known = [each for each in registry.FORMATS if each.extensions != ".rtf"]
    patch.setattr(registry, "FORMATS", known)
    patch.delitem(registry._BY_EXTENSION, ".rtf")
    for module in (change_detection, fingerprints):
        patch.setattr(module, "REGISTRY_VERSION", "")


def test_ignored_files_are_read_on_the_next_run(tmp_path, no_cluster):
    source, out = write(tmp_path / "in", FILES), tmp_path / "out"
    with pytest.MonkeyPatch.context() as patch:
        as_an_older_release(patch)
        assert pagemill.ingest(source, out, ocr="off", max_failure_rate=1).ignored == 2
    report = pagemill.ingest(source, out, ocr="off", max_failure_rate=1)
    assert (report.ignored, report.documents) == (0, {"ok": 2, "partial": 0, "failed": 1})
    assert pagemill.ingest(source, out, ocr="off").processed == 0


def test_refused_files_and_stored_archives_are_opened_again(tmp_path, no_cluster):
    source, out = write(tmp_path / "in", FILES), tmp_path / "out"
    pagemill.ingest(source, out, ocr="off", max_failure_rate=1)
    documents = Store(out).open("documents")
    documents.delete("relative_path = 'b.zip/c.rtf'")
    older = "regexp_replace(reading_fingerprint, '/.*', '/{}')".format
    documents.update({"reading_fingerprint": older("zip-1")}, predicate="relative_path = 'b.zip'")
    refused = {
        "status": "'failed'",
        "error_code": "'unsupported'",
        "reading_fingerprint": older(""),
    }
    documents.update(refused, predicate="relative_path = 'a.rtf'")
    pagemill.ingest(source, out, ocr="off")
    assert statuses(out) == dict.fromkeys(
        ["a.rtf", "download", "b.zip", "b.zip/c.rtf", "b.zip/d.txt"], "ok"
    ) | {"login.pdf": "failed"}
    assert pagemill.ingest(source, out, ocr="off").processed == 0


def test_ingest_fails_on_a_named_file_of_no_known_format(tmp_path, no_cluster):
    source = write(tmp_path, {"plan.dwg": b"AC1032"}) / "plan.dwg"
    report = pagemill.ingest(source, tmp_path / "out", ocr="off", max_failure_rate=1)
    assert (report.ignored, report.documents["failed"]) == (0, 1)
