"""Recognizes nested lists, footnotes, formulas, code listings and tables of contents."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import median

from msgspec.structs import replace

from pagemill.document import Kind, StyledText
from pagemill.document.layout_cues import Cues
from pagemill.layout.geometry import bounds, shared_width
from pagemill.layout.page.elements import DraftBlock, Line, group_lines, styled_text
from pagemill.layout.page.ruling_lines import Rules
from pagemill.layout.tables.rows import is_record
from pagemill.layout.text import ENUMERATOR, SECTION_NUMBER, TABLE_NOTE, is_number, join_lines

SMALLER = 0.93  # times the body's size
NESTED = 0.7  # ems of indent
FOOT = 0.6  # of the page's height; footnotes lie below
SHORT_RULE = (30.0, 220.0)  # points; word processors draw two inches above footnotes
FLUSH = 20.0  # points between the start of that rule and of a note
FORMULA_CHARACTERS = 200  # a longer paragraph is text, whatever its signs
FORMULA_WORDS = 0.3  # of a formula's characters, at most, are in ordinary words

_NOTE_MARK = re.compile(
    r"\(?\s?(?:\d{1,3}|[a-z])\s?\)|\d{1,3}(?![\d.,%])|[*†‡§¶¹²³⁴-⁹]|[a-z] [A-Z]"
)
_RELATION = re.compile(r"[=≤≥≈≠≡∑∫∏√∂∇∈⊂→]")
_ORDINARY_WORD = re.compile(r"[A-Za-z][a-z]{3,}|[\u0400-\u1cff\u3040-\ud7a3]+")

SYNTAX_SHARE = 0.4  # of the lines; typed prose and typed tables have fewer
EMPTY_LINE = 1.6  # times the pitch; a step this long has passed over a line

_SYNTAX = re.compile(r"[{};]\s*$|\w\(|[^=]=[^=]|^\s*(?:[#$>]|//|</?\w)|\w_\w|\):?$|\s--?\w")

ENTRIES = 4  # fewer, and rising numbers are chance
RISING = 0.85  # of the steps; a contents page may start again for its list of tables
LINES_BETWEEN = 3  # a part's name, or a long title

_PAGE_NUMBER = re.compile(r"(?:[A-Z]{1,2}[-–])?(\d{1,4})|[ivxlc]{1,6}")
_TOC_TITLE = re.compile(r"(?i:contents|index|\bpage\b|목\s*차|차\s*례|目\s*[次录錄])")


def nest_lists(drafts: Sequence[DraftBlock]) -> None:
    indents: list[float] = []
    for draft in drafts:
        if draft.kind is not Kind.LIST_ITEM:
            indents = [x for x in indents if x < draft.x0 - 1]
        elif draft.level is None:
            x, step = draft.phrases[0].x0, NESTED * (draft.size or 10)
            indents = [indent for indent in indents if indent < x - step] + [x]
            draft.level = len(indents)
            if draft.cues.bold and len(indents) == 1:  # likely a numbered heading
                indents = []


def mark_footnotes(drafts: Sequence[DraftBlock], body: float, height: float, rules: Rules) -> None:
    """Makes footnotes of small type that begins with a mark, under a table or low on the page."""
    for index, draft in enumerate(drafts):
        if draft.kind not in (Kind.PARAGRAPH, Kind.LIST_ITEM) or len(draft.text) < 8:
            continue
        above = drafts[index - 1].kind if index else None
        under_table = above in (Kind.TABLE, Kind.FIGURE, Kind.FOOTNOTE)
        if under_table and TABLE_NOTE.match(draft.text):
            draft.kind = Kind.FOOTNOTE
        elif _NOTE_MARK.match(draft.phrases[0].text) and not draft.cues.bold:
            small = (draft.size or body) < SMALLER * body
            mark = draft.phrases[0].words[0]
            raised = mark.size < SMALLER * (draft.size or 0)
            low = draft.y0 > FOOT * height and not _has_body_below(draft, drafts[index + 1 :], body)
            of_table = under_table and (small or raised or not mark.text[0].isalnum())
            of_page = low and (
                raised or _under_short_rule(draft, rules) or (small and draft.phrases[-1].is_wordy)
            )
            if of_table or of_page:
                if draft.kind is Kind.LIST_ITEM and mark.text == "*":  # taken for a bullet
                    draft.styled = StyledText.join([StyledText("* "), draft.styled])
                draft.kind, draft.level = Kind.FOOTNOTE, None


def _has_body_below(draft: DraftBlock, later: Sequence[DraftBlock], body: float) -> bool:
    return any(
        other.cues.lines > 1
        and (other.size or body) > max(SMALLER * body, (draft.size or 0) + 0.1)
        and shared_width(draft, other) > 0
        for other in later
    )


def _under_short_rule(draft: DraftBlock, rules: Rules) -> bool:
    above = rules.horizontal_between(draft.y0 - 2 * (draft.size or 10), draft.y0)
    return any(
        abs(rule.start - draft.x0) < FLUSH and SHORT_RULE[0] < rule.end - rule.start < SHORT_RULE[1]
        for rule in above
    )


def gather_formulas(drafts: Sequence[DraftBlock]) -> list[DraftBlock]:
    """Joins the parts of a displayed formula, each baseline of which came as a paragraph."""
    gathered: list[DraftBlock] = []
    run: list[DraftBlock] = []
    for draft in [*drafts, None]:
        symbolic = draft is not None and _is_symbolic(draft)
        if run and not (draft and symbolic and draft.y0 - run[-1].y1 < (draft.size or 0) / 2):
            gathered += _as_formula(run)
            run = []
        if draft:
            (run if symbolic else gathered).append(draft)
    return gathered


def _is_symbolic(draft: DraftBlock) -> bool:
    if draft.kind is not Kind.PARAGRAPH or len(draft.text) > FORMULA_CHARACTERS:
        return False
    return sum(map(len, _ORDINARY_WORD.findall(draft.text))) < FORMULA_WORDS * len(draft.text)


def _as_formula(run: list[DraftBlock]) -> list[DraftBlock]:
    text = StyledText.join([draft.styled for draft in run], " ")
    if not _RELATION.search(text.text):
        return run
    phrases = [phrase for draft in run for phrase in draft.phrases]
    cues = replace(run[0].cues, model_task="formula", bold=False, italic=False, open_end=False)
    cues = replace(cues, lines=len(group_lines(phrases)))
    return [
        DraftBlock.at(
            Kind.PARAGRAPH, bounds(run), phrases, styled=text, size=run[0].size, cues=cues
        )
    ]


def find_code(lines: list[Line], *, typed_page: bool) -> Iterator[Line | DraftBlock]:
    for mono, group in groupby(lines, _is_mono):
        run = list(group)
        apart = mono and (len(run) > 1 or _stands_out(run[0], lines))
        if apart and _is_code(run, typed_page=typed_page):
            phrases = [phrase for line in run for phrase in line.phrases]
            text, size = StyledText(_listing(run)), run[0].size
            yield DraftBlock.at(
                Kind.CODE, bounds(run), phrases, styled=text, size=size, cues=Cues(lines=len(run))
            )
        else:
            yield from run


def _is_code(run: list[Line], *, typed_page: bool) -> bool:
    """Whether monospace lines are code. On a page that is all typed, the face says nothing."""
    if sum(bool(_SYNTAX.search(line.text)) for line in run) >= SYNTAX_SHARE * len(run):
        return True
    tabular = 2 * sum(map(is_record, run)) > len(run)
    return not (typed_page or tabular)


def _is_mono(line: Line) -> bool:
    return line.phrases[-1].words[-1].mono and all(word.mono for word in line.words)


def _stands_out(line: Line, lines: list[Line]) -> bool:
    """Whether a lone monospace line is set apart, unlike a link that ends a paragraph."""
    index = lines.index(line)
    return len(lines) > 1 and (index == 0 or line.y0 - lines[index - 1].y1 > line.size / 2)


def _listing(lines: list[Line]) -> str:
    left = min(line.x0 for line in lines)
    advance = median((w.x1 - w.x0) / len(w.text) for line in lines for w in line.words) or 1.0
    pitch = min((b.y1 - a.y1 for a, b in pairwise(lines)), default=0.0)
    texts: list[str] = []
    for above, line in zip([lines[0], *lines], lines, strict=False):
        if line.y1 - above.y1 > EMPTY_LINE * max(pitch, line.size):
            texts.append("")
        text, end = "", left
        for word in line.words:
            text += " " * max(bool(text), round((word.x0 - end) / advance)) + word.text
            end = word.x1
        texts.append(text)
    return "\n".join(texts)


def find_contents(lines: list[Line]) -> Iterator[Line | DraftBlock]:
    """The lines, with the entries of any table of contents as list items."""
    done = 0
    for run in _entry_groups(lines):
        if _is_contents([lines[index] for index in run], lines[max(0, run[0] - 4) : run[0]]):
            yield from lines[done : run[0]]
            yield from _entries(lines[run[0] : run[-1] + 1])
            done = run[-1] + 1
    yield from lines[done:]


def _is_entry(line: Line) -> bool:
    *title, page = line.phrases
    if (
        not title
        or len(title) > 2
        or not _PAGE_NUMBER.fullmatch(page.text)
        or is_number(title[-1].text)
    ):
        return False
    label = title[0].text
    numbered = SECTION_NUMBER.match(label.split()[-1]) or ENUMERATOR.match(label.split()[-1])
    return len(title) == 1 or bool(numbered) or (len(label) < 12 and label.endswith("."))


def _entry_groups(lines: list[Line]) -> Iterator[list[int]]:
    run: list[int] = []
    for index, line in enumerate(lines):
        if len(line.phrases) > 1 and _is_entry(line):
            if run and index - run[-1] > LINES_BETWEEN + 1:
                yield run
                run = []
            run.append(index)
        elif run and len(line.phrases) > 2:
            yield run
            run = []
    if run:
        yield run


def _is_contents(entries: Sequence[Line], above: Sequence[Line]) -> bool:
    """Whether the entries are a table of contents, and no table whose values happen to rise."""
    matches = [_PAGE_NUMBER.fullmatch(line.phrases[-1].text) for line in entries]
    pages = [int(match[1] or 0) for match in matches if match]
    titled = any(_TOC_TITLE.search(line.text) for line in above)
    led = any(phrase.leader for line in entries for phrase in line.phrases)
    if len(pages) < (2 if titled and led else ENTRIES):
        return False
    headed = bool(above) and len(above[-1].phrases) > 1 and not _TOC_TITLE.search(above[-1].text)
    rising = sum(a <= b for a, b in pairwise(pages)) >= RISING * (len(pages) - 1)
    return rising and not headed and (titled or led or pages[0] < 20 or len(pages) > 2 * ENTRIES)


def _entries(lines: list[Line]) -> Iterator[Line | DraftBlock]:
    indents = sorted({round(line.x0 / line.size) for line in lines if _is_entry(line)})
    held: list[Line] = []
    for line, following in zip(lines, [*lines[1:], None], strict=True):
        held.append(line)
        if _is_entry(line):
            level = 1 + sum(indent < round(held[0].x0 / line.size) for indent in indents)
            phrases = [phrase for own in held for phrase in own.phrases]
            text = join_lines([styled_text(own.words) for own in held])
            yield DraftBlock.at(
                Kind.LIST_ITEM,
                bounds(held),
                phrases,
                styled=text,
                size=line.size,
                level=level,
                cues=Cues(entry=True),
            )
        elif following and _title_wraps(line, following):
            continue
        else:
            yield from held
        held = []


def _title_wraps(line: Line, following: Line) -> bool:
    long = line.phrases[-1].is_wordy and line.phrases[-1].bold == following.phrases[0].bold
    fresh = SECTION_NUMBER.match(following.text) or len(following.phrases) > 2
    return long and not fresh and following.y0 - line.y1 < 0.6 * line.size
