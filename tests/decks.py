"""Makes decks out of XML, for what python-pptx cannot write, and reads them in this process."""

import io
import struct
import zipfile

from lxml import etree
from PIL import Image
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI
from pptx.util import Pt

from pagemill.formats.pptx.reader import DeckReader
from pagemill.formats.reader import ReadOptions
from tests.samples import encoded, saved

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="{url}"'
    for prefix, url in {
        "a": "http://schemas.openxmlformats.org/drawingml/2006/main",
        "p": "http://schemas.openxmlformats.org/presentationml/2006/main",
        "r": f"{OFFICE}/relationships",
        "m": f"{OFFICE}/math",
        "mc": "http://schemas.openxmlformats.org/markup-compatibility/2006",
        "x": "urn:any-other",
    }.items()
)


def xml(text):
    return etree.fromstring(f"<root {NAMESPACES}>{text}</root>")[0]


def add(slide, *shapes):
    slide.element.cSld.spTree.extend(map(xml, shapes))


def attach(owner, name, data, kind="image"):
    """A new part under /ppt/; returns the id of the link to it."""
    data = etree.tostring(xml(data)) if isinstance(data, str) else data
    owner = getattr(owner, "part", owner)
    part = Part(PackURI(f"/ppt/{name}"), "application/octet-stream", owner.package, data)
    return owner.relate_to(part, f"{OFFICE}/relationships/{kind}")


def frame(box=(100, 200, 200, 100), turn="", inner="", tag="a:xfrm"):
    """In points, on a slide of 720 by 540."""
    x, y, width, height = map(Pt, box)
    return (
        f'<{tag} {turn}><a:off x="{x}" y="{y}"/><a:ext cx="{width}" cy="{height}"/>{inner}</{tag}>'
    )


def run(text, attributes="", inner=""):
    return f"<a:r><a:rPr {attributes}>{inner}</a:rPr><a:t>{text}</a:t></a:r>"


def body(*paragraphs, tag="p:txBody"):
    """Each is plain text, or the XML inside an `a:p`."""
    inner = "".join(f"<a:p>{p if p.startswith('<') else run(p)}</a:p>" for p in paragraphs)
    return f"<{tag}>{inner}</{tag}>"


def shape(*paragraphs, box=(100, 200, 200, 100), properties="", fill=""):
    return (
        f'<p:sp><p:nvSpPr><p:cNvPr id="9" {properties}/><p:nvPr/></p:nvSpPr>'
        f"<p:spPr>{frame(box)}{fill}</p:spPr>{body(*paragraphs)}</p:sp>"
    )


def fill(link, inner="", tag="a:blipFill", blip=""):
    return f'<{tag}><a:blip r:embed="{link}">{blip}</a:blip>{inner}</{tag}>'


def pic(link, box=(100, 200, 200, 100), turn="", properties="", **options):
    return (
        f'<p:pic><p:nvPicPr><p:cNvPr id="9" {properties}/></p:nvPicPr>'
        f"{fill(link, tag='p:blipFill', **options)}<p:spPr>{frame(box, turn)}</p:spPr></p:pic>"
    )


def group(*shapes, box=(0, 0, 720, 540), inner=(0, 0, 720, 540), turn=""):
    x, y, width, height = map(Pt, inner)
    own = f'<a:chOff x="{x}" y="{y}"/><a:chExt cx="{width}" cy="{height}"/>'
    properties = f"<p:nvGrpSpPr/><p:grpSpPr>{frame(box, turn, own)}</p:grpSpPr>"
    return f"<p:grpSp>{properties}{''.join(shapes)}</p:grpSp>"


def graphic(inner):
    return (
        f"<p:graphicFrame><p:nvGraphicFramePr/>{frame(tag='p:xfrm')}"
        f"<a:graphic><a:graphicData>{inner}</a:graphicData></a:graphic></p:graphicFrame>"
    )


def alternate(choice, fallback):
    return (
        f'<mc:AlternateContent><mc:Choice Requires="x">{choice}</mc:Choice>'
        f"<mc:Fallback>{fallback}</mc:Fallback></mc:AlternateContent>"
    )


def rezipped(data, change):
    """`change` gives each part's new bytes, or None to leave it out."""
    output = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(data)) as old,
        zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            if (content := change(name, old.read(name))) is not None:
                new.writestr(name, content)
    return output.getvalue()


def pages(deck, ocr="auto", **options):
    options = ReadOptions(ocr, 72, 1000, **options)
    reader = DeckReader(io.BytesIO(deck if isinstance(deck, bytes) else saved(deck)), options)
    return [reader.read_part(number + 1, options) for number in range(reader.part_count)]


def texts(page):
    return [block.text for block in page.blocks if block.in_body]


def sent(page):
    """The images that would go to the model."""
    return [
        Image.open(io.BytesIO(ocr_region.image))
        for ocr_region in page.ocr_regions
        if ocr_region.image
    ]


def dib(image):
    return encoded(image, "BMP")[14:]


def wmf(*records):
    """Each record is its type and its body."""
    padded = [(type, data + bytes(len(data) % 2)) for type, data in (*records, (0, b""))]
    packed = (struct.pack("<IH", 3 + len(data) // 2, type) + data for type, data in padded)
    return b"\xd7\xcd\xc6\x9a" + bytes(18) + b"\x01\0\x09\0" + bytes(14) + b"".join(packed)


def emf(*records):
    every = ((1, bytes(32) + b" EMF" + bytes(44)), *records, (14, bytes(12)))
    padded = [(type, data + bytes(-len(data) % 4)) for type, data in every]
    return b"".join(struct.pack("<2I", type, 8 + len(data)) + data for type, data in padded)
