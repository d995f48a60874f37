"""One document, saved by LibreOffice in five formats: how much of its structure each gives back."""

import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import pagemill
from benchmarks.commands import run
from pagemill.document import Block, Kind

FORMATS = ("docx", "doc", "odt", "html", "pdf")
_SPACES = {
    "office": "office",
    "style": "style",
    "text": "text",
    "table": "table",
    "draw": "drawing",
    "presentation": "presentation",
    "chart": "chart",
    "fo": "xsl-fo-compatible",
    "svg": "svg-compatible",
}
NAMESPACES = (
    " ".join(
        f'xmlns:{p}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for p, n in _SPACES.items()
    )
    + ' xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:dc="http://purl.org/dc/elements/1.1/"'
)

# Each is a level, the number that Writer shows, and the text. The file holds no number.
HEADINGS = (
    (1, "1", "Purpose and scope"),
    (2, "1.1", "Sites"),
    (2, "1.2", "Inspections"),
    (3, "1.2.1", "Monthly rounds"),
    (3, "1.2.2", "After a storm"),
    (1, "2", "운영 규정"),
    (2, "2.1", "안전 수칙"),
    (1, "3", "Costs"),
    (2, "3.1", "Budget by site"),
)
STEPS = (
    (1, "1.", "Stop the turbine and lock the rotor."),
    (2, "1.1.", "Tell the control room before you begin."),
    (2, "1.2.", "Hang your tag on the main switch."),
    (3, "(a)", "Write the time on the tag."),
    (3, "(b)", "Keep the key until you are down again."),
    (1, "2.", "Climb the tower with a partner."),
    (2, "2.1.", "Check each other's harness."),
    (1, "3.", "Record what you found in the log."),
)
ARTICLES = (
    (1, "제1조", "이 규정은 풍력 발전소의 점검에 필요한 사항을 정한다."),
    (1, "제2조", "점검자는 다음 각 항을 지켜야 한다."),
    (2, "①", "작업 전에 보호구를 착용한다."),
    (3, "가.", "안전모와 안전대를 확인한다."),
    (3, "나.", "절연 장갑을 확인한다."),
    (2, "②", "풍속이 기준을 넘으면 작업을 멈춘다."),
    (1, "제3조", "점검 기록은 5년 동안 보관한다."),
)
# Each is a row, a column, the rows and columns that it spans, and the text.
CELLS = (
    *((0, 0, 2, 1, "Site"), (0, 1, 2, 1, "Item"), (0, 2, 1, 2, "Budget")),
    *((1, 2, 1, 1, "2025"), (1, 3, 1, 1, "2026")),
    *((2, 0, 2, 1, "제주"), (2, 1, 1, 1, "Blades"), (2, 2, 1, 1, "1,200"), (2, 3, 1, 1, "1,350")),
    *((3, 1, 1, 1, "Gearboxes"), (3, 2, 1, 1, "860"), (3, 3, 1, 1, "910")),
    *((4, 0, 1, 1, "영덕"), (4, 1, 1, 1, "Cables"), (4, 2, 1, 1, "430"), (4, 3, 1, 1, "455")),
    *((5, 0, 1, 2, "Total"), (5, 2, 1, 1, "2,490"), (5, 3, 1, 1, "2,715")),
)
_PROSE = (
    "The crews follow this manual at every site. It says who inspects each turbine, how often "
    "they do so, and what they write down, so that a fault is found before it stops the plant."
)


class Agreement(NamedTuple):
    """How many come out exactly as in the source."""

    headings: int  # with their levels and numbers
    list_numbers: int  # each before its own text
    cells: int  # with their places and spans


ALL = Agreement(len(HEADINGS), len(STEPS) + len(ARTICLES), len(CELLS))
# LibreOffice writes each list as a bare `<ol>`, so a browser too shows `1.` for `1.1.`, `제1조`,
# `①` and `가.`, and `a.` for `(a)`. Only the steps of the first level keep their numbers.
IN_HTML = ALL._replace(list_numbers=sum(level == 1 for level, _, _ in STEPS))


def measure(work: Path, formats: Iterable[str] = FORMATS) -> dict[str, Agreement]:
    """Needs LibreOffice Writer, and for the PDF a Korean font."""
    source = work / "manual.fodt"
    source.write_text(_source(), encoding="utf-8")
    return {
        format: _agreement(pagemill.parse(convert(source, format), ocr="off").blocks)
        for format in formats
    }


def has_korean_font() -> bool:
    """Without one, LibreOffice's PDF has no Korean letters to read."""
    return bool(shutil.which("fc-list") and run("fc-list", ":lang=ko"))


def convert(source: Path, format: str) -> Path:
    """Has LibreOffice save a copy beside the file."""
    profile = f"-env:UserInstallation={(source.parent / 'libreoffice').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", format, source.name]
    subprocess.run(command, cwd=source.parent, check=True, capture_output=True)
    return source.with_suffix(f".{format}")


def _agreement(blocks: Sequence[Block]) -> Agreement:
    """Spaces are not compared: LibreOffice's HTML has none after a heading's number."""
    blocks = [block for block in blocks if block.in_body and not block.hidden]
    headings = [(b.level, _unspaced(b.text)) for b in blocks if b.kind is Kind.HEADING]
    texts = [_unspaced(block.text) for block in blocks]
    cells = [(c.row, c.column, c.row_span, c.column_span, c.text) for b in blocks for c in b.cells]
    return Agreement(
        _common(headings, [(level, _unspaced(number + text)) for level, number, text in HEADINGS]),
        _common(texts, [_unspaced(number + text) for _, number, text in (*STEPS, *ARTICLES)]),
        _common(cells, CELLS),
    )


def _unspaced(text: str) -> str:
    return "".join(text.split())


def _common(found: Iterable[object], known: Iterable[object]) -> int:
    return (Counter(found) & Counter(known)).total()


def _source() -> str:
    after = {"1.2.1": _list("Steps", STEPS), "2.1": _list("Articles", ARTICLES), "3.1": _table()}
    body = "".join(
        f'<text:h text:style-name="Heading_20_{level}" text:outline-level="{level}">{text}</text:h>'
        f'<text:p text:style-name="Body">{_PROSE}</text:p>{after.get(number, "")}'
        for level, number, text in HEADINGS
    )
    headings = "".join(
        f'<style:style style:name="Heading_20_{level}" style:display-name="Heading {level}" '
        f'style:family="paragraph" style:default-outline-level="{level}">'
        '<style:paragraph-properties fo:margin-top="14pt" fo:margin-bottom="6pt" '
        f'fo:keep-with-next="always"/><style:text-properties fo:font-size="{size}pt" '
        f'style:font-size-asian="{size}pt" fo:font-weight="bold" style:font-weight-asian="bold"/>'
        "</style:style>"
        for level, size in ((1, 18), (2, 15), (3, 13))
    )
    outline = _levels("outline-level-style", [("", "1", "", shown) for shown in (1, 2, 3)], 0)
    steps = [("", "1", ".", 1), ("", "1", ".", 2), ("(", "a", ")", 1)]
    articles = [("제", "1", "조", 1), ("", "①, ②, ③, ...", "", 1), ("", "가, 나, 다, ...", ".", 1)]
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<office:document {NAMESPACES} office:version="1.3"
 office:mimetype="application/vnd.oasis.opendocument.text"><office:styles>{headings}
<style:style style:name="Body" style:family="paragraph">
<style:paragraph-properties fo:margin-bottom="6pt"/>
<style:text-properties fo:font-size="11pt" style:font-size-asian="11pt"/></style:style>
<text:outline-style style:name="Outline">{outline}</text:outline-style>
<text:list-style style:name="Steps">{_levels("list-level-style-number", steps)}</text:list-style>
<text:list-style style:name="Articles">{_levels("list-level-style-number", articles)}
</text:list-style></office:styles><office:automatic-styles>
<style:style style:name="Ruled" style:family="table-cell">
<style:table-cell-properties fo:border="0.5pt solid #000000" fo:padding="3pt"/></style:style>
</office:automatic-styles><office:body><office:text>{body}</office:text></office:body>
</office:document>"""


def _levels(tag: str, levels: Sequence[tuple[str, str, str, int]], step: int = 24) -> str:
    """Each level is a prefix, a format, a suffix, and how many levels its number shows."""
    return "".join(
        f'<text:{tag} text:level="{level}" style:num-prefix="{prefix}" style:num-format="{format}" '
        f'style:num-suffix="{suffix}" text:display-levels="{shown}"><style:list-level-properties '
        'text:list-level-position-and-space-mode="label-alignment">'
        '<style:list-level-label-alignment text:label-followed-by="listtab" '
        f'fo:text-indent="-40pt" fo:margin-left="{40 + step * (level - 1)}pt"/>'
        f"</style:list-level-properties></text:{tag}>"
        for level, (prefix, format, suffix, shown) in enumerate(levels, 1)
    )


def _list(style: str, items: Sequence[tuple[int, str, str]]) -> str:
    xml, depth = "", 0
    for level, _, text in items:
        if level > depth:
            xml += f'<text:list text:style-name="{style}">'
        else:
            xml += "</text:list-item></text:list>" * (depth - level) + "</text:list-item>"
        xml, depth = f'{xml}<text:list-item><text:p text:style-name="Body">{text}</text:p>', level
    return xml + "</text:list-item></text:list>" * depth


def _table() -> str:
    cells = {
        (row, column): f'<table:table-cell table:style-name="Ruled" '
        f'table:number-rows-spanned="{height}" table:number-columns-spanned="{width}">'
        f'<text:p text:style-name="Body">{text}</text:p></table:table-cell>'
        for row, column, height, width, text in CELLS
    }
    height, width = (max(sides) + 1 for sides in zip(*cells, strict=True))
    rows = (
        "".join(cells.get((row, column), "<table:covered-table-cell/>") for column in range(width))
        for row in range(height)
    )
    xml = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    columns = f'<table:table-column table:number-columns-repeated="{width}"/>'
    return f"<table:table>{columns}{xml}</table:table>"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name, found in measure(Path(folder)).items():
            shares = zip(Agreement._fields, found, ALL, strict=True)
            print(f"{name:5}", *(f"{what} {count}/{of}" for what, count, of in shares), sep="  ")
