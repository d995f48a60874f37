"""Runs the passes of layout analysis over one page, in order."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby

from msgspec import UNSET
from msgspec.structs import replace

from pagemill.document import Block, Box, Kind, PageBox, StyledText, clean_text, table_block
from pagemill.layout.page import right_to_left
from pagemill.layout.page.charts import find_charts
from pagemill.layout.page.elements import (
    DraftBlock,
    Line,
    PageContent,
    Phrase,
    group_lines,
    with_struck_words,
)
from pagemill.layout.page.line_numbers import take_line_numbers
from pagemill.layout.page.paragraphs import AreaMetrics, find_paragraphs, split_far_apart
from pagemill.layout.page.phrases import find_phrases
from pagemill.layout.page.reading_order import MARGIN, Item, in_reading_order
from pagemill.layout.page.ruling_lines import Rules
from pagemill.layout.page.special_blocks import (
    find_code,
    find_contents,
    gather_formulas,
    mark_footnotes,
    nest_lists,
)
from pagemill.layout.page.turned_text import find_turned_tables, read_turned_text
from pagemill.layout.tables.aligned import find_aligned_tables
from pagemill.layout.tables.ruled import find_ruled_tables

FOOT = 0.05  # of the page's height; no chart's labels stand so low

Pass = Callable[[list[Line]], Iterable[Line | DraftBlock]]


def lay_out(content: PageContent, page: int = 1) -> list[Block]:
    """A page's blocks in reading order. `layout.structure` later finds headings and furniture."""
    text = "".join([word.text for run in content.runs for word in run])
    two_way = right_to_left.is_right_to_left(text)
    mirrored = two_way and right_to_left.runs_right_to_left(text)
    if two_way:
        content = right_to_left.by_position(right_to_left.mirror(content) if mirrored else content)
    content, line_numbers = take_line_numbers(content)
    phrases, typed_rules = find_phrases(content.runs)
    if two_way:
        phrases = [right_to_left.in_logical_order(phrase, mirrored=mirrored) for phrase in phrases]
    body, typed_page = _body_type(phrases)
    drafts = _drafts(content, phrases, typed_rules, body, typed_page=typed_page)
    return [
        _block(draft, content, page, mirrored=mirrored, typed_page=typed_page)
        for draft in (*line_numbers, *drafts)
    ]


def _drafts(
    content: PageContent,
    phrases: list[Phrase],
    typed_rules: Sequence[Box],
    body: float,
    *,
    typed_page: bool,
) -> list[DraftBlock]:
    rules = Rules.of([*content.rules, *typed_rules], content.fills)
    upright, turned = phrases, [Phrase.of([word]) for word in content.turned]
    stretches = dict(find_turned_tables(turned, upright, content, rules, _read_stretch))
    turned = _without(turned, [*stretches])
    charts = find_charts(content, _without_page_number(phrases, content) + turned, rules)
    phrases, turned = _without(phrases, charts), _without(turned, charts)
    tables = find_ruled_tables(phrases, turned, rules)
    phrases, turned = _without(phrases, tables), _without(turned, tables)
    pictures = [DraftBlock.at(Kind.FIGURE, box) for box in content.pictures]
    items: list[Item] = [*phrases, *charts, *tables, *pictures, *stretches]
    drafts: list[DraftBlock] = []
    for area in in_reading_order(items, rules, content.height):
        found = gather_formulas(_read_area(area, content, rules, typed_page=typed_page))
        nest_lists(found)
        drafts += found
    mark_footnotes(drafts, body, content.height, rules)
    drafts = [own for draft in drafts for own in stretches.get(draft, [draft])]
    return drafts + read_turned_text(turned, upright, content, _read_stretch)


def _without_page_number(phrases: list[Phrase], content: PageContent) -> list[Phrase]:
    """Keeps a lone number at the foot out of a drawing that fills the page."""
    foot = [phrase for phrase in phrases if phrase.y0 > (1 - FOOT) * content.height]
    numbers = [phrase for phrase in foot if phrase.text.isdigit()]
    return [p for p in phrases if p is not numbers[0]] if len(numbers) == 1 else phrases


def _read_stretch(content: PageContent) -> list[DraftBlock]:
    phrases, typed_rules = find_phrases(content.runs)
    body, typed_page = _body_type(phrases)
    return _drafts(content, phrases, typed_rules, body, typed_page=typed_page)


def _body_type(phrases: Sequence[Phrase]) -> tuple[float, bool]:
    """The commonest size, and whether most of the page is in a typewriter face."""
    sizes: Counter[float] = Counter()
    typed = 0
    for phrase in phrases:
        sizes[round(phrase.size * 2) / 2] += len(phrase.text) * (4 if phrase.is_wordy else 1)
        typed += 1 if phrase.words[0].mono else -4
    return (sizes.most_common(1)[0][0] if sizes else 10.0), typed > 0


def _without(phrases: list[Phrase], drafts: Sequence[DraftBlock]) -> list[Phrase]:
    taken = {phrase for draft in drafts for phrase in draft.phrases}
    return [phrase for phrase in phrases if phrase not in taken] if taken else phrases


def _read_area(
    area: list[Item], content: PageContent, rules: Rules, *, typed_page: bool
) -> list[DraftBlock]:
    lines = group_lines(item for item in area if isinstance(item, Phrase))
    placed = [item for item in area if isinstance(item, DraftBlock)]
    if not lines:
        return sorted(
            placed,
            key=lambda draft: (min(p.y0 for p in placed if abs(p.y0 - draft.y0) < 10), draft.x0),
        )
    if lines[-1].y1 < MARGIN * content.height or lines[0].y0 > (1 - MARGIN) * content.height:
        lines = split_far_apart(lines)
    passes: list[Pass] = [
        partial(find_code, typed_page=typed_page),
        find_contents,
        partial(find_aligned_tables, rules=rules),
        partial(find_paragraphs, metrics=AreaMetrics.of(lines, measured=content.measured)),
    ]
    items: list[Line | DraftBlock] = [*lines]
    for draft in placed:
        after = (n for n, item in enumerate(items) if item.y0 + item.y1 > 2 * draft.y0 + 2)
        items.insert(next((n for n in after if isinstance(items[n], Line)), len(items)), draft)
    for find in passes:
        items = list(_apply(find, items))
    return [item for item in items if isinstance(item, DraftBlock)]


def _apply(find: Pass, items: list[Line | DraftBlock]) -> Iterator[Line | DraftBlock]:
    """Runs a pass on each stretch of lines that no earlier pass has taken."""
    for kind, run in groupby(items, type):
        yield from find([line for line in run if isinstance(line, Line)]) if kind is Line else run


def _block(
    draft: DraftBlock, content: PageContent, page: int, *, mirrored: bool, typed_page: bool
) -> Block:
    def placed(box: Box) -> PageBox:
        box = right_to_left.mirror_box(box, content.width) if mirrored else box
        return PageBox(page, Box.on_page(box, content.width, content.height))

    place = placed(Box(draft.x0, draft.y0, draft.x1, draft.y1))
    cues = replace(draft.cues, measured=True) if content.measured else draft.cues
    # A typewriter's face, or the one that OCR chose for its layer, does not mean code.
    no_code = typed_page or content.measured

    def finished(text: StyledText) -> StyledText:
        text = text if _is_plain(text.text) else text.cleaned()
        return text.without("code") if no_code else text

    if draft.cells:
        cells = [
            c if _is_plain(c.text) and not no_code else c.with_text(finished(c.styled))
            for c in draft.cells
        ]
        table, rows = table_block(cells, place), tuple(map(placed, draft.row_boxes))
        return replace(table, row_boxes=rows, confidence=draft.confidence, cues=cues)
    is_listing = draft.kind is Kind.CODE
    text = _listing(draft) if is_listing else finished(draft.styled)
    size = round(draft.size * 2) / 2 if draft.size else None
    block = Block(draft.kind, text.text, (place,), draft.level, font_size=size, cues=cues)
    return replace(block, confidence=draft.confidence, runs=text.runs or UNSET)


def _is_plain(text: str) -> bool:
    return text.isascii() and text.isprintable()


def _listing(draft: DraftBlock) -> StyledText:
    lines = [" ".join(map(clean_text, line.split(" "))) for line in draft.text.split("\n")]
    return with_struck_words("\n".join(lines), draft.phrases)
