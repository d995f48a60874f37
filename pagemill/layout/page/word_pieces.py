"""Joins the pieces of a word: those that touch, its raised marks, and letters set apart."""

from itertools import pairwise
from statistics import median

from msgspec.structs import replace

from pagemill.document import Style
from pagemill.layout.page.elements import LOWERED_BY, RAISED_BY, SCRIPT, Word
from pagemill.layout.text import with_figures_apart

# In ems.
STRETCHED_SPACE = 2.5  # the widest that justification makes
NO_SPACE = 0.08  # two runs this close are one word
LETTER_SPACING = 1.05  # the widest between the letters of one word

SCRIPT_LETTERS = 6  # a longer word is no mark


def merged(first: Word, second: Word) -> Word:
    main = second if second.size > first.size or len(second.text) > len(first.text) else first
    first, second = as_script_of(first, second), as_script_of(second, first)
    text, runs = first.text + second.text, []
    alike = (first.bold, first.italic, first.mono) == (second.bold, second.italic, second.mono)
    if first.runs or second.runs or not alike:
        runs = with_figures_apart(first.styled_runs + second.styled_runs)
        text = "".join([run.text for run in runs])
    x0, x1 = first.x0, second.x1
    return replace(main, text=text, x0=x0, x1=x1, spaced=second.spaced, runs=tuple(runs))


def as_script_of(word: Word, base: Word) -> Word:
    """Marks a word as raised or lowered, if it is. A file may draw its marks after its lines."""
    if word.size >= SCRIPT * base.size or len(word.text) > SCRIPT_LETTERS or word.confidence:
        return word
    rise = (base.y1 - word.y1) / base.size - (1 - word.size / base.size) / 5
    if -LOWERED_BY <= rise <= RAISED_BY:
        return word
    style: Style = "raised" if rise > 0 else "lowered"
    runs = tuple(replace(run, styles=run.styles | {style}) for run in word.styled_runs)
    return replace(word, runs=runs)


def join_touching(words: list[Word]) -> list[Word]:
    """Joins words around a space of no width, such as a link's anchor leaves."""
    joined = words[:1]
    for word in words[1:]:
        if (
            -NO_SPACE < (word.x0 - joined[-1].x1) / word.size < NO_SPACE / 2
            and word.confidence is None
        ):
            joined[-1] = merged(joined[-1], word)
        else:
            joined.append(word)
    return joined


def join_spaced_letters(words: list[Word]) -> list[Word]:
    """Turns `A N N U A L  R E P O R T` into two words, at the wider gaps."""
    if len(words) < 3 or sum([len(word.text) == 1 for word in words]) < 3:
        return words
    mended: list[Word] = []
    start = 0
    for end in range(1, len(words) + 1):
        if end < len(words) and _spaced_letters(words[end - 1], words[end]):
            continue
        letters = words[start:end]
        start = end
        whole_line = len(letters) == len(words)
        gaps = [after.x0 - before.x1 for before, after in pairwise(letters)]
        # Korean has many words of one syllable, and formulas many names of one letter.
        enough = 3 if whole_line else 5
        if (
            sum(w.text.isalpha() for w in letters) < enough
            or median(gaps) > LETTER_SPACING * letters[0].size
        ):
            mended += letters
            continue
        inside_word = 1.25 * median(gaps) + 0.05 * letters[0].size
        mended.append(letters[0])
        for letter, gap in zip(letters[1:], gaps, strict=True):
            if gap <= inside_word:
                mended[-1] = merged(mended[-1], letter)
            else:  # widened, so that the words stay one phrase
                mended.append(replace(letter, x0=mended[-1].x1 + letter.size / 3))
    return mended


def _spaced_letters(before: Word, after: Word) -> bool:
    single = len(before.text) == len(after.text) == 1 and after.text not in "=+<>|"
    return single and after.x0 - before.x1 < STRETCHED_SPACE * after.size
