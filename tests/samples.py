"""Makes the files that tests read."""

import io
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pymupdf
from PIL import Image, ImageDraw, ImageFont
from pptx import Presentation
from pptx.util import Inches

from pagemill.document import WHOLE_PAGE, Block, Document, PageBox
from pagemill.sources.source import Source
from pagemill.stages.context import Context, RunSpec
from pagemill.stages.parse import FileParser
from pagemill.stages.plan import plan
from pagemill.stages.records import Output, PartRange
from pagemill.store.rows import to_rows

ROOT = Path(__file__).parent.parent
PYTHON = [sys.executable]  # the fixture `forked_commands` replaces it
FAKE = "tests.fakes:FAKE"
BODY = "The ferry leaves the quay at dawn and returns before the evening tide."


def run_pagemill(*arguments, **options):
    command = [*PYTHON, "-m", "pagemill", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def files_under(folder):
    paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def picture(text="words", size=(400, 100), format="PNG"):
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).text((20, 25), text, "black", ImageFont.load_default(32))
    return encoded(image, format)


def encoded(image, format="PNG", **options):
    data = io.BytesIO()
    image.save(data, format, **options)
    return data.getvalue()


def pdf(*pages, **saving):
    """Each page is a list: text, `(text, size)`, or a picture's bytes, from top to bottom."""
    document = pymupdf.open()
    for items in pages:
        page, top = document.new_page(width=600, height=800), 60
        for item in items:
            if isinstance(item, bytes):
                width, height = Image.open(io.BytesIO(item)).size
                page.insert_image((60, top, 60 + width, top + height), stream=item)
                top += height + 40
            else:
                text, size = item if isinstance(item, tuple) else (item, 10)
                page.insert_text((60, top), text, fontsize=size)
                top += 50
    return document.tobytes(**saving)


def long_pdf(pages):
    """A title, a chapter on every fifth page, and a picture on every third."""
    return pdf(
        *(
            [("The Ferry Book", 24)] * (number == 1)
            + [(f"Chapter {number}", 16)] * (number % 5 == 1)
            + [f"Page {number}. {BODY}"]
            + [picture(size=(300 + number, 100))] * (number % 3 == 0)
            for number in range(1, pages + 1)
        )
    )


def encrypted_pdf():
    return pdf([BODY], encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="open", owner_pw="own")


def endless_page_pdf():
    """Its second page draws a form that draws another twice, forty deep."""
    document = pymupdf.open(stream=pdf(["first page"], ["second page"], ["third page"]))
    inner = None
    for _ in range(40):
        form = document.get_new_xref()
        resources = f"<</XObject<</F {inner} 0 R>>>>" if inner else "<<>>"
        document.update_object(form, f"<</Subtype/Form/BBox[0 0 9 9]/Resources{resources}>>")
        document.update_stream(form, b"/F Do /F Do" if inner else b"q Q")
        inner = form
    document.xref_set_key(document[1].xref, "Resources", f"<</XObject<</F {inner} 0 R>>>>")
    document.update_stream(document[1].get_contents()[0], b"/F Do")
    return document.tobytes()


def new_slide(layout=5, title="Slide"):
    deck = Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[layout])
    slide.shapes.title.text = title
    return deck, slide


def saved(deck):
    data = io.BytesIO()
    deck.save(data)
    return data.getvalue()


def deck_of_pictures(*pictures):
    deck, slide = new_slide()
    for row, data in enumerate(pictures):
        slide.shapes.add_picture(io.BytesIO(data), Inches(1), Inches(2 + row), height=Inches(0.8))
    return saved(deck)


def write(folder, files):
    for name, data in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return folder


def block(kind, text, page=1, **fields):
    return Block(kind, text, (PageBox(page, WHOLE_PAGE),), **fields)


def source(name="a.pdf", version="1", size=10):
    return Source(f"file:///{name}", name, size, version, f"file:///{name}".encode())


def document(*blocks, name="a.pdf", **fields):
    origin = source(name)
    return Document(origin.doc_id, origin.uri, name, "ok", blocks=blocks, **fields)


def rows_of(document, chunks, source, sha256, config, reader_version=None):
    range = PartRange(source, sha256=sha256, reader_version=reader_version)
    return to_rows(Output(range, document, tuple(chunks)), config)


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, compression)
    return data.getvalue()


def planned(file, config):
    with closing(FileParser(config)) as parser:
        return plan([file], Context(RunSpec(config), parser))
