"""Finds the headings of a text whose author set them in large or bold type, with no style."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from pagemill.document import Block, Kind, StyledText
from pagemill.formats.flow import heading_cues as cues
from pagemill.formats.flow.heading_levels import NAMED, SIZE_STEP, TITLE_TYPE, Line, levels
from pagemill.formats.flow.items import Item

LARGER_TYPE = 1.15  # times the body's size
BODY_CHARACTERS = 200  # with fewer outside its tables, a document's body is its tables
SHORT = 60  # Latin letters; a heading that shows only by bold type or a number has no more
TITLE_LINES, TITLE_AMONG = 3, 12  # a title's most paragraphs, and among how many it is the first
TITLE_SPREAD = 0.8  # times its largest type, for a title's other lines
MOST_ENTRIES = 300  # of a table of contents with no page numbers
INFERRED_PER_DECLARED = 4  # with more, the few declared headings are not the document's outline

_TEXT = (Kind.PARAGRAPH, Kind.LIST_ITEM)
_BODY = (*_TEXT, Kind.HEADING, Kind.TABLE, Kind.CODE, Kind.FORMULA)
_OUTLINE = ("roman", "1.", "1.1", "1.1.1", "□")  # in plain type too, if text follows each
_RUN_IN = re.compile(
    r"제 ?\d+ ?조(?:의 ?\d+)? ?[(\[【](?:[^()\[\]【】\n]|\([^()]*\)){1,50}[)\]】](?=\s|①)"
)


def infer_headings(items: Sequence[Item]) -> list[Item]:
    """Goes by each block's `font_size`, bold runs and number. Declared headings stay.

    They move down only under a numbered heading that was inferred and is more prominent.
    """
    apart = list(_with_articles_apart(items))
    lines, body = _lines(apart)
    title = _title(lines, body)
    again = {lines[n].block.text for n in title}  # after the cover, on the first page
    found = {*_numbered(lines, body), *_unnumbered(lines, body)} - set(range(title.stop))
    found = {n for n in found if lines[n].block.text not in again}
    declared = {n for n, line in enumerate(lines) if line.block.kind is Kind.HEADING}
    if len(declared) > 1 and len(found) <= INFERRED_PER_DECLARED * len(declared):
        largest = max(lines[n].block.font_size or math.inf for n in declared)
        found = {n for n in found if lines[n].number and lines[n].size > largest + SIZE_STEP}
        if not found:
            lines, body = _lines(items) if len(apart) > len(items) else (lines, body)
            return _with_headings(list(items), lines, set(), _title(lines, body))
    return _with_headings(apart, lines, found | declared, title)


def _lines(items: Sequence[Item]) -> tuple[list[Line], float]:
    """The visible text, and the size of its body."""
    shown = [
        (place, item)
        for place, item in enumerate(items)
        if isinstance(item, Block) and item.kind in _BODY and not item.hidden
    ]
    body = _body_size([block for _, block in shown])
    return _without_contents([_line(place, block, body) for place, block in shown]), body


def _with_headings(
    items: list[Item], lines: Sequence[Line], chosen: set[int], title: range
) -> list[Item]:
    outline = [lines[n] for n in sorted({*chosen, *title[:1]})]
    for line, level in zip(
        outline, levels(outline, lines[title[0]] if title else None), strict=True
    ):
        if line.block.kind is Kind.HEADING:
            items[line.place] = replace(line.block, level=max(level, line.block.level or 1))
        else:
            own = [lines[n] for n in title] if title and line is lines[title[0]] else [line]
            text = StyledText.join((each.block.styled for each in own), " ")
            text = text.respelled(text.text.replace("\n", " ")).without("bold")
            items[line.place] = replace(line.block, kind=Kind.HEADING, level=level).with_text(text)
    joined = {lines[n].place for n in title[1:]}
    return [item for place, item in enumerate(items) if place not in joined]


def _with_articles_apart(items: Sequence[Item]) -> Iterator[Item]:
    """In laws and contracts an article's title, `제3조(목적)`, begins its first paragraph."""
    titles = {
        place: found.end()
        for place, item in enumerate(items)
        if isinstance(item, Block) and item.kind is Kind.PARAGRAPH and not item.hidden
        if (found := _RUN_IN.match(item.text))
    }
    for place, item in enumerate(items):
        if isinstance(item, Block) and place in titles and len(titles) > 1:
            yield item.with_text(StyledText(item.text[: titles[place]]))
            yield item.with_text(item.styled.since(titles[place]).cleaned())
        else:
            yield item


def _body_size(blocks: Sequence[Block]) -> float:
    sizes: Counter[float] = Counter()
    for kinds in (_TEXT, (Kind.TABLE,)):
        for block in blocks:
            if block.font_size and block.kind in kinds:
                sizes[block.font_size] += len(block.text)
        if sizes.total() >= BODY_CHARACTERS:
            break
    # The median, since the body of a Korean report has a size for each depth of its bullets.
    seen, half = 0, sizes.total() / 2
    return next((size for size in sorted(sizes) if (seen := seen + sizes[size]) >= half), 0.0)


def _line(place: int, block: Block, body: float) -> Line:
    size = block.font_size or body
    if block.kind not in (*_TEXT, Kind.HEADING):
        return Line(place, block, min(size, body), False, None, False)
    number = cues.number_of(block.text)
    fits = block.kind is Kind.PARAGRAPH or (block.kind is Kind.LIST_ITEM and number is not None)
    fits = fits and cues.may_be_heading(block.text, number)
    if not block.runs:
        return Line(place, block, size, False, number, fits)
    runs = block.styled.since(number.end).all_runs if number and fits else block.runs
    words = [run for run in runs if any(map(str.isalpha, run.text))] or block.runs
    fits = fits and not all(run.link or run.styles & {"struck", "formula"} for run in words)
    return Line(place, block, size, all("bold" in run.styles for run in words), number, fits)


def _without_contents(lines: list[Line]) -> list[Line]:
    """An entry of a table of contents has a page number as its neighbour has, or comes again."""
    paged = [
        line.block.kind in _TEXT and bool(cues.PAGE_NUMBER.search(line.block.text[-12:]))
        for line in lines
    ]
    entries = {n for n in range(len(lines)) if paged[n] and sum(paged[max(0, n - 1) : n + 2]) > 1}
    for start, line in enumerate(lines):
        if len(line.block.text) < SHORT and cues.CONTENTS.fullmatch(line.block.text):
            seen: set[str] = set()
            for index in range(start + 1, min(len(lines), start + MOST_ENTRIES)):
                key = "".join(filter(str.isalpha, lines[index].block.text))
                if key in seen and lines[index].number:
                    entries.update(range(start + 1, index))
                    break
                if len(key) > cues.LONGEST_HEADING or lines[index].block.kind is Kind.TABLE:
                    break
                seen.add(key)
            entries.add(start)
    return [line._replace(fits=False) if n in entries else line for n, line in enumerate(lines)]


def _title(lines: Sequence[Line], body: float) -> range:
    """The lines in the largest type, if they come before any running text or declared heading."""
    front: list[Line] = []
    for line in lines[: min(TITLE_AMONG, len(lines) - 1)]:
        if line.block.kind is Kind.HEADING or (line.number and line.fits):
            break
        if line.block.kind in _TEXT and len(line.block.text) > BODY_CHARACTERS:
            break
        front.append(line)
    size = max((line.size for line in front if line.fits), default=0.0)
    if not body or size < TITLE_TYPE * body:
        return range(0)
    start = stop = next(n for n, line in enumerate(front) if line.fits and line.size == size)
    goes_on = [
        line.size >= max(TITLE_SPREAD * size, TITLE_TYPE * body)
        and (line.fits or line.block.text.endswith(",") or line.block.text[:1].islower())
        for line in front
    ]
    while start and goes_on[start - 1]:
        start -= 1
    while stop < len(front) and goes_on[stop]:
        stop += 1
    return range(start, stop) if stop - start <= TITLE_LINES else range(0)


def _numbered(lines: Sequence[Line], body: float) -> Iterator[int]:
    """Judges each series as a whole, so that `2.` is no heading where `1.` and `3.` are none."""
    for series in _series(lines):
        style = lines[series[0]].style
        fitting = [n for n in series if lines[n].fits]
        leading = [n for n in fitting if _leads(lines, n) and not _is_field(lines[n])]
        marked = [n for n in leading if _stands_out(lines[n], lines[n + 1], body)]
        typed = [n for n in fitting if lines[n].block.kind is Kind.PARAGRAPH]
        if style in NAMED:
            is_outline = style == "article" or 2 * len(leading) > len(series)
            yield from (*marked, *typed) if is_outline else marked
        elif style == "appendix":
            yield from (*marked, *(n for n in leading if _is_only_number(lines[n])))
        elif len(marked) >= (0.5 if style in _OUTLINE else 0.75) * len(series):
            yield from fitting
        elif style in _OUTLINE and len(series) > 1 and typed == series:
            short = [n for n in leading if cues.width(lines[n].block.text) <= SHORT]
            yield from series if 4 * len(short) >= 3 * len(series) else ()


def _series(lines: Sequence[Line]) -> list[list[int]]:
    """Groups the lines whose numbers count on from each other, or whose marks look alike."""
    every: list[list[int]] = []
    awaited: dict[tuple[str, int, float], list[int]] = {}
    for index, line in enumerate(lines):
        if (number := line.number) and line.block.kind is not Kind.HEADING:
            size = 0 if number.value else line.size + line.bold / 10
            series = awaited.pop((number.style, number.value, size), [])
            if not series:
                every.append(series)
            series.append(index)
            awaited[number.style, number.value + bool(number.value), size] = series
    return every


def _is_only_number(line: Line) -> bool:
    return line.number is not None and line.number.end == len(line.block.text)


def _is_field(line: Line) -> bool:
    """In English, a heading's second half may follow a colon."""
    return cues.is_field(line.block.text) and not line.block.text.isascii()


def _leads(lines: Sequence[Line], index: int) -> bool:
    """Whether something follows that can belong under it."""
    if index + 1 == len(lines):
        return False
    line, below = lines[index : index + 2]
    if line.number and below.number and below.number.rank <= line.number.rank:
        return below.size < line.size - SIZE_STEP
    return line.style == "appendix" or below.look != line.look


def _stands_out(line: Line, below: Line, body: float) -> bool:
    if line.size >= LARGER_TYPE * body > 0 and (line.size > below.size or below.fits):
        return True
    if line.style == "□" and cues.width(line.block.text) > SHORT:  # a statement
        return False
    if line.size >= max(body, below.size) + SIZE_STEP:
        return True
    return line.bold and line.size > body - 2 * SIZE_STEP and (not below.bold or below.fits)


def _unnumbered(lines: Sequence[Line], body: float) -> Iterator[int]:
    bold: list[int] = []
    for _, alike in groupby(range(len(lines)), lambda n: (lines[n].look, lines[n].fits)):
        index, *others = alike
        line = lines[index]
        if others or not line.fits or line.number or index + 1 == len(lines):
            continue
        below, text = lines[index + 1], line.block.text
        is_signature = index and not text.isascii() and cues.is_date(lines[index - 1].block.text)
        if is_signature or _is_field(line) or cues.is_date(below.block.text):
            continue
        if line.size >= LARGER_TYPE * body > 0:
            if line.size > below.size or (below.number and below.fits):
                yield index
        elif line.bold and line.size >= max(body, below.size) and not below.bold:
            has_text = (
                below.block.kind is not Kind.PARAGRAPH or cues.width(below.block.text) > SHORT
            )
            is_plain = "\n" not in text and text[-1] not in ":.!" and not cues.is_field(text)
            if has_text and is_plain and cues.width(text) <= SHORT:
                bold.append(index)
    if len(bold) > 1 or bold == [0]:  # one bold line in the midst of a text is emphasis
        yield from bold
