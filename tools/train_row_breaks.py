"""Trains the trees that tell a table's new row from a wrapped line. It needs `lightgbm`.

    train_row_breaks.py FOLDER...

A FOLDER is a set that `unseen_tables.py` built, or holds PDFs with ICDAR 2013 labels. The trees go
to `pagemill/layout/tables/row_breaks.json`. They were made from
the tuning set in `docs/benchmarks.md`, and the ICDAR files among its sources.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any
from unittest.mock import patch

import lightgbm
import numpy as np
from msgspec.structs import replace

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.table_sources import Table, icdar_tables
from benchmarks.unseen_tables import found_tables, read_truth
from pagemill.document import Box
from pagemill.formats.pdf import router
from pagemill.layout.boosted_trees import Tree
from pagemill.layout.geometry import holds
from pagemill.layout.page.analysis import lay_out
from pagemill.layout.page.elements import PageContent, Word
from pagemill.layout.tables import cells, row_breaks
from pagemill.layout.tables.row_features import RowFeatures
from pagemill.layout.tables.rows import RowLine

TREES = 120
SETTINGS = {
    "objective": "binary",
    "boost_from_average": False,
    "learning_rate": 0.15,
    "num_leaves": 14,
    "min_data_in_leaf": 15,
    "feature_fraction": 0.4,
    "lambda_l2": 2.0,
    "max_bin": 63,
    "num_threads": 1,
    "deterministic": True,
    "verbose": -1,
}
JITTER = 0.07  # ems by which OCR misplaces a baseline
TALLEST = 1.45  # times the printed line spacing; Korean documents are set at 160%
REAL_WEIGHT = 2.0  # of a gap in a real file, against one in a printed set

Example = tuple[list[float], bool, float]  # features, whether a row begins, weight
LabelledPage = tuple[PageContent, list[Table], float]


def page_contents(pdf: Path) -> dict[int, PageContent]:
    with patch.object(router, "lay_out", return_value=[]) as spy:
        list(found_tables(pdf))
    return {call.args[1]: call.args[0] for call in reversed(spy.call_args_list)}


def labelled_pages(folder: Path) -> Iterator[LabelledPage]:
    if (folder / "truth.json").exists():
        contents = page_contents(folder / "pages.pdf")
        for number, truth in enumerate(read_truth(folder), 1):
            yield contents[number], truth.tables, 1.0
    for labels in sorted(folder.glob("*-str.xml")):
        tables = list(icdar_tables(labels))
        pdf = labels.resolve().with_name(labels.name.replace("-str.xml", ".pdf"))
        for number, content in sorted(page_contents(pdf).items()):
            own = [_from_top(table, content.height) for table in tables if table[0].page == number]
            yield content, own, REAL_WEIGHT


def _from_top(table: Table, height: float) -> Table:
    return [
        cell._replace(box=(x0, height - y1 - 2, x1, height - y0 + 2))
        for cell in table
        for x0, y0, x1, y1 in [cell.box]
    ]


def variant(content: PageContent, random: Random, stretch: float) -> PageContent:
    """The page made taller, and perhaps with no capitals or with the unsteady baselines of OCR."""
    caseless, jitter = random.random() < 0.5, random.choice([0, JITTER])

    def moved(run: Sequence[Word]) -> Iterator[Word]:
        shift = random.gauss(0, jitter) * run[0].size + (stretch - 1) * (run[0].y0 + run[0].y1) / 2
        for word in run:
            text = "".join("ㅇ" if caseless and c.isalpha() else c for c in word.text)
            yield word.respelled(text, y0=word.y0 + shift, y1=word.y1 + shift)

    return replace(
        content,
        height=stretch * content.height,
        runs=[list(moved(run)) for run in content.runs],
        rules=[_stretched(box, stretch) for box in content.rules],
        fills=[_stretched(box, stretch) for box in content.fills],
    )


def _stretched(box: Sequence[float], stretch: float) -> Box:
    return Box(box[0], stretch * box[1], box[2], stretch * box[3])


def true_rows(
    lines: Sequence[RowLine], tables: list[Table], stretch: float
) -> list[tuple[int, int] | None]:
    """Each line's table and row. A line of cells that span rows has none."""
    boxes = [
        (_stretched(cell.box, stretch), (number, cell.row))
        for number, table in enumerate(tables)
        for cell in table
        if cell.row_span == 1
    ]
    rows = [
        {row for box, row in boxes if any(holds(box, e.phrase) for e in line.entries)}
        for line in lines
    ]
    return [row.pop() if len(row) == 1 else None for row in rows]


def examples(page: LabelledPage, random: Random) -> Iterator[Example]:
    content, tables, weight = page
    taller = random.uniform(1, TALLEST)
    for shown, stretch in [(content, 1.0), (variant(content, random, taller), taller)]:
        with patch.object(cells, "row_breaks", side_effect=lambda t, **_: [1.0] * len(t)) as spy:
            lay_out(shown)
        for call in spy.call_args_list:
            (lines,) = call.args
            features, rows = RowFeatures(lines, **call.kwargs), true_rows(lines, tables, stretch)
            for index in range(1, len(lines)):
                if rows[index - 1] and rows[index]:
                    yield features.above(index), rows[index - 1] != rows[index], weight


def train(found: Sequence[Example]) -> list[Tree]:
    features, labels, weights = (np.array(part, float) for part in zip(*found, strict=True))
    booster = lightgbm.train(SETTINGS, lightgbm.Dataset(features, labels, weight=weights), TREES)
    return [_nested(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]


def _nested(node: dict[str, Any]) -> Tree:
    if "leaf_value" in node:
        return round(float(node["leaf_value"]), 3)
    children = _nested(node["left_child"]), _nested(node["right_child"])
    return [node["split_feature"], round(node["threshold"], 4), *children]


def save(trees: list[Tree]) -> None:
    lines = ",\n".join(json.dumps(tree, separators=(",", ":")) for tree in trees)
    row_breaks.TREES.write_text(f"[\n{lines}\n]\n")


def main() -> None:
    random = Random(0)
    pages = [page for name in sys.argv[1:] for page in labelled_pages(Path(name))]
    save(train([example for page in pages for example in examples(page, random)]))


if __name__ == "__main__":
    main()
