"""Describes each candidate by numbers: its type, words and place, and how its style is used.

The weights in `trees.json` are tied to these. After a change, run `tools/headings/train.py`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise, takewhile
from statistics import median

from pagemill.document import Kind
from pagemill.layout.structure.headings.candidates import (
    COVER_PROSE,
    Body,
    Candidate,
)
from pagemill.layout.structure.headings.numbering import number_of
from pagemill.layout.structure.headings.passages import Passage, length_of
from pagemill.layout.structure.headings.wording import (
    OPEN_END,
    ORGANIZATION,
    SECTION_NAME,
    in_capitals,
    letters_of,
)
from pagemill.layout.text import TABLE_NOTE, ends_sentence

Features = dict[str, float]

FAR = 6  # lines of space, or passages; anything further counts as this
SMALLER = 0.93  # times the body's size
SHORT = 50  # characters; a heading so short may end in a full stop
WHITE = 0xFFFFFF
# The features whose mean over a style describes that style.
_OF_STYLE = (
    "to_prose",
    "to_body",
    "over_source",
    "next_in_body",
    "space_above",
    "space_below",
    "lower",
    "in_sequence",
    "in_contents",
    "next_alike",
    "beside",
    "repeats",
    "indent",
    "in_font",
)
# Those that set a lead-in or a label apart from the headings in its face.
_OF_FACE = ("colon", "stop", "title_case", "space_above", "indent")

_DIGIT = re.compile(r"\d")
_INNER_STOP = re.compile(r"[a-z가-힣]{2}[.:] \S")


def style_of(candidate: Candidate) -> Hashable:
    passage, number = candidate.passage, candidate.number
    numbering = number and (number.scheme, number.depth)
    text = passage.block.text
    return passage.face, text.isupper(), numbering, not number and text[-1] in ".:"


def describe(
    candidates: Sequence[Candidate], passages: Sequence[Passage], body: Body
) -> list[Features]:
    listed = {_entry_letters(p.block.text) for p in passages if p.cues.entry}
    repeats = Counter((c.letters, c.passage.size) for c in candidates if not c.number)
    characters: Counter[Hashable] = Counter()
    for passage in passages:
        characters[passage.face, passage.block.text.isupper()] += len(passage.block.text)
    total = characters.total()
    line = median(p.line_height for p in passages if p.is_text and p.size == body.size)
    rows = []
    faces: dict[Hashable, list[Features]] = defaultdict(list)
    styles: dict[Hashable, list[tuple[Candidate, Features]]] = defaultdict(list)
    for candidate in candidates:
        face = candidate.passage.face
        row = _type(candidate, body) | _words(candidate) | _place(candidate)
        row |= _before(candidate, passages, line) | _after(candidate, passages, line)
        row["in_contents"] = bool(candidate.letters) and candidate.letters in listed
        row["repeats"] = min(repeats[candidate.letters, candidate.passage.size] or 1, FAR)
        row["face_share"] = characters[face, row["capitals"]] / total
        row["in_sequence"] = 0
        styles[style_of(candidate)].append((candidate, row))
        faces[face].append(row)
        rows.append(row)
    for own in faces.values():
        for name in _OF_FACE:
            usual = sum(row[name] for row in own) / len(own)
            for row in own:
                row[f"unusual_{name}"] = row[name] - usual
    pages = passages[-1].page - passages[0].page + 1
    for alike in styles.values():
        _add_use_of_style(alike, pages)
    return rows


def _entry_letters(text: str) -> str:
    number = number_of(text)
    return letters_of(text[number.end :] if number else text)


def _add_use_of_style(alike: list[tuple[Candidate, Features]], pages: int) -> None:
    for (a, first), (b, second) in pairwise(alike):
        if a.number and b.number and b.number.value == a.number.value + 1:
            first["in_sequence"] = second["in_sequence"] = 1
    use = {f"style_{name}": sum(row[name] for _, row in alike) / len(alike) for name in _OF_STYLE}
    own_pages = len({candidate.passage.page for candidate, _ in alike})
    use["style_count"] = min(len(alike), 2 * FAR)
    use["style_spread"] = own_pages / min(pages, 2 * FAR) if own_pages < 2 * FAR else 1
    use["style_per_page"] = len(alike) / own_pages
    for _, row in alike:
        row |= use


def _type(candidate: Candidate, body: Body) -> Features:
    passage, cues, local = candidate.passage, candidate.passage.cues, candidate.page.body
    return {
        "size": passage.size / body.size,
        "size_on_page": passage.size / local.size,
        "of_largest": passage.size / candidate.page.largest,
        "bold": cues.bold,
        "italic": cues.italic,
        "other_font": cues.font != local.font,
        "other_colour": cues.colour not in (local.colour, WHITE),
        "in_font": cues.in_font,
        "code": cues.mono and cues.font != body.font,
        "lines": cues.lines,
    }


def _words(candidate: Candidate) -> Features:
    number, whole = candidate.number, candidate.passage.block.text
    text = (whole[number.end :].strip() if number else "") or whole
    stop = ends_sentence(text) and text[-1] not in "?!:"
    later = [word for word in text.split()[1:] if len(word) > 3]
    return {
        "title_case": sum(not word[0].islower() for word in later) / len(later) if later else 1,
        "sentence": stop and length_of(text) > SHORT,
        "length": length_of(text),
        "capitals": in_capitals(text),
        "lower": text[0].islower(),
        "sign": not text[0].isalnum(),
        "digits": len(_DIGIT.findall(text)) / len(text),
        "commas": text.count(","),
        "stop": stop,
        "colon": text[-1] in ":：",
        "question": text[-1] == "?",
        "unfinished": bool(OPEN_END.search(text[-8:])) or text[-1] == ";",
        "inner_stop": bool(_INNER_STOP.search(text)),
        "numbered": bool(number),
        "named_number": bool(number and number.scheme.is_named),
        "subsection": bool(number and number.depth),
        "section_name": bool(SECTION_NAME.fullmatch(text)),
        "organization": bool(ORGANIZATION.match(text)),
    }


def _place(candidate: Candidate) -> Features:
    passage, page, box = candidate.passage, candidate.page, candidate.passage.box
    x, y = (box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2
    level = [p for p in page.passages if p.box.y0 < y < p.box.y1 and p is not passage]
    return {
        "top": box.y0,
        "fill": passage.cues.fill,
        "indent": 0 if passage.cues.centred else min(passage.cues.inset, FAR),
        "centred": passage.cues.centred,
        "gap": min(passage.cues.gap, FAR),
        "beside": min(sum(p.is_text and p.cues.lines < 3 for p in level), 3),
        "in_figure": any(f.box.x0 < x < f.box.x1 and f.box.y0 < y < f.box.y1 for f in page.figures),
        "first_page": passage.page == 1,
        "cover": passage.page == 1 and page.prose < COVER_PROSE,
        "page_entries": page.entries / len(page.passages),
    }


def _space(above: Passage, below: Passage, line: float) -> float:
    """Lines of space between two passages, or FAR if one is not under the other."""
    space = (below.box.y0 - above.box.y1) / line
    return min(space, FAR) if above.page == below.page and space > -1 else FAR


def _before(candidate: Candidate, passages: Sequence[Passage], line: float) -> Features:
    passage, at = candidate.passage, candidate.position
    above = passages[at - 1] if at else passage
    near = bool(at) and above.page == passage.page
    text = above.block.text
    return {
        "space_above": _space(above, passage, line) if near else FAR,
        "after_alike": near and above.face == passage.face,
        "after_size": above.size / passage.size if near and above.size else 0.8,
        "after_prose": near and above.is_prose,
        "after_open": near and above.cues.open_end and not ends_sentence(text),
        "after_colon": near and text.endswith(":"),
        "after_figure": near and above.block.kind is Kind.FIGURE,
    }


def _after(candidate: Candidate, passages: Sequence[Passage], line: float) -> Features:
    passage, at = candidate.passage, candidate.position
    later = passages[at + 1 : at + 1 + FAR]
    below = later[0] if later else passage
    kind = below.block.kind if later else None
    to_prose = next((n for n, p in enumerate(later) if p.is_prose), FAR)
    kinds = [p.block.kind for p in later[:to_prose] if p.page == passage.page]
    body = candidate.page.body.size
    ahead = passages[at + 1 : at + 1 + 3 * FAR]
    aside = list(takewhile(lambda p: p.size < SMALLER * body or not p.is_prose, ahead))
    own = list(takewhile(lambda p: p.size < passage.size and p.page == passage.page, aside))
    return {
        "to_body": len(aside),
        "over_source": any(TABLE_NOTE.match(p.block.text) for p in own),
        "over_chart": any(p.cues.model_task == "chart" for p in own),
        "space_below": _space(passage, below, line) if later else FAR,
        "to_prose": to_prose,
        "to_caption": kinds.index(Kind.CAPTION) if Kind.CAPTION in kinds else FAR,
        "last_on_page": not later or below.page != passage.page,
        "next_alike": below.face == passage.face,
        "next_size": below.size / passage.size if below.size else 0.8,
        "next_in_body": below.size / candidate.page.body.size if below.size else 1,
        "next_length": min(length_of(below.block.text), 300) if below.is_text else 0,
        "next_lower": below.is_text and below.block.text[0].islower(),
        "next_offset": min(abs(below.box.x0 - passage.box.x0), 0.3),
        "next_item": kind is Kind.LIST_ITEM and not below.cues.entry,
        "next_entry": below.cues.entry,
        "next_table": kind is Kind.TABLE,
        "next_figure": kind is Kind.FIGURE,
        "next_code": kind is Kind.CODE,
    }
