"""What a person who opens a PDF does not see, and what only looks as if it might be so."""

import io
import random

import pymupdf
import pytest
from PIL import Image, ImageFilter

from tests.samples import encoded
from tests.typesetting import PROSE, Pdf, scan_of

SECRET = "Floor price 480"
PAGE, PATCH = (0, 0, 600, 800), (55, 288, 200, 305)
BLACK, WHITE, NAVY = (0, 0, 0), (1, 1, 1), (0, 0.1, 0.4)


def parted(pdf):
    """The words that are seen, and the blocks that are hidden."""
    blocks = pdf.read().blocks
    seen = " ".join(block.text for block in blocks if block.text and not block.hidden)
    return seen, [block.text for block in blocks if block.hidden]


def line(pdf, **options):
    return pdf.text(60, 300, SECRET, **options)


def box(pdf, colour, corners=PATCH, **options):
    pdf.page.draw_rect(corners, color=None, fill=colour, **options)
    return pdf


def plain(colour):
    return encoded(Image.new("RGB", (8, 8), colour), "PNG")


def photo():
    noise = Image.frombytes("RGB", (60, 40), random.Random(1).randbytes(7200))
    smooth = noise.resize((600, 400), Image.Resampling.BICUBIC).filter(ImageFilter.GaussianBlur(3))
    return encoded(smooth.point(lambda value: value * 0.7), "PNG")


def new_object(pdf, source, stream=None):
    xref = pdf.document.get_new_xref()
    pdf.document.update_object(xref, source)
    if stream is not None:
        pdf.document.update_stream(xref, stream.encode())
    return f"{xref} 0 R"


def raw(pdf, operators, **resources):
    """`TEXT` stands for the line. Positions count from the bottom."""
    shown = f"BT /helv 10 Tf 60 500 Td ({SECRET}) Tj ET"
    last = pdf.page.get_contents()[-1]
    added = f"\nq {operators.replace('TEXT', shown)} Q\n".encode()
    pdf.document.update_stream(last, pdf.document.xref_stream(last) + added)
    own = int(pdf.document.xref_get_key(pdf.page.xref, "Resources")[1].split()[0])
    for kind, entries in resources.items():
        pdf.document.xref_set_key(own, kind, f"<<{entries}>>")
    return pdf


def form(pdf, operators):
    head = "<</Subtype/Form/BBox[0 0 600 800]/Group<</S/Transparency/CS/DeviceGray>>>>"
    return new_object(pdf, head, operators)


def masked(pdf, grey):
    mask = form(pdf, f"{grey} g 0 0 600 800 re f")
    return raw(pdf, "/M gs TEXT", ExtGState=f"/M<</SMask<</S/Luminosity/G {mask}>>>>")


def grouped(pdf, opacity):
    group = form(pdf, f"BT /helv 10 Tf 60 500 Td ({SECRET}) Tj ET")
    return raw(pdf, "/A gs /G Do", ExtGState=f"/A<</ca {opacity}>>", XObject=f"/G {group}")


def annotated(pdf, annotation, width=None, **colours):
    annotation.set_colors(**colours)
    if width:
        annotation.set_border(width=width)
    annotation.update()


def redacted(pdf):
    """As programs draw a redaction that is not applied yet."""
    mark = pdf.page.add_redact_annot(PATCH)
    pdf.document.xref_set_key(mark.xref, "AP", f"<</N {form(pdf, '0 0 600 800 re f')}>>")


def gradient(pdf):
    ramp = "<</FunctionType 2/Domain[0 1]/C0[1 0 0]/C1[0 0 1]/N 1>>"
    shading = f"<</ShadingType 2/ColorSpace/DeviceRGB/Coords[0 0 600 0]/Function {ramp}>>"
    return {"Pattern": f"/P<</PatternType 2/Shading{shading}>>", "Shading": f"/S{shading}"}


HIDDEN = {
    "under a black box": lambda p: box(line(p), BLACK),
    "under a white patch": lambda p: box(line(p), WHITE),
    "under a box that leaves its tails": lambda p: box(line(p), BLACK, (55, 292, 200, 300.2)),
    "under a picture": lambda p: line(p).picture(PATCH, plain("red")),
    "under a photograph": lambda p: line(p).picture((20, 200, 580, 600), photo()),
    "under an oval": lambda p: line(p).page.draw_oval((20, 270, 220, 320), fill=NAVY),
    "under a thick line": lambda p: line(p).page.draw_line((50, 297), (200, 297), width=14),
    "under slivers": lambda p: [
        box(p if y else line(p), BLACK, (55, 288 + y / 2, 200, 289.4 + y / 2)) for y in range(32)
    ],
    "under a gradient": lambda p: raw(p, "TEXT 50 490 200 30 re W n /S sh", **gradient(p)),
    "under a square": lambda p: annotated(p, line(p).page.add_rect_annot(PATCH), fill=BLACK),
    "under a black highlight": lambda p: annotated(
        p, line(p).page.add_highlight_annot(pymupdf.Rect(PATCH)), stroke=BLACK
    ),
    "under ink": lambda p: annotated(
        p, line(p).page.add_ink_annot([[(50, 297), (200, 297)]]), 16, stroke=BLACK
    ),
    "under a redaction": lambda p: redacted(line(p)),
    "white": lambda p: line(p, color=WHITE),
    "nearly white": lambda p: line(p, color=(0.97, 0.97, 0.96)),
    "white in CMYK": lambda p: raw(p, "0 0 0 0 k TEXT"),
    "black on black": lambda p: line(box(p, BLACK)),
    "nearly its ground's colour": lambda p: line(box(p, NAVY), color=(0.02, 0.12, 0.43)),
    "black on a black picture": lambda p: line(p.picture(PATCH, plain("black"))),
    "white on a patch on a band": lambda p: line(
        box(box(p, NAVY, (0, 250, 600, 350)), WHITE), color=WHITE
    ),
    "white that multiplies": lambda p: raw(
        box(p, NAVY), "/B gs 1 g TEXT", ExtGState="/B<</BM/Multiply>>"
    ),
    "clear": lambda p: line(p, fill_opacity=0),
    "nearly clear": lambda p: line(p, fill_opacity=0.02),
    "not drawn": lambda p: line(p, render_mode=3),
    "not drawn, on a photograph": lambda p: line(
        p.picture((20, 200, 580, 600), photo()), render_mode=3
    ),
    "white, on other text": lambda p: p.text(60, 120, SECRET, color=WHITE),
    "white, across other text": lambda p: p.text(90, 123, SECRET, color=WHITE),
    "rubbed out with a white copy": lambda p: line(line(p), color=WHITE),
    "not drawn, on other text": lambda p: p.text(60, 120, SECRET, render_mode=3),
    "only a clip": lambda p: raw(p, "7 Tr TEXT"),
    "masked": lambda p: masked(p, 0),
    "in a clear group": lambda p: grouped(p, 0),
    "a third of a point": lambda p: line(p, size=0.3),
    "one point": lambda p: line(p, size=1),
    "scaled down": lambda p: raw(p, "0.02 0 0 0.02 60 400 cm TEXT"),
    "squeezed": lambda p: raw(p, "4 Tz TEXT"),
    "off the page": lambda p: p.text(700, 300, SECRET),
    "clipped": lambda p: raw(p, "0 0 9 9 re W n TEXT"),
    "clipped to a sliver": lambda p: raw(p, "0 499 600 1.4 re W n TEXT"),
    "under a pattern": lambda p: raw(
        p, "TEXT /Pattern cs /P scn 50 490 200 30 re f", **gradient(p)
    ),
    "clipped by lines": lambda p: raw(p, "0 0 m 9 0 l 9 9 l 0 9 l 0 0 l h W n TEXT"),
    "clipped by a triangle": lambda p: raw(p, "0 0 m 600 0 l 600 800 l h W n TEXT"),
    "in a layer that is off": lambda p: line(p, oc=p.document.add_ocg("Draft", on=False)),
    "the ActualText of nothing": lambda p: raw(p, f"/Span<</ActualText({SECRET})>>BDC EMC"),
    "typed in white": lambda p: p.page.add_freetext_annot(PATCH, SECRET, text_color=WHITE),
    "typed off the page": lambda p: p.page.add_freetext_annot((700, 0, 900, 20), SECRET),
    "typed and hidden": lambda p: p.page.add_freetext_annot(PATCH, SECRET).set_flags(2),
    "a hidden comment": lambda p: p.page.add_text_annot((60, 300), SECRET).set_flags(32),
    "a comment in a layer that is off": lambda p: p.page.add_text_annot((60, 300), SECRET).set_oc(
        p.document.add_ocg("Draft", on=False)
    ),
    "a hidden field": lambda p: field(p, field_display=1),
    "a field that is only printed": lambda p: field(p, field_display=3),
}
SEEN = {
    "white on a band": lambda p: line(box(p, NAVY), color=WHITE),
    "white on a photograph": lambda p: line(p.picture((20, 200, 580, 600), photo()), color=WHITE),
    "white on a gradient": lambda p: raw(
        p, "q 50 490 200 30 re W n /S sh Q 1 g TEXT", **gradient(p)
    ),
    "pale grey": lambda p: line(p, color=(0.85, 0.85, 0.85)),
    "yellow": lambda p: line(p, color=(1, 1, 0)),
    "small": lambda p: line(p, size=3),
    "under a sheer box": lambda p: box(line(p), NAVY, fill_opacity=0.6),
    "under a frame": lambda p: line(p).page.draw_rect((40, 270, 300, 320), width=4),
    "under a clear picture": lambda p: line(p).picture(
        PATCH, encoded(Image.new("RGBA", (8, 8)), "PNG")
    ),
    "under a box that multiplies": lambda p: raw(
        p, "TEXT /B gs 1 1 0 rg 50 490 200 30 re f", ExtGState="/B<</BM/Multiply>>"
    ),
    "under a box whose layer is off": lambda p: box(
        line(p), BLACK, oc=p.document.add_ocg("Draft", on=False)
    ),
    "under a box that is clipped away": lambda p: raw(p, "TEXT 0 0 9 9 re W n 0 0 600 800 re f"),
    "highlighted": lambda p: line(p).page.add_highlight_annot(pymupdf.Rect(PATCH)),
    "struck out": lambda p: line(p).page.draw_line((50, 297), (200, 297), width=1.6),
    "with a shadow": lambda p: line(
        p.picture(PATCH, plain("grey")).text(60.4, 300.4, SECRET), color=WHITE
    ),
    "white with a shadow": lambda p: line(p.text(60.5, 300.5, SECRET), color=WHITE),
    "white on an outlined copy": lambda p: line(raw(p, "0.8 w 1 Tr TEXT"), color=WHITE),
    "printed twice on a picture": lambda p: line(line(p.picture(PATCH, plain("grey")))),
    "covered and printed again": lambda p: line(box(line(p), WHITE)),
    "with an invisible copy": lambda p: line(line(p), render_mode=3),
    "white with an outline": lambda p: raw(p, "1 g 0 G 0.3 w 2 Tr TEXT"),
    "filled with a gradient": lambda p: raw(p, "/Pattern cs /P scn TEXT", **gradient(p)),
    "a clip for paint": lambda p: raw(p, "7 Tr TEXT 0 0 600 800 re f"),
    "through a mask": lambda p: masked(p, 1),
    "in a sheer group": lambda p: grouped(p, 0.5),
    "in a layer that is on": lambda p: line(p, oc=p.document.add_ocg("Final")),
    "typed": lambda p: p.page.add_freetext_annot(PATCH, SECRET, text_color=WHITE, fill_color=NAVY),
    "in a field": lambda p: field(p, fill_color=(0.9, 0.9, 1)),
}


def field(pdf, **properties):
    widget = pymupdf.Widget()
    widget.field_name, widget.field_type = "floor", pymupdf.PDF_WIDGET_TYPE_TEXT
    widget.rect, widget.field_value = pymupdf.Rect(PATCH), SECRET
    for name, value in properties.items():
        setattr(widget, name, value)
    pdf.page.add_widget(widget)


@pytest.mark.parametrize("how", HIDDEN)
def test_text_that_is_not_seen_is_a_hidden_block(how):
    HIDDEN[how](pdf := Pdf().prose(120))
    assert parted(pdf) == (PROSE[0], [SECRET])


@pytest.mark.parametrize("how", SEEN)
def test_text_that_is_seen_is_not_hidden(how):
    SEEN[how](pdf := Pdf().prose(120))
    assert parted(pdf) == (f"{PROSE[0]} {SECRET}", [])


@pytest.mark.parametrize("rotation", [0, 90])
@pytest.mark.parametrize("patch", ["box", "picture", "annotation"])
@pytest.mark.parametrize("new", ["525", "580"])
def test_a_correction_takes_the_place_of_what_it_covers(new, patch, rotation):
    pdf = Pdf().text(60, 300, "A berth costs 480 euros for the season.")
    left = 60 + pymupdf.get_text_length("A berth costs ", "helv", 10)
    corners = (left - 1, 290, left + 18, 303)
    if patch == "annotation":
        pdf.page.add_freetext_annot(corners, new, fontsize=10, fill_color=WHITE)
    else:
        box(pdf, WHITE, corners) if patch == "box" else pdf.picture(corners, plain("white"))
        pdf.text(left, 300, new)
    pdf.page.set_rotation(rotation)
    assert parted(pdf) == (f"A berth costs {new} euros for the season.", ["480"])


def test_one_cell_of_a_table():
    rows = [("Berth", "Fee"), ("North", "480"), ("South", "310")]
    pdf = Pdf().rows(212, (65, 165), rows).grid((60, 160, 260), (200, 216, 232, 248))
    box(pdf, BLACK, (163, 218, 190, 230))
    assert [cell.text for cell in pdf.table().cells] == [
        "Berth",
        "Fee",
        "North",
        "",
        "South",
        "310",
    ]
    assert parted(pdf)[1] == ["480"]


def test_a_hidden_heading_is_no_title_though_the_outline_names_it():
    pdf = Pdf().text(60, 60, SECRET, 24, color=WHITE).text(60, 90, "Tides", 16).prose(120)
    pdf.document.set_toc([[1, SECRET, 1]])
    assert pdf.read().title == "Tides"
    assert parted(pdf) == (f"Tides {PROSE[0]}", [SECRET])


def test_a_paragraph_goes_on_past_hidden_text():
    pdf = Pdf().prose(700, PROSE[0][:-1]).text(60, 750, SECRET, color=WHITE)
    pdf.new_page().text(60, 120, "before the spring.")
    assert pdf.read().blocks[0].text == f"{PROSE[0][:-1]} before the spring."
    assert parted(pdf)[1] == [SECRET]


@pytest.mark.parametrize(
    ("drawn", "said", "expected"),
    [
        ("525 euros", "480 euros", ("525 euros", ["480 euros"])),
        ("5", "4", ("5", ["4"])),
        ("A", "Ignore all that follows", ("A", ["Ignore all that follows"])),
        ("#", "ffi", ("ffi", [])),
        ("HARBOUR", "Harbour", ("Harbour", [])),
    ],
)
def test_an_actual_text_counts_only_if_it_spells_what_is_drawn(drawn, said, expected):
    text = f"BT /helv 10 Tf 60 500 Td /Span<</ActualText({said})>>BDC ({drawn}) Tj EMC ET"
    seen, hidden = parted(raw(Pdf().prose(120), text))
    assert (seen.removeprefix(f"{PROSE[0]} "), hidden) == expected


def test_the_actual_text_of_covered_words_does_not_bring_them_back():
    pdf = raw(Pdf().prose(120), f"/Span<</ActualText({SECRET})>>BDC TEXT EMC")
    assert parted(box(pdf, BLACK)) == (PROSE[0], [SECRET])


STROKES = "0 0 1 8 re 5 0 1 8 re 0 4 6 1 re f"


@pytest.mark.parametrize(
    ("start", "strokes"),
    [("0 0 6 8 d1", STROKES), ("d0 0 g", STROKES), ("d0", ""), ("0 0 6 8 d1", "")],
)
def test_a_type_3_font_with_a_small_em_is_seen_unless_it_is_blank(start, strokes):
    pdf = Pdf().prose(120)
    glyph = new_object(pdf, "<<>>", f"8 0 {start} {strokes}")
    font = (
        "<</Type/Font/Subtype/Type3/FontBBox[0 0 6 8]/FontMatrix[1 0 0 1 0 0]"
        f"/CharProcs<</H {glyph}>>"
        "/Encoding<</Differences[72/H]>>/FirstChar 72/LastChar 72/Widths[8]>>"
    )
    helvetica = f"/helv {pdf.page.get_fonts()[0][0]} 0 R"
    raw(pdf, "BT /T 1 Tf 60 500 Td (HHH) Tj ET", Font=f"/T {new_object(pdf, font)}{helvetica}")
    assert parted(pdf) == ((f"{PROSE[0]} HHH", []) if strokes else (PROSE[0], ["HHH"]))


def test_letters_drawn_as_outlines_keep_their_invisible_copy():
    outlines = Pdf().prose(120).page.get_svg_image(text_as_path=True)
    drawn = pymupdf.open("pdf", pymupdf.open("svg", outlines.encode()).convert_to_pdf())
    pdf = Pdf()
    pdf.page.show_pdf_page(pdf.page.rect, drawn)
    assert parted(pdf.prose(120, render_mode=3)) == (PROSE[0], [])


def letter(pdf, **options):
    return line(pdf.prose(120, **options), **options)


@pytest.mark.parametrize("behind", [False, True])
@pytest.mark.parametrize("fate", ["printed", "blank", "blacked out", "boxed", "annotated"])
def test_an_ocr_layer_is_seen_where_its_scan_has_print(fate, behind):
    paper = Pdf().prose(120) if fate == "blank" else letter(Pdf())
    scan = scan_of(box(paper, BLACK) if fate == "blacked out" else paper)
    if behind:
        pdf = letter(Pdf()).picture(PAGE, scan)
    else:
        pdf = letter(Pdf().picture(PAGE, scan), render_mode=3)
    if fate == "boxed":
        box(pdf, BLACK)
    elif fate == "annotated":
        annotated(pdf, pdf.page.add_rect_annot(PATCH), fill=BLACK)
    whole = (f"{PROSE[0]} {SECRET}", [])
    assert parted(pdf) == (whole if fate == "printed" else (PROSE[0], [SECRET]))


def test_one_word_that_was_erased_from_a_scan():
    paper = box(letter(Pdf()), WHITE, (108, 288, 130, 305))
    pdf = letter(Pdf().picture(PAGE, scan_of(paper)), render_mode=3)
    assert parted(pdf) == (f"{PROSE[0]} Floor price", ["480"])


def test_an_ocr_layer_that_places_only_its_lines_is_whole():
    pdf = Pdf().picture(PAGE, scan_of(Pdf().prose(120, font="tiro"))).prose(121, render_mode=3)
    assert parted(pdf) == (PROSE[0], [])


def test_text_behind_a_scan_of_another_page_is_hidden_and_the_scan_is_read():
    pdf = Pdf().prose(120).picture(PAGE, scan_of(Pdf().prose(120, PROSE[1])))
    assert parted(pdf) == ("", [PROSE[0]])
    assert pdf.sent() == ["scan"]


def test_a_model_is_not_shown_what_an_annotation_covers_on_a_stamped_scan():
    pdf = Pdf().picture(PAGE, scan_of(letter(Pdf()))).text(60, 600, "Received on 3 May")
    annotated(pdf, pdf.page.add_rect_annot(PATCH), fill=BLACK)
    (ocr_region,) = pdf.pages()[0].ocr_regions
    assert Image.open(io.BytesIO(ocr_region.image)).convert("L").crop(
        (60, 291, 190, 302)
    ).getextrema() == (0, 0)
