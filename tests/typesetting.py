"""Sets PDF pages, and reads them in this process and with no model, which is quick."""

import tempfile
import textwrap

import pymupdf

from pagemill.formats.pdf.reader import PdfReader
from pagemill.formats.reader import ReadOptions
from pagemill.stages.assemble import to_document
from pagemill.stages.records import ParsedRange, PartRange
from tests.samples import source

PROSE = (
    "The pilots' association counted more arrivals this winter than in any year since the mole was "
    "built, and asked the council for a second launch to be kept at the outer anchorage.",
    "Repairs to the lighthouse stair were finished before the autumn gales, though the keeper's "
    "cottage still waits for a roof and the path to it floods at every spring tide.",
    "Fishing boats landed less herring than usual but far more crab, most of which went by lorry "
    "to the city markets on the same night that it was brought ashore.",
)
LEADING = 1.3


class Pdf:
    """Positions are points from the top left of a 600 by 800 page; `y` is a baseline."""

    def __init__(self):
        self.document = pymupdf.open()
        self.new_page()

    def new_page(self):
        self.page = self.document.new_page(width=600, height=800)
        return self

    def text(self, x, y, text, size=10, font="helv", **options):
        self.page.insert_text((x, y), text, fontsize=size, fontname=font, **options)
        return self

    def right(self, x, y, text, font="helv"):
        return self.text(x - pymupdf.get_text_length(text, font, 10), y, text, font=font)

    def lines(self, x, y, lines, size=10, **options):
        for number, line in enumerate(lines):
            self.text(x, y + number * LEADING * size, line, size, **options)
        return self

    def prose(self, y, text=PROSE[0], x=60, letters=100, **options):
        return self.lines(x, y, textwrap.wrap(text, letters), **options)

    def rows(self, y, xs, rows, pitch=16, font="helv"):
        for number, row in enumerate(rows):
            for x, cell in zip(xs, row, strict=False):
                self.text(x, y + number * pitch, cell, font=font)
        return self

    def rule(self, x0, y0, x1, y1):
        self.page.draw_line((x0, y0), (x1, y1), width=0.5)
        return self

    def grid(self, xs, ys):
        for x in xs:
            self.rule(x, ys[0], x, ys[-1])
        for y in ys:
            self.rule(xs[0], y, xs[-1], y)
        return self

    def picture(self, box, data):
        self.page.insert_image(box, stream=data, keep_proportion=False)
        return self

    def remap(self, font, texts):
        """Gives the font's letters other meanings."""
        (xref,) = [found[0] for found in self.page.get_fonts() if found[4] == font]
        pairs = [f"<{ord(c):02x}> <{text.encode('utf-16-be').hex()}>" for c, text in texts.items()]
        mapping = f"{len(pairs)} beginbfchar {' '.join(pairs)} endbfchar"
        stream = self.document.get_new_xref()
        self.document.update_object(stream, "<<>>")
        space = "1 begincodespacerange <00> <ff> endcodespacerange "
        self.document.update_stream(stream, (space + mapping).encode())
        self.document.xref_set_key(xref, "ToUnicode", f"{stream} 0 R")
        return self

    def pages(self, **options):
        options = ReadOptions(**{"ocr": "auto", "dpi": 72, "max_side": 1000} | options)
        with tempfile.TemporaryFile() as file:
            file.write(self.document.tobytes())
            file.flush()
            reader = PdfReader(file, options)
            return tuple(reader.read_part(n + 1, options) for n in range(reader.part_count))

    def read(self, **options):
        return to_document(
            [ParsedRange(PartRange(source()), "reader", self.pages(**{"ocr": "off"} | options))]
        )

    def body(self):
        return [block.text for block in self.read().blocks if block.in_body]

    def kinds(self):
        return [(block.kind, block.text) for block in self.read().blocks]

    def table(self):
        (table,) = [block for block in self.read().blocks if block.kind == "table"]
        return table

    def sent(self, **options):
        ocr_regions = [
            ocr_region for page in self.pages(**options) for ocr_region in page.ocr_regions
        ]
        return [ocr_region.region.reason for ocr_region in ocr_regions if ocr_region.image]


def scan_of(pdf, clip=None):
    return pdf.page.get_pixmap(dpi=100, clip=clip).tobytes()
