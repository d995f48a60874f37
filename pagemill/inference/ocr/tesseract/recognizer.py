"""Runs the `tesseract` program, once for all the lines of a picture."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image, ImageOps

from pagemill.inference.ocr.scans.text_lines import Letter, LineImage, LineReading

BORDER = 8  # pixels of white; it misreads letters that are near the edge
TIMEOUT_SECONDS = 600  # seconds, for what takes ten
OPTIONS = (
    *("--psm", "7"),  # each page of the TIFF is one line
    *("-c", "tessedit_do_invert=0"),  # our lines are all black on white
    *("-c", "preserve_interword_spaces=1"),  # or each Hangul syllable becomes a word
    *("-c", "hocr_char_boxes=1"),
    # As variables, because the `txt` and `hocr` config files may not lie beside the data.
    *("-c", "tessedit_create_txt=1", "-c", "tessedit_create_hocr=1"),
)
_DIRECTION_MARKS = re.compile("[\u200e\u200f]")


class Tesseract:
    def __init__(self, names: Sequence[str]) -> None:
        self._names = "+".join(names)

    def read(self, lines: Sequence[LineImage]) -> list[LineReading]:
        if not lines:
            return []
        texts, hocr = self._run(lines)
        pages = ElementTree.fromstring(hocr).iterfind(".//*[@class='ocr_page']")
        return [
            LineReading(line, tuple(_spaced(list(_letters(page)), text)))
            for line, page, text in zip(lines, pages, texts.split("\f")[: len(lines)], strict=True)
        ]

    def _run(self, lines: Sequence[LineImage]) -> tuple[str, bytes]:
        first, *others = (ImageOps.expand(Image.fromarray(one.image), BORDER, 255) for one in lines)
        with tempfile.TemporaryDirectory(prefix="pagemill-") as folder:
            first.save(f"{folder}/lines.tif", save_all=True, append_images=others)
            done = subprocess.run(
                ["tesseract", f"{folder}/lines.tif", f"{folder}/read", "-l", self._names, *OPTIONS],
                env=os.environ | {"OMP_THREAD_LIMIT": "1"},
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
            )
            if done.returncode:
                said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
                raise RuntimeError(f"tesseract exited with {done.returncode}: {said}")
            text = Path(folder, "read.txt").read_text(encoding="utf-8")
            return text, Path(folder, "read.hocr").read_bytes()


def _letters(page: ElementTree.Element) -> Iterator[Letter]:
    for span in page.iterfind(".//*[@class='ocrx_cinfo']"):
        x0, _, x1, _, score = map(float, re.findall(r"-?[\d.]+", span.attrib["title"])[:5])
        # Its scores run from about 80 for a guess to 100; this is how it scales a word's.
        confidence = max(0.0, 1 - (100 - score) / 20)
        if text := _DIRECTION_MARKS.sub("", span.text or "").strip():
            yield Letter(text, (x0 + x1) / 2 - BORDER, confidence)


def _spaced(letters: list[Letter], text: str) -> Iterator[Letter]:
    """Adds the spaces of the plain text to the letters of hOCR, which has them wrong."""
    rest = _DIRECTION_MARKS.sub("", text).strip()
    for letter in letters:
        if rest[:1].isspace():
            yield letter._replace(text=" ")
        rest = rest.lstrip()[len(letter.text) :]
        yield letter
