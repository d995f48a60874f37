import pymupdf
import pytest

from tests.samples import pdf, picture

WAIT = ["Please wait...", "You can upgrade to the latest version of Adobe Reader."]


def with_catalog(pages, files=(), relation=None, **keys):
    document = pymupdf.open(stream=pdf(*pages))
    for name in files:
        document.embfile_add(name, pdf(["The terms of the lease"]), filename=name)
    for key, value in keys.items():
        if "XFA" in value:
            packet = document.get_new_xref()
            document.update_object(packet, "<<>>")
            document.update_stream(packet, b"<xdp><template/></xdp>")
            value = value.replace("XFA", f"XFA {packet} 0 R")
        document.xref_set_key(document.pdf_catalog(), key, value)
    if relation:
        catalog = document.xref_object(document.pdf_catalog(), compressed=True)
        marked = catalog.replace("/Type/Filespec", f"/Type/Filespec/AFRelationship/{relation}")
        assert marked != catalog
        document.update_object(document.pdf_catalog(), marked)
    return document.tobytes()


@pytest.mark.parametrize("cover", [["Open this in Acrobat"], []], ids=["cover", "blank cover"])
def test_a_portfolio_is_partial(read, cover):
    document = read(with_catalog([cover], ["lease.pdf", "rates.xml"], Collection="<</View/D>>"))
    assert (document.status, document.failure.code) == ("partial", "unsupported")
    assert "portfolio" in document.failure.message
    assert "lease.pdf, rates.xml; save them" in document.failure.message
    assert [block.text for block in document.blocks] == cover


@pytest.mark.parametrize(
    ("pages", "fields", "keys", "status"),
    [
        ([["Bitte warten"], ["..."]], "<</T(a)>>", {"NeedsRendering": "true"}, "partial"),
        ([["Bitte warten"]], "", {}, "partial"),
        ([WAIT], "<</T(signature)>>", {}, "partial"),
        ([WAIT, WAIT], "", {}, "partial"),
        ([WAIT, ["Attendez"], []], "<</T(signature)>>", {}, "partial"),
        ([["Odota hetki"], ["Odota hetki"]], "", {}, "partial"),
        ([["Tax return", WAIT[1]], ["Schedule A"]], "<</T(name)>>", {}, "ok"),
        ([["Tax return"]], "<</T(name)>>", {}, "ok"),
        ([["Tax return"], ["Schedule A"]], "", {"NeedsRendering": "false"}, "ok"),
    ],
    ids=[
        *("declared", "no fields", "asks for Adobe", "two covers", "signed covers"),
        *("the same cover twice", "static with a notice", "static", "flattened"),
    ],
)
def test_only_a_dynamic_xfa_form_is_partial(read, pages, fields, keys, status):
    document = read(with_catalog(pages, AcroForm=f"<</Fields[{fields}]/XFA>>", **keys))
    assert document.status == status
    assert status == "ok" or "dynamic XFA form" in document.failure.message


def test_a_plain_form_that_names_adobe_is_whole(read):
    assert read(with_catalog([WAIT], AcroForm="<</Fields[]>>")).status == "ok"


@pytest.mark.parametrize(
    ("name", "relation", "status"),
    [
        ("부록.pdf", None, "partial"),
        ("figures.xlsx", "Data", "partial"),
        ("minutes", None, "partial"),
        ("protected.pdf", "EncryptedPayload", "partial"),
        ("factur-x.xml", "Data", "ok"),
        ("Press Quality.joboptions", None, "ok"),
        ("Original.odt", "Source", "ok"),
    ],
)
def test_an_attached_file_counts_if_it_adds_content(read, name, relation, status):
    document = read(with_catalog([["See the annex"]], [name], relation))
    assert document.status == status
    assert status == "ok" or f"attached files are not read: {name};" in document.failure.message


def test_a_file_pinned_to_a_later_page_counts_beside_another_fault(read):
    document = pymupdf.open(stream=pdf([], ["two"]))
    document[1].add_file_annot((300, 300), b"Dear all", "letter.txt")
    assert "not read: letter.txt" in read(document.tobytes()).failure.message
    document[0].insert_image(document[0].rect, stream=picture(size=(600, 800)), overlay=False)
    both = read(document.tobytes(), ocr="off").failure
    assert both.code == "unread_regions" and "not read: letter.txt" in both.message
