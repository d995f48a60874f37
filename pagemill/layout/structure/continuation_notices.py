"""Tells `Table 3 (continued)` from another table's notice, and from `Continued growth`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from pagemill.document import Block, Kind
from pagemill.layout.text import SECTION_NUMBER, ends_sentence

NUMBER = r"(?:[A-Z]{0,3}[-.–]?\d+(?:[-.–]\d+)*[a-z]?|[IVX]+\b|[A-Z]\b|[一二三四五六七八九十]+)"
TABLE = r"(?:(?:table|tab\.|exhibit|schedule|figure|fig\.|appendix|annex|note)|[별부]?표|[附別]?表)"

# `Notes` is not note S.
_NUMBERED_LABEL = re.compile(rf"[<\[(〈【（]?({TABLE})(?!(?<=[a-z])[a-z])\s*({NUMBER})", re.I)
_SENTENCE = re.compile(r"\s+(?!cont)[a-z]")  # as in `Table 2 shows`
_KINDS = {"tab.": "table", "표": "table", "表": "table", "fig.": "figure"}
_DIGITS = {"i": 1, "v": 5, "x": 10} | {sign: n for n, sign in enumerate("一二三四五六七八九十", 1)}

LONGEST = 200  # characters
DISTINCT = 20  # letters; so long a title is known in the middle of another too
TITLE_WORDS = 6  # with more and a full stop, it is a sentence
TITLE_BLOCKS = 3  # over which one title may have been set

_WORD = r"(?:continu(?:ed|es|ation)|cont['’`]?d|con['’]t|cont|계속됨?|[续續続][きく]?|つづき)"
_LABEL = rf"[<\[〈【]?{TABLE}\s*{NUMBER}?[>\]〉】]?"
_PART = r"(?:\d{1,2}|[一二三四五六七八九十]+)"  # as in `(continued 2)`
_PAGE = (
    r"(?:the\s+)?(?:(?:next|following|previous|preceding|prior|last|prev\.)\s+(?:page|column)"
    r"|(?:page|pg?\.)\s*\S+|above|below|overleaf|over|reverse|next|previous)"
)
_PHRASE = (
    rf"(?:(?:{_LABEL}\s*(?:is\s+)?|to\s+be\s+)?{_WORD}\.?(?:\s+(?:(?:on|from)\s+)?{_PAGE})?"
    rf"|{_WORD}\s*(?:of\s+|from\s+)?{_LABEL}|{_WORD}\s*{_PART}|[续續][上前][表页頁]"
    r"|(?:다음|이전|앞|뒷|뒤|전|\d+)\s*(?:페이지|쪽|장|면|표)?\s*(?:에서|에|으로|로)\s*계속됨?"
    r"|[前次](?:ページ|頁|表|葉)?(?:からの?|より|の|[にへ])(?:続[きく]|つづ[きく])|[下次][页頁]继?[续續])"
)
_APART = r"(?:[,;:.，：、–—―－…|/]|\s-|-\s|--)"
_NOTICE = re.compile(
    rf"^[\W_]*{_PHRASE}[\W_]*$"
    rf"|(?:[(\[<〈【（]|{_APART})\s*{_PHRASE}\s*[)\]>〉】）]"
    rf"|[(（]\s*{_PHRASE}\s*[,;]"
    rf"|(?:{_APART}|\)|(?<=\d)-)\s*{_PHRASE}[\s.…]*(?:$|[(（])"
    rf"|^{_LABEL}[\s.:,–—-]*{_WORD}\s*(?:$|{_APART}\s|[(（—–])"
    rf"|^[续續]表\s*(?:{NUMBER}|\s)",
    re.I,
)
_LAST_WORD = re.compile(rf"(.+?)[\s-]*{_WORD}\.?\s*(?:\(.*\))?", re.I | re.S)
_OPPOSITE = (
    r"(?:\b(?:new|renewed|discontinued|completed|ended|closed)|신규|신설|종료|완료|중단|新\w?)"
)
_ONE_OF_TWO = re.compile(
    rf"{_OPPOSITE}\s*[,，、/／|]\s*{_WORD}|{_WORD}\s*[,，、/／|]\s*{_OPPOSITE}", re.I
)
_PLAIN = re.compile(rf"(?:[(\[（]|[–—―－]|\s-)\s*{_PHRASE}\s*(?:[)\]）]|$)", re.I)
_SAID = re.compile(rf"(?<![a-z]){_PHRASE}(?![^\W\d_])", re.I)
_OPENING = re.compile(rf"^[\W_]*{_WORD}\s*(?:of\s+|from\s+)?(?={TABLE})", re.I)
_ASIDE = re.compile(r"[(（][^()（）]*[)）]")
_RUN_IN = re.compile(r"[.:：]\s|\s[–—-]\s|—")


class CaptionLabel(NamedTuple):
    kind: str
    number: tuple[str, ...]

    @property
    def is_table(self) -> bool:
        """Whether it labels one table. Other labels may name a section, which holds many."""
        return self.kind == "table"


def _label_of(text: str) -> CaptionLabel | None:
    found = _NUMBERED_LABEL.match(text)
    return _label(found) if found and not _SENTENCE.match(text, found.end()) else None


def _without_label(text: str) -> str:
    return text[found.end() :] if (found := _NUMBERED_LABEL.match(text)) else text


def _names_last_table(label: CaptionLabel, earlier: Iterable[str]) -> bool | None:
    """Whether the label is the last table's, or a section's above it. None if nothing tells."""
    rival = False
    for text in earlier:
        other = _label_of(text)
        if other and other.kind == label.kind and other != label:
            if label.is_table:
                return False
            rival = True  # a section's may only be a note under a table
        elif label in map(_label, _NUMBERED_LABEL.finditer(text)):
            return True
    return False if rival else None


def _label(found: re.Match[str]) -> CaptionLabel:
    kind, parts = found[1].lower(), re.findall(r"\d+|[^\W\d_]+", found[2].lower())
    return CaptionLabel(_KINDS.get(kind, kind), tuple(map(_as_digits, parts)))


def _as_digits(part: str) -> str:
    if not set(part) <= _DIGITS.keys():
        return part
    total = 0
    for sign in part:
        value, units = _DIGITS[sign], total % 10
        if sign == "十":
            total = 10 * (total or 1)
        else:
            total += value - 2 * (sign in "vx" and units == 1)
    return str(total)


def is_notice(text: str, earlier: Iterable[Block]) -> bool:
    """Whether a text says that the last table goes on. `earlier` has the nearest block first."""
    if len(text) >= LONGEST or _ONE_OF_TWO.search(text):
        return False
    stands_apart, ending = _NOTICE.search(text), _LAST_WORD.fullmatch(text)
    if not (stands_apart or ending):
        return False
    blocks = list(earlier)
    texts = [_OPENING.sub("", each) for block in blocks for each in _texts(block)]
    text = _OPENING.sub("", text) if _label_of(_OPENING.sub("", text)) else text
    label, title = _label_of(text), _title(text)
    named = _names_last_table(label, texts) if label else None
    titles = _titles(texts)
    if named is False:
        return False
    if not stands_apart:
        return bool(ending and (title := _title(ending[1])) and title in titles)
    if named or (title and _is_among(title, titles)):
        return True
    if not (title or label):
        number = SECTION_NUMBER.match(text)
        return not number or any(each.startswith(f"{number[0]} ") for each in texts)
    # It names what was never met. That is another table, unless this one has no name at all.
    if any(map(_label_of, texts)):
        return False
    headed = any(block.kind in (Kind.HEADING, Kind.CAPTION) for block in blocks)
    return bool(label or (_PLAIN.search(text) and not headed))


def _texts(block: Block) -> Iterator[str]:
    """A block's text, or a table's rows of one cell, which may hold its titles."""
    if not block.cells:
        yield block.text
    for _, row in groupby(reversed(block.cells), key=lambda cell: cell.row):
        if len(filled := [cell.text for cell in row if cell.text]) == 1:
            yield filled[0]


def _titles(texts: Sequence[str]) -> list[str]:
    """The titles among the texts in reading order, without those of tables before the last."""
    titles: list[str] = []
    last: CaptionLabel | None = None
    for text in texts:
        label = _label_of(text)
        if label and label.is_table and label != (last := last or label):
            continue
        if len(text) >= LONGEST or (ends_sentence(text) and not label):
            start = _without_label(text[:LONGEST]).lstrip(" .:–—-")
            text = _RUN_IN.split(start, maxsplit=1)[0]  # a heading may run into its paragraph
            if text == start and len(start.split()) > TITLE_WORDS:
                continue
        titles += filter(None, [_title(text)])
    return titles[::-1]


def _is_among(title: str, titles: Sequence[str]) -> bool:
    """Whether a title is known. A notice may cut it short, or join several lines of it."""
    wholes = ("".join(titles[start : start + TITLE_BLOCKS]) for start in range(len(titles)))
    return any(w.startswith(title) or (len(title) >= DISTINCT and title in w) for w in wholes)


def _title(text: str) -> str:
    text = _without_label(text)
    if number := SECTION_NUMBER.match(text):
        text = text[number.end() :]
    return re.sub(r"[\W_]+", "", _SAID.sub("", _ASIDE.sub("", text))).casefold()
