"""Accuracy and CPU time on PDFs and scans, beside pymupdf4llm and liteparse in the same run.

SHARED holds `corpus/`, `seeds/` and the scorers in `bench/`, which run through `uv`. Our time is
the whole command's, start-up and child processes included; a peer's is that of its parsing alone.
pymupdf4llm needs an hour for everything, so it is timed on every `--every`th page.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pymupdf

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.commands import children_seconds, run, run_script

ROOT = Path(__file__).resolve().parent.parent
KOREAN_PAGES = 6

Row = tuple[str, str, str]  # corpus, figure, value


class Parsed(NamedTuple):
    corpus: Path
    output: Path
    milliseconds: float  # of CPU a page


class Bench:
    def __init__(self, shared: Path, work: Path, every: int) -> None:
        self.shared, self.corpora, self.work, self.every = shared, shared / "corpus", work, every

    def script(self, name: str, *arguments: str | Path) -> str:
        return run_script(self.shared, name, *arguments)

    def parse(self, corpus: Path, *options: str) -> Parsed:
        output = Path(tempfile.mkdtemp(dir=self.work))
        command = [sys.executable, "-m", "pagemill", "parse", "--workers", "1", *options]
        before = children_seconds()
        run(*command, corpus, "--to", output)
        seconds = children_seconds() - before
        pages = sum(pymupdf.open(path).page_count for path in corpus.glob("*.pdf"))
        return Parsed(corpus, output, 1000 * seconds / pages)

    def score(self, measure: str, parsed: Parsed) -> str:
        return self.script("score.py", measure, parsed.corpus, parsed.output).split()[0]

    def sample(self, corpus: Path) -> Path:
        folder, seen = Path(tempfile.mkdtemp(dir=self.work)), 0
        for path in sorted(corpus.glob("*.pdf")):
            document = pymupdf.open(path)
            pages = range(-seen % self.every, document.page_count, self.every)
            seen += document.page_count
            if pages:
                document.select(pages)
                document.save(folder / path.name, garbage=1)
        return folder

    def beside(self, parsed: Parsed, peer: str, *options: str) -> Row:
        corpus = parsed.corpus if peer == "liteparse" else self.sample(parsed.corpus)
        printed = self.script("peers.py", peer, corpus, self.work / peer, *options)
        theirs = float(printed.strip().splitlines()[-1].split()[0])  # a peer may print too
        ours = parsed.milliseconds
        ratio = f"1/{theirs / ours:.1f}" if ours < theirs else f"{ours / theirs:.1f} times"
        name = " ".join([peer, *options])
        return parsed.corpus.name, f"CPU over {name}", f"{ratio} ({ours:.1f} / {theirs:.1f} ms)"

    def tables(self) -> Iterator[Row]:
        parsed = self.parse(self.corpora / "tables", "--ocr", "off")
        yield "tables", "table F1", self.score("tables", parsed)
        yield "tables", "words kept", self.score("words", parsed)

    def filings(self) -> Iterator[Row]:
        parsed = self.parse(self.corpora / "filings", "--ocr", "off")
        yield "filings", "words kept", self.score("words", parsed)
        yield self.beside(parsed, "pymupdf4llm")
        yield self.beside(parsed, "liteparse")

    def everyday(self) -> Iterator[Row]:
        parsed = self.parse(self.corpora / "everyday", "--ocr", "off")
        scores = self.script("score.py", "headings", parsed.corpus, parsed.output)
        yield "everyday", "headings", scores.strip()  # F1, and how many are nested rightly
        yield self.beside(parsed, "liteparse")

    def routing(self) -> Iterator[Row]:
        output = self.parse(self.corpora / "filings", "--format", "json").output
        documents = [json.loads(path.read_bytes()) for path in output.glob("*.pdf.json")]
        sending = sum(len({region["page"] for region in d["regions"]}) for d in documents)
        pages = sum(len(document["pages"]) for document in documents)
        yield "filings", "pages that send a region", f"{sending / pages:.1%} ({sending} / {pages})"

    def cases(self) -> Iterator[Row]:
        yield "cases", "right", self.score("cases", self.parse(self.corpora / "cases"))

    def reported(self) -> Iterator[Row]:
        yield "reported", "right", self.score("cases", self.parse(self.corpora / "reported"))

    def scans(self) -> Iterator[Row]:
        self.script("make_scans.py", self.corpora / "tables", self.work / "scans")
        parsed = self.parse(self.work / "scans")
        yield "scans", "table F1", self.score("tables", parsed)
        yield "scans", "words kept", self.score("words", parsed)
        yield self.beside(parsed, "pymupdf4llm", "--ocr")

    def korean(self) -> Iterator[Row]:
        script = ROOT / "benchmarks/korean.py"
        last = run(sys.executable, script, self.shared / "seeds", f"--pages={KOREAN_PAGES}")
        figures = last.splitlines()[-1].split()
        yield "Korean", "character error rate", figures[0]
        yield "Korean", "numbers right", figures[4]


def main() -> None:
    parts = ["tables", "filings", "everyday", "routing", "cases", "reported", "scans", "korean"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared")
    parser.add_argument("--every", type=int, default=10)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    if not (options.shared / "bench/score.py").exists():
        parser.error(f"no bench/score.py in {options.shared}; name its folder with --shared")
    rows = []
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(options.shared, Path(work), options.every)
        for part in options.only:
            for row in getattr(bench, part)():
                rows.append(row)
                print("{:<9}{:<28}{}".format(*row), flush=True)
    corpus, figure, value = rows[0]
    print(f"{value} {figure} on {corpus}")


if __name__ == "__main__":
    main()
