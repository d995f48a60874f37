"""Mends the words that the typesetter took apart, or printed twice."""

from itertools import pairwise
from statistics import median

from msgspec.structs import replace

from pagemill.layout.page.lines import Line, Phrase
from pagemill.layout.page.sheet import Word
from pagemill.layout.text import is_unspaced

# In ems.
SPACE = 0.7  # the widest gap inside a phrase: two spaces after a full stop
NO_SPACE = 0.08  # two runs this close are one word
STRETCHED_SPACE = 2.5  # the widest that justification makes
OVERPRINT = 0.25  # the shift between the copies of a word that is printed again for bold
LETTER_SPACING = 1.05  # the widest between the letters of one word

DROP_CAP = 1.9  # times the size of the text beside it


def attach_drop_caps(runs: list[Phrase]) -> list[Phrase]:
    for cap in [run for run in runs if len(run.text) == 1 and run.text.isupper()]:
        beside = [
            run
            for run in runs
            if run.size * DROP_CAP < cap.size
            and cap.y0 < run.middle < cap.y1
            and -run.size < run.x0 - cap.x1 < run.size
        ]
        if len(beside) > 1:
            first = min(beside, key=lambda run: run.y0)
            for run in beside:
                start = cap.text if run is first else ""
                run.words[0] = replace(run.words[0], text=start + run.words[0].text, x0=cap.x0)
            runs = [run for run in runs if run is not cap]
    return runs


def layers_of(line: Line) -> list[list[Word]]:
    """A line's words from left to right. Text printed over other text stays apart from it."""
    layers = [line.phrases[0].words]
    for run in line.phrases[1:]:
        words, main = run.words, layers[0]
        if run.x0 < main[-1].x1 - run.size / 4:
            words = [word for word in words if not any(_reprints(word, seen) for seen in layers)]
            if not words:
                continue
        gap = words[0].x0 - main[-1].x1
        if gap < -run.size:
            layers.append(words)
        elif gap < NO_SPACE * run.size or (
            gap < SPACE * run.size and is_unspaced(main[-1].text, words[0].text)
        ):
            main[-1:] = [glued(main[-1], words[0]), *words[1:]]
        else:
            main += words
    return layers


def _reprints(word: Word, seen: list[Word]) -> bool:
    reach = OVERPRINT * word.size
    for index, other in enumerate(seen):
        if other.x0 - reach < word.x0 and word.x1 < other.x1 + reach and word.text in other.text:
            seen[index] = replace(other, bold=True)
            return True
        # Overprinted letter by letter, each run begins with the last letter of the one before.
        if 0 < other.x1 - word.x0 < word.size and other.text[-1] == word.text[0] != word.text:
            seen[index] = replace(other, text=other.text + word.text[1:], x1=word.x1, bold=True)
            return True
    return False


def glued(first: Word, second: Word) -> Word:
    main = second if second.size > first.size or len(second.text) > len(first.text) else first
    text = first.text + second.text
    return replace(main, text=text, x0=first.x0, x1=second.x1, spaced=second.spaced)


def join_touching(words: list[Word]) -> list[Word]:
    """A space that takes no room, as a link's anchor leaves inside a word, is none."""
    joined = words[:1]
    for word in words[1:]:
        if (
            -NO_SPACE < (word.x0 - joined[-1].x1) / word.size < NO_SPACE / 2
            and word.confidence is None
        ):
            joined[-1] = glued(joined[-1], word)
        else:
            joined.append(word)
    return joined


def join_letters(words: list[Word]) -> list[Word]:
    """`A N N U A L  R E P O R T`: the gaps between words are the wider ones."""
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
                mended[-1] = glued(mended[-1], letter)
            else:  # widened, so that the words stay one phrase
                mended.append(replace(letter, x0=mended[-1].x1 + letter.size / 3))
    return mended


def _spaced_letters(before: Word, after: Word) -> bool:
    single = len(before.text) == len(after.text) == 1 and after.text not in "=+<>|"
    return single and after.x0 - before.x1 < STRETCHED_SPACE * after.size
