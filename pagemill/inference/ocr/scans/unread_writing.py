"""Tells when much of a picture's writing was left out or guessed, as handwriting is.

A signature, a stamp or a logo is too little to count, and a photograph has no lines.
"""

from collections.abc import Sequence

from pagemill.inference.ocr.scans.text_lines import LEGIBLE, SURE, LineReading

# In line heights.
WORD = 2.5  # a shorter line may be an icon, or part of a drawing
MUCH = 30.0  # two or three lines of a letter
SOME = 10.0  # enough, if it is more than what was read

GUESSES = 0.08  # of a line's letters; the recognizer is unsure of fewer, even in poor print
FEWEST = 6  # letters, in which to count guesses
GUESSED_LINES = 0.25  # of the writing; a page of print has a few, at its formulas and blots


def has_unread_writing(readings: Sequence[LineReading], illegible: Sequence[LineReading]) -> bool:
    """`illegible` are lines that the detector network saw and no recognizer read."""
    lines = [one for one in readings if one.line.length > WORD]
    lost = _length([one for one in illegible if one.line.length > WORD and one.line.horizontal])
    guessed = _length([one for one in lines if one not in illegible and _is_guessed(one)])
    read = _length([one for one in lines if one.legibility >= LEGIBLE and not _is_guessed(one)])
    if lost + guessed > max(SOME, read):
        return True
    return lost > MUCH or lost + guessed > max(MUCH, GUESSED_LINES * (lost + guessed + read))


def _length(readings: Sequence[LineReading]) -> float:
    return sum(reading.line.length for reading in readings)


def _is_guessed(reading: LineReading) -> bool:
    letters = [letter for letter in reading.letters if letter.text.isalnum()]
    # It hesitates between accents, even in clean print.
    unsure = sum(c.confidence < SURE and not "\xc0" <= c.text < "\u0250" for c in letters)
    return len(letters) >= FEWEST and unsure > GUESSES * len(letters)
