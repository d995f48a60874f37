import io
import signal
import threading
import time
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import psutil
import pymupdf
import pytest
from PIL import Image

from pagemill import DocumentError
from pagemill.config import Limits
from pagemill.formats import registry
from pagemill.formats.reader import ReadOptions
from pagemill.formats.sandbox.messages import LocalFile
from pagemill.formats.sandbox.process import ReaderProcess
from tests import samples
from tests.formats.ole import compound_file
from tests.samples import long_pdf, picture

WHOLE = long_pdf(9)
DECK = samples.deck_of_pictures(picture())
SHEET = Image.open(io.BytesIO(picture()))
FAX = samples.encoded(SHEET, "TIFF", save_all=True, append_images=[SHEET] * 3)
LOCKED = compound_file({"EncryptedPackage": b"x", "EncryptionInfo": b"x"})
BAD_FILES = {
    "empty.pdf": (b"", "empty", "0 bytes"),
    "half.pdf": (WHOLE[: len(WHOLE) // 2], "truncated", "cut short"),
    "most.pdf": (WHOLE[:-400], "truncated", "cut short"),
    "header.pdf": (WHOLE[:9], "truncated", "cut short"),
    "locked.pdf": (samples.encrypted_pdf(), "encrypted", "password"),
    "login.pdf": (b"\n<!DOCTYPE html><html>Sign in</html>", "wrong_format", "web page"),
    "noise.png": (b"hello there", "wrong_format", "hello there"),
    "hollow.pdf": (b"%PDF-1.7\nnothing\n%%EOF\n", "damaged", "damaged"),
    "half.pptx": (DECK[: len(DECK) // 2], "truncated", "cut short"),
    "locked.pptx": (LOCKED, "encrypted", "password"),
    "half.tif": (FAX[: len(FAX) * 6 // 10], "truncated", "cut short"),
    "half.png": (picture()[:600], "truncated", "cut short"),
    "half.jpg": (picture(format="JPEG")[:1500], "truncated", "cut short"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_names_itself_and_the_cause(read, name):
    data, code, cause = BAD_FILES[name]
    with pytest.raises(DocumentError, match=f"{name}: .*{cause}") as raised:
        read(data, name)
    assert raised.value.code == code


REFUSED = {
    "fasoo.docx": (b"\x9b DRMONE  This Document is encrypted", "encrypted", "Fasoo DRM"),
    "softcamp.csv": (b"SCDSA004" + bytes(99), "encrypted", "SoftCamp DRM"),
    "rights.xlsx": (compound_file({"EncryptedPackage": b"x"}), "encrypted", "rights protection"),
    "wrapped.xls": (bytes(range(1, 256)) * 4, "wrong_format", "damaged, or under DRM"),
    "old.hwp": (b"HWP Document File V3.00 \x1a\x01\x02", "unsupported", "HWP 3.0.*save it as"),
    "start.doc": (LOCKED[:600], "damaged", "cut short"),
    "blanked.doc": (LOCKED[:512].ljust(len(LOCKED), b"\0"), "damaged", "cut short"),
    "zeros.doc": (bytes(4096), "wrong_format", "zeros.*copy it again"),
    "visio.doc": (compound_file({"VisioDocument": b"x"}), "unsupported", "save it as .pdf"),
}
EXCEL_XML = b'<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"/>'


@pytest.mark.parametrize("name", REFUSED)
def test_a_protected_old_or_cut_office_file_is_refused_with_the_cause(name):
    data, code, cause = REFUSED[name]
    with pytest.raises(DocumentError, match=cause) as raised:
        registry.require_format(io.BytesIO(data), name)
    assert raised.value.code == code


@pytest.mark.parametrize(
    ("name", "data", "reader"),
    [
        ("padded.xls", b"\r\n" * 900 + b"<table><tr><td>1", "HtmlReader"),
        ("fragment.doc", b"<p>Dear Kim", "HtmlReader"),
        ("old.xls", EXCEL_XML, "Xml2003Reader"),
        ("tabs.xls", "a\tb".encode("utf-16"), "CsvReader"),
        ("mime.msg", b"From: a@example.com\n\nHello", "EmlReader"),
    ],
)
def test_an_export_under_another_name_is_read_as_what_it_is(name, data, reader):
    assert registry.require_format(io.BytesIO(data), name).reader.endswith(reader)


def test_a_page_that_hangs_costs_only_itself(read):
    document = read(samples.endless_page_pdf(), limits={"page_seconds": 4})
    assert [block.text for block in document.blocks] == ["first page", "third page"]
    assert (document.status, document.failure.code) == ("partial", "timeout")
    assert document.failure.message.startswith("page 2: ")
    assert [(r.page, r.reason, r.outcome) for r in document.regions] == [(2, "unparsed", "failed")]


def test_a_parser_starts_while_another_thread_imports_opencv(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(find_spec("cv2").origin).parent)  # as its loader does
    path = samples.write(tmp_path, {"a.pdf": WHOLE}) / "a.pdf"
    process = ReaderProcess(ReadOptions("off", 72, 100), Limits(page_seconds=100))  # not forked
    with closing(process):
        assert process.inspect(LocalFile(bytes(path), "a.pdf", "a")).part_count == 9


def test_a_parser_keeps_few_descriptors_however_many_files_it_has_read(tmp_path):
    path = samples.write(tmp_path, {"a.pdf": samples.pdf(["One line."])}) / "a.pdf"
    others = set(psutil.Process().children())
    process = ReaderProcess(ReadOptions("off", 72, 100), Limits(page_seconds=100))  # not forked
    with closing(process):
        process.inspect(LocalFile(bytes(path), "a.pdf", "first"))
        (parser,) = set(psutil.Process().children()) - others
        for identity in range(200):
            list(process.read(LocalFile(bytes(path), "a.pdf", str(identity)), [1]))
            assert parser.num_fds() < 64  # macOS lets a process have 256


def test_a_page_that_crashes_the_parser_costs_only_itself(tmp_path):
    path = samples.write(tmp_path, {"a.pdf": samples.endless_page_pdf()}) / "a.pdf"
    others = set(psutil.Process().children())
    process = ReaderProcess(ReadOptions("off", 72, 100), Limits(page_seconds=100))  # not forked
    results = process.read(LocalFile(bytes(path), "a.pdf", "a"), [1, 2, 3])
    assert next(results).blocks[0].text == "first page"

    def kill_twice():  # once might be bad luck, so the page gets a second parser
        killed = set(others)
        while len(killed) < len(others) + 2:
            time.sleep(0.05)
            for child in set(psutil.Process().children()) - killed:
                if any(file.path == str(path) for file in child.open_files()):
                    opened = child.cpu_times().user
                    while child.cpu_times().user < opened + 1:  # until it is in the page
                        time.sleep(0.05)
                    child.send_signal(signal.SIGKILL)
                    killed.add(child)

    threading.Thread(target=kill_twice, daemon=True).start()
    assert next(results).failure.code == "crashed"
    assert next(results).blocks[0].text == "third page"
    process.close()
    assert set(psutil.Process().children()) <= others


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux enforces the limit")
def test_the_parser_is_held_to_its_memory_limit(read):
    huge = samples.encoded(Image.new("RGB", (9000, 9000)), compress_level=1)
    with pytest.raises(DocumentError, match="out of memory"):
        read(huge, "huge.png", limits={"reader_memory_mb": 256})


def test_a_page_whose_content_is_damaged_is_not_taken_for_a_blank(read):
    document = pymupdf.open(stream=samples.pdf(["one"], ["two"], ["three"]))
    stream = document[1].get_contents()[0]
    document.update_stream(stream, bytes(40), compress=False)
    document.xref_set_key(stream, "Filter", "/FlateDecode")
    result = read(document.tobytes())
    assert [block.text for block in result.blocks] == ["one", "three"]
    assert (result.status, result.failure.code) == ("partial", "damaged")
    assert result.failure.message.startswith("page 2: the PDF is damaged")


@pytest.mark.parametrize(
    ("limits", "message"),
    [({"pages": 2}, "3 pages, and limits.pages is 2"), ({"file_mb": 1}, "limits.file_mb is 1")],
)
def test_a_file_over_a_limit_is_refused_with_its_name(read, limits, message):
    with pytest.raises(DocumentError, match=message) as caught:
        read(samples.pdf([], [], []) + b"\n" * (2 << 20), limits=limits)
    assert caught.value.code == "too_large"
