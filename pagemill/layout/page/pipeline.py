"""The passes of layout, in order."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, pairwise

from msgspec.structs import replace

from pagemill.document import Block, Box, Kind, PageBox, clean_text, table_block
from pagemill.layout.page import direction
from pagemill.layout.page.charts import find_charts
from pagemill.layout.page.code import find_code
from pagemill.layout.page.columns import MARGIN, Item, in_reading_order
from pagemill.layout.page.contents import find_contents
from pagemill.layout.page.lines import Line, Phrase, bounds, group_lines
from pagemill.layout.page.paragraphs import Setting, find_paragraphs, split_far_apart
from pagemill.layout.page.phrases import find_phrases
from pagemill.layout.page.pieces import Piece
from pagemill.layout.page.roles import gather_formulas, mark_footnotes, nest_lists
from pagemill.layout.page.rules import Rules
from pagemill.layout.page.sheet import Sheet
from pagemill.layout.tables.aligned import find_aligned_tables
from pagemill.layout.tables.ruled import find_ruled_tables
from pagemill.layout.text import is_unspaced

Pass = Callable[[list[Line]], Iterable[Line | Piece]]


def lay_out(sheet: Sheet, page: int = 1) -> list[Block]:
    """Headings, running headers and broken words are left to the whole document: see `Cues`."""
    text = "".join([word.text for run in sheet.runs for word in run])
    two_way = direction.is_right_to_left(text)
    mirrored = two_way and direction.runs_right_to_left(text)
    if two_way:
        sheet = direction.by_position(direction.mirror(sheet) if mirrored else sheet)
    phrases, typed_rules = find_phrases(sheet.runs)
    if two_way:
        phrases = [direction.in_logical_order(phrase, mirrored=mirrored) for phrase in phrases]
    pieces = _pieces(sheet, phrases, Rules.of([*sheet.rules, *typed_rules], sheet.fills))
    return [_block(piece, sheet, page, mirrored=mirrored) for piece in pieces]


def _pieces(sheet: Sheet, phrases: list[Phrase], rules: Rules) -> list[Piece]:
    turned = [Phrase.of([word]) for word in sheet.turned]
    body, typed_page = _body_type(phrases)
    charts = find_charts(sheet, phrases + turned, rules)
    phrases, turned = _without(phrases, charts), _without(turned, charts)
    tables = find_ruled_tables(phrases, turned, rules)
    phrases, turned = _without(phrases, tables), _without(turned, tables)
    pictures = [Piece.at(Kind.FIGURE, box) for box in sheet.pictures]
    pieces: list[Piece] = []
    for area in in_reading_order([*phrases, *charts, *tables, *pictures], rules, sheet.height):
        found = gather_formulas(_read_area(area, sheet, rules, typed_page=typed_page))
        nest_lists(found)
        pieces += found
    mark_footnotes(pieces, body, sheet.height, rules)
    return pieces + list(_turned_paragraphs(turned))


def _turned_paragraphs(turned: Sequence[Phrase]) -> Iterator[Piece]:
    """Each line by itself, but for Chinese and Japanese that go on in the column to the left."""
    starts = [
        index
        for index, (a, b) in enumerate(pairwise(turned), 1)
        if not (is_unspaced(a.text, b.text) and 0 < a.x0 - b.x0 < 2.5 * a.size and b.y0 < a.y1)
    ]
    for start, end in pairwise([0, *starts, len(turned)]) if turned else ():
        lines = turned[start:end]
        yield Piece.at(Kind.PARAGRAPH, bounds(lines), lines, text="".join(p.text for p in lines))


def _body_type(phrases: Sequence[Phrase]) -> tuple[float, bool]:
    """The commonest size, and whether most of the page is in a typewriter face."""
    sizes: Counter[float] = Counter()
    typed = 0
    for phrase in phrases:
        sizes[round(phrase.size * 2) / 2] += len(phrase.text) * (4 if phrase.is_wordy else 1)
        typed += 1 if phrase.words[0].mono else -4
    return (sizes.most_common(1)[0][0] if sizes else 10.0), typed > 0


def _without(phrases: list[Phrase], pieces: Sequence[Piece]) -> list[Phrase]:
    taken = {phrase for piece in pieces for phrase in piece.phrases}
    return [phrase for phrase in phrases if phrase not in taken]


def _read_area(area: list[Item], sheet: Sheet, rules: Rules, *, typed_page: bool) -> list[Piece]:
    lines = group_lines(item for item in area if isinstance(item, Phrase))
    placed = [item for item in area if isinstance(item, Piece)]
    if not lines:
        return sorted(
            placed,
            key=lambda piece: (min(p.y0 for p in placed if abs(p.y0 - piece.y0) < 10), piece.x0),
        )
    if lines[-1].y1 < MARGIN * sheet.height or lines[0].y0 > (1 - MARGIN) * sheet.height:
        lines = split_far_apart(lines)
    passes: list[Pass] = [
        partial(find_code, typed_page=typed_page),
        find_contents,
        partial(find_aligned_tables, rules=rules),
        partial(find_paragraphs, setting=Setting.of(lines, measured=sheet.measured)),
    ]
    items: list[Line | Piece] = [*lines]
    for piece in placed:
        after = (n for n, item in enumerate(items) if item.y0 + item.y1 > 2 * piece.y0 + 2)
        items.insert(next((n for n in after if isinstance(items[n], Line)), len(items)), piece)
    for find in passes:
        items = list(_apply(find, items))
    return [item for item in items if isinstance(item, Piece)]


def _apply(find: Pass, items: list[Line | Piece]) -> Iterator[Line | Piece]:
    """Gives it each run of lines that no earlier pass has taken."""
    for kind, run in groupby(items, type):
        yield from find([line for line in run if isinstance(line, Line)]) if kind is Line else run


def _block(piece: Piece, sheet: Sheet, page: int, *, mirrored: bool) -> Block:
    box = Box(piece.x0, piece.y0, piece.x1, piece.y1)
    box = direction.mirror_box(box, sheet.width) if mirrored else box
    place = PageBox(page, Box.on_page(box, sheet.width, sheet.height))
    cues = replace(piece.cues, measured=True) if sheet.measured else piece.cues
    if piece.cells:
        cells = [
            c if _is_plain(c.text) else replace(c, text=clean_text(c.text)) for c in piece.cells
        ]
        return replace(table_block(cells, place), confidence=piece.confidence, cues=cues)
    text = piece.text
    if not _is_plain(text):
        text = _clean_listing(text) if piece.kind is Kind.CODE else clean_text(text)
    size = round(piece.size * 2) / 2 if piece.size else None
    block = Block(piece.kind, text, (place,), piece.level, font_size=size, cues=cues)
    return replace(block, confidence=piece.confidence)


def _is_plain(text: str) -> bool:
    return text.isascii() and text.isprintable()


def _clean_listing(text: str) -> str:
    return "\n".join(" ".join(map(clean_text, line.split(" "))) for line in text.split("\n"))
