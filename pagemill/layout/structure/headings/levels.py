"""Gives headings their levels: by their numbers first, and then by their type."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pagemill.document import Block, Kind
from pagemill.layout.structure.headings.numbering import Number, Scheme, numbers_of
from pagemill.layout.structure.headings.wording import CONTENTS, SECTION_NAME, in_capitals
from pagemill.layout.text import DEEPEST_HEADING, is_spaceless

ACRONYM = 6  # characters; a shorter heading in capitals may be so only by its spelling
SAME_SIZE = 0.045  # of the size; type that was scaled to fit is still of its style
UNNUMBERED = (99, 0)  # sorts after every scheme

Series = tuple[int, int]  # a scheme's place in the order of nesting, and a decimal's depth


class Look(NamedTuple):
    """A heading's type. Of two looks, the greater is the more prominent."""

    size: float
    bold: bool
    capitals: bool
    upright: bool


class Style(NamedTuple):
    look: Look
    series: Series

    @property
    def prominence(self) -> tuple[Look, int, int]:
        return self.look, -self.series[0], -self.series[1]


def heading_levels(headings: Sequence[Block], body: float, *, title: int | None) -> list[int]:
    """A level for each. Those that the file declared keep theirs, and set their style's."""
    styles = _styles(headings, body)
    if title is not None:
        styles[title] = Style(Look(float("inf"), True, True, True), UNNUMBERED)
    declared = [h.level or 1 if h.kind is Kind.HEADING else None for h in headings]
    ranks = _ranks(styles, declared)
    levels = []
    open_sections: list[tuple[tuple[int, int], int]] = []  # each with its rank and its level
    for heading, style, given in zip(headings, styles, declared, strict=True):
        rank = (given, 0) if given else ranks[style]
        open_sections = [section for section in open_sections if section[0] < rank]
        level = open_sections[-1][1] + 1 if open_sections else rank[0]  # no level is left out
        levels.append(given or min(level, DEEPEST_HEADING))
        if not CONTENTS.fullmatch(heading.text):  # no section lies under it, however large it is
            open_sections.append((rank, levels[-1]))
    return levels


def _ranks(styles: list[Style], declared: list[int | None]) -> dict[Style, tuple[int, int]]:
    """Each style's level, and its place among the styles that share that level."""
    votes: dict[Style, Counter[int]] = defaultdict(Counter)
    for style, given in zip(styles, declared, strict=True):
        if given:
            votes[style][given] += 1
    counts = Counter(styles)
    ordered = sorted(counts, key=lambda style: style.prominence, reverse=True)
    common = {*ordered[:1], *sorted(ordered, key=lambda s: -counts[s])[: DEEPEST_HEADING - 1]}
    ranks, level, place = {}, 1, 0
    for style in ordered:
        if votes[style]:
            level, place = max(votes[style], key=lambda voted: (votes[style][voted], voted)), 0
        ranks[style] = level, place
        level, place = (level + 1, 0) if style in common or votes[style] else (level, place + 1)
    return ranks


def _styles(headings: Sequence[Block], body: float) -> list[Style]:
    numbers = list(numbers_of(heading.text for heading in headings))
    looks = list(_looks(headings, numbers, body))
    groups: dict[tuple[Scheme, int, float], list[int]] = defaultdict(list)
    for index, number in enumerate(numbers):
        if number:
            # `1.` may number chapters, and in smaller type the points of a section.
            by_number_alone = number.depth or number.scheme.is_named
            size = 0 if by_number_alone else looks[index].size
            groups[number.scheme, number.depth, size].append(index)
    styles = [Style(look, UNNUMBERED) for look in looks]
    numbered = _numbered_styles(groups, looks, numbers)
    for style, members in numbered:
        for index in members:
            styles[index] = style
    for look in {_usual(looks, members) for _, members in numbered}:
        alike = [group for group in numbered if _usual(looks, group[1]) == look]
        style, members = max(alike, key=lambda group: group[0].prominence)
        unnumbered = [n for n, number in enumerate(numbers) if not number and looks[n] == look]
        for index in _peers(unnumbered, members, headings):
            styles[index] = style
    return styles


def _peers(unnumbered: list[int], numbered: list[int], headings: Sequence[Block]) -> list[int]:
    """Those that rank with the numbered headings in their type, and lie under none of them."""
    first, last = numbered[0], numbered[-1]
    named = {n for n in unnumbered if SECTION_NAME.fullmatch(headings[n].text)}
    inside = [n for n in unnumbered if n > first and (n < last or first == last) and n not in named]
    if 2 * len(inside) < len(numbered):
        return unnumbered
    return [n for n in named if not first < n < last]


def _looks(headings: Sequence[Block], numbers: list[Number | None], body: float) -> Iterator[Look]:
    sizes = Counter(_size(heading, body) for heading in headings)
    usual = [size for size, _ in sizes.most_common()]
    like = {size: next(s for s in usual if abs(s - size) <= SAME_SIZE * size) for size in sizes}
    texts = [h.text[n.end :] if n else h.text for h, n in zip(headings, numbers, strict=True)]
    looks = [
        Look(like[_size(h, body)], h.cues.bold, _latin_capitals(text), not h.cues.italic)
        for h, text in zip(headings, texts, strict=True)
        if h.cues
    ]
    counts = Counter(looks)
    for look, text in zip(looks, texts, strict=True):
        if look.capitals and len(text) < ACRONYM:
            yield max(look._replace(capitals=False), look, key=lambda like: counts[like])
        elif look.capitals and look.size < body:  # small capitals, with no number to show the size
            full = look._replace(size=like.get(body, body))
            yield full if counts[full] > counts[look] else look
        else:
            yield look


def _latin_capitals(text: str) -> bool:
    return in_capitals(text) and not is_spaceless(text)


def _size(heading: Block, body: float) -> float:
    size = heading.font_size or body
    if heading.cues and heading.cues.measured and body:
        return round(4 * size / body) * body / 4  # in steps that OCR can tell apart
    return size


def _usual(looks: list[Look], members: list[int]) -> Look:
    return Counter(looks[index] for index in members).most_common(1)[0][0]


def _numbered_styles(
    groups: dict[tuple[Scheme, int, float], list[int]],
    looks: list[Look],
    numbers: list[Number | None],
) -> list[tuple[Style, list[int]]]:
    """A style for each series of numbers, at least as prominent as those that lie inside it."""
    styles: list[tuple[Style, list[int]]] = []
    digits = [
        members for (s, depth, _), members in groups.items() if s is Scheme.DECIMAL and not depth
    ]
    for (scheme, depth, _), members in groups.items():
        look, place = _usual(looks, members), 2 * scheme
        peers = next((m for m in digits if _usual(looks, m).size == look.size), None)
        if peers and scheme in (Scheme.LETTER, Scheme.CHAPTER) and members[0] > peers[-1]:
            look, place = _usual(looks, peers), 2 * Scheme.DECIMAL  # appendices
        elif peers and scheme is Scheme.LETTER and members[0] > peers[0]:
            place = 2 * Scheme.DECIMAL + 1
        styles.append((Style(look, (place, depth)), members))
    styles.sort(key=lambda group: group[0].series, reverse=True)
    for at, (style, members) in enumerate(styles):
        inner = [
            other.look
            for other, others in styles[:at]
            if other.series != style.series and _holds(members, others, numbers, looks)
        ]
        styles[at] = style._replace(look=max([style.look, *inner])), members
    return styles


def _holds(
    outer: list[int], inner: list[int], numbers: list[Number | None], looks: list[Look]
) -> bool:
    """Whether the numbers show that one series lies inside another, whatever their type."""
    a, b = numbers[outer[0]], numbers[inner[0]]
    assert a and b
    if a.scheme is b.scheme is Scheme.DECIMAL and a.depth:
        return True
    if outer[0] > inner[-1]:
        return False
    if a.scheme.is_named and (b.scheme.is_named or b.depth):
        return a.scheme is not Scheme.ARTICLE and len(outer) > 1
    before_restarts = {n - 1 for n in inner if (number := numbers[n]) and number.value == 1}
    return len(before_restarts.intersection(outer)) > len(outer) / 2 or (
        outer[0] < inner[0] and looks[outer[0]].size == looks[inner[0]].size
    )
