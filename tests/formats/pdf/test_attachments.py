import pymupdf
import pytest

from tests.samples import pdf

WAIT = ["Please wait...", "You can upgrade to the latest version of Adobe Reader."]
TERMS = "The terms of the lease"


def texts_in(document):
    return {
        child.relative_path: child.failure.code if child.failure else child.blocks[0].text
        for child in document.children
    }


def with_catalog(pages, files=(), relation=None, **keys):
    document = pymupdf.open(stream=pdf(*pages))
    for name in files:
        document.embfile_add(name, pdf([TERMS]), filename=name, ufilename=name)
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
def test_a_portfolios_documents_are_its_children(read, cover):
    document = read(with_catalog([cover], ["lease.pdf", "lease.pdf "], Collection="<</View/D>>"))
    assert (document.status, [block.text for block in document.blocks]) == ("ok", cover)
    assert texts_in(document) == {"file.pdf/lease.pdf": TERMS, "file.pdf/lease~2.pdf": TERMS}
    assert document.children[0].source_uri == f"{document.source_uri}!/lease.pdf"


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
    ("name", "relation", "children"),
    [
        ("부록.pdf", None, ["부록.pdf"]),
        ("../../figures.pdf", "Data", ["_/_/figures.pdf"]),
        ("minutes", None, ["minutes"]),
        ("Original.pdf", "Source", []),
    ],
)
def test_an_attached_file_is_a_child_if_it_adds_content(read, name, relation, children):
    document = read(with_catalog([["See the annex"]], [name], relation))
    assert document.status == "ok"
    assert texts_in(document) == {f"file.pdf/{child}": TERMS for child in children}


def test_files_pinned_to_a_later_page_are_read_and_a_bad_one_fails_alone(read):
    document = pymupdf.open(stream=pdf(["one"], ["two"]))
    files = {"letter.txt": b"Dear all", "cut.pdf": pdf(["x"])[:300], "factur-x.xml": b"<a/>"}
    for name, data in files.items():
        document[1].add_file_annot((300, 300), data, name)
    locked = document.tobytes(encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="sesame")
    parsed = read(locked, password="sesame")
    assert parsed.status == "ok"
    assert texts_in(parsed) == {"file.pdf/cut.pdf": "truncated", "file.pdf/letter.txt": "Dear all"}


def test_an_attachment_that_lies_about_its_size_is_refused(read):
    document = pymupdf.open(stream=pdf(["one"]))
    stream = document.embfile_add("big.txt", b"a" * (3 << 20))
    document.xref_set_key(stream, "Params/Size", "10")
    parsed = read(document.tobytes(deflate=True), limits={"file_mb": 1})
    assert texts_in(parsed) == {"file.pdf/big.txt": "too_large"}
