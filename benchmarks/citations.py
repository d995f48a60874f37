"""How often a hit names the page that a phrase is on, beside its chunk's first page.

The phrases come from PyMuPDF's own text of seeded pages of the PDFs in the folders. Every chunk of
that file which holds a phrase counts as a hit, so the figure does not depend on ranking.
"""

import argparse
import json
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import pymupdf

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.commands import run
from pagemill.retrieval.citations import cite

WORDS, LETTERS = 4, 12  # in a phrase, and the fewest letters and digits in them


class Cited(NamedTuple):
    phrase: str
    hit: dict[str, Any]
    pages: list[int]  # that hold the phrase

    @property
    def is_right(self) -> bool:
        page = self.hit["citation"]["page"]
        return page in self.pages and self.hit["location"] == f"p. {page}"


def chunks_of(files: Sequence[Path], work: Path, ocr: str) -> dict[str, list[dict[str, Any]]]:
    options = "--format", "chunks", "--ocr", ocr, "--to", work
    run(sys.executable, "-m", "pagemill", "parse", *files, *options)
    chunks = defaultdict(list)
    for line in (work / "chunks.jsonl").read_text("utf-8").splitlines():
        chunk = json.loads(line)
        name = chunk["source_uri"].rpartition("/")[2]
        chunks[name].append(chunk | {"relative_path": name})
    return chunks


def words_of(text: str) -> str:
    return " " + " ".join(re.findall(r"[^\W_]+", text.lower())) + " "


def measure(
    folders: Sequence[Path], work: Path, phrases: int = 200, seed: int = 0, ocr: str = "off"
) -> Iterator[Cited]:
    """Draws phrases until so many have a hit. One from a running header, say, has none."""
    files = sorted(path for folder in folders for path in folder.glob("*.pdf"))
    chunks = chunks_of(files, work, ocr)
    texts = {path.name: [page.get_text() for page in pymupdf.open(path).pages()] for path in files}
    printed = {name: list(map(words_of, own)) for name, own in texts.items()}
    held = {name: [words_of(chunk["text"]) for chunk in chunks[name]] for name in texts}
    pages = [(name, text.split()) for name, own in texts.items() for text in own if text.strip()]
    random = Random(seed)
    for _ in range(20 * phrases):
        name, words = random.choice(pages)
        start = random.randrange(len(words))
        wanted = words_of(phrase := " ".join(words[start : start + WORDS]))
        hits = [c for c, text in zip(chunks[name], held[name], strict=True) if wanted in text]
        if hits and len(wanted.replace(" ", "")) >= LETTERS:
            numbers = [n for n, text in enumerate(printed[name], 1) if wanted in text]
            yield from (Cited(phrase, cite(hit, phrase), numbers) for hit in hits)
            if not (phrases := phrases - 1):
                return
    raise SystemExit(f"too little text: {phrases} more phrases are needed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--phrases", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--ocr", choices=["off", "auto"], default="off")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        found = list(measure(given.folders, Path(work), given.phrases, given.seed, given.ocr))
    for each in found:
        if not each.is_right:
            print(f"{each.hit['citation']['label']}: {each.phrase!r} is on {each.pages}")
    print(f"{given.phrases} phrases, {len(found)} hits")
    print("the citation names the page:", sum(each.is_right for each in found))
    print("the chunk begins on it:", sum(each.hit["page_start"] in each.pages for each in found))


if __name__ == "__main__":
    main()
