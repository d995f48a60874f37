"""Files that are replaced, by good ones and by broken ones, and code that is upgraded."""

import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from io import BytesIO
from zipfile import ZipFile

import pymupdf
import pytest

import pagemill
from pagemill import UsageError
from pagemill.cli.summary import status_lines
from pagemill.commands.rebuild import run_rebuild
from pagemill.formats.registry import FORMATS, PDF
from pagemill.runners.choice import AutoRunner
from pagemill.store import fingerprints
from pagemill.store.tables import Store
from tests.nightly.drive import BROKEN, held, ingest, put, saying, words
from tests.samples import new_slide, picture, saved, write

pytestmark = pytest.mark.usefixtures("no_cluster")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.mark.parametrize("code", BROKEN)
def test_a_broken_replacement_leaves_the_last_good_text_under_the_new_permission(
    tmp_path, out, code
):
    docs = put(tmp_path / "docs", a="contract")
    (listed := docs / "list.csv").write_text("uri,group\na.pdf,all")
    ingest(listed, out)
    (docs / "a.pdf").write_bytes(BROKEN[code])
    listed.write_text("uri,group\na.pdf,board")
    report = ingest(listed, out)
    assert ([each.code for each in report.failures], report.out_of_date) == ([code], 1)
    assert held(out) == [("contract", (docs / "a.pdf").as_uri(), {"group": "board"})]
    status = pagemill.status(out)
    assert [each.code for each in status.out_of_date] == [code]
    assert any(line.startswith("out of date file:") for line in status_lines(status))
    again = ingest(listed, out)
    assert (again.processed, again.out_of_date) == (0, 1)
    put(docs, a="amended")
    assert (ingest(listed, out).out_of_date, words(out)) == (0, ["amended"])


def test_text_that_is_out_of_date_is_chunked_again_and_is_current_once_its_file_is_back(
    tmp_path, out
):
    docs = put(tmp_path / "docs", a="contract")
    ingest(docs, out)
    (docs / "a.pdf").write_bytes(b"")
    ingest(docs, out)
    report = ingest(docs, out, redo="stale", **{"chunking.max_tokens": 99})
    assert (report.documents["ok"], report.out_of_date, pagemill.status(out).stale) == (1, 1, 0)
    run_rebuild(out, tmp_path / "new", {}, None)
    assert pagemill.status(tmp_path / "new").out_of_date
    assert ingest(docs, out, redo="failed").documents["failed"] == 1
    report = ingest(put(docs, a="contract"), out)
    assert (report.processed, report.out_of_date, words(out)) == (0, 0, ["contract"])


def test_a_damaged_replacement_that_still_opens_leaves_the_last_good_text(tmp_path, out):
    deck, _ = new_slide(title="First")
    deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = "Second"
    data = saved(deck)
    ingest(write(tmp_path / "docs", {"a.pptx": data}), out)
    before, part = held(out), ZipFile(BytesIO(data)).getinfo("ppt/slides/slide2.xml")
    start = part.header_offset + 30 + len(part.filename)
    write(tmp_path / "docs", {"a.pptx": data[:start] + bytes(99) + data[start + 99 :]})
    assert (ingest(tmp_path / "docs", out).out_of_date, held(out)) == (1, before)


@pytest.mark.parametrize("how", ["gone", "broken"])
def test_a_stale_document_that_cannot_be_read_again_loses_its_hidden_text(
    tmp_path, out, monkeypatch, how
):
    deck, slide = new_slide(title="Secret")
    slide.element.set("show", "0")
    docs = write(put(tmp_path / "docs", b="beta"), {"a.pptx": saved(deck)})
    ingest(docs, out, hidden=True)
    assert "Secret" in str(words(out))
    (docs / "a.pptx").unlink() if how == "gone" else (docs / "a.pptx").write_text("")
    monkeypatch.setattr(fingerprints, "FORMATS", [f._replace(version="next") for f in FORMATS])
    report = ingest(docs, out, hidden=False, redo="stale")
    assert (words(out), report.documents["ok"]) == (["beta"], 1)
    assert report.out_of_date == (how == "broken")


def test_a_redo_that_fails_keeps_the_text_which_is_not_out_of_date(tmp_path, out):
    docs = put(tmp_path / "docs", a="contract")
    ingest(docs, out)
    report = ingest(docs, out, redo="all", **{"limits.characters": 1})
    assert (report.documents["failed"], report.out_of_date, words(out)) == (1, 0, ["contract"])


def test_a_change_that_keeps_size_and_time_is_seen_and_a_touch_is_not_read(tmp_path, out):
    docs = put(tmp_path / "docs", a="480", b="same")
    ingest(docs, out, index="lancedb")
    was = (docs / "a.pdf").stat()
    put(docs, a="525")
    os.utime(docs / "a.pdf", ns=(was.st_atime_ns, was.st_mtime_ns))
    (docs / "b.pdf").touch()
    assert (docs / "a.pdf").stat().st_size == was.st_size
    report = ingest(docs, out)
    assert (report.processed, report.indexed, words(out)) == (1, 1, ["525", "same"])
    stored = Store(out).read("documents").sort_by("source_uri")["source_ctime"].to_pylist()
    assert stored == [str((docs / f"{name}.pdf").stat().st_ctime_ns) for name in "ab"]


def test_a_change_on_a_web_host_that_gives_no_version_is_seen(tmp_path, out):
    class Host(BaseHTTPRequestHandler):
        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(saying(word))

        def do_HEAD(self):
            self.send_response(200)
            self.send_header("Content-Length", str(len(saying(word))))
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Host) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        (tmp_path / "list.csv").write_text(f"uri\nhttp://127.0.0.1:{server.server_port}/a.pdf")
        for word, processed in (("480", 1), ("480", 0), ("525", 1)):
            assert (ingest(tmp_path / "list.csv", out).processed, words(out)) == (processed, [word])
        server.shutdown()


def test_a_new_reader_makes_its_own_documents_stale_and_a_new_chunker_all(
    tmp_path, out, monkeypatch
):
    docs = write(put(tmp_path / "docs", a="alpha"), {"b.png": picture()})
    ingest(docs, out)
    assert pagemill.status(out).stale == 0
    newer = [PDF._replace(version="pdf-next"), *FORMATS[1:]]
    with monkeypatch.context() as upgraded:
        upgraded.setattr(fingerprints, "FORMATS", newer)
        assert pagemill.status(out).stale == 1
        report = ingest(docs, out, redo="stale")
        assert (report.processed, report.stages_busy["read"] > 0) == (1, True)
    monkeypatch.setattr(fingerprints, "CHUNKER_VERSION", "next")
    report = ingest(docs, out, redo="stale")
    assert (report.processed, report.stages_busy["read"]) == (2, 0)


@pytest.mark.parametrize("is_new", [False, True])
def test_a_refused_run_leaves_the_settings_as_they_were(tmp_path, out, monkeypatch, is_new):
    def refuse(*_):
        raise UsageError("the cluster has no GPU")

    docs = put(tmp_path / "docs", a="alpha")
    before = {} if is_new else ingest(docs, out) and pagemill.status(out).settings
    monkeypatch.setattr(AutoRunner, "running", refuse)
    with pytest.raises(UsageError, match="no GPU"):
        ingest(put(docs, b="beta"), out, ocr="always", model="tests.fakes:FAKE_GPU", notes=False)
    assert pagemill.status(out).settings == before


def test_a_file_stored_with_no_ctime_is_compared_once_and_not_read(tmp_path, out):
    docs = put(tmp_path / "docs", a="480", b="same")
    ingest(write(docs, {"c.pdf": b""}), out)
    Store(out).open("documents").update({"source_ctime": "null"})  # as in format 2
    was = (docs / "a.pdf").stat()
    os.utime(put(docs, a="525") / "a.pdf", ns=(was.st_atime_ns, was.st_mtime_ns))
    assert (ingest(docs, out).processed, words(out)) == (1, ["525", "same"])
    assert not Store(out).read("documents")["source_ctime"].null_count


def test_a_pdf_with_a_ocr_region_where_its_font_was_leaves_the_last_good_text(tmp_path, out):
    document = pymupdf.open()
    document.new_page().insert_htmlbox((50, 50, 400, 200), "The berth costs 525 euros a season")
    data = document.tobytes()
    ingest(write(tmp_path / "docs", {"a.pdf": data}), out)
    before, inside = held(out), data.index(b"/CIDFontType")
    start, end = data.rindex(b"endobj", 0, inside) + 7, data.index(b"endobj", inside) + 6
    write(tmp_path / "docs", {"a.pdf": data[:start] + bytes(end - start) + data[end:]})
    assert (ingest(tmp_path / "docs", out).out_of_date, held(out)) == (1, before)
