import pymupdf
import pytest

from tests.typesetting import PROSE, Pdf


def add_field(pdf, y, label, type, value):
    field = pymupdf.Widget()
    field.field_name, field.field_type, field.field_value = label, type, value
    field.rect = pymupdf.Rect(130, y - 11, 144 if value in (True, False) else 300, y + 3)
    pdf.text(60, y, label).page.add_widget(field)


def test_a_fields_value_follows_its_label_once():
    pdf = Pdf()
    add_field(pdf, 200, "Master", pymupdf.PDF_WIDGET_TYPE_TEXT, "I. Larsen")
    add_field(pdf, 230, "Pilot", pymupdf.PDF_WIDGET_TYPE_CHECKBOX, True)
    add_field(pdf, 260, "Tug", pymupdf.PDF_WIDGET_TYPE_CHECKBOX, False)
    words = " ".join(pdf.body()).replace("|", "").split()
    assert words == ["Master", "I.", "Larsen", "Pilot", "☒", "Tug", "☐"]


def test_typed_notes_are_text_and_sticky_notes_are_comments():
    pdf = Pdf().prose(120).prose(400, PROSE[1])
    pdf.page.add_freetext_annot((60, 250, 300, 270), "Checked on the quay")
    pdf.page.add_text_annot((500, 120), "Which winter?")
    assert pdf.kinds() == [
        ("paragraph", PROSE[0]),
        ("paragraph", "Checked on the quay"),
        ("paragraph", PROSE[1]),
        ("comment", "Which winter?"),
    ]


def test_what_the_crop_box_cuts_off_is_hidden():
    pdf = Pdf().text(60, 30, "Printer's mark").text(150, 300, "Tides")
    pdf.page.set_cropbox((100, 100, 500, 500))
    block, mark = pdf.read().blocks
    assert (block.text, block.boxes[0].box.x0) == ("Tides", 0.125)
    assert (mark.text, mark.hidden) == ("Printer's mark", True)


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_page_printed_sideways_is_read_in_order(angle):
    pdf = Pdf()
    upright = Pdf().prose(200).prose(260, PROSE[1]).document
    pdf.page.show_pdf_page(pdf.page.rect, upright, rotate=angle)
    assert pdf.body() == list(PROSE[:2])


def test_a_slanted_watermark_does_not_break_the_lines_under_it():
    slant = (pymupdf.Point(150, 330), pymupdf.Matrix(40))
    pdf = Pdf().prose(200).text(150, 330, "SPECIMEN", 50, morph=slant)
    assert pdf.kinds() == [("paragraph", PROSE[0]), ("watermark", "SPECIMEN")]


def test_long_values_and_several_choices_stay_with_their_labels():
    pdf = Pdf()
    add_field(pdf, 200, "Remarks", pymupdf.PDF_WIDGET_TYPE_TEXT, PROSE[0])
    add_field(pdf, 260, "Cargo", pymupdf.PDF_WIDGET_TYPE_LISTBOX, "salt")
    pdf.document.xref_set_key([*pdf.page.widgets()][1].xref, "V", "[(tar)(salt)]")
    assert pdf.body() == [f"Remarks {PROSE[0]}", "Cargo tar, salt"]


def test_a_note_typed_over_a_paragraph_does_not_enter_it():
    pdf = Pdf().prose(120)
    pdf.page.add_freetext_annot((200, 110, 400, 140), "Ask Larsen about this")
    assert pdf.body() == [PROSE[0], "Ask Larsen about this"]
