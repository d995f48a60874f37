"""What real `search` finds on the corpora, beside a naive splitter with BM25.

SHARED holds the corpora, the seeds, and the scorers in `bench/`, which run through `uv`. Embedding
takes a core about a second a page, so `--work` keeps the OUTs for the next run.

`--unseen` asks the questions that no weight was chosen on. They name pages and no evidence, so one
counts as retrieved if any text of its pages is within the scorer's 8,000 characters.
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

import pymupdf

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.commands import run, run_script
from pagemill.retrieval.evaluation import evaluate
from pagemill.retrieval.questions import Question, read_questions
from pagemill.retrieval.search import Searcher

HITS = 20  # enough to fill the scorer's 8,000 characters
TOP = 5
PARTLY_READ = 3  # the exit status
FOUND = 0.1  # the score from which docs/search.md takes a question for answered
QUESTIONS = Path(__file__).with_name("questions")  # model-labelled


class Bench:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.options, self.work = options, work

    def searcher(self, name: str, files: Sequence[Path]) -> Searcher:
        source, out = self.work / "src" / name, self.work / "out" / name
        source.mkdir(parents=True, exist_ok=True)
        for file in files:
            if not (source / file.name).exists():
                shutil.copy(file, source)
        settings = [word for pair in self.options.set for word in ("--set", pair)]
        command = [sys.executable, "-m", "pagemill", "ingest", "--embed", "--redo", "stale"]
        run(*command, source, "--out", out, *settings, allowed={PARTLY_READ})
        return Searcher(out)

    def evidence(self, name: str) -> Iterator[str]:
        corpus, shared = self.options.shared / "corpus" / name, self.options.shared
        files = [f for f in sorted(corpus.glob("*.pdf")) if self.is_chosen(f.name)]
        labels = self.unseen_labels(corpus) if self.options.unseen else corpus
        questions = read_questions(labels / "questions.jsonl")[0]
        questions = [question for question in questions if self.is_chosen(question.file)]
        lines: dict[str, list[str]] = defaultdict(list)

        def keep(question: Question, mode: str, hits: list[dict[str, Any]]) -> None:
            lines[mode].append(json.dumps({"id": question.id, "hits": hits}) + "\n")

        def share(output: Path) -> float:
            scored = run_script(shared, "score.py", "retrieval", labels, output, "-v").splitlines()
            by_id = dict(line.split(": ") for line in scored[:-1])
            shares = [float(by_id[str(question.id)]) for question in questions]
            return mean(map(bool, shares)) if self.options.unseen else mean(shares)

        if not (naive := self.work / "naive" / name).exists():
            run_script(shared, "peers.py", "text", corpus, naive)
        theirs = share(naive)
        yield f"{name}, {len(questions)} questions: the naive splitter retrieves {theirs:.3f}"
        with self.searcher(name, files) as searcher:
            modes = self.options.modes or searcher.modes()
            evaluate(searcher, questions, HITS, modes, within_file=True, on_hits=keep)
        for mode, own in lines.items():
            (output := self.work / "hits" / name / mode).mkdir(parents=True, exist_ok=True)
            (output / "hits.jsonl").write_text("".join(own))
            ours = share(output)
            missed = (1 - ours) / (1 - theirs)
            yield f"  {mode:<9}{ours:.3f}: {ours / theirs:.2f}× retrieved, {missed:.2f}× missed"

    def unseen_labels(self, corpus: Path) -> Path:
        """Writes the questions as the scorer takes them, with their pages' text for evidence."""
        (folder := self.work / "unseen" / corpus.name).mkdir(parents=True, exist_ok=True)
        with (folder / "questions.jsonl").open("w") as lines:
            for own in read_questions(QUESTIONS / f"unseen_{corpus.name}.csv")[0]:
                pages = [page for first, last in own.pages for page in range(first, last + 1)]
                with pymupdf.open(corpus / own.file) as pdf:
                    evidence = " ".join(pdf[page - 1].get_text() for page in pages)
                row = {"id": own.id, "file": own.file, "question": own.text, "pages": pages}
                print(json.dumps(row | {"evidence": evidence}), file=lines)
        return folder

    def korean(self) -> Iterator[str]:
        """All files are searched at once. Without its file, a question has no answer."""
        name = "unseen_korean.csv" if self.options.unseen else "korean.csv"
        shared, questions = self.options.shared, read_questions(QUESTIONS / name)[0]
        files = [*shared.glob("seeds/*.txt"), *shared.glob("corpus/office/*.hwp*")]
        best: dict[str, list[float]] = defaultdict(list)
        with self.searcher("korean", files) as searcher:
            modes = self.options.modes or searcher.modes()
            found = evaluate(
                searcher,
                questions,
                TOP,
                modes,
                on_hits=lambda _, mode, hits: best[mode].append(hits[0]["score"] if hits else 0),
            )
            yield f"korean, {found.questions} questions"
            for mode, score in found.modes.items():
                yield f"  {mode:<9}{score.recall:.3f} in the top {TOP}, MRR {score.mrr:.3f}"
            paths = {document["relative_path"] for document in searcher.documents()}
            absent = [
                searcher.search(own.text, 1, path=sorted(paths - {own.file}), mode=modes[-1])
                for own in questions
            ]
        answered = mean(score >= FOUND for score in best[modes[-1]])
        refused = mean(not hits or hits[0]["score"] < FOUND for hits in absent)
        yield f"  a score of {FOUND} keeps {answered:.2f}, with no file refuses {refused:.2f}"

    def is_chosen(self, name: str) -> bool:
        return not self.options.files or name.startswith(tuple(self.options.files))


def main() -> None:
    parts = ["everyday", "filings", "korean"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--shared", type=Path, default=Path(__file__).resolve().parents[2] / "shared"
    )
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--files", nargs="+", help="only those whose names start so")
    parser.add_argument("--unseen", action="store_true")
    parser.add_argument("--modes", nargs="+")
    parser.add_argument("--set", action="append", default=[], help="a setting of `ingest`")
    parser.add_argument("--work", type=Path, metavar="DIR")
    options = parser.parse_args()
    if not (options.shared / "bench/score.py").exists():
        parser.error(f"no bench/score.py in {options.shared}; name its folder with --shared")
    with tempfile.TemporaryDirectory() as temporary:
        bench = Bench(options, options.work or Path(temporary))
        for part in options.only:
            for line in bench.korean() if part == "korean" else bench.evidence(part):
                print(line, flush=True)


if __name__ == "__main__":
    main()
