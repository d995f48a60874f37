"""Character error rate on Korean articles, typeset and scanned: `parse --lang ko,en`.

    python benchmarks/korean.py SEEDS [--pages 6]

SEEDS is a folder of UTF-8 `.txt` articles. The rate is the edit distance between what was typeset
and the text of the blocks, over the length of the former. Spaces count, and any stretch of white
space is one. Punctuation, symbols and Latin words count too.
"""

import argparse
import io
import json
import subprocess
import sys
import tempfile
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pymupdf
from PIL import Image
from rapidfuzz.distance import Levenshtein

NANUM = Path("/usr/share/fonts/truetype/nanum")  # Debian's fonts-nanum
SIZES = (10, 10.5, 11, 10)  # points
WIDTH, HEIGHT, MARGIN = 595, 842, 64  # points
LEADING = 1.6  # sizes
DPI = 200


def faces() -> list[pymupdf.Font]:
    """PyMuPDF's own sans face, and a serif and a sans Nanum where they are installed."""
    files = [NANUM / name for name in ("NanumMyeongjo.ttf", "NanumGothic.ttf")]
    return [pymupdf.Font("korea"), *(pymupdf.Font(fontfile=str(f)) for f in files if f.exists())]


def wrapped(article: str, font: pymupdf.Font, size: float) -> Iterator[str]:
    """Its lines, without the characters that the face cannot draw."""
    for paragraph in unicodedata.normalize("NFC", article).splitlines():
        drawn = "".join(c for c in paragraph if c.isspace() or font.has_glyph(ord(c)))
        line = ""
        for word in drawn.split():
            if line and font.text_length(f"{line} {word}", size) > WIDTH - 2 * MARGIN:
                yield line
                line = ""
            line = f"{line} {word}".lstrip()
        if line:
            yield line


def scanned(lines: list[str], font: pymupdf.Font, size: float, seed: int) -> bytes:
    """A PDF of one grey, slightly skewed, noisy JPEG."""
    random = np.random.default_rng(seed)
    page = pymupdf.open().new_page(width=WIDTH, height=HEIGHT)
    writer = pymupdf.TextWriter(page.rect)
    for row, line in enumerate(lines, 1):
        writer.append((MARGIN, MARGIN + row * LEADING * size), line, font, size)
    writer.write_text(page)
    pixmap = page.get_pixmap(dpi=DPI, colorspace=pymupdf.csGRAY)
    image = Image.frombytes("L", (pixmap.width, pixmap.height), pixmap.samples)
    image = image.rotate(random.uniform(-0.8, 0.8), Image.Resampling.BICUBIC, fillcolor=255)
    pixels = np.asarray(image) * 0.92 + 12 + random.normal(0, 4, (image.height, image.width))
    jpeg = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(jpeg, "JPEG", quality=60)
    scan = pymupdf.open()
    scan.new_page(width=WIDTH, height=HEIGHT).insert_image(page.rect, stream=jpeg.getvalue())
    return bytes(scan.tobytes())


def make_scans(seeds: Path, folder: Path, pages: int) -> dict[str, str]:
    """Each scan's name and text. The articles, faces and sizes take turns."""
    articles, fonts = sorted(seeds.glob("*.txt")), faces()
    if not articles:
        raise SystemExit(f"{seeds} holds no .txt file")
    folder.mkdir(parents=True, exist_ok=True)
    texts = {}
    for number in range(pages):
        sheet, which = divmod(number, len(articles))
        font, size = fonts[number % len(fonts)], SIZES[number % len(SIZES)]
        lines = list(wrapped(articles[which].read_text(encoding="utf-8"), font, size))
        rows = int((HEIGHT - 2 * MARGIN) / (LEADING * size))
        lines = lines[sheet * rows % len(lines) :][:rows]
        name = f"{number:03}-{articles[which].stem}.pdf"
        (folder / name).write_bytes(scanned(lines, font, size, number))
        texts[name] = " ".join(lines)
    return texts


def text_read(output: Path) -> str:
    blocks = json.loads(output.read_text(encoding="utf-8"))["blocks"]
    parts = [part["text"] for block in blocks for part in block["cells"] or [block]]
    return " ".join(" ".join(parts).split())


def character_error_rate(seeds: Path, work: Path, pages: int) -> float:
    scans, read = work / "korean-scans", work / "korean-read"
    texts = make_scans(seeds, scans, pages)
    command = [sys.executable, "-m", "pagemill", "parse", *(str(scans / name) for name in texts)]
    options = ["--lang", "ko,en", "--format", "json", "--workers", "1", "--to", str(read)]
    subprocess.run([*command, *options], check=True)
    errors = sum(
        Levenshtein.distance(text, text_read(read / f"{name}.json")) for name, text in texts.items()
    )
    return errors / sum(map(len, texts.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=Path)
    parser.add_argument("--pages", type=int, default=6)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        rate = character_error_rate(arguments.seeds, Path(work), arguments.pages)
    print(f"{rate:.3f} character error rate, spaces counted ({arguments.pages} pages)")


if __name__ == "__main__":
    main()
