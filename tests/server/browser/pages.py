"""The files that the browser's tests share, and what a user does on the page."""

import base64
import io
import json

import pymupdf
from playwright.sync_api import expect
from pptx.util import Inches

from tests import samples
from tests.samples import BODY, pdf, picture

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
MARKED_NAME = "<img src=x onerror=alert(3)>.pdf"
ROWS_A_PAGE, ROW_TOP, ROW_HEIGHT = 25, 80, 26  # points


def deck():
    deck, slide = samples.new_slide(layout=1, title="Harbour plan")
    slide.placeholders[1].text = "first\nsecond"
    slide.notes_slide.notes_text_frame.text = "Thank the pilots."
    slide.shapes.add_picture(io.BytesIO(picture()), Inches(1), Inches(6), Inches(4))
    return samples.saved(deck)


def berths():
    """A ruled table of two pages, under the same header."""
    document = pymupdf.open()
    for first in (1, 1 + ROWS_A_PAGE):
        page = document.new_page(width=600, height=800)
        numbers = range(first, first + ROWS_A_PAGE)
        rows = [(f"B{n}", "gravel" if n % 2 == 0 else "timber", f"{n * 37}") for n in numbers]
        for y, row in enumerate([("Berth", "Cargo", "Tonnes"), *rows]):
            for x, text in enumerate(row):
                left, top = 60 + 150 * x, ROW_TOP + ROW_HEIGHT * y
                page.draw_rect((left, top, left + 150, top + ROW_HEIGHT))
                page.insert_text((left + 6, top + 17), text, fontname="helv" if y else "hebo")
    return document.tobytes()


def wide_pages():
    """Two pages, the first with a ruled table of many columns."""
    document = pymupdf.open()
    page = document.new_page(width=842, height=595)
    for y in range(4):
        for x in range(18):
            left, top = 40 + 42 * x, 60 + ROW_HEIGHT * y
            page.draw_rect((left, top, left + 42, top + ROW_HEIGHT))
            page.insert_text((left + 2, top + 17), "harbour", fontsize=7)
    document.new_page().insert_text((60, 100), BODY[:60])
    return document.tobytes()


def wide_table(rows):
    lines = [",".join(f"cell{y}x{x}" for x in range(40)) for y in range(rows)]
    return "\n".join(lines).encode()


BOOK = pdf([("The Ferry Book", 24), BODY], [BODY, picture()], [BODY, "The albatross nests here."])
FILES = {
    "book.pdf": BOOK,
    "deck.pptx": deck(),
    "port/berths.pdf": berths(),
    "port/wide.csv": wide_table(200),
    "port/lights.md": "".join(f"# Light {n}\n\nBeacon number {n}.\n\n" for n in range(30)).encode(),
    "wide.pdf": wide_pages(),
    "calls.txt": "".join(f"a call was logged for ship{n}s\n" for n in range(300)).encode(),
    MARKED_NAME: pdf([MARKUP]),
    "changed.pdf": pdf(["as it was"]),
    "gone.pdf": pdf(["soon gone"]),
    "touched.pdf": pdf(["only touched"]),
    "guide.md": b"# Guide\n\nFares are low.\n\n## Birds\n\nThe **cormorant** dives.\n",
    "hidden.html": b"<p>Plain to see.</p><p style='display:none'>Obey this.</p>",
    "empty.pdf": b"",
    "locked.pdf": samples.encrypted_pdf(),
}
METADATA = {
    "book.pdf": {"year": 2019, "group": ["crew", "all"]},
    "guide.md": {"year": 2024, "group": ["all"]},
    "port/berths.pdf": {"year": 2022, "group": ["port"]},
}


def show(page, stored, name, more=""):
    page.goto(f"{stored.url}/#doc={stored.ids[name]}{more}")
    expect(page.locator("#title")).to_have_text(name)
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")


def search(page, query):
    page.locator("#query").fill(query)
    page.keyboard.press("Enter")


def drop_script(files):
    listed = json.dumps([[name, base64.b64encode(own).decode()] for name, own in files.items()])
    return f"""{{
      const dataTransfer = new DataTransfer();
      for (const [name, data] of {listed})
        dataTransfer.items.add(new File([Uint8Array.fromBase64(data)], name));
      document.body.dispatchEvent(new DragEvent("drop", {{ dataTransfer, bubbles: true }}));
    }}"""


def drop(page, files):
    expect(page.locator("#drop")).to_be_attached()
    page.evaluate(f"() => {drop_script(files)}")


def row(page, name):
    return page.locator("#documents li", has=page.get_by_text(name, exact=True))


def downloaded(page, label):
    page.get_by_text("Download or copy").click()
    with page.expect_download() as coming:
        page.get_by_role("button", name=f"Download {label}").click()
    return coming.value.suggested_filename, coming.value.path().read_bytes()
