"""What a slide's audience does not see, and what only looks as if it might be so."""

import io

import pytest
from PIL import Image
from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.util import Pt

from tests.decks import NAMESPACES, add, attach, group, pages, pic, rezipped, run, sent, shape, xml
from tests.samples import encoded, saved

SECRET = "Floor price 480"
FRAME, LINE = (100, 200, 400, 200), (104, 203, 150, 26)


def solid(colour, inner="", tag="a:solidFill"):
    kind = "srgbClr" if colour.isupper() or colour.isdigit() else "schemeClr"
    return f'<{tag}><a:{kind} val="{colour}">{inner}</a:{kind}></{tag}>'


BLACK, WHITE, NAVY = map(solid, ("000000", "FFFFFF", "001A66"))
SHEER = solid("000000", '<a:alpha val="40000"/>')


def text(inner="", attributes="", **options):
    return shape(run(SECRET, attributes, inner), **{"box": FRAME} | options)


def patch(fill=BLACK, box=LINE, **options):
    return shape(box=box, fill=fill, **options)


def picture(slide, colour, **options):
    data = encoded(Image.new("RGBA", (200, 100), colour), "PNG")
    return pic(attach(slide, "media/patch.png", data), **{"box": FRAME} | options)


def dark(slide):
    slide.background.fill.solid()
    slide.background.fill.fore_color.rgb = RGBColor(0, 0x1A, 0x66)
    return ()


def animated(slide):
    slide.element.append(xml('<p:timing><p:spTgt spid="9"/></p:timing>'))
    return ()


def on_master(slide, *shapes):
    add(slide.slide_layout.slide_master, *shapes)
    return ()


def preset(name, adjustment=None):
    guide = f'<a:gd name="adj" fmla="val {adjustment}"/>' if adjustment else ""
    return f'<a:prstGeom prst="{name}"><a:avLst>{guide}</a:avLst></a:prstGeom>'


def freeform(*rings):
    steps = "".join(
        "".join(
            f'<a:{step}><a:pt x="{x}" y="{y}"/></a:{step}>'
            for n, (x, y) in enumerate(ring)
            for step in ["lnTo" if n else "moveTo"]
        )
        + "<a:close/>"
        for ring in rings
    )
    return f'<a:custGeom><a:pathLst><a:path w="10" h="10">{steps}</a:path></a:pathLst></a:custGeom>'


def square(low, high):
    return (low, low), (high, low), (high, high), (low, high)


def line(inner=BLACK, y=215):
    return patch(f'{preset("line")}<a:ln w="400000">{inner}</a:ln>', (90, y, 400, 0))


def under_table(slide, style=None):
    add(slide, text())
    table = slide.shapes.add_table(2, 2, Pt(80), Pt(170), Pt(500), Pt(120))
    if style:
        next(table.element.iter("{*}tableStyleId")).text = style
    return ()


AROUND = (0, 115, 360, 200)  # the text is in its middle
SOLID_SHAPES = ["snip1Rect", "wedgeRectCallout", "homePlate", "cloud", "diamond", "leftArrow"]
HIDDEN = {
    **{
        f"under a {n}": lambda s, n=n: [text(), patch(preset(n) + BLACK, AROUND)]
        for n in SOLID_SHAPES
    },
    "under a freeform": lambda s: [text(), patch(freeform(square(0, 10)) + BLACK)],
    "under a thick line": lambda s: [text(), line()],
    "under a table": under_table,
    "white on a white picture": lambda s: [picture(s, "white"), text(WHITE)],
    "under a box": lambda s: [text(), patch(box=FRAME)],
    "under a box on its line only": lambda s: [text(), patch()],
    "under a box in a group": lambda s: [text(), group(patch(WHITE))],
    "under two boxes": lambda s: [
        text(),
        patch(box=(100, 200, 60, 40)),
        patch(box=(160, 200, 99, 40)),
    ],
    "under a picture": lambda s: [text(), picture(s, "red")],
    "white": lambda s: [text(WHITE)],
    "nearly white": lambda s: [text(solid("FAFAFA"))],
    "the theme's background": lambda s: [text(solid("bg1"))],
    "lightened to white": lambda s: [
        text(solid("tx1", '<a:lumMod val="0"/><a:lumOff val="100000"/>'))
    ],
    "its shape's colour": lambda s: [text(fill=BLACK)],
    "the colour of a box under it": lambda s: [patch(NAVY, FRAME), text(NAVY)],
    "the slide's colour": lambda s: [*dark(s), text(NAVY)],
    "highlighted in black": lambda s: [text(solid("000000", tag="a:highlight"))],
    "with no fill": lambda s: [text("<a:noFill/>")],
    "clear": lambda s: [text(solid("000000", '<a:alpha val="0"/>'))],
    "one point": lambda s: [text(attributes='sz="100"')],
    "at the slide's edge": lambda s: [text(box=(720, 200, 200, 50))],
    "pushed off the slide": lambda s: [shape(*["<a:br/>"] * 20, SECRET, box=FRAME)],
}
SEEN = {
    "beside a triangle's tip": lambda s: [text(), patch(preset("triangle") + BLACK, FRAME)],
    "low in a triangle, below another": lambda s: [
        text(fill=preset("triangle")),
        patch(preset("triangle") + BLACK, (0, 100, 400, 150)),
    ],
    "in a corner that is cut off": lambda s: [
        text(),
        patch(preset("plus", 45000) + BLACK, (100, 200, 400, 340)),
    ],
    "in a freeform's hole": lambda s: [
        text(),
        patch(freeform(square(0, 10), square(1, 9)) + BLACK, AROUND),
    ],
    "under a highlighter's line": lambda s: [text(), line(SHEER)],
    "above a thick line": lambda s: [text(), line(y=245)],
    "under a table with no fill": lambda s: under_table(
        s, "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"
    ),
    "under a table of an unknown style": lambda s: under_table(s, "{0}"),
    "on a box": lambda s: [patch(solid("EEEEEE")), text()],
    "beside a box in its frame": lambda s: [text(), patch(box=(100, 260, 400, 140))],
    "under a sheer box": lambda s: [text(), patch(SHEER, FRAME)],
    "under a box with no fill": lambda s: [text(), patch("<a:noFill/>", FRAME)],
    "under a hidden box": lambda s: [text(), patch(properties='hidden="1"')],
    "under a box that comes or goes": lambda s: [*animated(s), text(), patch()],
    "inside a frame": lambda s: [
        text(),
        patch(f'<a:prstGeom prst="frame"/>{BLACK}', (50, 150, 500, 300)),
    ],
    "under a clear picture": lambda s: [text(), picture(s, (0, 0, 0, 0))],
    "under a faded picture": lambda s: [
        text(),
        picture(s, "red", blip='<a:alphaModFix amt="30000"/>'),
    ],
    "white on its shape": lambda s: [text(WHITE, fill=NAVY)],
    "white on a box": lambda s: [patch(NAVY), text(WHITE)],
    "white on a sheer box": lambda s: [patch(SHEER), text(WHITE)],
    "white on a picture": lambda s: [picture(s, "navy"), text(WHITE)],
    "white on the slide": lambda s: [*dark(s), text(WHITE)],
    "white on the master's band": lambda s: [*on_master(s, patch(NAVY, FRAME)), text(WHITE)],
    "only an outline": lambda s: [text(f"<a:ln>{BLACK}</a:ln><a:noFill/>")],
    "pale": lambda s: [text(solid("D9D9D9"))],
    "small": lambda s: [text(attributes='sz="400"')],
}


def blank(layout=6):
    deck = Presentation()
    return deck, deck.slides.add_slide(deck.slide_layouts[layout])


def parted(deck):
    blocks = [block for block in pages(deck, "off")[-1].blocks if block.text]
    return [b.text for b in blocks if not b.hidden], [b.text for b in blocks if b.hidden]


@pytest.mark.parametrize("how", HIDDEN)
def test_text_that_is_not_seen_is_a_hidden_block(how):
    deck, slide = blank()
    add(slide, *HIDDEN[how](slide))
    assert parted(deck) == ([], [SECRET])


@pytest.mark.parametrize("how", SEEN)
def test_text_that_is_seen_is_not_hidden(how):
    deck, slide = blank()
    add(slide, *SEEN[how](slide))
    assert parted(deck) == ([SECRET], [])


def test_part_of_a_paragraph_and_one_line_of_several():
    deck, slide = blank()
    mixed = run("A berth costs ") + run("480 or ", inner=WHITE) + run("525 euros")
    add(slide, shape(mixed, SECRET, "Ask at the quay", box=FRAME), patch(box=(100, 226, 300, 22)))
    assert parted(deck) == (["A berth costs 525 euros", "Ask at the quay"], ["480 or", SECRET])


def test_cells_of_a_table():
    deck, slide = blank()
    table = slide.shapes.add_table(3, 2, Pt(100), Pt(100), Pt(400), Pt(120)).table
    for index, words in enumerate(["Berth", "Fee", "North", "480", "South", "310"]):
        table.cell(*divmod(index, 2)).text = words
    table.cell(2, 1).fill.solid()
    table.cell(2, 1).fill.fore_color.rgb = RGBColor(0, 0, 0)
    table.cell(2, 1).text_frame.paragraphs[0].runs[0].font.color.rgb = RGBColor(0, 0, 0)
    add(slide, patch(box=(300, 140, 200, 40)))
    assert parted(deck) == (["Berth | Fee\nNorth |\nSouth |"], ["480", "310"])


def table_of(slide, *words):
    table = slide.shapes.add_table(2, 2, Pt(100), Pt(100), Pt(400), Pt(80)).table
    for index, word in enumerate(words):
        cell = table.cell(*divmod(index, 2))
        cell.text = word
        if index % 2:
            cell.fill.solid()
            cell.fill.fore_color.rgb = RGBColor(0, 0, 0)
    return table


def test_a_black_cell_hides_the_default_styles_black_text_and_not_its_white_header():
    deck, slide = blank()
    table_of(slide, "Berth", "Fee", "North", "480")
    assert parted(deck) == (["Berth | Fee\nNorth |"], ["480"])


def test_a_tables_style_is_read_from_the_deck():
    deck, slide = blank()
    table_of(slide, "Berth", "Fee", "North", "480")
    style = (
        '<a:tblStyle styleId="{5C22544A-7EE6-4342-B048-85BDC9FD1C3A}">'
        '<a:wholeTbl><a:tcTxStyle><a:srgbClr val="FF0000"/></a:tcTxStyle></a:wholeTbl>'
        '<a:firstRow><a:tcTxStyle><a:schemeClr val="dk1"/></a:tcTxStyle></a:firstRow></a:tblStyle>'
    )
    styles = f"<a:tblStyleLst {NAMESPACES}>{style}</a:tblStyleLst>".encode()
    data = rezipped(saved(deck), lambda name, old: styles if "tableStyles" in name else old)
    assert parted(data) == (["Berth |\nNorth | 480"], ["Fee"])


BEFORE = "The harbour office has decided that the floor price is "


@pytest.mark.parametrize(
    ("face", "start", "width"),  # of `480`, measured in fonts of the same widths
    [("Arial", 420.0, 30.0), ("Calibri", 388.2, 27.4), ("Unknown Sans", 432.6, 30.9)],
)
def test_a_patch_on_a_short_word_far_along_its_line(face, start, width):
    deck, slide = blank()
    words = run(f"{BEFORE}480 euros this year", inner=f'<a:latin typeface="{face}"/>')
    cover = patch(box=(47.2 + start - 2, 203, width + 4, 24))
    add(slide, shape(words, box=(40, 200, 660, 40)), cover)
    assert parted(deck) == ([f"{BEFORE}euros this year"], ["480"])


def test_a_patch_on_part_of_a_word_and_one_in_a_gap():
    deck, slide = blank()
    words = shape("Card 4111-2222-3333-4444", f"Press{' ' * 8}to go on", box=FRAME)
    add(slide, words, patch(box=(145, 203, 83, 22)), patch(box=(148, 226, 26, 22)))
    assert parted(deck) == (["Card 3333-4444", "Press to go on"], ["4111-2222-"])


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("covered", [False, True])
def test_alt_text_is_hidden_with_its_shape(grouped, covered):
    deck, slide = blank()
    owner = slide.shapes.add_group_shape() if grouped else slide
    drawn = owner.shapes.add_shape(1, *map(Pt, LINE))
    (owner if grouped else drawn).element[0][0].set("descr", SECRET)
    add(slide, patch(box=FRAME if covered else (100, 200, 80, 80)))
    assert parted(deck) == (([], [SECRET]) if covered else ([SECRET], []))


def test_an_empty_placeholder_covers_nothing():
    deck, slide = blank(1)
    add(slide, text())
    empty = slide.placeholders[1]
    empty.fill.solid()
    empty.fill.fore_color.rgb = RGBColor(0, 0, 0)
    slide.element.cSld.spTree.append(empty.element)
    assert parted(deck) == ([SECRET], [])


def test_lines_far_below_the_slide_are_hidden():
    deck, slide = blank()
    lines = [f"Line{number}" for number in range(40)]
    add(slide, shape(*lines, box=FRAME))
    assert parted(deck) == (lines[:17], lines[17:])


@pytest.mark.parametrize("how", ["hidden", "off the slide", "covered"])
def test_a_title_that_is_not_seen_is_hidden_and_the_slide_still_begins_a_section(how):
    deck, _ = blank()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    title = slide.shapes.title
    title.text = SECRET
    if how == "hidden":
        title.element[0][0].set("hidden", "1")
    elif how == "covered":  # in the theme's own style
        slide.shapes.add_shape(1, title.left, title.top, title.width, title.height)
    else:
        title.left, title.top, title.width, title.height = 0, Pt(-200), Pt(400), Pt(100)
    found = [(b.kind, b.text, b.hidden) for b in pages(deck)[1].blocks]
    assert found == [("heading", "", False), ("heading", SECRET, True)]


def stripes(slide):
    image = Image.linear_gradient("L").resize((400, 200))
    return pic(attach(slide, "media/stripes.png", encoded(image, "PNG")), box=FRAME)


def test_a_covered_picture_is_hidden():
    deck, slide = blank()
    add(slide, stripes(slide), patch(box=FRAME))
    (page,) = pages(deck)
    assert [item.hidden for item in (*page.blocks, *page.ocr_regions)] == [True, True]


def test_the_covered_part_of_a_picture_is_neither_read_nor_kept():
    deck, slide = blank()
    add(slide, stripes(slide), patch(box=(100, 200, 200, 100)))
    (page,) = pages(deck, images=True)
    (image,), (file,) = sent(page), page.files
    for each in (image, Image.open(io.BytesIO(file.data))):
        assert each.convert("L").crop((0, 0, 200, 100)).getextrema() == (255, 255)
        assert each.convert("L").crop((202, 0, 400, 100)).getextrema()[1] < 130
