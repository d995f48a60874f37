"""Table F1 on real tables that Chromium prints in random styles, whose true cells are known.

    unseen_tables.py build SET SOURCE... [--pages 300] [--seed 0]
    unseen_tables.py score SET SHARED

A SOURCE is a folder of HTML pages (an unpacked documentation package), CSV files or ICDAR labels.
To report on unseen tables, build one set to tune on, and another from other sources.
SHARED holds `bench/score.py`, whose measure this takes for each page.
"""

import argparse
import runpy
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from statistics import fmean, harmonic_mean

import msgspec

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks import table_pages
from benchmarks.table_sources import Table, TrueCell, read_source
from pagemill.formats.pdf.reader import PdfReader
from pagemill.formats.reader import ReadOptions

# Drops the pages that overflow, and returns the cells of the others with their boxes in points.
MEASURE = """() => {
  const sections = () => [...document.querySelectorAll('section')];
  const overflows = ({firstChild: d}) =>
    d.scrollHeight > d.clientHeight + 1 || d.scrollWidth > d.clientWidth + 1;
  sections().filter(overflows).forEach(section => section.remove());
  return sections().map(section => ({
    style: section.dataset.style,
    tables: [...section.querySelectorAll('table')].map(table =>
      [...table.querySelectorAll('td')].map(td => {
        const b = td.getBoundingClientRect(), top = section.getBoundingClientRect().top;
        const box = [b.left, b.top - top, b.right, b.bottom - top].map(pixels => 0.75 * pixels);
        const at = td.dataset.at.split(',').map(Number);
        return [...at, td.rowSpan, td.colSpan, td.innerText, box];
      }))}));
}"""


class TruePage(msgspec.Struct):
    style: str
    tables: list[Table]


def build(folder: Path, sources: Sequence[Path], pages: int, seed: int) -> None:
    """Writes `pages.pdf` and `truth.json`. Each source fills an equal share of the pages."""
    from playwright.sync_api import sync_playwright

    random, read = Random(seed), [read_source(source) for source in sources]
    prose = [paragraph for _, paragraphs in read for paragraph in paragraphs]
    html = [table_pages.page(random, read[n % len(read)][0], prose, n) for n in range(pages)]
    folder.mkdir(parents=True, exist_ok=True)
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        head = f"<!doctype html><style>{table_pages.STYLESHEET}</style>"
        tab.set_content(head + "".join(html), timeout=0)
        (folder / "truth.json").write_bytes(msgspec.json.encode(tab.evaluate(MEASURE)))
        tab.pdf(path=folder / "pages.pdf", prefer_css_page_size=True, print_background=True)


def read_truth(folder: Path) -> list[TruePage]:
    return msgspec.json.decode((folder / "truth.json").read_bytes(), type=list[TruePage])


def found_tables(pdf: Path) -> Iterator[list[Table]]:
    options = ReadOptions("off", dpi=72, max_side=1000)
    with pdf.open("rb") as file:
        reader = PdfReader(file, options)
        for number in range(1, reader.part_count + 1):
            yield [
                [TrueCell(c.row, c.column, c.row_span, c.column_span, c.text) for c in block.cells]
                for block in reader.read_part(number, options).blocks
                if block.cells
            ]


def score(folder: Path, shared: Path) -> None:
    scorer = runpy.run_path(str(shared / "bench" / "score.py"))

    def relations(tables: list[Table]) -> object:
        return scorer["adjacencies"](
            [
                scorer["Cell"](range(row, row + down), range(column, column + across), text)
                for row, column, down, across, text, *_ in table
            ]
            for table in tables
        )

    scores = defaultdict(list)
    for truth, found in zip(read_truth(folder), found_tables(folder / "pages.pdf"), strict=True):
        result = scorer["overlap"](relations(found), relations(truth.tables))
        for group in (*truth.style.split(", "), "all"):
            scores[group].append(result)
    for group, results in sorted(scores.items(), key=lambda item: len(item[1])):
        f1 = harmonic_mean([fmean(side) for side in zip(*results, strict=True)])
        print(f"{f1:.3f} table F1: {group} ({len(results)} pages)")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("action", choices=("build", "score"))
    parser.add_argument("set", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--pages", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.action == "build":
        build(arguments.set, arguments.folders, arguments.pages, arguments.seed)
    else:
        score(arguments.set, arguments.folders[0])


if __name__ == "__main__":
    main()
