"""Builds small files, and reads them in this process."""

import base64
import io
import zipfile

from PIL import Image, ImageDraw

from benchmarks.same_document import NAMESPACES
from pagemill.formats.reader import ReadOptions


def parts(reader, data, ocr="off"):
    options = ReadOptions(ocr, 150, 2000)
    opened = reader(io.BytesIO(data), options)
    return [opened.read_part(number + 1, options) for number in range(opened.part_count)]


def shown(part):
    return [(block.kind, block.text) for block in part.blocks if not block.hidden]


def texts(part):
    return [text for _, text in shown(part)]


def hidden(part):
    return [block.text for block in part.blocks if block.hidden]


def cells(part):
    (table,) = [block for block in part.blocks if block.cells]
    return [(c.row, c.column, c.row_span, c.column_span, c.text) for c in table.cells if c.text]


def png(words="A SIGN"):
    image, file = Image.new("RGB", (400, 200), "white"), io.BytesIO()
    ImageDraw.Draw(image).text((20, 80), words, fill="black", font_size=40)
    image.save(file, "PNG")
    return file.getvalue()


def flat(kind, body, styles="", automatic="", pages=""):
    """A flat OpenDocument file. As `content.xml`, it is also its own `styles.xml`."""
    return (
        f'<?xml version="1.0" encoding="UTF-8"?><office:document {NAMESPACES} office:version="1.3" '
        f'office:mimetype="application/vnd.oasis.opendocument.{kind}">'
        f"<office:styles>{styles}</office:styles>"
        f"<office:automatic-styles>{automatic}</office:automatic-styles>"
        f"<office:master-styles>{pages}</office:master-styles>"
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>"
    )


def package(content, others=()):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in {"content.xml": content, **dict(others)}.items():
            archive.writestr(name, data)
    return file.getvalue()


def style(name, family, properties, of="text"):
    return (
        f'<style:style style:name="{name}" style:family="{family}">'
        f"<style:{of}-properties {properties}/></style:style>"
    )


def p(text, style=""):
    return (
        f'<text:p text:style-name="{style}">{text}</text:p>'
        if style
        else f"<text:p>{text}</text:p>"
    )


def span(style, text):
    return f'<text:span text:style-name="{style}">{text}</text:span>'


def listed(*items, attributes=""):
    inner = "".join(f"<text:list-item>{item}</text:list-item>" for item in items)
    return f"<text:list {attributes}>{inner}</text:list>"


def cell(content, attributes=""):
    return f"<table:table-cell {attributes}>{content}</table:table-cell>"


def table(*rows):
    columns = f'<table:table-column table:number-columns-repeated="{len(rows[0])}"/>'
    xml = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
    return f"<table:table>{columns}{xml}</table:table>"


def frame(content, attributes='text:anchor-type="as-char"'):
    return f'<draw:frame {attributes} svg:width="8cm" svg:height="4cm">{content}</draw:frame>'


def image(words="A SIGN"):
    data = base64.b64encode(png(words)).decode()
    return f"<draw:image><office:binary-data>{data}</office:binary-data></draw:image>"


COVERED = "<table:covered-table-cell/>"
WIDE, TALL = 'table:number-columns-spanned="2"', 'table:number-rows-spanned="2"'
