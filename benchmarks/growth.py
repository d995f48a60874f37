"""CPU time and peak memory on files that are small to store and large to read.

Each figure is a ratio to a yardstick of the same run. Memory is the parser process's peak.
"""

import argparse
import io
import json
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import pymupdf
from PIL import Image, ImageDraw
from pptx import Presentation

from pagemill.formats.pdf.reader import PdfReader
from pagemill.formats.reader import ReadOptions

SIDE = 13_000  # pixels: 169 million
COPIES = 2000
ROUNDS = 5  # the least of them counts
TABLES = [((100, 10), (1000, 10)), ((50, 20), (200, 50)), ((10, 100), (10, 1000))]
PICTURES: list[tuple[str, str, dict[str, Any]]] = [
    *((mode, "png", {}) for mode in ("RGB", "RGBA", "P", "I;16")),
    ("RGB", "jpg", {}),
    ("RGB", "tif", {"compression": "tiff_lzw"}),
    ("RGB", "bmp", {}),
    ("RGB", "webp", {"method": 0}),
]
# Started afresh, since a child's peak memory begins at that of the process that starts it.
READ = """
import json, resource, sys
from pagemill.config import Config
from pagemill.sources.listing import list_files
from pagemill.stages.context import Context, RunSpec
from pagemill.stages.parse import FileParser
from pagemill.stages.plan import plan
reader = FileParser(Config())
parts = list(map(reader.read, plan(list_files(sys.argv[1]), Context(RunSpec(Config()), reader))))
reader.close()
failures = [each.failure.code for part in parts for each in (part, *part.parts) if each.failure]
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([used.ru_utime + used.ru_stime, used.ru_maxrss * 1024, sorted(set(failures))]))
"""


def read(path: Path) -> tuple[float, int, list[str]]:
    done = subprocess.run([sys.executable, "-c", READ, path], capture_output=True, check=True)
    seconds, peak, failures = json.loads(done.stdout)
    return seconds, peak, failures


def ruled_table(rows: int, columns: int, dark: bool) -> bytes:
    document = pymupdf.open()
    width, height = 14 * columns, 6 * rows
    page = document.new_page(width=width + 40, height=height + 40)
    page.insert_text((0, 0), " ")
    drawn = [f"20 {20 + 6 * n} m {20 + width} {20 + 6 * n} l S" for n in range(rows + 1)]
    drawn += [f"{20 + 14 * n} 20 m {20 + 14 * n} {20 + height} l S" for n in range(columns + 1)]
    places = product(range(rows), range(columns))
    cells = [(20 + 14 * x, 20 + 6 * y, (x + y) % 900 + 100) for y, x in places]
    if dark:  # white text, all in one piece, on cells that are filled one by one
        drawn = ["0 0.1 0.4 rg", *(f"{x} {y} 14 6 re B" for x, y, _ in cells), "1 g BT /helv 4 Tf"]
        drawn += [*(f"1 0 0 1 {x + 2} {y + 1.5} Tm ({n}) Tj" for x, y, n in cells), "ET"]
    else:
        drawn += [f"BT /helv 4 Tf {x + 2} {y + 1.5} Td ({n}) Tj ET" for x, y, n in cells]
    document.update_stream(page.get_contents()[0], "\n".join(["0.3 w", *drawn]).encode())
    return bytes(document.tobytes())


def table_seconds(path: Path, rows: int, columns: int, dark: bool) -> float:
    path.write_bytes(ruled_table(rows, columns, dark))
    options, times = ReadOptions("off", 200, 3600), []
    for _ in range(ROUNDS):
        with path.open("rb") as file:
            started = time.process_time()
            (table,) = PdfReader(file, options).read_part(1, options).blocks
            times.append(time.process_time() - started)
        assert len(table.cells) == rows * columns
    return min(times)


def tables(work: Path) -> Iterator[str]:
    ratios = []
    for dark, (small, large) in product((False, True), TABLES):
        few, many = (table_seconds(work / "table.pdf", *shape, dark) for shape in (small, large))
        kind = "dark" if dark else "ruled"
        yield f"a {kind} table of {large} cells: {many / few:.1f} of the time of {small}"
        ratios.append(many / few)
    yield f"{max(ratios):.1f} times the time, at most, for ten times the cells"


def deck(copies: int) -> bytes:
    presentation, saved, listed = Presentation(), io.BytesIO(), io.BytesIO()
    slide = presentation.slides.add_slide(presentation.slide_layouts[6])
    slide.shapes.add_textbox(0, 0, 900, 900).text_frame.text = "The ferry leaves at dawn. " * 8000
    presentation.save(saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(listed, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"<p:sldId [^>]*>", lambda m: m[0] * copies, old.read(name)))
    return listed.getvalue()


def pdf(copies: int) -> bytes:
    document = pymupdf.open()
    lines = ["The ferry leaves at dawn. " * 12] * 150
    first = document.new_page()
    first.insert_text((10, 10), lines, fontsize=4)
    page, kids = document.xref_object(first.xref), [first.xref]
    tree = int(document.xref_get_key(first.xref, "Parent")[1].split()[0])
    for _ in range(copies - 1):
        kids.append(document.get_new_xref())
        document.update_object(kids[-1], page)
    listed = " ".join(f"{kid} 0 R" for kid in kids)
    document.update_object(tree, f"<</Type/Pages/Count {copies}/Kids[{listed}]>>")
    return bytes(document.tobytes(deflate=True))


def text(work: Path) -> Iterator[str]:
    for name, make in (("deck.pptx", deck), ("pages.pdf", pdf)):
        (work / name).write_bytes(make(1))
        once, least, _ = read(work / name)
        (work / name).write_bytes(make(COPIES))
        seconds, peak, failures = read(work / name)
        yield (
            f"{name}, one page {COPIES:,} times: {failures} in {seconds / once:.1f} of the time "
            f"({seconds:.1f} s) and {peak / least:.1f} of the memory of reading it once"
        )


def _picture(path: Path, mode: str, saving: dict[str, Any]) -> None:
    image = Image.new("RGB", (SIDE, SIDE), "white")
    ImageDraw.Draw(image).text((900, 900), "The ferry", fill="navy", font_size=900)
    (image.convert("L") if mode == "I;16" else image).convert(mode).save(path, **saving)


def pictures(work: Path) -> Iterator[str]:
    Image.MAX_IMAGE_PIXELS = None
    for mode, extension, saving in PICTURES:
        _picture(work / f"{mode}.{extension}", mode, saving)
    presentation = Presentation()
    slide = presentation.slides.add_slide(presentation.slide_layouts[6])
    slide.shapes.add_picture(str(work / "RGBA.png"), 0, 0, 5_000_000).crop_left = 0.01
    presentation.save(str(work / "RGBA.pptx"))
    for name in [*(f"{mode}.{extension}" for mode, extension, _ in PICTURES), "RGBA.pptx"]:
        _, peak, failures = read(work / name)
        share = peak / (4 * SIDE * SIDE)
        yield f"{name}: {share:.2f} of 4 bytes a pixel ({peak / 1e6:.0f} MB) {failures or ''}"


def main() -> None:
    parts = {part.__name__: part for part in (text, pictures, tables)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as work:
        for name in [only] if only else parts:
            for line in parts[name](Path(work)):
                print(line, flush=True)


if __name__ == "__main__":
    main()
