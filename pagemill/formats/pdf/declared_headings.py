"""Marks the headings that a PDF declares, in its tags or its outline, and its declared title."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

import pymupdf
from msgspec.structs import replace

from pagemill.document import Block, Kind
from pagemill.formats.pdf.coordinates import TEXT_AND_TAGS, Json, PageFrame, tags
from pagemill.layout.text import DEEPEST_HEADING

LONGEST = 300  # characters; authors also tag whole paragraphs as headings, for their looks
TITLE_BLOCKS = 4  # each line of a cover's title may be a block
_HEADING_TAG = re.compile(r"H([1-6])")
_LABEL = re.compile(r"(?:chapter|section|part|appendix|제)?(?:\d*[장절]?|[ivx]{1,4}|[a-z]\d*)")
_CAN_HEAD = (Kind.PARAGRAPH, Kind.LIST_ITEM, Kind.HEADING)


class DeclaredHeadings:
    def __init__(self, document: pymupdf.Document) -> None:
        self._tagged = document.xref_get_key(document.pdf_catalog(), "StructTreeRoot")[0] != "null"
        self._title = _key((document.metadata or {}).get("title") or "")
        self._outline: dict[int, list[tuple[int, str]]] = defaultdict(list)
        for level, title, page in document.get_toc():
            self._outline[page].append((min(level, DEEPEST_HEADING), title))

    def mark(self, blocks: list[Block], frame: PageFrame) -> None:
        """Makes headings of the declared blocks. A tag overrules the outline."""
        if self._title and frame.page.number == 0:
            _mark_title(blocks, self._title)
        declared = [*self._outline[frame.page.number + 1]]
        if self._tagged and blocks:
            declared += _tagged_headings(frame)
        keys = [_key(block.text[: LONGEST + 1]) for block in blocks] if declared else []
        for level, title in declared:
            found = [
                (index, count)
                for index in range(len(blocks))
                for count in (1, 2)
                if _is_title(blocks[index : index + count], keys[index : index + count], title)
            ]
            if found:  # a running header may say the same, in smaller type
                index, count = max(found, key=lambda at: (_weight(blocks[at[0]]), -at[1], at[0]))
                for n in range(index, min(index + count, len(blocks))):
                    blocks[n] = replace(blocks[n], kind=Kind.HEADING, level=level)


def _mark_title(blocks: list[Block], title: str) -> None:
    """Notes which blocks spell the metadata's title. Often none does: it is a template's."""
    keys = [_key(block.text[: LONGEST + 1]) for block in blocks]
    for start in range(len(blocks)):
        for end in range(start + 1, min(start + TITLE_BLOCKS, len(blocks)) + 1):
            if keys[start] and "".join(keys[start:end]) == title:
                blocks[start:end] = [
                    replace(block, cues=replace(block.cues, title=True)) if block.cues else block
                    for block in blocks[start:end]
                ]
                break


def _weight(block: Block) -> tuple[float, bool]:
    return block.font_size or 0, bool(block.cues and block.cues.bold)


def _key(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def _is_title(blocks: Sequence[Block], keys: Sequence[str], title: str) -> bool:
    """Whether the blocks spell a title, but perhaps for a number in front."""
    if not all(keys) or any(b.kind not in _CAN_HEAD for b in blocks):
        return False
    if len(blocks[0].text) > LONGEST:
        return False
    short, long = sorted(("".join(keys), _key(title)), key=len)
    if not short or not long.endswith(short):
        return False
    return short == long or (len(short) > 3 and bool(_LABEL.fullmatch(long[: -len(short)])))


def _tagged_headings(frame: PageFrame) -> Iterator[tuple[int, str]]:
    for tag in tags(frame.text_page(TEXT_AND_TAGS).extractDICT()["blocks"]):
        if heading := _HEADING_TAG.fullmatch(tag["std"]):
            yield int(heading[1]), _text(tag)


def _text(block: Json) -> str:
    own = [span["text"] for line in block.get("lines", ()) for span in line["spans"]]
    return "".join([*own, *map(_text, block.get("blocks", ()))])
