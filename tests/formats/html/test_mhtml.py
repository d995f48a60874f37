import base64
import quopri

import pytest

from pagemill.errors import DocumentError
from tests.formats.html.reading import WITH_OCR, hidden, parts_of, png, texts

END = b"--b--\r\n"


def part(data, location, type="text/html"):
    is_text = type.startswith("text")
    encoding = "quoted-printable" if is_text else "base64"
    head = f"Content-Type: {type}\r\nContent-Transfer-Encoding: {encoding}\r\n{location}\r\n\r\n"
    body = quopri.encodestring(data) if is_text else base64.encodebytes(data)
    return b"--b\r\n" + head.encode() + body + b"\r\n"


def archive(*parts):
    head = b'MIME-Version: 1.0\r\nContent-Type: multipart/related; boundary="b"\r\n\r\n'
    return head + b"".join(parts) + END


def test_a_page_has_its_charset_style_sheets_and_frames():
    page = "<link rel=stylesheet href=../a.css><p>똠<p class=a>x</p><iframe src=cid:f></iframe>"
    data = archive(
        part(
            page.encode("cp949"),
            "Content-Location: https://a.example/b/c.html",
            "text/html; charset=ks_c_5601-1987",
        ),
        part(b"@import 'b.css';", "Content-Location: https://a.example/a.css", "text/css"),
        part(b".a{display:none}", "Content-Location: https://a.example/b.css", "text/css"),
        part(b"<p>framed<iframe src=cid:f></iframe>", "Content-ID: <f>"),
    )
    assert (texts(data, "a.mhtml"), hidden(data, "a.mhtml")) == (["똠", "framed"], ["x"])


def test_confluences_export_is_read_with_its_pictures():
    data = archive(
        part(b"<h1>T</h1><img src=a1f3>", "Content-Location: file:///C:/exported.html"),
        part(png(), "Content-Location: file:///C:/a1f3", "application/octet-stream"),
    )
    (content,) = parts_of(data, "a.doc", WITH_OCR)
    assert content.blocks[0].text == "T"
    assert content.ocr_regions[0].image


def test_every_sheet_of_a_workbook_is_read():
    names = "".join(f'<x:Name>S{n}</x:Name><x:WorksheetSource HRef="f/{n}.htm"/>' for n in (1, 2))
    data = archive(
        part(f"<!--{names}--><frameset>".encode(), "Content-Location: file:///C:/a.htm"),
        part(b"a", "Content-Location: file:///C:/f/1.htm"),
        part(b"<!--<x:Visible>SheetHidden</x:Visible>-->b", "Content-Location: file:///C:/f/2.htm"),
    )
    assert (texts(data, "a.mht"), hidden(data, "a.mht")) == (["S1", "a"], ["S2", "b"])


def test_an_archive_that_is_cut_short_or_has_no_page_says_so():
    (content,) = parts_of(archive(part(b"<p>a", "Content-ID: <a>")).removesuffix(END), "a.mht")
    assert (content.blocks[0].text, content.omitted.code) == ("a", "truncated")
    with pytest.raises(DocumentError, match="no web archive"):
        parts_of(archive(part(png(), "Content-ID: <a>", "image/png")), "a.mht")
