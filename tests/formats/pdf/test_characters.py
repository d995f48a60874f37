"""The characters and figures of a text layer say what the page shows."""

import pymupdf
import pytest

from pagemill.document import Span
from pagemill.render import to_markdown
from tests.typesetting import Pdf


def width(text, size=10, font="helv"):
    return pymupdf.get_text_length(text, font, size)


def drawn(pdf, operators, **fonts):
    """Adds raw text operators, with standard fonts by their names in the page."""
    document, page = pdf.document, pdf.text(60, 60, "Harbour notice").page
    resources = int(document.xref_get_key(page.xref, "Resources")[1].split()[0])
    for name, font in fonts.items():
        document.xref_set_key(resources, f"Font/{name}", f"<</Type/Font/Subtype/Type1{font}>>")
    last = page.get_contents()[-1]
    text = f"\nBT 60 600 Td /helv 10 Tf {operators} ET".encode("latin-1")
    document.update_stream(last, document.xref_stream(last) + text)
    return pdf


def markdown(pdf):
    return to_markdown(pdf.read()).strip()


def notice():
    left = 60 + width("Give ")
    return Pdf().text(60, 200, "Give 3060 days"), left, left + width("30")


@pytest.mark.parametrize("how", ["line", "double", "rectangle", "annotation", "line tool"])
def test_a_struck_figure_is_marked_and_set_apart(how):
    pdf, x0, x1 = notice()
    if how == "rectangle":
        pdf.page.draw_rect((x0, 196.5, x1, 197.2), color=None, fill=(1, 0, 0))
    elif how == "annotation":
        pdf.page.add_strikeout_annot(pymupdf.Rect(x0, 190, x1, 203))
    elif how == "line tool":
        pdf.page.add_line_annot((x0, 197.5), (x1, 196.5))
    for y in {"line": [197], "double": [196, 198]}.get(how, []):
        pdf.rule(x0, y, x1, y)
    assert markdown(pdf) == "Give ~~30~~ 60 days"


def test_underlines_and_grid_lines_strike_nothing():
    pdf, x0, x1 = notice()
    assert markdown(pdf.rule(x0, 201.5, x1, 201.5).rule(20, 197, 500, 197)) == "Give 3060 days"


def test_a_struck_cell_keeps_its_table():
    pdf = Pdf().grid([60, 160, 260], [200, 220, 240])
    pdf.rows(214, [65, 165], [["Item", "Price"], ["Rope", "410385"]], pitch=20)
    assert "| Rope | ~~410~~ 385 |" in markdown(pdf.rule(165, 231, 165 + width("410"), 231))


def test_symbol_fonts_read_as_they_look():
    fonts = {
        "S": "/BaseFont/Symbol",
        "Z": "/BaseFont/ZapfDingbats",
        "W": "/BaseFont/Wingdings/Encoding/WinAnsiEncoding",
    }
    text = "(50 ) Tj /S 10 Tf (m) Tj /helv 10 Tf (g is ) Tj /Z 10 Tf (3 7 n) Tj "
    text += "/helv 10 Tf ( or ) Tj /W 10 Tf (\xfe) Tj"
    assert drawn(Pdf(), text, **fonts).body()[-1].replace("µ", "μ") == "50 μg is ✓ ✗ ■ or ☑"


@pytest.mark.parametrize("codes", ["m\xb3\xb1", "\uf06d\uf0b3\uf0b1"])
def test_symbol_codes_become_their_signs(codes):
    pdf = Pdf().text(60, 200, "50").text(75, 200, "m \xb3 \xb1", font="symb")
    assert pdf.remap("symb", dict(zip("m\xb3\xb1", codes, strict=True))).body() == ["50 μ ≥ ±"]


def test_accents_join_their_letters_from_either_side():
    text = "[(caf) -110 (\xb4) 443 (e gar) (c) 416 (\xb8) -83 (on na) 27 (\xa8) 306] TJ "
    text += "/D 10 Tf (\xf5) Tj /helv 10 Tf (ve, a `b`) Tj"
    assert drawn(Pdf(), text, D="/BaseFont/Helvetica").body()[-1] == "café garçon naïve, a `b`"


def with_lost_glyphs(text, lost):
    pdf, font = Pdf(), pymupdf.Font("tiro")
    writer = pymupdf.TextWriter(pdf.page.rect)
    writer.append((60, 200), text, font=font)
    writer.write_text(pdf.page)
    xref = int(pdf.document.xref_get_key(pdf.page.get_fonts()[0][0], "ToUnicode")[1].split()[0])
    pairs = [
        f"<{font.has_glyph(ord(c)):04x}> <{0xFFFD if c in lost else ord(c):04x}>" for c in text
    ]
    space = "1 begincodespacerange <0000> <ffff> endcodespacerange"
    mapping = f"{space} {len(pairs)} beginbfchar {' '.join(pairs)} endbfchar"
    pdf.document.update_stream(xref, mapping.encode())
    return pdf


@pytest.mark.parametrize("named", [True, False])
def test_unmapped_ligatures_are_spelled_by_name_or_by_shape(named, monkeypatch):
    if not named:
        monkeypatch.setattr("pagemill.formats.pdf.characters.font_programs.Glyph.name", "")
    pdf = with_lost_glyphs("The ﬁnal list of the ﬂood", "ﬁﬂ")
    assert (pdf.read().status, pdf.body()) == ("ok", ["The final list of the flood"])


def test_a_lost_digit_is_not_ok():
    assert with_lost_glyphs("The fee is 170 euros", "7").read().status == "partial"


def test_radicals_become_han_characters():
    pdf = Pdf().text(60, 200, "abcd").remap("helv", dict(zip("abcd", "⼯⼈⻓⽉", strict=True)))
    assert pdf.body() == ["工人长月"]


def test_furigana_stays_out_of_its_sentence():
    pdf = Pdf().text(60, 200, "東京", 12, "japan").text(60, 189, "とうき", 6, "japan")
    assert pdf.text(84, 200, "の港です。", 12, "japan").body() == ["東京の港です。", "(とうき)"]


def test_a_stacked_fraction_gets_a_slash():
    x = 60 + width("Add 5")
    pdf = Pdf().text(60, 200, "Add 5").text(x + 1, 196, "1", 7).text(x + 1, 203.5, "2", 7)
    assert pdf.rule(x + 1, 197.5, x + 5, 197.5).text(x + 9, 200, "cups").body() == [
        "Add 5 1/2 cups"
    ]


def test_a_diagonal_fraction_stays_apart_from_its_whole_number():
    text = "(Add 5) Tj /helv 6 Tf 3 Ts (1) Tj /helv 10 Tf 0 Ts (/) Tj /helv 6 Tf (2) Tj"
    assert drawn(Pdf(), text).body()[-1] == "Add 5 1/2"


def test_a_total_under_a_rule_is_no_fraction():
    pdf = Pdf().rows(200, [60, 100], [["Rope", "12"], ["Total", "15"]], pitch=12)
    assert "/" not in markdown(pdf.rule(100, 202.5, 111, 202.5))


@pytest.mark.parametrize(
    ("figure", "mark", "expected"), [("412", "3", "412³"), ("7.", "2", "7.²"), ("9", "1)", "9¹⁾")]
)
@pytest.mark.parametrize("drawn_last", [False, True])
def test_a_note_mark_is_no_digit_of_its_figure(figure, mark, expected, drawn_last):
    pdf = Pdf().text(60, 200, f"It costs {figure}")
    pdf = pdf.text(60, 400, "Elsewhere") if drawn_last else pdf
    pdf.text(60 + width(f"It costs {figure}"), 196, mark, 6)
    assert pdf.body()[0] == f"It costs {expected}"


@pytest.mark.parametrize("turn", [0, 90])
def test_a_link_covers_its_words(turn):
    pdf, x = Pdf().text(60, 200, "See the tide table, please"), 60 + width("See ")
    area = pymupdf.Rect(x, 190, x + width("the tide table"), 203)
    pdf.page.insert_link({"kind": pymupdf.LINK_URI, "from": area, "uri": "https://a.example/"})
    pdf.page.set_rotation(turn)
    assert pdf.read().blocks[0].spans == (Span("link", 4, 18, "https://a.example/"),)


@pytest.mark.parametrize(
    ("end", "start"),
    [
        ("https://example.org/harbour-", "notices"),
        ("example.org/tide-", "tables"),
        ("harbour-", "master@example.org"),
        ("pilot@north-", "port.example"),
        ("XR7A-", "BETA"),
        ("2019-", "2021"),
    ],
)
def test_an_address_or_a_code_keeps_its_hyphen(end, start):
    lines = [f"All that the pilots need to know this winter is under {end}", f"{start} from today."]
    assert end + start in Pdf().lines(60, 200, lines).body()[0]


def form(*labels):
    pdf = Pdf()
    for number, label in enumerate(labels):
        pdf.text(76, 209 + 20 * number, label)
    return pdf, [pymupdf.Rect(60, 200 + 20 * n, 70, 210 + 20 * n) for n in range(len(labels))]


@pytest.mark.parametrize("how", ["tick", "letter", "dingbat", "dot", "filled", "radio"])
def test_drawn_boxes_say_which_is_chosen(how):
    pdf, (empty, chosen) = form("Timber", "Gravel")
    for box in (empty, chosen):
        (pdf.page.draw_oval if how == "radio" else pdf.page.draw_rect)(box, width=0.6)
    if how == "tick":
        pdf.page.draw_polyline([(62, 225), (64, 229), (72, 218)])
    elif how in ("letter", "dingbat"):
        pdf.text(61.5, 228.5, *(("X", 10, "helv") if how == "letter" else ("4", 9, "zadb")))
    elif how == "filled":
        pdf.page.draw_rect(chosen, fill=(0, 0, 0))
    else:
        pdf.page.draw_circle((65, 225), 2.5, fill=(0, 0, 0))
    assert pdf.body() == ["☐ Timber", "☒ Gravel"]


@pytest.mark.parametrize("fills", [[(0, 0, 0), (0, 0, 0)], [(1, 0, 0), (0, 0, 1)]])
def test_bullets_and_swatches_are_no_boxes(fills):
    pdf, boxes = form("Timber", "Gravel")
    for box, fill in zip(boxes, fills, strict=True):
        pdf.page.draw_rect(box, fill=fill)
    assert not set("☐☒") & set(markdown(pdf))


def test_a_bitmap_font_has_its_ligatures_where_tex_keeps_them():
    pdf = Pdf()
    glyph = pdf.document.get_new_xref()
    pdf.document.update_object(glyph, "<<>>")
    pdf.document.update_stream(glyph, b"500 0 0 0 400 600 d1 0 0 400 600 re f")
    codes = [12, 13, *map(ord, "adlno")]
    font = (
        "/Subtype/Type3/FontMatrix[.001 0 0 .001 0 0]/FontBBox[0 0 400 600]"
        "/FirstChar 0/LastChar 127"
        f"/Widths[{'500 ' * 128}]/CharProcs<<{''.join(f'/a{n} {glyph} 0 R' for n in codes)}>>"
        f"/Encoding<</Differences[{''.join(f'{n}/a{n} ' for n in codes)}]>>"
    )
    text = r"/T 10 Tf [(\014nal) -400 (\015ood)] TJ"
    assert drawn(pdf, text, T=font).body()[-1] == "final flood"
