"""Writes a fraction that is set in two storeys on one line, as `1/6` or `5 1/2`."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf

from pagemill.document import Box
from pagemill.formats.pdf.characters.page_text import HORIZONTAL, PageText, middle, span_of, text_of
from pagemill.formats.pdf.coordinates import Json
from pagemill.formats.pdf.drawings import Bar, Drawings, is_within
from pagemill.layout.geometry import grown

# In ems of the span in question, from the bar down to its baseline.
NUMERATOR = (-0.75, 0.0)
DENOMINATOR = (0.5, 1.3)
BESIDE = (0.1, 0.55)
NEAR = 1.2  # ems from the bar to the text beside it
CENTRED = 0.2  # ems between the middles of the bar and of what stands over or under it
SPARE = 1.0  # ems by which a bar is longer than the longer of the two
TOUCH = 1.0  # points
SHORTEST, LONGEST = 2.0, 120.0  # points
SMALLER = 0.85  # times the size of the line
RAISED_BY = 0.15  # ems
# In ems of the numerator.
CLEAR = 0.15  # from its baseline to the bar; an underline is nearer
STOREY = (0.8, 1.6)  # from its baseline to the denominator's
AXIS = 0.28  # from the bar to the baseline of its line
LONGEST_ALONE = 30.0  # points; three digits

_SLASHED = re.compile(r"\d ?[/⁄∕] ?\d")
_WORDS = re.compile(r"[^\W\d_]{4}")  # are two cells of a table
_COUNT = re.compile(r" ?[1-9][0-9]{0,2} ?")
_ONE_TERM = re.compile(r"[\w.,′]+")

_Placed = tuple[Json, Json]  # a line, and a span of it


def join_fractions(text: PageText, drawings: Drawings) -> None:
    for line in text.lines:
        if len(line["spans"]) > 1 and line["dir"] == HORIZONTAL:
            _mend_origins(text, line)
            _level_slashed(text, line)
    bars = [bar for bar in drawings.bars if SHORTEST < bar.x1 - bar.x0 < LONGEST]
    if not (bars := [*bars, *_unseen_bars(text)]):
        return
    rows, joined = _Rows(text), []
    for bar in bars:
        if (
            (rows.hold_fraction(bar) or _stands_alone(rows, bar))
            and _is_free(bar, drawings.rules)
            and _join_stacked(text, rows, bar)
        ):
            rows = _Rows(text)
            joined.append(bar)
    drawings.remove_bars(joined)


def _mend_origins(text: PageText, line: Json) -> None:
    """A space that MuPDF puts before a small number gives it the baseline of the text before."""
    for before, span in pairwise(line["spans"]):
        is_small = span["size"] < SMALLER * before["size"]
        if is_small and span["text"][0] == " " and _COUNT.fullmatch(span["text"]):
            span["origin"] = span["origin"][0], text.chars(span)[-1]["origin"][1]


def _unseen_bars(text: PageText) -> Iterator[Bar]:
    """The places between small stacked numbers in a line, whose bar is a picture or is left out."""
    spans = [span for span in text.spans if span["text"].strip()]
    for before, above, below in zip(spans, spans[1:], spans[2:], strict=False):
        size = above["size"]
        if not 0 < size < SMALLER * before["size"] or not _is_proper(above, below):
            continue
        top, bottom = above["origin"][1], below["origin"][1]
        is_stacked = STOREY[0] < (bottom - top) / size < STOREY[1] and below["size"] == size
        follows = -size < above["bbox"][0] - before["bbox"][2] < size
        # After a letter or a bracket they are indices or a binomial.
        if is_stacked and follows and re.search(r"[\d\s=+−-]$", before["text"]):
            boxes = [c["bbox"] for s in (above, below) for c in text.chars(s) if c["c"].strip()]
            box = Box.around(boxes)
            yield Bar((top + bottom - 0.7 * size) / 2, box.x0, box.x1, 0.0, 0)


def _is_proper(above: Json, below: Json) -> bool:
    are_counts = _COUNT.fullmatch(above["text"]) and _COUNT.fullmatch(below["text"])
    return bool(are_counts) and int(above["text"]) < int(below["text"])


class _Rows:
    """A page's spans, by their baselines."""

    def __init__(self, text: PageText) -> None:
        self._spans = sorted(text.horizontal_spans(), key=lambda placed: placed[1]["origin"][1])
        self._baselines = [span["origin"][1] for _, span in self._spans]
        self._em = sorted(span["size"] for _, span in self._spans)[-1] if self._spans else 0
        self._near: dict[tuple[float, tuple[float, float]], list[_Placed]] = {}

    def at(self, bar: Bar, band: tuple[float, float], reach: float = 0.0) -> list[_Placed]:
        """The spans in a band that come within `reach` ems of the bar."""
        if (row := self._near.get((bar.y, band))) is None:
            first = bisect_left(self._baselines, bar.y + min(0, band[0]) * self._em)
            end = bisect_right(self._baselines, bar.y + band[1] * self._em)
            row = self._near[bar.y, band] = [
                (line, span)
                for line, span in self._spans[first:end]
                if band[0] < (span["origin"][1] - bar.y) / span["size"] <= band[1]
            ]
        return [
            (line, span)
            for line, span in row
            if max(span["bbox"][0] - bar.x1, bar.x0 - span["bbox"][2]) < reach * span["size"]
        ]

    def hold_fraction(self, bar: Bar) -> bool:
        """A total under a column has no text at the height of its rule."""
        return bool(
            self.at(bar, BESIDE, NEAR) and self.at(bar, NUMERATOR) and self.at(bar, DENOMINATOR)
        )


def _stands_alone(rows: _Rows, bar: Bar) -> bool:
    """Whether a fraction is all of its cell or line. A sum has labels, or more figures above."""
    if bar.x1 - bar.x0 > LONGEST_ALONE:
        return False
    storeys = [*rows.at(bar, NUMERATOR), *rows.at(bar, DENOMINATOR)]
    if len(storeys) != 2 or not _is_proper(above := storeys[0][1], storeys[1][1]):
        return False
    if bar.y - above["origin"][1] < CLEAR * above["size"]:
        return False
    level = [span for band in (NUMERATOR, DENOMINATOR) for _, span in rows.at(bar, band, inf)]
    if not all(_COUNT.fullmatch(span["text"]) for span in level if span["size"] <= above["size"]):
        return False
    line_above = (NUMERATOR[0] - STOREY[1], NUMERATOR[0])
    return bool(rows.at(bar, BESIDE, inf)) or not (len(level) > 2 or rows.at(bar, line_above))


def _is_free(bar: Bar, rules: Sequence[Box]) -> bool:
    """Whether no other line touches the bar, as one does in a table."""
    near = grown(Box(bar.x0, bar.y, bar.x1, bar.y), TOUCH, TOUCH + bar.thickness)
    return all(is_within(rule, near) for rule in rules if near.overlap(grown(rule, 0.1, 0.1)))


def _join_stacked(text: PageText, rows: _Rows, bar: Bar) -> bool:
    storeys = [rows.at(bar, NUMERATOR), rows.at(bar, DENOMINATOR)]
    terms = [_term(text, placed, bar) for placed in storeys]
    if not all(terms):
        return False
    size = storeys[0][0][1]["size"]
    if any(span["size"] < SMALLER * size for storey in storeys for _, span in storey):
        return False  # a power would read as a digit
    boxes = [Box.around(char["bbox"] for char in term) for term in terms]
    if any(abs(box.x0 + box.x1 - bar.x0 - bar.x1) > 2 * CENTRED * size for box in boxes):
        return False
    if bar.x1 - bar.x0 > max(box.width for box in boxes) + SPARE * size:
        return False
    spelled = "/".join(_bracketed("".join(char["c"] for char in term).strip()) for term in terms)
    if _WORDS.search(spelled):
        return False
    near = rows.at(bar, BESIDE, NEAR)
    line, beside = min(near or storeys[0], key=lambda placed: placed[1]["bbox"][0])
    if not near:
        beside = _on_the_line(beside, bar, rows.at(bar, BESIDE, inf))
    for char in (*terms[0], *terms[1]):
        char["c"] = ""
    for own in {id(own): own for own, _ in (*storeys[0], *storeys[1], (line, beside))}.values():
        for span in list(own["spans"]):
            text.split(own, span, lambda char: middle(char) < bar.x0)
        text.respell(own)
    _insert(text, line, beside, spelled, bar)
    return True


def _on_the_line(numerator: Json, bar: Bar, row: Sequence[_Placed]) -> Json:
    """A span in the size and on the baseline of the bar's row."""
    size = row[0][1]["size"] if row else numerator["size"]
    baseline = row[0][1]["origin"][1] if row else bar.y + AXIS * size
    box = Box(bar.x0, baseline - size, bar.x1, baseline + size / 5)
    return {**numerator, "size": size, "origin": (bar.x0, baseline), "bbox": box}


def _term(text: PageText, placed: Sequence[_Placed], bar: Bar) -> list[Json]:
    """The characters over or under a bar, or none if their word runs on past it."""
    chars = sorted((char for _, span in placed for char in text.chars(span)), key=middle)
    inside = [n for n, char in enumerate(chars) if bar.x0 < middle(char) < bar.x1]
    inside = [n for n in inside if not chars[n]["c"].isspace()]
    if not inside:
        return []
    reach = NEAR * placed[0][1]["size"] / 2
    outside = [*chars[: inside[0]], *chars[inside[-1] + 1 :]]
    if any(bar.x0 - reach < middle(c) < bar.x1 + reach and c["c"].strip() for c in outside):
        return []
    return chars[inside[0] : inside[-1] + 1]


def _bracketed(term: str) -> str:
    return term if _ONE_TERM.fullmatch(term) else f"({term})"


def _insert(text: PageText, line: Json, like: Json, spelled: str, bar: Bar) -> None:
    _, top, _, bottom = like["bbox"]
    origin = bar.x0, like["origin"][1]
    whole = {"c": spelled, "bbox": (bar.x0, top, bar.x1, bottom), "origin": origin}
    index = sum(middle(span) < bar.x0 for span in line["spans"])
    before = "".join(span["text"] for span in line["spans"][:index])
    after = "".join(span["text"] for span in line["spans"][index:])
    whole["c"] = " " * before[-1:].isalnum() + spelled + " " * after[:1].isdigit()
    line["spans"].insert(index, span_of([{**whole, "synthetic": False}], like))
    text.respell(line)


def _level_slashed(text: PageText, line: Json) -> None:
    """Puts the raised numerator of `5¹/₂` and its denominator on the line."""
    if not _SLASHED.search(text_of(line)) or not line["spans"][0]["alpha"]:
        return
    base = max(line["spans"], key=lambda span: span["size"])
    small = SMALLER * base["size"]
    spans = [span for span in line["spans"] if span["text"].strip()]
    for index, (numerator, following) in enumerate(pairwise(spans)):
        rise = base["origin"][1] - numerator["origin"][1]
        if numerator["size"] > small or rise < RAISED_BY * base["size"]:
            continue
        rest = [following, *spans[index + 2 : index + 3]]
        parts = [numerator, *rest[: 2 if following["text"].strip() in "/⁄∕" else 1]]
        spelled = "".join(span["text"].strip() for span in parts)
        # `m²/5` has a denominator of full size.
        is_fraction = parts[-1]["size"] < small or "⁄" in spelled
        if not (is_fraction and re.match(r"\d+[/⁄∕]\d", spelled)):
            continue
        if index and spans[index - 1]["text"][-1].isalnum():
            text.chars(numerator)[0]["c"] = " " + text.chars(numerator)[0]["c"]
        for span in parts:
            span.update(size=base["size"], origin=(span["origin"][0], base["origin"][1]))
            for char in text.chars(span):
                char["c"] = re.sub("[⁄∕]", "/", char["c"])
        text.respell(line)
