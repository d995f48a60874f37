import pymupdf
import pytest
from PIL import Image

from pagemill import DocumentError
from tests.samples import BODY, encoded, encrypted_pdf, pdf, picture


def texts(document):
    return [block.text for block in document.blocks]


def edited(data, edit):
    document = pymupdf.open(stream=data)
    edit(document[0])
    return document.tobytes()


def test_text_comes_with_its_page_and_box_and_costs_no_region(read):
    document = read(pdf(["one"], [], [BODY]))
    assert [(b.text, b.boxes[0].page, b.origin) for b in document.blocks] == [
        ("one", 1, "text"),
        (BODY, 3, "text"),
    ]
    assert document.blocks[0].boxes[0].box == pytest.approx((0.1, 0.065, 0.128, 0.078), abs=0.003)
    assert (document.status, len(document.pages), document.regions) == ("ok", 3, ())


def test_boxes_follow_the_page_as_displayed(read):
    document = read(edited(pdf(["one"]), lambda page: page.set_rotation(90)))
    assert (document.pages[0].width, document.pages[0].height) == (800, 600)
    assert document.blocks[0].boxes[0].box == pytest.approx((0.921, 0.1, 0.938, 0.128), abs=0.003)


def test_larger_type_makes_headings_ranked_across_pages(read):
    document = read(pdf([("Part", 14), BODY], [("Book", 20), BODY]), pipeline={"range_pages": 1})
    assert [(b.kind, b.level) for b in document.blocks] == [
        ("heading", 2),
        ("paragraph", None),
        ("heading", 1),
        ("paragraph", None),
    ]


def test_a_scanned_page_is_one_region(read):
    document = read(pdf([picture()]))
    (region,) = document.regions
    assert (region.reason, region.outcome, region.box) == ("scan", "read", (0, 0, 1, 1))
    assert texts(document) == ["fake 600x800"]


def test_a_picture_is_read_at_its_place_and_a_logo_is_not(read):
    document = read(pdf(["above", picture(), "below", picture(size=(60, 60))]))
    assert texts(document) == ["above", "fake 401x100", "below"]  # rounded outward
    # The fake's box is the top left quarter of what it is given.
    assert document.blocks[1].boxes[0].box == pytest.approx((0.1, 0.1375, 0.4333, 0.2), abs=0.001)


def test_a_scan_with_its_own_ocr_layer_is_not_read_again(read):
    data = edited(
        pdf([picture()]), lambda p: p.insert_text((80, 120), "words", fontsize=32, render_mode=3)
    )
    document = read(data)
    assert (texts(document), document.regions) == (["words"], ())


def test_a_scan_with_only_a_hidden_filing_mark_is_read(read):
    scan = pdf([picture(size=(500, 700))])
    document = read(edited(scan, lambda page: page.insert_text((80, 99), "No. 7", render_mode=3)))
    assert [(region.reason, region.outcome) for region in document.regions] == [("scan", "read")]


def test_an_inline_scan_under_a_stamp_is_read(read):
    document = pymupdf.open(stream=pdf(["Stamp"]))
    stream = document[0].get_contents()[0]
    inline = b"q 600 0 0 800 0 0 cm BI /W 2 /H 1 /BPC 8 /CS /G ID \x00\xff EI Q "
    document.update_stream(stream, inline + document.xref_stream(stream))
    assert texts(read(document.tobytes())) == ["fake 600x800", "Stamp"]


def test_ocr_always_replaces_the_text_layer(read):
    assert texts(read(pdf([BODY]), ocr="always")) == ["fake 600x800"]


def test_with_ocr_off_a_scan_makes_the_document_partial_and_a_photograph_does_not(read):
    photograph = encoded(Image.radial_gradient("L"))
    document = read(pdf([BODY, photograph], [picture()]), ocr="off")
    assert [(r.page, r.reason, r.outcome) for r in document.regions] == [
        (1, "picture", "skipped"),
        (2, "scan", "skipped"),
    ]
    assert document.status == "partial"
    assert document.failure.message == "page 2 not wholly read: OCR is off"


def test_a_poster_is_rendered_within_the_models_size(read):
    poster = pymupdf.open()
    page = poster.new_page(width=14000, height=7000)
    page.insert_image(page.rect, stream=picture(size=(400, 200)))
    assert texts(read(poster.tobytes())) == ["fake 1000x500"]


@pytest.mark.parametrize(
    "data",
    [
        b"junk\r\n" + pdf([BODY]),
        pdf([BODY]) + b"\0" * 5000,
        pdf([BODY]).replace(b"startxref", b"startxxxx"),
        pdf([BODY], encryption=pymupdf.PDF_ENCRYPT_AES_256, owner_pw="own"),
    ],
    ids=["junk before", "padding after", "broken cross-references", "owner password"],
)
def test_what_a_viewer_opens_is_read(read, data):
    assert texts(read(data)) == [BODY]


def test_a_user_password_opens_the_file_and_a_wrong_one_says_so(read):
    assert texts(read(encrypted_pdf(), password="open")) == [BODY]
    with pytest.raises(DocumentError, match="the password given does not open it"):
        read(encrypted_pdf(), password="shut")
