"""Words kept, CPU time, growth and agreement on Word, Excel, HWP and mail files, beside peers.

SHARED holds `corpus/` and the scorers in `bench/`. The peers run through `uv`. Our time is the
whole command's, with its reader process, less that of the same command on one file of each kind.
"""

import argparse
import json
import shutil
import statistics
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks import same_document
from benchmarks.commands import children_seconds, run, run_script
from benchmarks.sheet_growth import Growth, cost, sheet_growth
from pagemill.commands.parse import parse_to
from pagemill.config import build_config

ROOT = Path(__file__).resolve().parent.parent
MEMBERS = 10_000
ROUNDS = 3  # the median counts
PARSE = (sys.executable, "-m", "pagemill", "parse", "--workers", "1", "--ocr", "off")
PEERS = {"markitdown": "markitdown[docx,outlook,xls,xlsx]", "anydoc": "firecrawl-anydoc"}
MARKITDOWN_READS = (".docx", ".xlsx", ".xls", ".msg")
PEER = """
import json, pathlib, sys, time
peer, out, *paths = sys.argv[1:]
if peer == "anydoc":
    from anydoc import to_markdown
else:
    from markitdown import MarkItDown
    to_markdown = lambda path, convert=MarkItDown().convert: convert(path).markdown
seconds = {}
for path in map(pathlib.Path, paths):
    started = time.process_time()
    try:
        markdown = to_markdown(str(path))
    except Exception:
        continue
    seconds[path.name] = time.process_time() - started
    pathlib.Path(out, path.name + ".md").write_text(markdown, "utf-8", "replace")
print(json.dumps(seconds))
"""
Row = tuple[str, str]


def peer_seconds(peer: str, files: Sequence[Path], out: Path) -> dict[str, float]:
    """By name, for each file that the peer reads."""
    out.mkdir()
    python = ("uv", "run", "--quiet", "--no-project", "--isolated", "--with", PEERS[peer], "python")
    return dict(json.loads(run(*python, "-c", PEER, peer, out, *files)))


def own_seconds(files: Sequence[Path], work: Path) -> float:
    """Start-up is measured on copies of the smallest files, which are then read in both runs."""
    firsts = work / "firsts"
    firsts.mkdir(exist_ok=True)
    for file in sorted(files, key=lambda file: -file.stat().st_size):
        shutil.copyfile(file, firsts / f"first{file.suffix}")

    def seconds(*paths: Path) -> float:
        before = children_seconds()
        run(*PARSE, *paths, "--to", tempfile.mkdtemp(dir=work))
        return children_seconds() - before

    return statistics.median(seconds(firsts, *files) - seconds(firsts) for _ in range(ROUNDS))


def corpus_rows(shared: Path, corpus: Path, work: Path) -> Iterator[Row]:
    files = sorted(path for path in corpus.iterdir() if path.name != "texts.jsonl")
    config = build_config({"ocr": "off", "hidden": True})
    report = parse_to([corpus], work / "pagemill", "markdown", config, None)
    shared_files = [file for file in files if file.suffix in MARKITDOWN_READS]
    theirs = {
        "markitdown": peer_seconds("markitdown", shared_files, work / "markitdown"),
        "anydoc": peer_seconds("anydoc", files, work / "anydoc"),
    }
    score = partial(run_script, shared, "score.py", "words", corpus)
    yield "words kept", score(work / "pagemill").strip()
    scores = {name: _by_kind(score(work / name, "-v")) for name in ("pagemill", *PEERS)}
    for kind in scores["pagemill"]:
        yield f"  {kind}", ", ".join(f"{name} {own[kind]:.3f}" for name, own in scores.items())
    ignored = report.ignored - report.ignored_by_extension.get(".jsonl", 0)
    yield "files", f"{report.documents}, {ignored} ignored"
    for peer, seconds in theirs.items():
        read = [file for file in shared_files if file.name in seconds]
        ours, own = own_seconds(read, work), sum(seconds[file.name] for file in read)
        yield (
            f"CPU time, of {peer}'s",
            f"{ours / own:.3f} ({ours:.2f} s, {own:.2f} s, {len(read)} files)",
        )


def _by_kind(verbose: str) -> dict[str, float]:
    kept: dict[str, list[float]] = {}
    for line in verbose.splitlines()[:-1]:
        name, _, figures = line.rpartition(": kept ")
        kept.setdefault(Path(name).suffix, []).append(float(figures.split()[0]))
    return {kind: statistics.mean(shares) for kind, shares in kept.items()}


def growth_rows(work: Path) -> Iterator[Row]:
    growths = {f"1,000,000 rows, as {name}": own for name, own in sheet_growth(work).items()}
    archives = (_archive(work / f"{count}.zip", count) for count in (MEMBERS // 10, MEMBERS))
    growths[f"a ZIP of {MEMBERS:,} files"] = Growth(*(cost(own, "markdown") for own in archives))
    for name, growth in growths.items():
        yield name, f"{growth.time:.1f} of a tenth's time, {growth.memory:.2f} of its memory"


def _archive(path: Path, members: int) -> Path:
    prose = "The crews inspect each turbine once a month, and write down what they find. " * 20
    kinds = {
        "txt": "{}",
        "html": "<h1>Log</h1><p>{}",
        "eml": "Subject: Log\n\n{}",
        "rtf": r"{{\rtf1 {}}}",
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, (suffix, form) in zip(range(members), cycle(kinds.items())):
            archive.writestr(f"{number // 100}/{number}.{suffix}", form.format(f"{number} {prose}"))
    return path


def agreement_rows(work: Path) -> Iterator[Row]:
    for name, found in same_document.measure(work).items():
        shares = zip(("headings", "list numbers", "cells"), found, same_document.ALL, strict=True)
        yield f"one document as {name}", ", ".join(f"{n} of {of} {what}" for what, n, of in shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared")
    parser.add_argument("--corpus", type=Path, help="in place of SHARED/corpus/office")
    parser.add_argument("--only", choices=["corpus", "growth", "agreement"])
    given = parser.parse_args()
    corpus = partial(corpus_rows, given.shared, given.corpus or given.shared / "corpus/office")
    parts: dict[str, Callable[[Path], Iterator[Row]]]
    parts = {"corpus": corpus, "growth": growth_rows, "agreement": agreement_rows}
    for name in [given.only] if given.only else parts:
        with tempfile.TemporaryDirectory() as work:
            for figure, value in parts[name](Path(work)):
                print(f"{figure:30} {value}", flush=True)


if __name__ == "__main__":
    main()
