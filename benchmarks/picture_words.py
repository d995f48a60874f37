"""CPU time a page and the words that real OCR finds, beside an older checkout. See pictures.py."""

import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pymupdf

from benchmarks.commands import children_seconds

ROOT = Path(__file__).resolve().parent.parent
LONG, SURE = 3, 0.9  # letters or digits, and a block's confidence; junk has fewer or less
TURNS = (2.0, 1.0)  # seconds for the older checkout and for this one, so that both end together


class Word(NamedTuple):
    file: str
    page: int
    text: str


class Run(NamedTuple):
    cpu_seconds: float
    words: Counter[Word]
    sure: set[Word]
    partial: int


def sample(corpus: Path, folder: Path, share: float, seed: int) -> int:
    """Copies this share of each PDF's pages, and returns their number."""
    pages = 0
    for path in sorted(corpus.glob("*.pdf")):
        with pymupdf.open(path) as pdf:
            count = max(1, round(share * len(pdf)))
            pdf.select(sorted(random.Random(f"{seed}{path.name}").sample(range(len(pdf)), count)))
            pdf.save(folder / path.name)
        pages += count
    return pages


def parse_in_turns(checkouts: Sequence[Path], folder: Path, scratch: Path) -> list[Run]:
    """One runs while the others are stopped. A shared machine's speed moves by a fifth within
    minutes, and this way all meet the same."""
    command = [sys.executable, "-P", "-m", "pagemill", "parse", str(folder), "--workers", "1"]
    running, runs = {}, {}
    with ExitStack() as stack:
        for number, checkout in enumerate(checkouts):
            running[number] = process = subprocess.Popen(
                [*command, "--format", "json", "--to", str(scratch / str(number))],
                env=os.environ | {"PYTHONPATH": str(checkout.resolve())},
                stderr=stack.enter_context((scratch / f"{number}.log").open("w")),
                process_group=0,
            )
            stack.callback(process.kill)
            os.killpg(process.pid, signal.SIGSTOP)
        while running:
            for number, process in list(running.items()):
                before = children_seconds()
                os.killpg(process.pid, signal.SIGCONT)
                try:
                    process.wait(TURNS[number])
                except subprocess.TimeoutExpired:
                    os.killpg(process.pid, signal.SIGSTOP)
                    continue
                del running[number]
                files = sorted((scratch / str(number)).rglob("*.json"))
                if len(files) < len(list(folder.iterdir())):
                    sys.exit((scratch / f"{number}.log").read_text())
                runs[number] = _run_of(files, children_seconds() - before)
    return [runs[number] for number in range(len(checkouts))]


def _run_of(files: Sequence[Path], seconds: float) -> Run:
    words: Counter[Word] = Counter()
    sure, partial = set[Word](), 0
    for file in files:
        document = json.loads(file.read_bytes())
        partial += bool(document.get("failure"))
        for block in document["blocks"]:
            if block.get("origin") == "rapidocr":
                texts = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", block["text"]).lower())
                own = [Word(file.stem, block["boxes"][0]["page"], text) for text in texts]
                words.update(own)
                sure.update(own if (block.get("confidence") or 0) >= SURE else ())
    return Run(seconds, words, sure, partial)


def compare(checkout: Path, corpus: Path, share: float, seed: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "sample")).mkdir()
        if not (pages := sample(corpus, folder, share, seed)):
            sys.exit(f"{corpus} holds no PDF")
        old, new = parse_in_turns([checkout, ROOT], folder, Path(scratch))
    lost = old.words - new.words
    for name, words in (("lost", lost), ("new", new.words - old.words)):
        for file, page in sorted({word[:2] for word in words}):
            texts = [word.text for word in words.elements() if word[:2] == (file, page)]
            print(f"{name}: {file}, sampled page {page}: {' '.join(texts)}")
    kinds: dict[str, Callable[[Word], bool]] = {
        "all words": lambda word: True,
        f"words of {LONG} or more characters": lambda word: len(word.text) >= LONG,
        f"those in blocks of confidence {SURE}": lambda w: len(w.text) >= LONG and w in old.sure,
    }
    for name, counts in kinds.items():
        found, gone = (sum(map(counts, words.elements())) for words in (old.words, lost))
        print(f"{name}: {1 - gone / max(1, found):.3f} of {found:,} are kept")
    print(f"partial documents: {old.partial} before, {new.partial} now")
    print(
        f"CPU time a page, on {pages} pages: {old.cpu_seconds / pages:.3f} s before, "
        f"{new.cpu_seconds / pages:.3f} s now: {new.cpu_seconds / old.cpu_seconds:.2f} times"
    )
