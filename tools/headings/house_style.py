"""A random house style, and the HTML of everything in it that is no heading."""

import html
from collections.abc import Callable
from random import Random
from typing import NamedTuple

LATIN = (
    "Liberation Serif",
    "Liberation Sans",
    "DejaVu Sans",
    "DejaVu Serif",
    "Liberation Sans Narrow",
)
KOREAN = ("NanumGothic", "NanumMyeongjo", "NanumBarunGothic")
COLOURS = ("#1f4e79", "#2e74b5", "#a01818", "#28807d", "#bd7912", "#595959")
EMPHASIS = ("font-weight:bold", "font-style:italic", "text-transform:uppercase")
PICTURE = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mOcOXPmfwAF"
    "/wLM1Y2MGQAAAABJRU5ErkJggg=="
)


class Words(NamedTuple):
    titles: list[str]
    sentences: list[str]


def div(content: str, css: str) -> str:
    return f'<div style="{css}">{content}</div>'


class HouseStyle:
    def __init__(self, random: Random, words: Words, *, korean: bool) -> None:
        self.random = r = random
        self.words, self.korean = words, korean
        self.font = r.choice(KOREAN if korean else LATIN)
        self.display = r.choice([self.font, r.choice(KOREAN if korean else LATIN)])
        self.size = r.choice([9, 10, 10, 11, 11, 12])
        self.colour = r.choice(COLOURS)
        self.columns = r.choice([1, 1, 1, 1, 2, 2, 3])
        self.space = r.choice([0, 0.4, 0.7, 1, 1.2])  # ems between paragraphs
        self.chart_title = self.face(r.choice([1, 1.1, 1.2]), bold=True)

    def openings(self, *, terse: bool) -> list[Callable[[], str]]:
        """What may follow a heading."""
        both = [self.items, self.table, self.picture]
        if terse:
            return [*both, self.table, self.remarks, self.listing, self.paragraph]
        return [*both, self.items, self.steps, self.chart] + [self.paragraph] * 12

    def inserts(self) -> list[Callable[[], str]]:
        """What may stand between paragraphs."""
        figures = [self.chart, self.chart, self.diagram, self.table, self.picture, self.listing]
        emphasized = [self.quote, self.lead_in, self.warning, self.emphasis, self.fields]
        return [*figures, *emphasized, self.items, self.steps]

    def face(self, scale: float, *, bold: bool, coloured: bool = False) -> str:
        weight, colour = "bold" if bold else "normal", f"color:{self.colour};" * coloured
        return f"font:{weight} {scale * self.size:.1f}pt/1.2 '{self.display}';{colour}"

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

    def chart(self) -> str:
        r = self.random
        small = f"font:{self.size * 0.8}pt '{self.display}';margin:4pt 0;"
        parts = [self.p(self.claim(), self.chart_title + "margin:0")]
        if r.random() < 0.85:
            parts.append(self.p(r.choice(["% ", ""]) + self.claim(), f"{small}font-style:italic"))
        if r.random() < 0.5:
            parts.append(self.p(self.phrase(3), f"{small}font-weight:bold;text-align:center"))
        for value in r.sample(range(10, 90), r.randint(3, 6)):
            bar = div(self.phrase(2), "width:70pt") + div("", f"background:#9bc;width:{value}pt")
            parts.append(div(f"{bar}{value}", f"{small}display:flex;gap:8pt"))
        parts.append(self.p(("자료: " if self.korean else "Source: ") + self.claim(), small))
        side = "float:right;width:46%;margin-left:12pt;" * (self.columns == 1 and r.random() < 0.5)
        chart = div("".join(parts), f"{side}break-inside:avoid;padding:10pt 0")
        return chart + self.paragraph() + self.paragraph()

    def diagram(self) -> str:
        r = self.random
        faces = [
            f"font:{r.choice(['bold', 'normal'])} {self.size * r.uniform(0.75, 1.5):.1f}pt "
            f"'{r.choice(LATIN)}';color:{r.choice(['#000', *COLOURS])};position:absolute"
            for _ in range(2)
        ]
        labels = "".join(
            div(self.phrase(2), f"left:{r.randint(3, 65)}%;top:{y}pt;{r.choice(faces)}")
            for y in r.sample(range(0, 110, 22), r.randint(1, 5))
        )
        caption = self.p(f"{'그림' if self.korean else 'Figure'} {r.randint(1, 9)}: {self.text()}")
        css = "position:relative;height:125pt;margin-top:10pt;break-inside:avoid"
        return div(labels, css) + caption * (r.random() < 0.75)

    def picture(self) -> str:
        r = self.random
        look = r.choice(["font-style:italic", "font-weight:bold;font-size:90%", "font-size:85%"])
        label = self.p(self.phrase(), look + r.choice(["", ";text-align:center"])) * r.randint(0, 1)
        return f'<img src="{PICTURE}" style="width:90%;height:90pt;margin:6pt 0">{label}'

    def table(self) -> str:
        r = self.random
        cell = f'<td style="border:{r.choice([0, 0.5])}pt solid;padding:2pt 8pt">'
        rows = [[f"<b>{self.phrase(1)}</b>" for _ in range(3)]]
        rows += [[self.phrase(2), r.randint(1, 999), r.randint(1, 99)] for _ in range(4)]
        note = self.p(f"Note: {self.claim()}", "font-size:80%") * (r.random() < 0.2)
        body = "".join("<tr>" + "".join(f"{cell}{value}" for value in row) for row in rows)
        css = "font:inherit;border-collapse:collapse;margin:6pt 0"
        return f'<table style="{css}">{body}</table>{note}'

    def items(self) -> str:
        sign = self.random.choice(["○", "-"]) if self.korean else "•"
        return "".join(self.p(f"{sign} {self.claim()}", "margin-left:1em") for _ in range(3))

    def remarks(self) -> str:
        return "".join(self.p(self.phrase()) for _ in range(self.random.randint(1, 5)))

    def steps(self) -> str:
        r = self.random
        form = r.choice(["{}. ", "{}) ", "({}) ", "{} "])
        write = r.choice([self.text, self.text, self.phrase])
        css = r.choice(["", "margin:0 0 0 1.5em", "margin-left:1.5em"])
        ends = [self.p(f"<b>{self.phrase(2)}</b>.", "margin:0 0 0 1.5em"), "", "", "", ""]
        numbers = range(1, r.randint(3, 6))
        return "".join(self.p(form.format(n) + write(), css) + r.choice(ends) for n in numbers)

    def quote(self) -> str:
        r = self.random
        css = self.face(r.uniform(1.1, 1.8), bold=r.random() < 0.4, coloured=True)
        text = r.choice(["“{}”", "{}"]).format(self.text())
        name = self.p(r.choice(["— ", ""]) + self.phrase(3), "font-style:italic;text-align:right")
        return self.p(text, css + "margin:1em") + name * r.randint(0, 1)

    def lead_in(self) -> str:
        r = self.random
        if r.random() < 0.5:
            rest = r.choice([self.steps, self.items, self.paragraph])
            return self.p(f"<b>{self.claim()}:</b>") + rest()
        if r.random() < 0.3:  # a picture's label, with its explanation
            label = self.p(f"<b>{self.phrase(4)}</b>", "margin:0") + self.p(self.text())
            picture = f'<img src="{PICTURE}" width=110 height=90>'
            return div(picture + div(label, ""), "display:flex;gap:12pt")
        starts = [f"<b>{self.phrase()}{r.choice('.:')}</b> " for _ in range(2)]
        return "".join(self.p(start + self.text(2)) for start in starts)

    def warning(self) -> str:
        word = "주의" if self.korean else self.random.choice(["WARNING", "Note", "CAUTION"])
        return self.p(f"<b>{word}: {self.claim()}</b>", "margin:1em") + self.paragraph()

    def emphasis(self) -> str:
        look = self.random.choice([*EMPHASIS, f"color:{self.colour}"])
        return self.p(self.text(), look) + self.paragraph()

    def fields(self) -> str:
        """Short lines in a stack, as an address or a signature is."""
        r = self.random
        css = r.choice([*EMPHASIS, "font-size:120%"])
        css += r.choice([";margin:0", ";text-align:center", ";margin:0 0 3pt 50%"])
        write = r.choice([lambda: self.phrase(3), lambda: f"{self.phrase(1)}: {self.phrase(2)}"])
        return "<br>" + "".join(self.p(write(), css) for _ in range(r.randint(3, 5))) + "<br>"

    def listing(self) -> str:
        lines = [self.text(), f"<b>{self.phrase(2)}:</b>", self.text(2)]
        return "".join(self.p(n, "font-family:'Liberation Mono';margin:0.6em 0") for n in lines)
