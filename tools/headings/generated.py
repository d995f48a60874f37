"""Typesets documents in random house styles, with the lines that pass for headings among them.

Debian's PDFs are nearly all software manuals. These add the layouts of reports, papers, brochures,
filings and Korean documents. Their words are drawn from the real files, and mean nothing.
"""

import html
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import NamedTuple

import pymupdf

LATIN = (
    "Liberation Serif",
    "Liberation Sans",
    "DejaVu Sans",
    "DejaVu Serif",
    "Liberation Sans Narrow",
)
KOREAN = ("NanumGothic", "NanumMyeongjo", "NanumBarunGothic")
COLOURS = ("#1f4e79", "#2e74b5", "#a01818", "#28807d", "#bd7912", "#595959")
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
PICTURE = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mOcOXPmfwAF"
    "/wLM1Y2MGQAAAABJRU5ErkJggg=="
)


class Words(NamedTuple):
    titles: list[str]
    sentences: list[str]


class Author:
    """Writes one document's HTML. Each has its own styles and its own habits."""

    def __init__(self, seed: int, words: Words, *, korean: bool) -> None:
        self.random = r = Random(seed)
        self.words, self.korean = words, korean
        self.font, self.display = (r.choice(KOREAN if korean else LATIN) for _ in range(2))
        if r.random() < 0.5:
            self.display = self.font
        self.size = r.choice([9, 10, 10, 11, 11, 12])
        self.colour = r.choice(COLOURS)
        self.numbering = r.choice(NUMBERING[korean])
        self.columns = r.choice([1, 1, 1, 1, 2, 2, 3])
        self.space = r.choice([0, 0.4, 0.7, 1, 1.2])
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
        self.chart_title = self._face(r.choice([1, 1.1, 1.2]), bold=True)
        extras = [
            self.chart,
            self.chart,
            self.diagram,
            self.table,
            self.items,
            self.steps,
            self.quote,
            self.lead_in,
            self.warning,
            self.emphasis,
            self.fields,
            self.picture,
            self.listing,
        ]
        self.extras = r.sample(extras, r.randint(2, 6))
        self.counters = [0] * 4

    def _face(self, scale: float, *, bold: bool, coloured: bool = False) -> str:
        colour = f"color:{self.colour};" if coloured else ""
        return f"font:{'bold' if bold else 'normal'} {scale * self.size:.1f}pt/1.2 '{self.display}';{colour}"

    def _heading_style(self, level: int, scale: float) -> str:
        r = self.random
        bold = r.random() < (0.72 if scale > 1 else 0.6)
        css = self._face(scale, bold=bold, coloured=r.random() < 0.35)
        plain = scale < 1.15 and not bold
        if plain and not (self.korean and self.numbering[level]):
            capitals = "font-style:italic" if self.korean else "text-transform:uppercase"
            centred = capitals + r.choice(
                [";text-align:center", ";text-align:center;font-size:85%"]
            )
            css += r.choice(["font-style:italic", capitals, centred, f"color:{self.colour}"]) + ";"
        elif r.random() < 0.2:
            css += "text-transform:uppercase;" if level < 2 else "font-style:italic;"
        if level == 0:
            css += r.choice(["", "", "", "text-align:center;", "break-before:page;"])
        above = r.choice(
            [max(self.space, 0.4), max(self.space, 0.6), self.space + 0.6, self.space + 1.2]
        )
        below = r.choice([0, 0.3, min(above, 0.6), min(above, self.space)])
        return f"{css}margin:{above * self.size}pt 0 {below * self.size}pt;break-after:avoid"

    def phrase(self, words: int = 9) -> str:
        return html.escape(" ".join(self.random.choice(self.words.titles).split()[:words]))

    def text(self, most: int = 1) -> str:
        count = self.random.randint(1, most)
        return html.escape(" ".join(self.random.choices(self.words.sentences, k=count)))

    def claim(self) -> str:
        words = self.text().rstrip(".").split()[: self.random.randint(5, 16)]
        return " ".join(words[:-1] if len(words[-1]) < 4 else words).rstrip(",;:")

    def p(self, text: str, css: str = "") -> str:
        return f'<p style="margin:0 0 {self.space}em;{css}">{text}</p>'

    def paragraph(self) -> str:
        return self.p(self.text(5), "" if self.space else "text-indent:1.2em")

    def heading(self, level: int) -> str:
        self.counters[level:] = [self.counters[level] + 1] + [0] * (3 - level)
        n = self.counters[level]
        signs = {
            "I": "I II III IV V VI VII".split(),
            "A": "ABCDEFG",
            "K": "가나다라마바사",
            "R": "ⅠⅡⅢⅣⅤⅥⅦ",
        }
        number = self.numbering[level].format(
            *self.counters, n=n, **{k: v[n - 1] for k, v in signs.items()}
        )
        text = self.claim() if self.wordy and self.random.random() < 0.7 else self.phrase()
        text = text.title() if self.title_case and "&" not in text else text
        if self.ending == ":" or number or level:
            text = text.rstrip("?.") + self.ending
        return f'<h{level + 1} style="{self.styles[level]}">{number}{text}</h{level + 1}>'

    def section(self, level: int) -> str:
        r, parts = self.random, [self.heading(level)]
        divided = level + 1 < self.depth and r.random() < 0.6
        if not divided or r.random() < 0.55:
            opening = r.choice(
                [self.paragraph] * 12
                + [self.items, self.items, self.table, self.picture, self.steps, self.chart]
            )
            if self.terse:
                opening = r.choice(
                    [
                        self.table,
                        self.table,
                        self.items,
                        self.picture,
                        self.remarks,
                        self.listing,
                        self.paragraph,
                    ]
                )
            parts.append(opening())
            for _ in range(r.randint(0, 1 if self.terse else 3)):
                parts.append(r.choice(self.extras)() if r.random() < 0.55 else self.paragraph())
        parts += [self.section(level + 1) for _ in range(r.randint(2, 3) if divided else 0)]
        return "".join(parts)

    def chart(self) -> str:
        r = self.random
        small = f"font:{self.size * 0.8}pt '{self.display}';margin:4pt 0"
        bars = "".join(
            f'<div style="{small};display:flex;gap:8pt"><span style="width:70pt">{self.phrase(2)}</span>'
            f'<span style="background:#9bc;width:{n}pt"></span>{n}</div>'
            for n in r.sample(range(10, 90), r.randint(3, 6))
        )
        legend = self.p(self.phrase(3), f"{small};font-weight:bold;text-align:center") * r.randint(
            0, 1
        )
        unit = self.p(
            r.choice(["% ", ""]) + self.claim(), f"{small};font-style:italic;color:#595959"
        )
        side = (
            "float:right;width:46%;margin-left:12pt;"
            if self.columns == 1 and r.random() < 0.5
            else ""
        )
        return (
            f'<div style="{side}break-inside:avoid;padding:10pt 0">'
            f"{self.p(self.claim(), self.chart_title + 'margin:0')}{unit * (r.random() < 0.85)}{legend}{bars}"
            f"{self.p(('자료: ' if self.korean else 'Source: ') + self.claim(), small)}</div>"
            f"{self.paragraph()}{self.paragraph()}"
        )

    def diagram(self) -> str:
        r = self.random
        faces = [
            f"font:{r.choice(['bold', 'normal'])} {self.size * r.uniform(0.75, 1.5):.1f}pt '{r.choice(LATIN)}';color:{r.choice(['#000', *COLOURS])}"
            for _ in range(2)
        ]
        labels = "".join(
            f'<div style="position:absolute;left:{r.randint(3, 65)}%;top:{y}pt;{r.choice(faces)}">{self.phrase(2)}</div>'
            for y in r.sample(range(0, 110, 22), r.randint(1, 5))
        )
        caption = self.p(f"{'그림' if self.korean else 'Figure'} {r.randint(1, 9)}: {self.text()}")
        return f'<div style="position:relative;height:125pt;margin-top:10pt;break-inside:avoid">{labels}</div>{caption * (r.random() < 0.75)}'

    def picture(self) -> str:
        r = self.random
        look = r.choice(["font-style:italic", "font-weight:bold;font-size:90%", "font-size:85%"])
        label = self.p(self.phrase(), look + r.choice(["", ";text-align:center"]))
        return f'<img src="{PICTURE}" style="width:90%;height:90pt;margin:6pt 0">{label * r.randint(0, 1)}'

    def table(self) -> str:
        r = self.random
        cell = f'<td style="border:{r.choice([0, 0.5])}pt solid;padding:2pt 8pt">'
        rows = [[f"<b>{self.phrase(1)}</b>" for _ in range(3)]]
        rows += [[self.phrase(2), r.randint(1, 999), r.randint(1, 99)] for _ in range(4)]
        note = self.p(f"Note: {self.claim()}", "font-size:80%") * (r.random() < 0.2)
        body = "".join("<tr>" + "".join(f"{cell}{value}" for value in row) for row in rows)
        return f'<table style="font:inherit;border-collapse:collapse;margin:6pt 0">{body}</table>{note}'

    def items(self) -> str:
        sign = self.random.choice(["○", "-"]) if self.korean else "•"
        return "".join(self.p(f"{sign} {self.claim()}", "margin-left:1em") for _ in range(3))

    def remarks(self) -> str:
        return "".join(self.p(self.phrase()) for _ in range(self.random.randint(1, 5)))

    def steps(self) -> str:
        r = self.random
        form, write = (
            r.choice(["{}. ", "{}) ", "({}) ", "{} "]),
            r.choice([self.text, self.text, self.phrase]),
        )
        css = r.choice(["", "margin:0 0 0 1.5em", "margin-left:1.5em"])
        ends = [self.p(f"<b>{self.phrase(2)}</b>.", "margin:0 0 0 1.5em"), "", "", "", ""]
        return "".join(
            self.p(form.format(n + 1) + write(), css) + r.choice(ends)
            for n in range(r.randint(2, 5))
        )

    def quote(self) -> str:
        r = self.random
        css = self._face(r.uniform(1.1, 1.8), bold=r.random() < 0.4, coloured=True)
        text = r.choice(["“{}”", "{}"]).format(self.text())
        name = self.p(r.choice(["— ", ""]) + self.phrase(3), "font-style:italic;text-align:right")
        return self.p(text, css + "margin:1em") + name * r.randint(0, 1)

    def lead_in(self) -> str:
        r = self.random
        if r.random() < 0.5:
            return (
                self.p(f"<b>{self.claim()}:</b>")
                + r.choice([self.steps, self.items, self.paragraph])()
            )
        if r.random() < 0.3:  # a picture's label, with its explanation
            label = self.p(f"<b>{self.phrase(4)}</b>", "margin:0") + self.p(self.text())
            return f'<div style="display:flex;gap:12pt"><img src="{PICTURE}" width=110 height=90><div>{label}</div></div>'
        return "".join(
            self.p(f"<b>{self.phrase()}{r.choice('.:')}</b> {self.text(2)}") for _ in range(2)
        )

    def warning(self) -> str:
        word = "주의" if self.korean else self.random.choice(["WARNING", "Note", "CAUTION"])
        return self.p(f"<b>{word}: {self.claim()}</b>", "margin:1em") + self.paragraph()

    def emphasis(self) -> str:
        look = self.random.choice(
            [
                "font-weight:bold",
                "font-style:italic",
                f"color:{self.colour}",
                "text-transform:uppercase",
            ]
        )
        return self.p(self.text(), look) + self.paragraph()

    def fields(self) -> str:
        r = self.random
        css = r.choice(
            ["font-weight:bold", "font-style:italic", "text-transform:uppercase", "font-size:120%"]
        )
        css += r.choice([";margin:0", ";text-align:center", ";margin:0 0 3pt 50%"])
        write = r.choice([lambda: self.phrase(3), lambda: f"{self.phrase(1)}: {self.phrase(2)}"])
        return "<br>" + "".join(self.p(write(), css) for _ in range(r.randint(3, 5))) + "<br>"

    def listing(self) -> str:
        css = "font-family:'Liberation Mono';margin:0.6em 0"
        return (
            self.p(self.text(), css)
            + self.p(f"<b>{self.phrase(2)}:</b>", css)
            + self.p(self.text(2), css)
        )

    def front(self) -> str:
        """A title with its authors or publisher, on a cover or above the text."""
        r = self.random
        cover, scale = r.random() < 0.4, r.uniform(1.4, 3)
        align = r.choice(["text-align:center;", ""])
        title = f'<h1 style="{self._face(scale, bold=r.random() < 0.7)}{align}margin:{r.randint(40, 160) * cover}pt 0 12pt">{self.phrase()}</h1>'
        lines = [
            self.p(
                ", ".join(self.phrase(2).title() for _ in range(r.choice([1, 1, 3, 4]))),
                f"{self._face(r.uniform(1, min(scale - 0.2, 1.6 if cover else 1.2)), bold=r.random() < 0.5)}{align}"
                f"margin:{r.randint(2, 60 if cover else 8)}pt 0 0",
            )
            for _ in range(r.choice([2, 3, 5] if cover else [0, 0, 2, 3]))
        ]
        return f'<div style="{"break-after:page" if cover else "margin-bottom:14pt"}">{title}{"".join(lines)}</div>'

    def document(self) -> str:
        r = self.random
        front = self.front() if r.random() < 0.7 else ""
        sections = r.choice([1, 2, 3, 4]) if self.depth > 2 else r.choice([1, 2, 4, 6])
        body = "".join(self.section(0) for _ in range(sections))
        leading = r.choice([1.15, 1.2, 1.35, 1.5]) + 0.3 * self.korean
        return (
            f"<div style=\"font:{self.size}pt/{leading} '{self.font}';break-after:page\">{front}"
            f'<div style="columns:{self.columns};column-gap:20pt;text-align:{r.choice(["left", "justify"])}">{body}</div></div>'
        )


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
