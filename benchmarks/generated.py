"""Writes PDFs by the million pages, which a PDF library would take longer to do than we to read."""

import random
import zlib
from collections.abc import Iterator
from pathlib import Path

SENTENCE = (
    "the harbour pilot brought a laden barge past old cranes to its berth before the evening tide "
    "while gulls followed every boat that came from distant fishing grounds with herring and crab"
)
WORDS = SENTENCE.split()
FULL_PAGE = 45  # lines, about 3,500 characters
PICTURE = 64  # pixels a side


def make_pdf(seed: int, pages: int, lines: int, picture_every: int = 0) -> bytes:
    """No two pages say the same."""
    draw = random.Random(seed)
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"",
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    kids = []
    for number in range(1, pages + 1):
        content, resources = "".join(_lines(draw, f"{seed}-{number}", lines)), "/Font<</F 3 0 R>>"
        if picture_every and draw.randrange(picture_every) == 0:
            form = f"/Subtype/Image/Width {PICTURE}/Height {PICTURE}/BitsPerComponent 8"
            objects.append(_stream(draw.randbytes(PICTURE**2), f"{form}/ColorSpace/DeviceGray"))
            resources += f"/XObject<</P {len(objects)} 0 R>>"
            content += "q 150 0 0 150 60 90 cm /P Do Q"
        objects.append(_stream(content.encode(), ""))
        page = f"/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<<{resources}>>"
        objects.append(f"<</Type/Page{page}/Contents {len(objects)} 0 R>>".encode())
        kids.append(f"{len(objects)} 0 R")
    objects[1] = f"<</Type/Pages/Count {pages}/Kids[{' '.join(kids)}]>>".encode()
    file, offsets = bytearray(b"%PDF-1.7\n"), []
    for number, body in enumerate(objects, 1):
        offsets.append(f"{len(file):010} 00000 n \n")
        file += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    size = len(objects) + 1
    table = f"xref\n0 {size}\n0000000000 65535 f \n{''.join(offsets)}"
    end = f"trailer<</Size {size}/Root 1 0 R>>\nstartxref\n{len(file)}\n%%EOF\n"
    return bytes(file) + (table + end).encode()


def write_corpus(folder: Path, pages: int, longest: int, lines: int, picture_every: int) -> Path:
    """Documents of 1 to `longest` pages, a thousand to a folder."""
    draw, number = random.Random(0), 0
    while pages:
        count = min(pages, draw.randint(1, longest))
        path = folder / f"{number // 1000:04}/{number:07}.pdf"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(make_pdf(number, count, lines, picture_every))
        pages, number = pages - count, number + 1
    return folder


def _lines(draw: random.Random, mark: str, count: int) -> Iterator[str]:
    for line in range(count):
        text = " ".join(draw.choices(WORDS, k=14))
        text = f"Entry {mark}-{line} {text}" if line % 5 == 0 else text
        end = "." if line % 5 == 4 or line == count - 1 else ""
        yield f"BT /F 9 Tf 60 {640 - 10 * line - 6 * (line // 5)} Td ({text}{end}) Tj ET\n"


def _stream(data: bytes, entries: str) -> bytes:
    packed = zlib.compress(data, 1)
    head = f"<<{entries}/Filter/FlateDecode/Length {len(packed)}>>stream\n"
    return head.encode() + packed + b"\nendstream"
