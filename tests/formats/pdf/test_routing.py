import io
import random
import string

import pymupdf
import pytest
from PIL import Image, ImageDraw

from pagemill.document import Reason
from tests.samples import encoded, picture
from tests.typesetting import PROSE, Pdf, scan_of

PAGE = (0, 0, 600, 800)
SCAN = scan_of(Pdf().prose(200).prose(260, PROSE[1]).prose(320, PROSE[2]))
PHOTOGRAPH = encoded(Image.radial_gradient("L"))


def outlined(pdf):
    drawing = pymupdf.open(
        stream=pdf.page.get_svg_image(text_as_path=True).encode(), filetype="svg"
    )
    return pymupdf.open(stream=drawing.convert_to_pdf())


def chart():
    pdf = Pdf().prose(120).rule(100, 360, 400, 360)
    for step, height in enumerate((40, 120, 75, 150)):
        pdf.page.draw_rect((120 + 70 * step, 360 - height, 160 + 70 * step, 360), fill=(0, 0, 1))
        pdf.text(128 + 70 * step, 373, str(2020 + step))
    return pdf


def test_blank_pages_dust_logos_and_rules_send_nothing():
    noise = Image.frombytes(
        "L", (600, 800), bytes(random.Random(1).choices(range(235, 256), k=480000))
    )
    pdf = Pdf().new_page().picture(PAGE, encoded(noise)).new_page().rule(60, 100, 540, 100)
    pdf.new_page().prose(200).picture((60, 20, 160, 50), picture("Logo"))
    assert pdf.sent() == []
    assert pdf.read().status == "ok"


def test_a_scan_under_a_line_of_text_is_sent_without_that_line():
    def image(pdf):
        (ocr_region,) = pdf.pages()[0].ocr_regions
        return ocr_region.region.reason, Image.open(io.BytesIO(ocr_region.image)).convert(
            "L"
        ).tobytes()

    stamped = Pdf().picture(PAGE, SCAN).text(60, 600, "Received on 3 May")
    assert image(stamped) == image(Pdf().picture(PAGE, SCAN))
    assert stamped.body() == ["Received on 3 May"]


def test_only_the_paragraph_in_a_garbled_font_is_sent():
    pdf = Pdf().prose(200).prose(300, PROSE[1], font="tiro").prose(400, PROSE[2])
    pdf.remap("tiro", {letter: chr(0xE000 + ord(letter)) for letter in string.ascii_letters})
    (page,) = pdf.pages()
    (ocr_region,) = page.ocr_regions
    assert (ocr_region.region.reason, ocr_region.index, len(page.blocks)) == ("garbled", 1, 2)
    assert 0.35 < ocr_region.region.box.y0 < ocr_region.region.box.y1 < 0.41
    assert (pdf.read().status, pdf.body()) == ("partial", [PROSE[0], PROSE[2]])


def test_outlined_text_is_sent_at_its_place():
    pdf = Pdf().prose(200).prose(400, PROSE[2])
    pdf.page.show_pdf_page(pdf.page.rect, outlined(Pdf().prose(300, PROSE[1])))
    (ocr_region,) = pdf.pages()[0].ocr_regions
    assert (ocr_region.region.reason, ocr_region.index) == ("outlined", 1)
    assert pdf.read().status == "partial"


def test_a_picture_of_text_left_unread_makes_the_document_partial():
    words = scan_of(Pdf().prose(200, letters=50), clip=(50, 180, 330, 260))
    document = Pdf().prose(120).picture((60, 300, 340, 380), words).read()
    assert (document.status, document.failure.code) == ("partial", "unread_regions")


def seal():
    image = Image.new("RGB", (200, 200), "white")
    ImageDraw.Draw(image).ellipse((5, 5, 195, 195), outline="red", width=14)
    return Pdf().prose(120).picture((400, 500, 470, 570), encoded(image))


def formula():
    return Pdf().prose(120).text(260, 200, "v = (a + b) / 2t").prose(240, PROSE[1])


def ragged_table():
    rows = [("Herring", "120", "95", "7"), ("Crab", "40", "210", "9"), ("Cod", "33", "31", "4")]
    pdf = Pdf().rows(200, (60, 200, 260, 320), rows)
    pdf.rows(
        248, (60, 200, 320), [("Eel", "none were landed", "2"), ("Ray", "not weighed here", "1")]
    )
    return pdf.rows(280, (60, 200, 320), [("Dab", "sold by the basket", "3")])


@pytest.mark.parametrize(
    ("reason", "make"),
    [("seal", seal), ("formula", formula), ("chart", chart), ("table", ragged_table)],
)
def test_a_doubt_goes_only_to_a_model_that_reads_its_kind(reason, make):
    assert make().sent() == []
    assert make().sent(reads=frozenset(Reason)) == [reason]
    assert make().read(reads=frozenset(Reason)).status == "ok"


@pytest.mark.parametrize("reads", [frozenset(), frozenset(Reason)])
def test_charts_and_pictures_are_kept_only_on_request(reads):
    pdf = chart().picture((100, 450, 400, 650), PHOTOGRAPH)
    assert pdf.pages(reads=reads)[0].files == ()
    (page,) = pdf.pages(reads=reads, images=True)
    assert [block.image for block in page.blocks[1:]] == [file.path for file in page.files]
    assert [Image.open(io.BytesIO(file.data)).width for file in page.files] == pytest.approx(
        [626, 626], abs=4
    )


def test_no_stamp_is_large_enough_to_hide_a_scan():
    assert Pdf().picture(PAGE, SCAN).text(40, 300, "APPROVED", 110).sent() == ["scan"]


def test_text_behind_its_own_scan_is_used_once():
    pdf = Pdf().prose(200).prose(260, PROSE[1]).prose(320, PROSE[2]).picture(PAGE, SCAN)
    assert (pdf.sent(), pdf.body()) == ([], list(PROSE))


def test_a_small_picture_of_words_and_a_short_outlined_line_are_sent():
    words = scan_of(Pdf().prose(200, letters=30), clip=(55, 185, 215, 245))
    pdf = Pdf().prose(120).picture((60, 160, 220, 220), words).prose(400, PROSE[1])
    pdf.page.show_pdf_page(pdf.page.rect, outlined(Pdf().text(60, 320, "Berth closed", 24)))
    assert pdf.sent() == ["picture", "outlined"]


@pytest.mark.parametrize("shift", [1, 13, 0x4E00])
def test_a_font_that_maps_to_other_letters_is_garbled(shift):
    letters = string.ascii_lowercase
    wrong = [chr(shift + n) if shift > 26 else letters[(n + shift) % 26] for n in range(26)]
    pdf = Pdf().prose(200, " ".join(PROSE)).remap("helv", dict(zip(letters, wrong, strict=True)))
    assert pdf.sent() == ["garbled"]


@pytest.mark.parametrize(
    "code",
    [
        '<a href="/list?sort=name&order=first"><span class="title">Harbour</span></a>',
        "total=price*count;rest=limit-total;if(rest<least){alert(rest);return;}",
    ],
)
def test_code_in_a_proportional_font_is_not_garbled(code):
    pdf = Pdf().prose(200, code, letters=100)
    assert (pdf.sent(), pdf.body()) == ([], [code])
