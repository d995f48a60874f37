"""Patterns that tell what a text is (a number, a caption, a list marker), and line joining."""

import re
from collections.abc import Sequence
from itertools import accumulate, groupby, pairwise

from pagemill.document import Run, StyledText
from pagemill.document.layout_cues import BREAK_HYPHEN, BREAK_SPACE

UNSPACED = "\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef"  # Chinese and Japanese
HANGUL = "\uac00-\ud7a3"
BULLETS = "•◦▪▫■□●○◆◇►▶▸‣⁃·∙ㆍ❖➢➤✓❑❒❍◻⬧⧫⬥➔\ue000-\uf8ff"  # the last: Word's Symbol and Wingdings
DEEPEST_HEADING = 6  # levels, as in HTML and in a PDF's tags

SCRIPTABLE = "0123456789+-−=()"  # what Unicode has raised and lowered forms of
RAISED = str.maketrans(SCRIPTABLE, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾")
LOWERED = str.maketrans(SCRIPTABLE, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")

# A tick or a box says something, so it begins an item and stays in it. So does `■ yes □ no`.
_KEPT_MARK = r"(?=[✓✔✗✘☐☑☒]\s*\S|[□■][^□■]{1,40}[□■])"
BULLET = re.compile(rf"{_KEPT_MARK}|[{BULLETS}]\s*(?=\S)|[-–—*o\ufffd]\s+(?=\S)")
LONE_BULLET = re.compile(f"[{BULLETS}]")
_COUNTER = r"(?:\d{1,3}|[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5}|[가나다라마바사아자차카타파하])"
ENUMERATOR = re.compile(rf"(?:\({_COUNTER}\)|{_COUNTER}[.)]|\[\d{{1,3}}\]|[①-⑳])(?=\s|$)")
SECTION_NUMBER = re.compile(r"(?:\d{1,2}|[A-Z])(?:\.\d{1,2})+\.?(?=\s|$)|\d{1,2}\.?(?=\s|$)")
CAPTION = re.compile(
    r"[<\[〈]?(?:(?i:table|figure|fig\.|exhibit|chart|graph|listing|tableau|tabelle|abbildung"
    r"|tabla|figura)|표|그림|表|図|图)\s*(?:[A-Z]{1,3}[-.–]?)?(?:\d++|[IVX]+\b)"
    r"(?:[-.–]\s?\d+)*+[a-z]?(?![\w,)])(?!\s+[a-z])|(?:TABLE|FIGURE|Table|Figure)[.:] "
)
TABLE_NOTE = re.compile(r"(?i:(?:other )?sources?|notes?|자료|출처|주)\s*[:.：]")

_FIGURE_END = re.compile(r"[\d⁰¹²³⁴-⁹₀-₉][.,%)]? ?$")
_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"[^\W\d_]{3}")
_NO_VALUE = re.compile(r"[$€£¥₩(]?\s*(?:[-–—−‒*†‡#.…:xX]{1,5}|(?i:n[./]?[am]\.?))\s*[%)]?")
_YEAR = r"(?:19|20)\d\d"
_PART_OF_YEAR = (
    r"[1-4] ?(?:/ ?4 ?)?(?:분기|사분기|四半期|季度)|[1-4][QH](?: ?['’]?\d\d(?:\d\d)?[AEFP]?)?"
    r"|[상하] ?반기|(?:1[0-2]|0?[1-9]) ?[월月]"
)
_PERIOD = re.compile(
    rf"(?:[FC]Y ?)?{_YEAR}(?:\s?[-–/]\s?\d{{2,4}})?\D{{0,2}}(?:\(\w\))?|[QH][1-4].*"
    r"|(?:[FC]Y ?['’]?|['’])\d\d(?:[-–/]\d\d)?[AEFP년]?"
    rf"|(?:(?:[제第] ?\d{{1,3}} ?(?:\(\w\) ?)?[기期]|(?:{_YEAR}|['’]\d\d) ?(?:[학]?년도?|年度?)"
    rf"|(?:(?:FY ?)?{_YEAR}|(?:FY|['’])\d\d|\d\d년)[. ]*(?=\d ?(?:분기|[QH])|[상하])"
    rf"|\d{{1,2}} ?(?:[년주]차|차 ?[년연]도)|{_PART_OF_YEAR})\s?){{1,3}}"
    r"(?:[말초]|누적|실적|계획|예산|결산)?\s?(?:\([^()]*\))?"
)
_DATE = re.compile(
    rf"(?:{_YEAR}|['’]\d\d)(?:[-/.] ?\d\d?){{1,2}}\.?|\d\d?([-/.])\d\d?\1(?:{_YEAR}|\d\d)"
    rf"|(?:{_YEAR} ?[년年] ?)?\d\d? ?[월月] ?\d\d? ?[일日](?: ?현재)?"
)
_SENTENCE_END = re.compile(r"[.!?:。！？؟][\"'”’)\]」』]*\d{0,2}$")
_LINK = re.compile(r"(?:://|www\.|@)\S*$")
_ADDRESS = re.compile(
    r"://|www\.|\w@\w|\w\.[a-z]{2,}/|(?:^|:)[~.]*[/\\][\w.-]+[/\\]|\w_\w"
    r"|\b10\.\d{4,5}/|^--[a-z]"
    r"|\w\.(?:com|org|net|gov|edu|int|io|eu|kr|jp|uk|de|html?|pdf|docx?|xlsx?|csv|txt|json|xml)\b"
)
_LINK_END = re.compile(r"[a-z\d-]+[./]\w|(?:html?|pdf|com|org|gov|edu|net)\b")
# The rest of a path that was cut at any letter, and no address of its own.
_PATH_END = re.compile(r"[a-z\d_%-]+(?:/[\w%/-]*)?(?:\.(?:html?|pdf|php|aspx?)\b|\?\w+=)")
_PATH = re.compile(r"://\S+/[\w%-]+$")
_BEGINS_WORD = re.compile(f"(?![{UNSPACED}])[\\w$€£¥₩]")
_ENDS_WORD = re.compile(f"(?![{UNSPACED}])[\\w%]")
_SIGN = re.compile(r"(?<!\S)[(\[]?(?:[$€£¥₩]|[(\[])$")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_SPACELESS = re.compile(f"[\u0e00-\u109f\u1780-\u17ff{UNSPACED}{HANGUL}]")  # from Thai to Khmer
_KEPT = re.compile(rf"[^\s~\u00ad{BREAK_SPACE}-]")  # by mending breaks and by marking struck text
_HANGUL = re.compile(f"[{HANGUL}]")


def is_number(text: str) -> bool:
    """Whether it is a value as tables hold them: `(1,204)`, `3.5 kg`, `20-29`, a dash."""
    if _WORD.search(text):
        return False
    return bool(_DIGIT.search(text) or _NO_VALUE.fullmatch(text))


def is_period(text: str) -> bool:
    """Whether it is a year, a quarter or a term, which heads columns more than it is a value."""
    return bool(_PERIOD.fullmatch(text))


def is_date(text: str) -> bool:
    """Whether it is a date in figures, such as `2024.12.31` or `12/31/24`."""
    return bool(_DATE.fullmatch(text))


def is_caption_or_note(text: str) -> bool:
    return bool(CAPTION.match(text) or TABLE_NOTE.match(text))


def section_depth(text: str) -> int:
    """How far below its chapter a heading's number puts it: 1 for `2.1`, 0 for `2.` or none."""
    number = SECTION_NUMBER.match(text)
    return number[0].rstrip(".").count(".") if number else 0


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-8:])) and not text[-3:].replace(".", "").isdigit()


def is_caseless(text: str) -> bool:
    """Whether it starts in a script where no capital shows that a sentence begins."""
    first = text[:1]
    return first.isalpha() and not first.islower() and not first.isupper()


def is_spaceless(text: str) -> bool:
    """Whether it holds a script whose lines have few spaces or none."""
    return not text.isascii() and bool(_SPACELESS.search(text))


def is_unspaced(before: str, after: str) -> bool:
    return bool(_UNSPACED.match(before[-1:]) and _UNSPACED.match(after))


def with_figures_apart(runs: Sequence[Run]) -> list[Run]:
    """Keeps a mark or a struck word from running into its neighbour once the styles are gone.

    Beside a figure, raised and lowered digits get their own characters, or 412³ would be 4123.
    A struck word is set a space from its replacement.
    """
    groups = [(style, list(own)) for style, own in groupby([r for r in runs if r.text], _script)]
    apart: list[Run] = []
    for (script, own), (_, following) in pairwise([*groups, (None, [Run("")])]):
        before = "".join([run.text for run in apart[-3:]])[-3:] if script else ""
        if script and (_FIGURE_END.search(before) or following[0].text[:1].isdigit()):
            forms = RAISED if script == "raised" else LOWERED
            apart += [Run(run.text.translate(forms), run.styles, run.link) for run in own]
        else:
            apart += own
    return _with_struck_apart(apart) if any("struck" in run.styles for run in runs) else apart


def _script(run: Run) -> str | None:
    return "raised" if "raised" in run.styles else "lowered" if "lowered" in run.styles else None


def _with_struck_apart(runs: list[Run]) -> list[Run]:
    """Inside a word, as in `1,~~2~~500`, a space would make two figures of what is left."""
    groups = [list(own) for _, own in groupby(runs, lambda run: "struck" in run.styles)]
    texts = [" ", *("".join(run.text for run in group) for group in groups), " "]
    apart: list[Run] = []
    for group, before, own, after in zip(groups, texts, texts[1:], texts[2:], strict=False):
        if "struck" in group[0].styles and own.strip():
            if before[-1].isspace() and not own[-1].isspace() and _BEGINS_WORD.match(after):
                group.append(Run(" "))
            elif after[0].isspace() and not own[0].isspace() and _ENDS_WORD.match(before[-1]):
                group.insert(0, Run(" "))
            elif (
                own[-1].isdigit()
                and after[0].isdigit()
                and (sign := _SIGN.search(apart[-1].text if apart else ""))
            ):
                last = apart.pop()  # `$~~12~~15` becomes `~~12~~ $15`
                kept = last.text[: sign.start()]
                apart += [Run(kept, last.styles, last.link)] if kept else []
                group += [Run(" "), Run(sign[0], last.styles, last.link)]
        apart += group
    return apart


def moved_offsets(offsets: Sequence[int], before: str, after: str) -> tuple[int, ...]:
    """Finds offsets again in a text that has gained or lost only spaces, hyphens and tildes."""
    kept = [found.start() for found in _KEPT.finditer(after)] + [len(after)]
    return tuple(offset and kept[len(_KEPT.findall(before, 0, offset))] for offset in offsets)


def join_lines(lines: Sequence[StyledText]) -> StyledText:
    """Joins a paragraph's lines, and marks the breaks that may lie inside a word.

    A line that ends in a space is known to end at a word.
    """
    if len(lines) == 1 and not lines[0].text[-1:].isspace():
        return lines[0]
    # Korean wraps inside words too. A file that keeps some spaces at line ends keeps them all.
    spaces_kept = any(line.text.endswith(" ") for line in lines[:-1])
    text, starts = lines[0].text, [0]
    for line in lines[1:]:
        text = _with_line_end(text, line.text, spaces_kept=spaces_kept)
        starts.append(len(text))
        text += line.text
    text = text.rstrip()
    if not any(line.runs for line in lines):
        return StyledText(text)
    starts = list(accumulate([len(text), *starts[::-1]], min))[::-1]  # a blank line has vanished
    return StyledText.of(
        run
        for line, (start, end) in zip(lines, pairwise(starts), strict=True)
        for run in line.respelled(text[start:end]).all_runs
    )


def _with_line_end(text: str, line: str, *, spaces_kept: bool) -> str:
    """Ends a text with what stands between it and the next line."""
    at_space = text.endswith(" ")
    text = text.rstrip()
    if text[-1:] in "-‐" and _is_in_address(text, line):
        return text
    if text[-1:] in "-‐" and text[-2:-1].isalnum():
        return text[:-1] + BREAK_HYPHEN
    if _HANGUL.match(line) and text[-1:].isalnum():
        dated = text[-1].isdigit() and line[0] in "년월일"
        return text + (" " if at_space else "" if spaces_kept or dated else BREAK_SPACE)
    return text if _runs_on(text, line) else text + " "


def _is_in_address(text: str, line: str) -> bool:
    """Whether a line ends inside a web or mail address or a path, which nothing hyphenates."""
    return bool(_ADDRESS.search(text[-200:].rpartition(" ")[2] + line.partition(" ")[0]))


def _runs_on(text: str, line: str) -> bool:
    last = text[-1:]
    if last in "._" and _LINK.search(text[-200:]):
        return bool(_LINK_END.match(line))
    if (last in "=&#" or text.endswith("//")) and _LINK.search(text[-200:]):
        return True
    if last == "?" and _LINK.search(text[-200:]):
        return bool(re.match(r"\w+=", line))
    if _PATH_END.match(line) and _PATH.search(text[-200:]):
        return True
    if last in "\u00ad—–/":
        return text[-2:-1].isalnum()
    return is_unspaced(text, line) or (
        bool(_UNSPACED.match(last) or _UNSPACED.match(line)) and (last + line[0]).isalnum()
    )
