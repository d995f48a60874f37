import io
import zipfile

import pytest
from msgspec.structs import replace

from pagemill.config import Limits
from pagemill.errors import DocumentError
from tests.formats.html.reading import OPTIONS, WITH_OCR, parts_of, png, seen

PACKAGE = """<package xmlns="http://www.idpf.org/2007/opf"><metadata>
<title xmlns="http://purl.org/dc/elements/1.1/">섬</title></metadata><manifest>
<item id="a" href="text/a.xhtml"/><item id="b" href="text/b%20c.xhtml"/></manifest>
<spine><itemref idref="b"/><itemref idref="a"/></spine></package>"""
FIRST = """<html><head><title/><link rel="stylesheet" href="../a.css"/></head><body><h1>하나</h1>
<p>a<a epub:type="noteref" href="#n">1</a><span epub:type="pagebreak">7</span></p><p>b</p>
<p class="x">x</p><aside epub:type="footnote" id="n" class="x">c</aside></body></html>"""


def book(**changes):
    members = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="o/p.opf"/></container>',
        "o/p.opf": PACKAGE,
        "o/text/a.xhtml": '<h1>둘</h1><svg><image xlink:href="../a.png"/></svg>',
        "o/text/b c.xhtml": FIRST,
        "o/a.css": ".x { display: none }",
        "o/a.png": png(),
    }
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in (members | changes).items():
            if data:
                archive.writestr(name, data)
    return file.getvalue()


def encrypted(algorithm, path):
    entry = f'<EncryptionMethod Algorithm="{algorithm}"/><CipherReference URI="{path}"/>'
    xml = f"<encryption><EncryptedData>{entry}</EncryptedData></encryption>"
    return book(**{"META-INF/encryption.xml": xml})


def test_chapters_follow_the_spine_with_their_notes_and_pictures():
    assert seen(book(), "a.epub") == [
        *[("heading", "하나"), ("paragraph", "a[1]"), ("footnote", "[1] c"), ("paragraph", "b")],
        ("heading", "둘"),
    ]
    (part,) = parts_of(book(), "a.epub", WITH_OCR)
    assert (part.title, part.omitted, len(part.ocr_regions)) == ("섬", None, 1)


def test_a_missing_chapter_costs_only_itself():
    (part,) = parts_of(book(**{"o/text/a.xhtml": None}), "a.epub")
    assert part.blocks[0].text == "하나"
    assert "o/text/a.xhtml" in part.omitted.message


def test_drm_is_named_and_an_obfuscated_font_is_not_drm():
    with pytest.raises(DocumentError, match="DRM") as error:
        parts_of(encrypted("aes128-cbc", "o/text/a.xhtml"), "a.epub")
    assert error.value.code == "encrypted"
    assert seen(encrypted("http://www.idpf.org/2008/embedding", "o/f"), "a.epub")


def test_a_book_over_a_limit_is_refused():
    with pytest.raises(DocumentError, match=r"limits\.parts"):
        parts_of(book(), "a.epub", replace(OPTIONS, limits=Limits(parts=3)))
