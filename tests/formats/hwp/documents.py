"""Builds small 한글 documents. python-hwpx saves the same parts as HWP 5."""

import io
import zipfile

from hwpx.hwp5.writer import write_hwp5

from pagemill.config import Limits
from pagemill.formats.hwp.hwp5 import HwpReader
from pagemill.formats.hwp.hwpx import HwpxReader
from pagemill.formats.reader import ReadOptions

NAMESPACES = " ".join(
    f'xmlns:{prefix}="http://www.hancom.co.kr/hwpml/2011/{name}"'
    for prefix, name in {"hp": "paragraph", "hh": "head", "hs": "section", "hc": "core"}.items()
)
PLAIN, BOLD, LARGE, WHITE, TINY, STRUCK, NOT_STRUCK, RAISED, SHADOWED = range(9)  # characters
BODY, OUTLINE_1, OUTLINE_2, NUMBER_1, NUMBER_2, BULLET, OTHER_LIST = range(7)  # paragraphs
NO_FILL, NAVY = 1, 2

_CHARACTERS = [
    (1000, "#000000", ""),
    (1000, "#000000", "<hh:bold/>"),
    (1600, "#000000", ""),
    (1000, "#FFFFFF", ""),
    (100, "#000000", ""),
    (1000, "#000000", '<hh:strikeout shape="SOLID" color="#000000"/>'),
    (1000, "#000000", '<hh:strikeout shape="3D" color="#000000"/>'),
    (1000, "#000000", "<hh:supscript/>"),
    (1000, "#FFFFFF", '<hh:shadow type="DROP" color="#000000" offsetX="10" offsetY="10"/>'),
]
_HEADS = [("NONE", 0, 0), ("OUTLINE", 0, 0), ("OUTLINE", 0, 1), ("NUMBER", 2, 0), ("NUMBER", 2, 1)]
_HEADS += [("BULLET", 1, 0), ("NUMBER", 3, 0)]
_NUMBERINGS = [
    [("제^1장", "DIGIT", 1), ("^1.^2", "DIGIT", 1)],
    [("^1.", "DIGIT", 1), ("^2.", "HANGUL_SYLLABLE", 1)],
    [("^1", "CIRCLED_DIGIT", 3)],
]


def _header():
    characters = "".join(
        f'<hh:charPr id="{n}" height="{size}" textColor="{colour}" shadeColor="none">'
        f'<hh:relSz hangul="100"/>{more}</hh:charPr>'
        for n, (size, colour, more) in enumerate(_CHARACTERS)
    )
    paragraphs = "".join(
        f'<hh:paraPr id="{n}"><hh:heading type="{kind}" idRef="{key}" level="{level}"/></hh:paraPr>'
        for n, (kind, key, level) in enumerate(_HEADS)
    )
    numberings = "".join(
        f'<hh:numbering id="{n}" start="1">'
        + "".join(
            f'<hh:paraHead start="{start}" level="{level}" numFormat="{form}">{text}</hh:paraHead>'
            for level, (text, form, start) in enumerate(levels, 1)
        )
        + "</hh:numbering>"
        for n, levels in enumerate(_NUMBERINGS, 1)
    )
    return (
        f'<hh:head {NAMESPACES}><hh:refList><hh:borderFills><hh:borderFill id="1"/>'
        '<hh:borderFill id="2"><hc:fillBrush><hc:winBrush faceColor="#000080" alpha="0"/>'
        "</hc:fillBrush></hh:borderFill></hh:borderFills>"
        f"<hh:charProperties>{characters}</hh:charProperties>"
        f"<hh:numberings>{numberings}</hh:numberings>"
        '<hh:bullets><hh:bullet id="1" char="\uf06c"/></hh:bullets>'
        f"<hh:paraProperties>{paragraphs}</hh:paraProperties>"
        '<hh:styles><hh:style id="0" type="PARA" name="바탕글"/>'
        '<hh:style id="1" type="PARA" name="개요 1"/></hh:styles></hh:refList></hh:head>'
    )


def run(content, shape=PLAIN):
    inner = content if content.startswith("<") else f"<hp:t>{content}</hp:t>"
    return f'<hp:run charPrIDRef="{shape}">{inner}</hp:run>'


def p(*runs, shape=BODY, style=0):
    inner = "".join(each if each.startswith("<hp:run") else run(each) for each in runs)
    return f'<hp:p paraPrIDRef="{shape}" styleIDRef="{style}">{inner}</hp:p>'


def sub_list(content):
    return f"<hp:subList>{content if content.startswith('<hp:p ') else p(content)}</hp:subList>"


def control(name, content, attributes=""):
    return f"<hp:ctrl><hp:{name} {attributes}>{sub_list(content)}</hp:{name}></hp:ctrl>"


def field(kind, text, body="", **parameters):
    listed = "".join(
        f'<hp:stringParam name="{name}">{value}</hp:stringParam>'
        for name, value in parameters.items()
    )
    return (
        f'<hp:ctrl><hp:fieldBegin id="7" type="{kind}"><hp:parameters>{listed}</hp:parameters>'
        f"{body and sub_list(body)}</hp:fieldBegin></hp:ctrl><hp:t>{text}</hp:t>"
        '<hp:ctrl><hp:fieldEnd beginIDRef="7"/></hp:ctrl>'
    )


def cell(row, column, content, across=1, fill=NO_FILL):
    return (
        f'<hp:tc borderFillIDRef="{fill}">{sub_list(content)}'
        f'<hp:cellAddr colAddr="{column}" rowAddr="{row}"/>'
        f'<hp:cellSpan colSpan="{across}" rowSpan="1"/></hp:tc>'
    )


def table(*rows, caption=""):
    """A row is a list of cells, or of their contents."""
    written = "".join(
        "<hp:tr>"
        + "".join(c if c.startswith("<hp:tc") else cell(r, n, c) for n, c in enumerate(row))
        + "</hp:tr>"
        for r, row in enumerate(rows)
    )
    above = caption and f'<hp:caption side="TOP">{sub_list(caption)}</hp:caption>'
    counts = f'rowCnt="{len(rows)}" colCnt="{max(map(len, rows))}"'
    return f'<hp:tbl {counts}><hp:pos treatAsChar="1"/>{above}{written}</hp:tbl>'


def box(text, *, inline=False, top=0, wrap="SQUARE"):
    return (
        f'<hp:rect textWrap="{wrap}"><hp:renderingInfo><hc:transMatrix e1="1" e5="1" e6="{top}"/>'
        f"</hp:renderingInfo><hp:drawText>{sub_list(text)}</hp:drawText>"
        f'<hp:pos treatAsChar="{int(inline)}" vertRelTo="PARA" vertOffset="{top}"/></hp:rect>'
    )


def parts(*sections, extra=()):
    settings = run('<hp:secPr outlineShapeIDRef="1"/>')
    files = {"Contents/header.xml": _header()}
    for n, body in enumerate(sections):
        files[f"Contents/section{n}.xml"] = f"<hs:sec {NAMESPACES}>{p(settings)}{body}</hs:sec>"
    files |= dict(extra)
    ids = {name: name.rpartition("/")[2].partition(".")[0] for name in files}
    items = "".join(f'<opf:item id="{key}" href="{name}"/>' for name, key in ids.items())
    spine = "".join(f'<opf:itemref idref="section{n}"/>' for n in range(len(sections)))
    files["Contents/content.hpf"] = (
        '<opf:package xmlns:opf="http://www.idpf.org/2007/opf/">'
        f"<opf:manifest>{items}</opf:manifest><opf:spine>{spine}</opf:spine></opf:package>"
    )
    files = {"mimetype": "application/hwp+zip"} | files
    return {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}


def hwpx(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, data in files.items():
            writer.writestr(name, data)
    return archive.getvalue()


def hwp(files):
    return write_hwp5(files)


def content_of(data, ocr="off", **limits):
    options = ReadOptions(ocr, 150, 2000, limits=Limits(**limits))
    reader = HwpxReader if data.startswith(b"PK") else HwpReader
    return reader(io.BytesIO(data), options).read_part(1, options)
