import pytest

from pagemill.errors import Code, DocumentError
from pagemill.render.markdown import to_markdown
from tests.formats.docx.documents import (
    OOXML,
    blocks,
    content,
    docx,
    item,
    outline,
    p,
    r,
    style,
    texts,
    val,
)

CHUNK = '<w:altChunk r:id="x"/>'


def imported(name, data):
    return docx(p("Before") + CHUNK, [("x", "aFChunk", name, data)])


def test_a_document_is_parsed_to_markdown(read):
    runs = r("Pay ") + r("now", "<w:b/>") + r(" never", "<w:vanish/>")
    document = read(docx(p("계약서", style="Title") + p(runs)), "a.docm")
    assert (document.title, to_markdown(document)) == ("계약서", "# 계약서\n\nPay **now**\n")


def test_a_strict_file_reads_like_any_other():
    def strict(text):
        text = text.replace(
            f"{OOXML}/wordprocessingml/2006", "http://purl.oclc.org/ooxml/wordprocessingml"
        )
        return text.replace(
            f"{OOXML}/officeDocument/2006", "http://purl.oclc.org/ooxml/officeDocument"
        )

    body = p("Costs", style="a") + p(r("Seen", val(sz="11pt")) + r("tiny", val(sz="1pt")))
    found = outline(body, edit=strict, styles=style("a", "heading 2"))
    assert found == [
        ("heading", 2, "Costs"),
        ("paragraph", None, "Seen"),
        ("paragraph", None, "tiny"),
    ]


def test_an_empty_document_is_no_error():
    assert blocks(p()) == ()


@pytest.mark.parametrize(
    "name", ["styles.xml", "numbering.xml", "footnotes.xml", "_rels/document.xml.rels"]
)
def test_a_damaged_side_part_costs_only_itself(name):
    body = p("Costs", style="Heading1") + item(r("Rent") + r('<w:footnoteReference w:id="1"/>'))
    sides = {} if name == "footnotes.xml" else {"footnotes": ""}
    found = content(docx(body, [("x", name.removesuffix(".xml"), name, "<cut")], **sides))
    assert [(block.level, block.text) for block in found.blocks] == [
        (1, "Costs"),
        (None, "Rent[1]"),
    ]
    assert f"word/{name} is not valid XML" in found.omitted.message


def test_styles_that_are_based_on_each_other_are_read():
    assert texts(p("Text", style="a"), styles=style("a", base="b") + style("b", base="a")) == [
        "Text"
    ]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.html", "<html><body><p>Inner</p></body></html>"),
        ("a.mht", "MIME-Version: 1.0\nContent-Type: text/html\n\n<p>Inner</p>"),
        ("a.dat", docx(p("Inner"))),
        ("a.rtf", r"{\rtf1\ansi Inner\par}"),
        ("a.txt", "Inner"),
    ],
    ids=["html", "mhtml", "docx", "rtf", "text"],
)
def test_an_imported_file_is_read_in_its_place(name, data):
    found = content(imported(name, data))
    assert ([block.text for block in found.blocks], found.omitted) == (["Before", "Inner"], None)


def test_an_imported_file_that_cannot_be_read_is_reported():
    unreadable = content(imported("a.bin", b"%PDF-1.7"))
    assert (len(unreadable.blocks), unreadable.omitted.code) == (1, Code.UNSUPPORTED)
    deep = content(imported("a.docx", imported("a.docx", docx(p("Inner")))), depth=2)
    assert "limits.depth" in deep.omitted.message


def test_text_that_expands_beyond_the_limit_is_refused():
    with pytest.raises(DocumentError, match=r"limits\.expansion"):
        content(docx(p("a" * 200_000)), expansion=1)
