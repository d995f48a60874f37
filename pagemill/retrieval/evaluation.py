"""`eval`: how well each way of ranking answers questions whose answers are known."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import mean
from typing import Any, NamedTuple
from urllib.parse import unquote

from msgspec import Struct

from pagemill.chunking.tables import BAR
from pagemill.retrieval.corpus import Row
from pagemill.retrieval.questions import Question
from pagemill.retrieval.ranking import Mode
from pagemill.retrieval.search import Searcher


class Miss(Struct, frozen=True):
    id: Any
    question: str
    expected: list[str]
    found: list[str]  # the citation of each hit


class Score(Struct, frozen=True):
    recall_at_1: float
    recall: float  # the share of the questions with a right hit in the top k
    mrr: float  # the mean of 1 / the rank of the first right hit; 0 if it is not in the top k
    misses: list[Miss]


class Evaluation(Struct, frozen=True):
    questions: int
    k: int
    modes: dict[str, Score]
    problems: list[str]


class Label(NamedTuple):
    question: Question
    paths: dict[str, str]  # by id, the documents that its `file` may mean

    def is_answered_by(self, hit: Row) -> bool:
        if _folded(self.question.quote) not in _folded(" ".join([*hit["headings"], hit["text"]])):
            return False
        pages = self.question.pages
        return any(
            own["doc_id"] in self.paths
            and (
                not pages or any(a <= own["page_end"] and own["page_start"] <= b for a, b in pages)
            )
            for own in (hit, *(copy for copy in hit["duplicates"] if "text" not in copy))
        )

    def __str__(self) -> str:
        pages = ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in self.question.pages)
        quote = self.question.quote and f"“{self.question.quote}”"
        return ", ".join(filter(None, (self.question.file, pages and f"p. {pages}", quote)))


def evaluate(
    searcher: Searcher,
    questions: Sequence[Question],
    k: int,
    modes: Iterable[Mode],
    *,
    within_file: bool = False,
    on_hits: Callable[[Question, Mode, list[Row]], None] = lambda *_: None,
) -> Evaluation:
    """Lines with the same question are one question with several right answers."""
    by_text: dict[tuple[str, str], list[Label]] = defaultdict(list)
    problems = []
    for label in _labels(questions, searcher):
        own = label.question
        if label.paths:
            by_text[own.text, own.file if within_file else ""].append(label)
        else:
            within = " that passes the filter" * bool(searcher.filter)
            problems.append(f"line {own.line} is left out: OUT has no text of `{own.file}`{within}")
    scores: dict[str, Score] = {}
    for mode in modes if by_text else ():
        ranks, misses = [], []
        for labels in by_text.values():
            question = labels[0].question
            paths = tuple(labels[0].paths.values()) if within_file else ()
            hits = searcher.search(question.text, k, path=paths, mode=mode)
            for label in labels:
                on_hits(label.question, mode, hits)
            right = (any(label.is_answered_by(hit) for label in labels) for hit in hits)
            ranks.append(next((rank for rank, is_right in enumerate(right, 1) if is_right), 0))
            if not ranks[-1]:
                found = [hit["citation"]["label"] for hit in hits]
                misses.append(Miss(question.id, question.text, list(map(str, labels)), found))
        first, anywhere = mean(rank == 1 for rank in ranks), mean(rank > 0 for rank in ranks)
        mrr = mean(rank and 1 / rank for rank in ranks)
        scores[mode] = Score(float(first), float(anywhere), float(mrr), misses)
    return Evaluation(len(by_text), k, scores, problems)


def _labels(questions: Sequence[Question], searcher: Searcher) -> list[Label]:
    """A file is named by its path below SOURCE, or by as much of its whole path as one likes."""
    wanted = {_path(question.file).rpartition("/")[2] for question in questions}
    by_name = defaultdict(list)
    for row in searcher.documents():
        if (name := _path(row["relative_path"]).rpartition("/")[2]) in wanted:
            by_name[name].append(row)
    labels = []
    for question in questions:
        path = _path(question.file)
        rows = by_name[path.rpartition("/")[2]]
        found = (
            [row for row in rows if _path(row["relative_path"]) == path]
            or [row for row in rows if _ends_with(row["source_uri"], path)]
            or [row for row in rows if path.endswith(f"/{_path(row['relative_path'])}")]
        )
        labels.append(Label(question, {row["doc_id"]: row["relative_path"] for row in found}))
    return labels


def _ends_with(uri: str, path: str) -> bool:
    """A web address is quoted, and other URIs are not."""
    return any(f"/{_path(own)}".endswith(f"/{path}") for own in (uri, unquote(uri)))


def _path(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\\", "/").removeprefix("./").lstrip("/")


def _folded(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().replace(BAR, " ").split())
