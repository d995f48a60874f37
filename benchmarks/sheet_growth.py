"""CPU time and peak memory of `pagemill parse` on a long sheet, beside one a tenth as long.

Memory is the sum of the peaks of the command and of its parser process, less the text it writes.
"""

import argparse
import json
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from benchmarks.commands import run

ROWS = 1_000_000
FORMATS = ("markdown", "chunks")
HEADER = ("Order", "Date", "Customer", "Region", "Units", "Price", "Discount")
REGIONS = ("North", "South", "East", "West")
_MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_TYPES = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_LINKS = '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
_FORMATS = "".join(f'<xf numFmtId="{number}"/>' for number in (0, 14, 4, 9))
_PARTS = {
    "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_TYPES}"><sheets>'
    '<sheet name="Orders" sheetId="1" r:id="a"/></sheets></workbook>',
    "xl/_rels/workbook.xml.rels": f'{_LINKS}<Relationship Id="a" Type="{_TYPES}/worksheet" '
    'Target="sheet.xml"/></Relationships>',
    "xl/styles.xml": f"<styleSheet {_MAIN}><cellXfs>{_FORMATS}</cellXfs></styleSheet>",
}
# A child's peak memory begins at that of the process that starts it, so a shell does.
AFRESH = "sh", "-c", '"$@"; exit $?', "sh"
PARSE = """
import json, resource, sys
from pagemill.cli import main
try:
    main()
except SystemExit as exit:
    assert not exit.code
used = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
unit = 1 if sys.platform == "darwin" else 1024
print(json.dumps([sum(u.ru_utime + u.ru_stime for u in used), *(u.ru_maxrss * unit for u in used)]))
"""


class Cost(NamedTuple):
    seconds: float
    command_bytes: int
    parser_bytes: int
    text_bytes: int

    @property
    def beyond_text(self) -> int:
        return self.command_bytes + self.parser_bytes - self.text_bytes


class Growth(NamedTuple):
    small: Cost
    large: Cost

    @property
    def time(self) -> float:
        return self.large.seconds / self.small.seconds

    @property
    def memory(self) -> float:
        return self.large.beyond_text / self.small.beyond_text


def _rows(count: int) -> Iterator[str]:
    """Every customer is another shared string, which is the worst case for memory."""
    names = "".join(f'<c r="{c}1" t="s"><v>{n}</v></c>' for n, c in enumerate("ABCDEFG"))
    yield f'<row r="1">{names}</row>'
    for n in range(2, count + 2):
        yield (
            f'<row r="{n}"><c r="A{n}"><v>{n}</v></c><c r="B{n}" s="1"><v>{45000 + n % 999}</v></c>'
            f'<c r="C{n}" t="s"><v>{len(HEADER) + len(REGIONS) + n - 2}</v></c>'
            f'<c r="D{n}" t="s"><v>{len(HEADER) + n % len(REGIONS)}</v></c>'
            f'<c r="E{n}"><v>{n * 7 % 90}</v></c><c r="F{n}" s="2"><v>{n * 37 % 500_000 / 97}</v>'
            f'</c><c r="G{n}" s="3"><v>{n % 30 / 100}</v></c></row>'
        )


def write_workbook(path: Path, rows: int) -> None:
    texts = chain(HEADER, REGIONS, (f"Customer {n:07}" for n in range(rows)))
    strings = (f"<si><t>{text}</t></si>" for text in texts)
    streamed = {
        "xl/sharedStrings.xml": (f"<sst {_MAIN}>", strings, "</sst>"),
        "xl/sheet.xml": (
            f"<worksheet {_MAIN}><sheetData>",
            _rows(rows),
            "</sheetData></worksheet>",
        ),
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in _PARTS.items():
            archive.writestr(name, text)
        for name, (start, pieces, end) in streamed.items():
            with archive.open(name, "w") as part:
                part.write(start.encode())
                part.writelines(piece.encode() for piece in pieces)
                part.write(end.encode())


def cost(path: Path, format: str) -> Cost:
    with tempfile.TemporaryDirectory(dir=path.parent) as out:
        arguments = "parse", path, "--to", out, "--format", format, "--ocr", "off"
        printed = run(*AFRESH, sys.executable, "-c", PARSE, *arguments)
        written = sum(file.stat().st_size for file in Path(out).iterdir() if file.is_file())
    seconds, command_bytes, parser_bytes = json.loads(printed.splitlines()[-1])
    return Cost(seconds, command_bytes, parser_bytes, written)


def sheet_growth(work: Path, rows: int = ROWS) -> dict[str, Growth]:
    """Compares `rows` rows with a tenth of them, for each output format."""
    counts = rows // 10, rows
    paths = [work / f"orders-{count}.xlsx" for count in counts]
    for path, count in zip(paths, counts, strict=True):
        write_workbook(path, count)
    return {format: Growth(*(cost(path, format) for path in paths)) for format in FORMATS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=ROWS)
    with tempfile.TemporaryDirectory() as work:
        for format, growth in sheet_growth(Path(work), parser.parse_args().rows).items():
            for each in growth:
                sizes = "command {:.0f} MB, parser {:.0f} MB, text {:.0f} MB"
                print(f"  {each.seconds:.1f} s, {sizes.format(*(n / 1e6 for n in each[1:]))}")
            print(f"{format}: {growth.time:.1f} times the time, {growth.memory:.2f} the memory")


if __name__ == "__main__":
    main()
