"""Learns `pagemill/layout/structure/headings/trees.json`, and compares it with simpler methods.

    pip install scikit-learn
    python tools/headings/train.py WORK

Needs Debian 12 with chromium, fonts-liberation, fonts-dejavu and fonts-nanum. WORK keeps the
downloads and each file's blocks; delete its `*.blocks` after a change to page layout.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from random import Random

import numpy as np
from corpus import BATCH, HELD_BACK, TRAINING, Example, blocks_of, example, fetch, generate
from msgspec.structs import replace
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from pagemill.document import Block, Kind
from pagemill.layout.boosted_trees import Tree, log_odds
from pagemill.layout.structure.headings.classifier import TREES, smoothed
from pagemill.layout.structure.headings.features import Features

ROWS = 60  # a document with more labelled rows weighs no more than one with so many
BY_HAND = 0.25  # of the headings, in half of the documents
SIZES = ((40, 3), (200, 4), (80, 4))  # trees and their depth; the last is kept
# What can only speak for a heading, or only against. This keeps the trees from learning accidents.
FOR = """
    size size_on_page bold other_font other_colour in_font capitals named_number subsection
    section_name in_contents in_sequence space_above style_in_contents style_in_sequence
    style_space_above style_in_font style_spread question next_length unusual_title_case
    unusual_space_above
"""
AGAINST = """
    code lower sign digits commas stop colon unfinished inner_stop organization in_figure
    page_entries after_open after_colon to_prose next_lower next_alike next_offset face_share
    beside style_to_prose sentence unusual_colon unusual_stop unusual_indent style_lower
    style_next_alike style_beside length repeats to_body style_to_body over_source
    style_over_source over_chart
"""

Scorer = Callable[[Features], float]


def restyled(block: Block, random: Random) -> Block:
    """Gives some headings a type of their own, as authors do who format by hand."""
    if block.kind is not Kind.HEADING or not block.font_size or random.random() > BY_HAND:
        return block
    cues = replace(block.cues, font=str(random.random()), italic=random.random() < 0.25)
    size = block.font_size + random.choice([-1, 0, 0, 1]) * block.cues.bold
    return replace(block, font_size=size, cues=cues) if cues.bold else block


def examples(paths: list[Path], *, complete: bool) -> list[Example]:
    found = []
    for path in paths:
        blocks = blocks_of(path)
        random = Random(path.name)
        whole = [restyled(block, random) for block in blocks] if random.random() < 0.5 else blocks
        found.append(example(whole, complete=complete))
        # One page alone, where a style's use says little.
        middle = blocks[len(blocks) // 2].page
        found.append(
            example([block for block in blocks if block.page == middle], complete=complete)
        )
    return [each for each in found if each and each.rows]


def matrix(documents: list[Example]) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
    names = sorted(documents[0].rows[0])
    rows, labels, weights = [], [], []
    for document in documents:
        own = [
            pair for pair in zip(document.rows, document.labels, strict=True) if pair[1] is not None
        ]
        rows += [[row[name] for name in names] for row, _ in own]
        labels += [label for _, label in own]
        weights += [min(1, ROWS / len(own)) for _ in own]
    return names, np.array(rows, float), np.array(labels), np.array(weights)


def fit_linear(documents: list[Example]) -> Scorer:
    names, rows, labels, weights = matrix(documents)
    mean, spread = rows.mean(0), rows.std(0) + 1e-9
    model = LogisticRegression(max_iter=500).fit((rows - mean) / spread, labels, weights)
    slopes = model.coef_[0] / spread
    terms, bias = (
        list(zip(names, slopes.tolist(), strict=True)),
        model.intercept_[0] - slopes @ mean,
    )
    return lambda row: bias + sum([row[name] * slope for name, slope in terms])


def fit_trees(documents: list[Example], count: int, depth: int) -> list[Tree]:
    names, rows, labels, weights = matrix(documents)
    model = HistGradientBoostingClassifier(
        learning_rate=12 / count,
        max_iter=count,
        max_depth=depth,
        max_features=0.3,
        l2_regularization=5,
        early_stopping=False,
        monotonic_cst=[(name in FOR.split()) - (name in AGAINST.split()) for name in names],
        random_state=0,
    ).fit(rows, labels, weights)

    def exported(nodes: np.ndarray, at: int) -> Tree:
        node = nodes[at]
        if node["is_leaf"]:
            return round(float(node["value"]), 3)
        test = names[node["feature_idx"]], round(float(node["num_threshold"]), 4)
        return [*test, exported(nodes, node["left"]), exported(nodes, node["right"])]

    bias = round(model._baseline_prediction.item(), 3)
    return [bias, *(exported(tree.nodes, 0) for (tree,) in model._predictors)]


def report(method: str, scorer: Scorer | None, sets: dict[str, list[Example]]) -> None:
    figures, start = [], time.process_time()
    for name, documents in sets.items():
        pairs = []
        for each in documents:
            found = each.by_rule
            if scorer:
                found = [s > 0 for s in smoothed(list(map(scorer, each.rows)), each.styles)]
            pairs += zip(found, each.labels, strict=True)
        right, wrong, missed = (
            pairs.count(p) for p in ((True, True), (True, False), (False, True))
        )
        f1 = 2 * right / (2 * right + wrong + missed)
        figures.append(f"{name} F1 {f1:.3f} ({wrong} wrong, {missed} missed)")
    rows = sum(len(each.rows) for documents in sets.values() for each in documents)
    print(
        f"{method:14}",
        *figures,
        f"{1e6 * (time.process_time() - start) / rows:.0f} µs a candidate",
        sep="  ",
    )


def main(work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    real = list(fetch(TRAINING, work))
    made = generate(real, work)
    training = examples(real, complete=False) + examples(made[:-BATCH], complete=True)
    held_back = {
        "Debian": examples(list(fetch(HELD_BACK, work)), complete=False),
        "generated": examples(made[-BATCH:], complete=True),
    }
    report("rules", None, held_back)
    report("linear", fit_linear(training), held_back)
    for count, depth in SIZES:
        trees = fit_trees(training, count, depth)
        report(f"{count} trees", lambda row, trees=trees: log_odds(row, trees), held_back)
    lines = ",\n".join(json.dumps(tree, separators=(",", ":")) for tree in trees)
    TREES.write_text(f"[\n{lines}\n]\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
