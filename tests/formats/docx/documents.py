"""Builds small Word files from markup, and reads them in this process."""

import io
import zipfile

from pagemill.config import Limits
from pagemill.formats.docx.reader import DocxReader
from pagemill.formats.reader import ReadOptions

OOXML, OFFICE = "http://schemas.openxmlformats.org", "http://schemas.microsoft.com/office"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="{name}"'
    for prefix, name in {
        "w": f"{OOXML}/wordprocessingml/2006/main",
        "r": f"{OOXML}/officeDocument/2006/relationships",
        "m": f"{OOXML}/officeDocument/2006/math",
        "mc": f"{OOXML}/markup-compatibility/2006",
        "wp": f"{OOXML}/drawingml/2006/wordprocessingDrawing",
        "a": f"{OOXML}/drawingml/2006/main",
        "pic": f"{OOXML}/drawingml/2006/picture",
        "c": f"{OOXML}/drawingml/2006/chart",
        "dgm": f"{OOXML}/drawingml/2006/diagram",
        "w14": f"{OFFICE}/word/2010/wordml",
        "wps": f"{OFFICE}/word/2010/wordprocessingShape",
        "wpg": f"{OFFICE}/word/2010/wordprocessingGroup",
        "v": "urn:schemas-microsoft-com:vml",
    }.items()
)


def xml(root, inner):
    return f"<{root} {NAMESPACES}>{inner}</{root}>"


def relationships(rows):
    rows = "".join(
        f'<Relationship Id="{id}" Type="{OOXML}/officeDocument/2006/relationships/{kind}" '
        f'Target="{target}" TargetMode="{"External" if "://" in target else "Internal"}"/>'
        for id, kind, target in rows
    )
    return f'<Relationships xmlns="{OOXML}/package/2006/relationships">{rows}</Relationships>'


def docx(body, parts=(), before="", edit=lambda text: text, **sides):
    """`parts` are (id, kind, target, content); `sides` are the contents of `styles` and so on."""
    parts = [*parts, *((k, k, f"{k}.xml", xml(f"w:{k}", v)) for k, v in sides.items())]
    files = {f"word/{target}": content for _, _, target, content in parts if content is not None}
    files["_rels/.rels"] = relationships([("main", "officeDocument", "word/document.xml")])
    files["word/document.xml"] = xml("w:document", f"{before}<w:body>{body}</w:body>")
    files.setdefault("word/_rels/document.xml.rels", relationships(row[:3] for row in parts))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, edit(content) if isinstance(content, str) else content)
    return file.getvalue()


def content(data, ocr="off", **limits):
    options = ReadOptions(ocr, 200, 2000, limits=Limits(**limits))
    return DocxReader(io.BytesIO(data), options).read_part(1, options)


def blocks(body, parts=(), **more):
    found = content(docx(body, parts, **more))
    assert found.omitted is None
    return found.blocks


def texts(body, parts=(), **more):
    return [block.text for block in blocks(body, parts, **more) if not block.hidden]


def outline(body, parts=(), **more):
    return [(block.kind, block.level, block.text) for block in blocks(body, parts, **more)]


def val(**values):
    return "".join(f'<w:{name} w:val="{value}"/>' for name, value in values.items())


def r(text, font=""):
    inner = text if text.startswith("<") else f'<w:t xml:space="preserve">{text}</w:t>'
    return f"<w:r><w:rPr>{font}</w:rPr>{inner}</w:r>"


def p(inner="", format="", style=None):
    inner = inner if inner.startswith("<") or not inner else r(inner)
    return f"<w:p><w:pPr>{val(pStyle=style) if style else ''}{format}</w:pPr>{inner}</w:p>"


def style(id, name=None, base=None, format="", font="", type="paragraph", more=""):
    names = val(name=name or id) + (val(basedOn=base) if base else "")
    properties = f"<w:pPr>{format}</w:pPr><w:rPr>{font}</w:rPr>{more}"
    return f'<w:style w:type="{type}" w:styleId="{id}">{names}{properties}</w:style>'


def shd(fill):
    return f'<w:shd w:val="clear" w:color="auto" w:fill="{fill}"/>'


def tc(inner="", format=""):
    return f"<w:tc><w:tcPr>{format}</w:tcPr>{inner if inner.startswith('<') else p(inner)}</w:tc>"


def tr(*cells, format=""):
    cells = "".join(cell if cell.startswith("<") else tc(cell) for cell in cells)
    return f"<w:tr><w:trPr>{format}</w:trPr>{cells}</w:tr>"


def tbl(*rows, format=""):
    return f"<w:tbl><w:tblPr>{format}</w:tblPr>{''.join(rows)}</w:tbl>"


def mark(type, inner=""):
    return r(f'<w:fldChar w:fldCharType="{type}">{inner}</w:fldChar>')


def code(text):
    return r(f"<w:instrText>{text}</w:instrText>")


def field(instruction, result=None, form=""):
    shown = "" if result is None else mark("separate") + result
    return mark("begin", f"<w:ffData>{form}</w:ffData>") + code(instruction) + shown + mark("end")


def lvl(index, pattern, format="decimal", more="", start=1):
    settings = val(start=start, numFmt=format, lvlText=pattern)
    return f'<w:lvl w:ilvl="{index}">{settings}{more}</w:lvl>'


def abstract(id, *levels):
    return f'<w:abstractNum w:abstractNumId="{id}">{"".join(levels)}</w:abstractNum>'


def num(id, of, more=""):
    return f'<w:num w:numId="{id}">{val(abstractNumId=of)}{more}</w:num>'


def item(inner, level=0, list=1, format=""):
    return p(inner, f"<w:numPr>{val(ilvl=level, numId=list)}</w:numPr>{format}")


def drawing(graphic, properties="", frame="inline", more=""):
    size = '<wp:extent cx="2540000" cy="1270000"/>'
    data = f"<a:graphic><a:graphicData>{graphic}</a:graphicData></a:graphic>"
    inner = f"{size}{more}<wp:docPr {properties}/>{data}"
    return r(f"<w:drawing><wp:{frame}>{inner}</wp:{frame}></w:drawing>")


def box(inner, fill=None):
    paint = f'<a:solidFill><a:srgbClr val="{fill}"/></a:solidFill>' if fill else "<a:noFill/>"
    text = f"<wps:txbx><w:txbxContent>{inner}</w:txbxContent></wps:txbx>"
    return f"<wps:wsp><wps:spPr>{paint}</wps:spPr>{text}</wps:wsp>"
