"""Typesets documents in random house styles, with the lines that pass for headings among them.

Debian's PDFs are nearly all software manuals. These add the layouts of reports, papers, brochures,
filings and Korean documents. Their words are drawn from the real files, and mean nothing.
"""

import subprocess
import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from random import Random

import pymupdf
from house_style import HouseStyle, Words, div

NUMBERING = {
    False: [("",) * 4] * 6
    + [("{0} ", "{0}.{1} ", "{0}.{1}.{2} ", ""), ("{0}. ", "{0}.{1}. ", "", "")] * 2
    + [("{I}. ", "{A}. ", "{n}) ", ""), ("Chapter {0} ", "", "", ""), ("Item {0}. ", "", "", "")],
    True: [
        ("제{0}장 ", "제{1}절 ", "{n}. ", "{K}. "),
        ("{R}. ", "{n}. ", "{K}. ", "{n}) "),
        ("{0}. ", "{K}. ", "{n}) ", ""),
        ("제{0}장 ", "제{n}조 ", "", ""),
        ("",) * 4,
    ],
}


class Author:
    """Writes one document's HTML. Each has its own styles and its own habits."""

    def __init__(self, seed: int, words: Words, *, korean: bool) -> None:
        self.random = r = Random(seed)
        self.house = HouseStyle(r, words, korean=korean)
        self.numbering = r.choice(NUMBERING[korean])
        self.wordy, self.title_case = r.random() < 0.2, r.random() < 0.5
        self.ending = r.choice([""] * 12 + [":", ".", "."])
        self.terse = r.random() < 0.25  # tables, lists and pictures, with little running text
        self.depth = r.choice([1, 2, 2, 3, 3, 4])
        scales = r.choice(
            [
                (2.4, 1.6, 1.25, 1),
                (1.6, 1.3, 1.1, 1),
                (1.2, 1.1, 1, 1),
                (1, 1, 1, 1),
                (1, 1, 1, 1),
                (1.7, 1.1, 1, 0.92),
                (3.2, 1.3, 1, 1),
            ]
        )
        self.styles = [self._heading_style(n, scale) for n, scale in enumerate(scales)]
        self.extras = r.sample(self.house.inserts(), r.randint(2, 6))
        self.counters = [0] * 4

    def _heading_style(self, level: int, scale: float) -> str:
        r = self.random
        bold = r.random() < (0.72 if scale > 1 else 0.6)
        css = self.house.face(scale, bold=bold, coloured=r.random() < 0.35)
        plain = scale < 1.15 and not bold
        if plain and not (self.house.korean and self.numbering[level]):
            capitals = "font-style:italic" if self.house.korean else "text-transform:uppercase"
            centred = capitals + r.choice(
                [";text-align:center", ";text-align:center;font-size:85%"]
            )
            css += (
                r.choice(["font-style:italic", capitals, centred, f"color:{self.house.colour}"])
                + ";"
            )
        elif r.random() < 0.2:
            css += "text-transform:uppercase;" if level < 2 else "font-style:italic;"
        if level == 0:
            css += r.choice(["", "", "", "text-align:center;", "break-before:page;"])
        above = r.choice(
            [
                max(self.house.space, 0.4),
                max(self.house.space, 0.6),
                self.house.space + 0.6,
                self.house.space + 1.2,
            ]
        )
        below = r.choice([0, 0.3, min(above, 0.6), min(above, self.house.space)])
        size = self.house.size
        return f"{css}margin:{above * size}pt 0 {below * size}pt;break-after:avoid"

    def heading(self, level: int) -> str:
        self.counters[level:] = [self.counters[level] + 1] + [0] * (3 - level)
        n = self.counters[level]
        signs = {
            "I": ["I", "II", "III", "IV", "V", "VI", "VII"],
            "A": "ABCDEFG",
            "K": "가나다라마바사",
            "R": "ⅠⅡⅢⅣⅤⅥⅦ",
        }
        number = self.numbering[level].format(
            *self.counters, n=n, **{k: v[n - 1] for k, v in signs.items()}
        )
        text = (
            self.house.claim() if self.wordy and self.random.random() < 0.7 else self.house.phrase()
        )
        text = text.title() if self.title_case and "&" not in text else text
        if self.ending == ":" or number or level:
            text = text.rstrip("?.") + self.ending
        return f'<h{level + 1} style="{self.styles[level]}">{number}{text}</h{level + 1}>'

    def section(self, level: int) -> str:
        r, parts = self.random, [self.heading(level)]
        divided = level + 1 < self.depth and r.random() < 0.6
        if not divided or r.random() < 0.55:
            opening = r.choice(self.house.openings(terse=self.terse))
            parts.append(opening())
            for _ in range(r.randint(0, 1 if self.terse else 3)):
                parts.append(
                    r.choice(self.extras)() if r.random() < 0.55 else self.house.paragraph()
                )
        parts += [self.section(level + 1) for _ in range(r.randint(2, 3) if divided else 0)]
        return "".join(parts)

    def front(self) -> str:
        """A title with its authors or publisher, on a cover or above the text."""
        r, house = self.random, self.house
        cover, scale = r.random() < 0.4, r.uniform(1.4, 3)
        align = r.choice(["text-align:center;", ""])
        css = house.face(scale, bold=r.random() < 0.7) + align
        css += f"margin:{r.randint(40, 160) * cover}pt 0 12pt"
        parts = [f'<h1 style="{css}">{house.phrase()}</h1>']
        for _ in range(r.choice([2, 3, 5] if cover else [0, 0, 2, 3])):
            names = ", ".join(house.phrase(2).title() for _ in range(r.choice([1, 1, 3, 4])))
            size = r.uniform(1, min(scale - 0.2, 1.6 if cover else 1.2))
            css = house.face(size, bold=r.random() < 0.5) + align
            parts.append(house.p(names, f"{css}margin:{r.randint(2, 60 if cover else 8)}pt 0 0"))
        return div("".join(parts), "break-after:page" if cover else "margin-bottom:14pt")

    def document(self) -> str:
        r, house = self.random, self.house
        front = self.front() if r.random() < 0.7 else ""
        sections = r.choice([1, 2, 3, 4]) if self.depth > 2 else r.choice([1, 2, 4, 6])
        body = "".join(self.section(0) for _ in range(sections))
        leading = r.choice([1.15, 1.2, 1.35, 1.5]) + 0.3 * house.korean
        align = r.choice(["left", "justify"])
        body = div(body, f"columns:{house.columns};column-gap:20pt;text-align:{align}")
        return div(front + body, f"font:{house.size}pt/{leading} '{house.font}';break-after:page")


def typeset(seeds: range, latin: Words, korean: Words, folder: Path) -> Iterator[Path]:
    """Prints the documents in one run of Chromium, and cuts them apart with their outlines."""
    authors = [Author(n, latin if n % 5 else korean, korean=not n % 5) for n in seeds]
    divider = '<h1 style="break-after:page">DIVIDER</h1>'
    page = "<!doctype html><meta charset=utf-8><style>@page{size:A4;margin:70pt 60pt}</style>"
    with tempfile.TemporaryDirectory() as scratch:
        source, printed = Path(scratch, "all.html"), Path(scratch, "all.pdf")
        source.write_text(page + "".join(divider + a.document() for a in authors), "utf-8")
        flags = "--headless --no-sandbox --disable-background-networking --no-pdf-header-footer"
        command = ["chromium", *flags.split(), "--generate-pdf-document-outline"]
        command += [f"--user-data-dir={scratch}", f"--print-to-pdf={printed}", source.as_uri()]
        subprocess.run(command, check=True, capture_output=True)
        whole = pymupdf.open(stream=printed.read_bytes())
    outline = whole.get_toc()
    dividers = [number for _, title, number in outline if "DIVIDER" in title]
    for seed, (start, end) in zip(seeds, pairwise([*dividers, len(whole) + 1]), strict=True):
        own = pymupdf.open()
        own.insert_pdf(whole, from_page=start, to_page=end - 2)
        own.set_toc(
            [[1, title, number - start] for _, title, number in outline if start < number < end]
        )
        own.save(path := folder / f"{seed}.pdf")
        yield path
