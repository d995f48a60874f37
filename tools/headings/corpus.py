"""The PDFs that the heading classifier learns from, and the labels that their outlines give."""

import gzip
import io
import pickle
import re
import subprocess
import tarfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pymupdf
from generated import typeset
from house_style import Words
from msgspec.structs import replace

from pagemill.document import Block, Kind
from pagemill.formats.pdf.reader import PdfReader
from pagemill.formats.reader import ReadOptions
from pagemill.layout.structure.furniture import mark_furniture
from pagemill.layout.structure.headings.candidates import body_of, find_candidates
from pagemill.layout.structure.headings.features import Features, describe, style_of
from pagemill.layout.structure.headings.numbering import number_of
from pagemill.layout.structure.headings.passages import find_passages
from pagemill.layout.structure.headings.rules import stands_out
from pagemill.layout.structure.headings.type_sizes import body_size
from pagemill.layout.text import ENUMERATOR

# Debian 12's packages, and the files to take from each.
TRAINING = {
    "auto-multiple-choice-doc-pdf": ["auto-multiple-choice.fr.pdf", "auto-multiple-choice.ja.pdf"],
    "bird2-doc": ["bird.pdf"],
    "debian-history": ["project-history.de.pdf", "project-history.ko.pdf"],
    "dicomscope-doc": ["dscs360.pdf", "dsum360.pdf"],
    "glpk-doc": ["gmpl.pdf", "graphs.pdf"],
    "gri-pdf-doc": ["gri.pdf"],
    "hmmer-doc": ["Userguide.pdf"],
    "live-manual-pdf": ["live-manual.landscape.en.letter.pdf"],
    "nut-doc": ["FAQ.pdf", "user-manual.pdf"],
    "ubuntu-packaging-guide-pdf": ["ubuntu-packaging-guide.pdf"],
    "yosys-doc": ["manual.pdf"],
}
HELD_BACK = {
    "dibbler-doc": ["dibbler-user.pdf"],
    "dvdisaster-doc": ["manual.pdf"],
    "maint-guide": ["maint-guide.en.pdf"],
    "python-reportlab-doc": ["reportlab-userguide.pdf"],
    "sdcc-doc": ["sdccman.pdf"],
    "winff-doc": ["WinFF.en.pdf"],
}
PAGES = 30  # of each file
GENERATED = 400  # documents, of which the last batch is held back
BATCH = 50


class Example(NamedTuple):
    """A document's candidates."""

    rows: list[Features]
    styles: list[object]
    labels: list[bool | None]  # none if an outline may have left a real heading out
    by_rule: list[bool]


def fetch(packages: dict[str, list[str]], work: Path) -> Iterator[Path]:
    for package, names in packages.items():
        if not any(work.glob(f"{package}_*.deb")):
            subprocess.run(["apt-get", "download", package], cwd=work, check=True)
        paths = {name: work / f"{package}-{name}" for name in names}
        if not all(path.exists() for path in paths.values()):
            command = ["dpkg-deb", "--fsys-tarfile", next(work.glob(f"{package}_*.deb"))]
            data = subprocess.run(command, check=True, capture_output=True).stdout
            with tarfile.open(fileobj=io.BytesIO(data)) as archive:
                for member in filter(tarfile.TarInfo.isfile, archive):
                    if path := paths.get(Path(member.name).name.removesuffix(".gz")):
                        pdf = archive.extractfile(member).read()
                        path.write_bytes(
                            gzip.decompress(pdf) if member.name.endswith(".gz") else pdf
                        )
        yield from paths.values()


def generate(real: list[Path], work: Path) -> list[Path]:
    paths = [work / f"{seed}.pdf" for seed in range(GENERATED)]
    if not all(path.exists() for path in paths):
        latin, korean = _words(real, "[A-Z][ -~]+"), _words(real, "[가-힣][ -~가-힣]+")
        for start in range(0, GENERATED, BATCH):
            list(typeset(range(start, start + BATCH), latin, korean, work))
    return paths


def _words(paths: list[Path], spelling: str) -> Words:
    words = Words([], [])
    for path in paths:
        for _, title, _ in pymupdf.open(path).get_toc():
            number = number_of(title)
            words.titles.append(title[number.end if number else 0 :].strip())
        for block in blocks_of(path):
            if block.kind is Kind.PARAGRAPH and block.cues and block.cues.lines > 1:
                text = re.sub("-\u00ad|\u2063", "", block.text)
                words.sentences.extend(
                    s for s in re.split(r"(?<=\.) ", text) if 35 < len(s) < 200 and s[-1] == "."
                )
    # Few outlines are Korean, so the starts of sentences serve as titles too.
    starts = (re.match("[가-힣]{4,14}", sentence) for sentence in words.sentences)
    words.titles.extend(start[0] for start in starts if start)
    return Words(*([text for text in own if re.fullmatch(spelling, text)] for own in words))


def blocks_of(path: Path) -> list[Block]:
    """The blocks of the first pages, with the outline's headings marked. They are cached."""
    cache = path.with_suffix(".blocks")
    if not cache.exists():
        options = ReadOptions("off", 72, 1000)
        with path.open("rb") as file:
            reader = PdfReader(file, options)
            parts = [reader.read_part(n + 1, options) for n in range(min(PAGES, reader.part_count))]
        cache.write_bytes(pickle.dumps([block for part in parts for block in part.blocks]))
    return pickle.loads(cache.read_bytes())


def example(declared: list[Block], *, complete: bool) -> Example | None:
    """Labels the candidates. An outline is `complete` if it names every heading."""
    undeclared = [_undeclared(block) for block in declared]
    blocks = mark_furniture(undeclared)
    headings = {b.boxes[0] for b in declared if b.kind is Kind.HEADING}
    passages = find_passages(blocks, body_size(blocks))
    if not (body := body_of(passages)):
        return None
    candidates = list(find_candidates(passages, body))
    rows, styles = describe(candidates, passages, body), list(map(style_of, candidates))
    marked = [any(blocks[n].boxes[0] in headings for n in c.passage.places) for c in candidates]
    counts, hits = Counter(styles), Counter(s for s, m in zip(styles, marked, strict=True) if m)
    labels = [
        True
        if hit
        else None
        if _may_be_missed(row, hits[style] / counts[style], complete)
        else False
        for row, style, hit in zip(rows, styles, marked, strict=True)
    ]
    by_rule = [stands_out(c, passages, body.size) for c in candidates]
    return Example(rows, styles, labels, by_rule)


def _undeclared(block: Block) -> Block:
    if block.kind is not Kind.HEADING:
        return block
    kind = Kind.LIST_ITEM if ENUMERATOR.match(block.text) else Kind.PARAGRAPH
    return replace(block, kind=kind, level=None)


def _may_be_missed(row: Features, outlined: float, complete: bool) -> bool:
    """Whether a line that the outline lacks could be a heading, by the share of its style there."""
    if outlined > 0.5 or row["section_name"]:
        return True
    if complete or row["page_entries"] > 0.3 or row["sentence"] or row["lower"]:
        return False
    if row["first_page"]:
        return row["of_largest"] == 1
    distinct = row["bold"] or row["size"] > 1.1 or row["italic"] or row["subsection"]
    return bool(distinct and row["size"] > 0.9 and not row["in_figure"] and row["to_caption"] > 3)
