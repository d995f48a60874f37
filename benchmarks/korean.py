"""Character errors and wrong numbers on Korean articles and forms, scanned: `parse` with no flags.

    python benchmarks/korean.py SEEDS [--pages 6] [--fonts FILE ...] [--seed 0]

SEEDS is a folder of UTF-8 `.txt` articles. The forms are ruled tables of made-up values. The error
rate is the edit distance between what was typeset and the text of the blocks, over the length of
the former. Spaces, punctuation and Latin words count, and any stretch of white space is one. The
spaces inside a letter-spaced label do not count. A number is any figure, date or code with a digit.
"""

import argparse
import io
import json
import re
import subprocess
import sys
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import pymupdf
from PIL import Image
from rapidfuzz.distance import Levenshtein

NANUM = Path("/usr/share/fonts/truetype/nanum")  # Debian's fonts-nanum
SIZES = (10, 10.5, 11, 10, 12)  # points
WIDTH, HEIGHT, MARGIN = 595, 842, 64  # points
LEADING, ROW, PADDING = 1.6, 2.3, 0.5  # sizes
DPI = 200

NUMBER = re.compile(r"(?:[A-Za-z]+-?)?\d[A-Za-z\d]*+(?:[-,.:/][A-Za-z]*+\d[A-Za-z\d]*+)*")
SPACED_OUT = re.compile(r"(?<!\S)[가-힣](?: [가-힣])+(?!\S)")

TITLES = ("거래명세서", "지출결의서", "임대차계약서", "보조금 교부 신청서", "재직증명서", "견적서")
# In a value, `#` is any digit, `%` any but zero, `@` a capital and `&` a word of the articles.
FIELDS = {
    "성명": ("김민준", "이서연", "박지훈 (인)", "최은영", "정하늘", "홍길동"),
    "주소": ("서울시 중구 세종대로 %##", "부산시 해운대로 %#번길 %", "%0%동 %#0%호"),
    "전화번호": ("010-%###-####", "02-%##-####", "(031) %##-####"),
    "등록번호": ("%##-##-#####", "%#0%1#-%######"),
    "계약금액": ("%#0,000,000원", "금 %,###,000원정", "%##,###,###", "%억 %,#00만 원"),
    "일자": ("202#년 %월 1#일", "202#. %. 2%.", "202#-0%-1#", "%월 %일 1#:#0"),
    "문서번호": ("제202#-%##호", "@@-%#", "총무과-%###", "@@@-202#-0##"),
    "기간": ("1#일", "%개월", "%년 %개월", "%#일 이내", "제%조 제%항"),
    "비율": ("%.#%%", "연 %.##%%", "%배", "%#명 중 %명"),
    "용도": ("& &", "&", "&(%건)"),
}
COLUMNS = {
    "품명": ("&", "& &"),
    "규격": ("@@-%#", "%#kg", "%##mm", "@%"),
    "수량": ("%", "%#", "%#개", "%대", "%##"),
    "단가": ("%#,#00", "%,##0", "%##,000"),
    "금액": ("%,###,000", "%##,##0원", "%#,###,#00"),
}


class Score(NamedTuple):
    character_error: float
    numbers_right: float
    numbers: int
    invented: int  # numbers that were read and not typeset


class Sheet:
    """A page that is being typeset, and its text."""

    def __init__(self, font: pymupdf.Font, size: float) -> None:
        self.font, self.size, self.y = font, size, float(MARGIN)
        self.texts: list[str] = []
        self._page = pymupdf.open().new_page(width=WIDTH, height=HEIGHT)
        self._writer = pymupdf.TextWriter(self._page.rect)

    def line(self, text: str, x: float = MARGIN, scale: float = 1) -> None:
        self.y += LEADING * self.size * scale
        self._write(text, x, self.y, self.size * scale)

    def row(self, cells: Sequence[str], shares: Sequence[float], *, shaded: bool = False) -> None:
        left, bottom = float(MARGIN), self.y + ROW * self.size
        for text, share in zip(cells, shares, strict=True):
            right = left + share * (WIDTH - 2 * MARGIN)
            fill = (0.88,) if shaded else None
            self._page.draw_rect((left, self.y, right, bottom), width=0.6, fill=fill)
            room = (right - left - 2 * PADDING * self.size) / self.font.text_length(text, 1)
            x, y = left + PADDING * self.size, bottom - 0.8 * self.size
            self._write(text, x, y, min(self.size, room))
            left = right
        self.y = bottom

    def _write(self, text: str, x: float, y: float, size: float) -> None:
        self._writer.append((x, y), text, self.font, size)
        self.texts.append(text)

    def scanned(self, seed: int) -> bytes:
        """A PDF of one grey, slightly skewed, noisy JPEG."""
        random = np.random.default_rng(seed)
        self._writer.write_text(self._page)
        pixmap = self._page.get_pixmap(dpi=DPI, colorspace=pymupdf.csGRAY)
        image = Image.frombytes("L", (pixmap.width, pixmap.height), pixmap.samples)
        image = image.rotate(random.uniform(-0.8, 0.8), Image.Resampling.BICUBIC, fillcolor=255)
        pixels = np.asarray(image) * 0.92 + 12 + random.normal(0, 4, (image.height, image.width))
        jpeg = io.BytesIO()
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(jpeg, "JPEG", quality=60)
        scan = pymupdf.open()
        page = scan.new_page(width=WIDTH, height=HEIGHT)
        page.insert_image(page.rect, stream=jpeg.getvalue())
        return bytes(scan.tobytes())


def faces(files: Sequence[Path]) -> list[pymupdf.Font]:
    """By default PyMuPDF's own sans face, and a serif and a sans Nanum if they are installed."""
    nanum = [NANUM / name for name in ("NanumMyeongjo.ttf", "NanumGothic.ttf")]
    found = [pymupdf.Font(fontfile=str(f)) for f in files or filter(Path.exists, nanum)]
    return found if files else [pymupdf.Font("korea"), *found]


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


def set_article(sheet: Sheet, article: str, number: int) -> None:
    """Typesets the article's page of this number."""
    lines = list(wrapped(article, sheet.font, sheet.size))
    rows = int((HEIGHT - 2 * MARGIN) / (LEADING * sheet.size))
    for line in lines[number * rows % len(lines) :][:rows]:
        sheet.line(line)


def set_form(sheet: Sheet, article: str, random: Random) -> None:
    words = re.findall(r"(?<!\S)[가-힣]{2,4}(?!\S)", article)
    signs = {"#": "0123456789", "%": "123456789", "@": "ABCDEFGHKMNPRSTX", "&": words, "%%": "%"}

    def value(patterns: Sequence[str]) -> str:
        return re.sub(
            "%%|[#%@&]", lambda sign: random.choice(signs[sign[0]]), random.choice(patterns)
        )

    def spaced(label: str) -> str:
        return (" " * random.choice((0, 1, 3) if len(label) < 3 else (0, 1))).join(label)

    sheet.line(random.choice(TITLES), x=WIDTH / 2 - 60, scale=1.7)
    sheet.y += 2 * sheet.size
    labels = random.sample([*FIELDS] * 2, 16)
    for pair in zip(labels[::2], labels[1::2], strict=True):
        cells = [text for label in pair for text in (spaced(label), value(FIELDS[label]))]
        sheet.row(cells, (0.16, 0.34, 0.16, 0.34))
    sheet.y += 2 * sheet.size
    sheet.row([*map(spaced, COLUMNS)], (0.28, 0.16, 0.12, 0.2, 0.24), shaded=True)
    for _ in range(7):
        sheet.row([*map(value, COLUMNS.values())], (0.28, 0.16, 0.12, 0.2, 0.24))
    sheet.y += sheet.size
    period, amount = value(FIELDS["기간"]), value(FIELDS["계약금액"])
    sheet.line(f"위 금액 {amount} 가운데 잔금의 지급 기한은 {period}입니다.")
    sheet.line(f"작성일: {value(FIELDS['일자'])}")


def make_scans(
    seeds: Path, folder: Path, pages: int, fonts: Sequence[Path] = (), seed: int = 0
) -> dict[str, str]:
    """Each scan's name and text. The articles, faces and sizes take turns."""
    articles, typefaces = sorted(seeds.glob("*.txt")), faces(fonts)
    if not articles:
        raise SystemExit(f"{seeds} holds no .txt file")
    folder.mkdir(parents=True, exist_ok=True)
    texts = {}
    for number in range(pages):
        page, which = divmod(number, len(articles))
        article = articles[which].read_text(encoding="utf-8")
        font, size = typefaces[number % len(typefaces)], SIZES[number % len(SIZES)]
        sheets = {"articles": Sheet(font, size), "forms": Sheet(font, size)}
        set_article(sheets["articles"], article, page)
        set_form(sheets["forms"], article, Random(f"{seed} {number}"))
        for kind, sheet in sheets.items():
            (folder / f"{kind}-{number:03}.pdf").write_bytes(sheet.scanned(seed + number))
            texts[f"{kind}-{number:03}.pdf"] = " ".join(sheet.texts)
    return texts


def text_read(output: Path) -> str:
    blocks = json.loads(output.read_text(encoding="utf-8"))["blocks"]
    return " ".join(part["text"] for block in blocks for part in block["cells"] or [block])


def comparable(text: str) -> str:
    return SPACED_OUT.sub(lambda label: label[0].replace(" ", ""), " ".join(text.split()))


def score(pairs: Sequence[tuple[str, str]]) -> Score:
    """Scores pairs of what was typeset and what was read."""
    errors = length = right = numbers = found = 0
    for typeset, read in (map(comparable, pair) for pair in pairs):
        errors, length = errors + Levenshtein.distance(typeset, read), length + len(typeset)
        wanted, given = (Counter(NUMBER.findall(text)) for text in (typeset, read))
        right += (wanted & given).total()
        numbers, found = numbers + wanted.total(), found + given.total()
    return Score(errors / length, right / max(1, numbers), numbers, found - right)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=Path)
    parser.add_argument("--pages", type=int, default=6, help="of each kind")
    parser.add_argument("--fonts", type=Path, nargs="+", default=())
    parser.add_argument("--seed", type=int, default=0, help="for the forms' values and the noise")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        scans, read = Path(work, "scans"), Path(work, "read")
        texts = make_scans(given.seeds, scans, given.pages, given.fonts, given.seed)
        command = [sys.executable, "-m", "pagemill", "parse", *(str(scans / n) for n in texts)]
        subprocess.run([*command, "--format", "json", "--workers", "1", "--to", str(read)])
        pairs = {name: (text, text_read(read / f"{name}.json")) for name, text in texts.items()}
    for kind in ("articles", "forms", ""):
        result = score([pair for name, pair in pairs.items() if name.startswith(kind)])
        print(
            f"{result.character_error:.3f} character error rate, {result.numbers_right:.3f} of "
            f"{result.numbers} numbers right, {result.invented} wrong or invented: {kind or 'both'}"
        )


if __name__ == "__main__":
    main()
