"""How time and memory grow from a deck of 150 distinct pictures to one of 1,498.

Each deck goes through `parse --workers 1` and through a base64 round trip, both with a FAKE engine.
Time is the CPU time of the command and its children. Memory is the peak of their resident sizes,
added up. A deck of one picture gives the start-up.

With `--beside CHECKOUT FOLDER`, the PDFs in FOLDER go through `parse` with the default OCR instead,
here and in an older checkout. It prints the CPU time a page, and the share of that one's OCR words
that this one finds on the same page.
"""

import argparse
import asyncio
import base64
import io
import math
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from PIL import Image, ImageDraw
from pptx import Presentation
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.opc.packuri import PackURI
from pptx.parts.image import ImagePart
from pptx.util import Inches

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.commands import children_seconds

ROOT = Path(__file__).resolve().parent.parent
SIZE, PHOTO = (640, 360), (160, 90)  # pixels: a screenshot, and the part that does not compress
SAMPLE_SECONDS = 0.02
MB = 1 << 20
PARSE = (sys.executable, "-m", "pagemill", "parse", "--workers", "1")
FAKE = "benchmarks.fake_engine:NUMBERS"


class Measure(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_mb: float
    text_bytes: int  # the longest that the text was


def picture(number: int) -> bytes:
    image = Image.new("RGB", SIZE, "white")
    image.paste(
        Image.frombytes("RGB", PHOTO, random.Random(number).randbytes(3 * math.prod(PHOTO))),
        (9, 99),
    )
    ImageDraw.Draw(image).text((20, 30), f"Picture {number}", "black", font_size=32)
    for x, digit in enumerate(number.to_bytes(2)):
        image.putpixel((x, 0), (digit,) * 3)
    encoded = io.BytesIO()
    image.save(encoded, "PNG", compress_level=1)
    return encoded.getvalue()


def make_deck(path: Path, count: int, per_slide: int) -> None:
    deck = Presentation()
    for first in range(0, count, per_slide):
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.title.text = f"From picture {first}"
        for number in range(first, min(first + per_slide, count)):
            # `add_picture` compares each picture with all before it, which takes minutes.
            name = PackURI(f"/ppt/media/image{number}.png")
            part = ImagePart(name, "image/png", deck.part.package, picture(number))
            link = slide.part.relate_to(part, RELATIONSHIP_TYPE.IMAGE)
            row, column = divmod(number - first, 8)
            place = map(Inches, (0.2 + 1.2 * column, 1.7 + 0.8 * row, 1.1, 0.62))
            slide.element.cSld.spTree.add_pic(number + 9, "", "", link, *place)
    deck.save(str(path))


def round_trip(deck: Path, target: Path) -> None:
    """Pictures go into the text as base64, and come out of it again to be read."""
    from benchmarks.fake_engine import NUMBERS
    from pagemill.formats.image.reader import encode_for_model
    from pagemill.formats.reader import ReadOptions

    def markdown(shape: Any) -> str:
        if shape.has_text_frame:
            return f"# {shape.text}"
        return f"![](data:image/png;base64,{base64.b64encode(shape.image.blob).decode()})"

    slides = Presentation(str(deck)).slides
    body = "\n\n".join(markdown(shape) for slide in slides for shape in slide.shapes)
    pieces = re.split(r"!\[\]\(data:image/png;base64,([^)]*)\)", body)
    engine, slots = NUMBERS.load(), asyncio.Semaphore(NUMBERS.slots)
    options = ReadOptions("auto", NUMBERS.dpi, NUMBERS.max_side)

    async def read(encoded: str) -> str:
        async with slots:
            image = encode_for_model(Image.open(io.BytesIO(base64.b64decode(encoded))), options)
            return (await engine.infer("page", [image or b""]))[0].blocks[0].text

    async def read_all() -> list[str]:
        return await asyncio.gather(*map(read, pieces[1::2]))

    pieces[1::2] = asyncio.run(read_all())
    target.write_text("".join(pieces))
    print(len(body))


def measure(command: list[str | Path], target: Path, count: int) -> Measure:
    before, started, peak = children_seconds(), time.perf_counter(), 0
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    with tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=log, env=environment)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(SAMPLE_SECONDS)
        if process.returncode:
            log.seek(0)
            sys.exit(log.read())
    wall, text = time.perf_counter() - started, target.read_text()
    if re.findall(r"fake picture (\d+)", text) != list(map(str, range(count))):
        sys.exit(f"{target.name}: the pictures' texts are not each once in their places")
    if re.search(r"base64|[A-Za-z0-9+/]{40}", text):
        sys.exit(f"{target.name}: the text holds image data")
    longest = int(process.communicate()[0] or len(text))
    return Measure(children_seconds() - before, wall, peak / MB, longest)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=int, nargs=2, default=[150, 1498], metavar="N")
    parser.add_argument("--per-slide", type=int, default=4, metavar="N")
    parser.add_argument("--round-trip", type=Path, nargs=2, help=argparse.SUPPRESS)
    parser.add_argument("--beside", type=Path, nargs=2, metavar=("CHECKOUT", "FOLDER"))
    parser.add_argument("--share", type=float, default=1, help="of each PDF's pages, with --beside")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.beside:
        from benchmarks.picture_words import compare

        compare(options.beside[0], options.beside[1], min(1, options.share), options.seed)
        return
    if options.round_trip:
        round_trip(*options.round_trip)
        return

    ours, theirs = [], []
    print(f"{'':<18}{'pictures':>9}{'CPU s':>8}{'wall s':>8}{'peak MB':>9}{'text kB':>10}")
    with tempfile.TemporaryDirectory() as scratch:
        for count in (1, *options.pictures):
            deck = Path(scratch, f"{count}.pptx")
            target = deck.with_suffix(".pptx.md")
            make_deck(deck, count, options.per_slide)
            ours.append(measure([*PARSE, deck, "--to", scratch, "--model", FAKE], target, count))
            trip: list[str | Path] = [sys.executable, __file__, "--round-trip", deck, target]
            theirs.append(measure(trip, target, count))
            for name, row in (("pagemill", ours[-1]), ("base64 round trip", theirs[-1])):
                print(
                    f"{name:<18}{count:>9,}{row.cpu_seconds:>8.1f}{row.wall_seconds:>8.1f}"
                    f"{row.peak_mb:>9.0f}{row.text_bytes / 1000:>10,.1f}"
                )
    print(f"the round trip: {_growth(*theirs)}")
    print(f"{_growth(*ours)}; no image data in the text; fake engine")


def _growth(startup: Measure, few: Measure, many: Measure) -> str:
    net = (many.cpu_seconds - startup.cpu_seconds) / (few.cpu_seconds - startup.cpu_seconds)
    return (
        f"{many.cpu_seconds / few.cpu_seconds:.1f} times the time ({net:.1f} start-up aside) "
        f"and {many.peak_mb / few.peak_mb:.2f} times the memory"
    )


if __name__ == "__main__":
    main()
