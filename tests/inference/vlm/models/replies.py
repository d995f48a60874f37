"""Hand-written replies in each model's format, and short ways to parse them."""

import re

import pytest
from PIL import Image, ImageDraw

from pagemill.config import EngineSettings
from pagemill.inference.vlm.adapter import Task
from pagemill.inference.vlm.models import find_adapter
from pagemill.inference.vlm.replies.faults import BadReplyError
from tests.samples import ROOT

DOCTAGS = (
    "<doctag><page_header><loc_50><loc_10><loc_450><loc_20>Annual report</page_header>\n"
    "<title><loc_50><loc_30><loc_450><loc_50>Wind</title>\n"
    "<section_header_level_1><loc_50><loc_60><loc_200><loc_70>Sales</section_header_level_1>\n"
    "<text><loc_50><loc_75><loc_450><loc_100>P < 0.05 for <Table 1></text>\n"
    "<unordered_list><list_item><loc_60><loc_105><loc_200><loc_110>· Costs</list_item>\n"
    "<ordered_list><list_item><loc_70><loc_112><loc_200><loc_118>Gears</list_item>\n"
    "</ordered_list></unordered_list>\n"
    "<otsl><loc_50><loc_160><loc_350><loc_200><ched>Units<lcel><nl><fcel>120<ecel><nl>"
    "<caption><loc_50><loc_145><loc_130><loc_155>Table 1: Units</caption></otsl>\n"
    "<formula><loc_50><loc_210><loc_200><loc_220>x ^ { 2 }</formula>\n"
    "<picture><loc_50><loc_230><loc_200><loc_300><logo></picture>\n"
    "<code><loc_50><loc_310><loc_200><loc_330><_Python_>if a:\n    b()</code>\n"
    "<page_footer><loc_240><loc_480><loc_260><loc_490>7</page_footer>\n</doctag>"
)
TABLE = '<table><tr><td colspan="2">Units</td></tr><tr><td>120</td><td>a &lt; b</td></tr></table>'
LABELLED = [
    ("header", "100, 20, 900, 40", "Annual report"),
    ("title", "100, 60, 900, 100", "2.1 Wind"),
    ("text", "100, 120, 900, 200", r"Power grows as \( v^3 \), at $5 to $6."),
    ("image", "100, 220, 900, 400", ""),
    ("table", "100, 420, 900, 600", TABLE),
    ("equation", "100, 620, 900, 660", r"\[ P = k v^3 \]"),
    ("text", "100, 700, 900, 800", "• Costs\n• Demand"),
    ("page_number", "480, 950, 520, 970", "7"),
]
HPD = "\n".join(
    f"<BLOCK>{label} [{box}]" + (f"<CHILD>{text}" if text else "") for label, box, text in LABELLED
)
UNLIMITED = "\n".join(f"<|det|>{label} [{box}]<|/det|>{text}" for label, box, text in LABELLED)
CHANDRA = (
    '<div data-bbox="100 20 900 40" data-label="Page-Header"><p>Annual report</p></div>\n'
    '<div data-bbox="100 60 900 100" data-label="Section-Header"><h2>Wind</h2></div>'
    '<div data-bbox="100 120 900 200" data-label="Text"><p>If <math>a<b</math>,\n<b>add</b>'
    " 10<sup>3</sup><br/>now</p></div>"
    '<div data-bbox="100 220 900 400" data-label="Figure"><img alt="A > B"/><p>Two masts</p></div>'
    f'<div data-bbox="100 420 900 600" data-label="Table">{TABLE}</div>'
    '<div data-bbox="100 620 900 660" data-label="Equation-Block">'
    '<math display="block">P = k v^3</math></div>'
    '<div data-bbox="100 700 900 800" data-label="List-Group">'
    "<ul><li>• Costs<ol><li>Gears</li><li>(b) Masts</li></ol></li></ul></div>"
)
OTSL = r"<fcel>Region<fcel>Units<lcel><nl><ucel><fcel>\(x^2\)<ecel><nl><fcel>N<fcel>1<fcel>2<nl>"


def spot(text, *corners):
    return text + "".join(f"<|LOC_{corner}|>" for corner in corners)


SPOTS = "\n".join(
    [
        spot("EXIT", 100, 210, 400, 200, 410, 290, 90, 300),
        spot("Gate 4", 500, 500, 900, 500, 900, 600, 500, 600),
    ]
)


def printed(size=(120, 80)):
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).text((2, 2), "Wind power", fill="black")
    return image


def request(name, task=Task.PAGE, images=None, faults=(), **options):
    return find_adapter(name).request(
        images or [printed()], task, EngineSettings(**options), faults
    )


def parse(name, text, task=Task.PAGE, images=None, finish="stop", **options):
    """The blocks of each image. A parser needs no prompt, and so no extra, but for PaddleOCR-VL."""
    asker = "granite-docling" if name == "chandra" else name
    return find_adapter(name).parse(text, finish, request(asker, task, images, **options))


def read(name, text, task=Task.PAGE, **options):
    [blocks] = parse(name, text, task, **options)
    return blocks


def fault(name, text, task=Task.PAGE, **options):
    with pytest.raises(BadReplyError) as raised:
        parse(name, text, task, **options)
    return raised.value.reason


def outline(blocks):
    return [(block.kind, block.text, *filter(None, [block.level])) for block in blocks]


def layout(table):
    return [(c.row, c.column, c.text, c.row_span, c.column_span) for c in table.cells]


def formulas(block):
    texts = {None: block.text} | dict(enumerate(cell.text for cell in block.cells))
    return [texts[span.cell][span.start : span.end] for span in block.spans]


def from_article(name, pattern):
    path = ROOT.parent / "shared" / "seeds" / f"{name}.txt"
    if not path.exists():
        pytest.skip("the article is not here")
    return re.search(pattern, path.read_text(encoding="utf-8"), re.M)[0]
