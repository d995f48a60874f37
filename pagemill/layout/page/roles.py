"""What a paragraph is, from its neighbours on the page."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from pagemill.document import Kind
from pagemill.layout.page.lines import bounds, shared_width
from pagemill.layout.page.pieces import Piece
from pagemill.layout.page.rules import Rules
from pagemill.layout.text import TABLE_NOTE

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


def nest_lists(pieces: Sequence[Piece]) -> None:
    indents: list[float] = []
    for piece in pieces:
        if piece.kind is not Kind.LIST_ITEM:
            indents = [x for x in indents if x < piece.x0 - 1]
        elif piece.level is None:
            x, step = piece.phrases[0].x0, NESTED * (piece.size or 10)
            indents = [indent for indent in indents if indent < x - step] + [x]
            piece.level = len(indents)
            if piece.cues.bold and len(indents) == 1:  # likely a numbered heading
                indents = []


def mark_footnotes(pieces: Sequence[Piece], body: float, height: float, rules: Rules) -> None:
    """Small type that begins with a mark, under a table or at the foot of the page."""
    for index, piece in enumerate(pieces):
        if piece.kind not in (Kind.PARAGRAPH, Kind.LIST_ITEM) or len(piece.text) < 8:
            continue
        above = pieces[index - 1].kind if index else None
        under_table = above in (Kind.TABLE, Kind.FIGURE, Kind.FOOTNOTE)
        if under_table and TABLE_NOTE.match(piece.text):
            piece.kind = Kind.FOOTNOTE
        elif _NOTE_MARK.match(piece.phrases[0].text) and not piece.cues.bold:
            small = (piece.size or body) < SMALLER * body
            mark = piece.phrases[0].words[0]
            raised = mark.size < SMALLER * (piece.size or 0)
            low = piece.y0 > FOOT * height and not _has_body_below(piece, pieces[index + 1 :], body)
            of_table = under_table and (small or raised or not mark.text[0].isalnum())
            of_page = low and (
                raised or _under_short_rule(piece, rules) or (small and piece.phrases[-1].is_wordy)
            )
            if of_table or of_page:
                if piece.kind is Kind.LIST_ITEM and mark.text == "*":  # taken for a bullet
                    piece.text = f"* {piece.text}"
                piece.kind, piece.level = Kind.FOOTNOTE, None


def _has_body_below(piece: Piece, later: Sequence[Piece], body: float) -> bool:
    return any(
        other.cues.lines > 1
        and (other.size or body) > max(SMALLER * body, (piece.size or 0) + 0.1)
        and shared_width(piece, other) > 0
        for other in later
    )


def _under_short_rule(piece: Piece, rules: Rules) -> bool:
    above = rules.level_between(piece.y0 - 2 * (piece.size or 10), piece.y0)
    return any(
        abs(rule.start - piece.x0) < FLUSH and SHORT_RULE[0] < rule.end - rule.start < SHORT_RULE[1]
        for rule in above
    )


def gather_formulas(pieces: Sequence[Piece]) -> list[Piece]:
    """A displayed formula lies on several baselines, each of which came as a paragraph."""
    gathered: list[Piece] = []
    run: list[Piece] = []
    for piece in [*pieces, None]:
        symbolic = piece is not None and _is_symbolic(piece)
        if run and not (piece and symbolic and piece.y0 - run[-1].y1 < (piece.size or 0) / 2):
            gathered += _as_formula(run)
            run = []
        if piece:
            (run if symbolic else gathered).append(piece)
    return gathered


def _is_symbolic(piece: Piece) -> bool:
    if piece.kind is not Kind.PARAGRAPH or len(piece.text) > FORMULA_CHARACTERS:
        return False
    return sum(map(len, _ORDINARY_WORD.findall(piece.text))) < FORMULA_WORDS * len(piece.text)


def _as_formula(run: list[Piece]) -> list[Piece]:
    text = " ".join(piece.text for piece in run)
    if not _RELATION.search(text):
        return run
    phrases = [phrase for piece in run for phrase in piece.phrases]
    cues = replace(run[0].cues, doubt="formula", bold=False, italic=False, open_end=False)
    return [Piece.at(Kind.PARAGRAPH, bounds(run), phrases, text=text, size=run[0].size, cues=cues)]
