"""Typesets tables in random styles as HTML pages, among prose, lists and charts."""

from collections.abc import Sequence
from html import escape
from random import Random

from benchmarks.table_sources import Table, TrueCell
from benchmarks.table_variants import header_rows, varied
from pagemill.layout.text import is_number

FONTS = (
    "Liberation Serif",
    "Liberation Sans",
    "Liberation Sans Narrow",
    "DejaVu Sans",
    "Noto Serif",
)
LINE = ".6pt solid #333"
STYLES = {  # `&` is the table, `.h` a row of its header, and `.l` the last of them
    "grid": f"& td{{border:{LINE}}}",
    "shaded grid": f"& td{{border:{LINE}}} & .h td{{background:#ccd}}",
    "row rules": f"& td{{border-top:{LINE};border-bottom:{LINE}}}",
    "column rules": f"&{{border:{LINE}}} & td{{border-left:{LINE}}} & .h td{{border:{LINE}}}",
    "booktabs": f"&{{border-top:{LINE};border-bottom:{LINE}}} & .h td{{border-bottom:{LINE}}}"
    " & .h:not(.l) td[colspan='1']{border-bottom:none}",
    "groups": f"& td{{border-left:{LINE};border-right:{LINE}}} & .h td{{border:{LINE}}}"
    f" & tr:nth-child(4n+1) td, & tr:last-child td{{border-bottom:{LINE}}}",
    "frame": f"&{{border:{LINE}}} & .l td{{border-bottom:{LINE}}}",
    "bands": "& tr:nth-child(odd) td{background:#dde6f0} & tr.h td{background:#247;color:#fff}",
    "tiles": "& td{background:#dde6f0;border:1.5pt solid #fff} & .h td{background:#9bd}",
    "plain": "",
}
STYLESHEET = """@page{size:612pt 792pt;margin:0} body{margin:0}
section{width:612pt;height:790pt;padding:80pt 60pt;box-sizing:border-box;break-after:page}
section>div{height:630pt} table{border-collapse:collapse;font-size:inherit} p{margin:.7em 0}
.beside{display:flex;gap:28pt;align-items:flex-start} svg{display:block} hr{border:0;margin:.6em}"""


def page(random: Random, tables: Sequence[Table], prose: Sequence[str], key: int) -> str:
    """A page with one or two tables. `data-style` names its style and arrangement."""
    style = random.choice([*STYLES, "grid", "grid", "booktabs"])
    size, look = random.uniform(8.5, 11), random.random()

    def text() -> str:
        return f"<p>{escape(random.choice(prose))}</p>"

    def table(source: Table, number: int) -> str:
        title = " ".join(random.choice(prose).split()[:5])
        caption = f"<p><b>Table {number}. {escape(title)}</b></p>" if look < 0.7 else "<p></p>"
        note = "<p><small>Source: the authors' figures.</small></p>" if look < 0.3 else "<p></p>"
        return f"<div>{caption}{_table(random, source, style, f't{key}-{number}')}{note}</div>"

    first, second = (
        varied(_shortened(random.choice(tables), random.randint(3, 16)), random) for _ in range(2)
    )
    narrow = [max(cell.column for cell in source) < 3 for source in (first, second)]
    arrangement = random.choice(
        ["alone"] * 5 + ["stacked", "beside", "in a column", "chart", "list"]
    )
    if (arrangement == "beside" and not all(narrow)) or ("column" in arrangement and not narrow[0]):
        arrangement = "alone"
    body = table(first, 1)
    if arrangement == "stacked":
        body += (text() if look > 0.5 else "") + table(_shortened(second, 6), 2)
    elif arrangement == "beside":
        body = f"<div class=beside>{body}{table(second, 2)}</div>"
    elif arrangement == "in a column":
        columns = text() + body + text(), text() + text() + text()
        body = "".join(f"<div style='flex:1'>{column}</div>" for column in columns)
        body = f"<div class=beside>{body}</div>"
    elif arrangement == "chart":
        body = (
            _chart(random, [word for word in random.choice(prose).split() if len(word) < 12]) + body
        )
    elif arrangement == "list":
        marker = random.choice(["disc", "decimal", "lower-alpha", "'–    '"])
        items = "".join(f"<li>{escape(random.choice(prose)[:n])}</li>" for n in (40, 150, 25, 70))
        body += f'<ul style="list-style-type:{marker}">{items}</ul>'
    font = f"font:{size:.1f}pt/{random.uniform(1.12, 1.35):.2f} '{random.choice(FONTS)}'"
    align = random.choice(["left", "justify"])
    return (
        f'<section data-style="{style}, {arrangement}" style="{font};text-align:{align}">'
        f"<div>{text()}{body}{text()}</div></section>"
    )


def _shortened(table: Table, rows: int) -> Table:
    rows = max(rows, header_rows(table) + 2)
    return [c._replace(row_span=min(c.row_span, rows - c.row)) for c in table if c.row < rows]


def _table(random: Random, table: Table, style: str, name: str) -> str:
    head, width = header_rows(table), max(c.column + c.column_span for c in table)
    vertical = random.choice(["top", "top", "middle", "bottom"])
    numbers_align = random.choice(["right", "right", "center", "left"])
    gap = random.uniform(3, 6) if "grid" in style else random.uniform(4.5, 9)
    css = f"""&{{width:{random.choice(["auto", "100%", "100%", "80%", "60%"])}}}
    & td{{padding:{random.choice([0, 0.5, 1, 2, 3, 4])}pt {gap:.1f}pt;vertical-align:{vertical};
    text-align:{random.choice(["left"] * 12 + ["center", "justify"])}}}
    & td.n{{text-align:{numbers_align};white-space:nowrap}}
    & .h td{{font-weight:{random.choice(["bold", "bold", "normal"])};
    vertical-align:{random.choice([vertical, "bottom"])}}}
    & .h td:not([colspan='1']){{text-align:center}} {STYLES[style]}"""
    if random.random() < 0.4:
        css += "& .h td:not(:first-child){text-align:center}"
    if random.random() < 0.25:
        css += "& tr:not(.h) td:first-child{padding-left:14pt;text-indent:-9pt}"
    values = [[c.text for c in table if c.column == n and c.row >= head] for n in range(width)]
    numeric = [2 * sum(map(is_number, texts)) > len(texts) for texts in values]
    valued = {cell.row for cell in table if cell.column and cell.text}
    label_face = random.choice(["", ";font-weight:bold", ";font-style:italic", ";padding-top:7pt"])
    starts = {(cell.row, cell.column): cell for cell in table}
    taken: set[tuple[int, int]] = set()
    html = ""
    for row in range(max(cell.row for cell in table) + 1):
        html += f"<tr class='{'h' * (row < head)} {'l' * (row == head - 1)}'>"
        for column in range(width):
            if (row, column) in taken:
                continue
            *_, down, across, text = starts.get((row, column), TrueCell(row, column, 1, 1, ""))[:5]
            taken.update((row + r, column + c) for r in range(down) for c in range(across))
            kind = "n" if column and numeric[column] else ""
            wrap = "" if is_number(text) else "white-space:normal"
            if column == 0 and row >= head and row not in valued:
                wrap += label_face
            lines = escape(text).replace("\n\n", "<hr>").replace("\n", "<br>")
            html += f"<td rowspan={down} colspan={across} class='{kind}' style='{wrap}'"
            html += f" data-at='{row},{column}'>{lines}</td>"
    return f"<style>{css.replace('&', '#' + name)}</style><table id={name}>{html}</table>"


def _chart(random: Random, words: Sequence[str]) -> str:
    """A chart of lying bars, stacked bars, standing bars or dots, with its values printed."""
    kind = random.choice(["lying", "stacked", "standing", "dots"])
    marks = []

    def label(x: float, y: float, text: object, anchor: str = "middle") -> None:
        marks.append(f"<text x={x} y={y} text-anchor={anchor}>{escape(str(text))}</text>")

    def bar(x: float, y: float, width: float, height: float, series: int) -> None:
        colour = ("#9bd", "#db7", "#bbb")[series]
        marks.append(f"<rect x={x} y={y} width={width} height={height} fill='{colour}' />")

    for index, word in enumerate(words[: random.randint(3, 6)]):
        values, x, y = random.sample(range(12, 60), 3), 130.0, 10 + 26 * index
        if kind == "standing":
            label(90 + 95 * index, 165, word)
            for series, value in enumerate(values[:2]):
                bar(60 + 95 * index + 30 * series, 150 - 2 * value, 28, 2 * value, series)
                label(74 + 95 * index + 30 * series, 146 - 2 * value, value)
            continue
        label(120, y + 13, word, "end")
        if kind == "dots":
            marks.append(f"<path d='M130 {y + 9}H560' stroke='#ccc' />")
        for series, value in enumerate(values[: {"lying": 1, "dots": 2, "stacked": 3}[kind]]):
            if kind == "dots":
                x = 130 + 200 * series + 3 * value
                marks.append(f"<circle cx={x} cy={y + 9} r=5 fill='#47a' />")
                label(x + 36 * series - 18, y + 13, value)
            else:
                bar(x, y, 2.6 * value, 18, series)
                label(x + (2.6 * value + 14 if kind == "lying" else 1.3 * value), y + 13, value)
                x += 2.6 * value
    return f"<svg width=640 height=175>{''.join(marks)}</svg>"
