"""Tells when the text that a CPU model read should not be believed."""

import re
from collections.abc import Sequence
from statistics import fmean

from pagemill.document import Block

DOUBTFUL = "doubtful"  # the reason, as a region's `error` and reports give it

# The mean confidence that a region may lack. Print, even on a noisy scan, lacks half of this at
# most; handwriting and print that is misread in most lines lack twice as much.
SHORTFALL = 0.025
TESSERACT_SHORTFALL = 0.1  # its scores are lower for the same print
HANGUL_SHORTFALL = 0.05  # clean Korean, read by two recognizers, lacks up to 0.03
ONE_BLOCK = 1.8  # times the shortfall, at which one block is doubted on a page that is sure
SCRAP = 20  # characters; a shorter block may be a signature, a logo or part of a photograph
PASSAGE = 40  # characters; less is too little to judge by

FORMULA_CHARACTERS = 120
FORMULA_WORDS = 0.4  # of a formula's characters, at most, are in words
FORMULA_CONFIDENCE = 0.97  # a formula on one line that is read so surely has lost nothing

_HANGUL = re.compile("[가-힣]")
_KANA = re.compile(r"[\u3041-\u30fa]")
_WORD = re.compile(r"[^\W\d_]{4,}|[\u3040-\u9fff가-힣]")
_AMOUNT = re.compile(r"(?<![\d,])[1-9]\d{0,2}(?:,\d{2,4}){2,}(?!,?\d)")
_RELATION = re.compile("[=≈≠≤≥]")
_OPERATOR = re.compile("[-+−±×·/(]")
# Each governs terms above, below or inside it. A root sign before a space is a tick.
_LARGE_OPERATOR = re.compile(r"[∑∏∫∬∮]|√[\w(]")
_REMEDY = "read it with a GPU model, as --model paddleocr-vl --set cascade=true"


def doubt_of(blocks: Sequence[Block], model: str) -> str | None:
    """Why the blocks of one region are doubted, with the remedy; or None."""
    if _is_unsure([block for block in blocks if len(block.text) >= SCRAP], model):
        return f"{DOUBTFUL}: it holds handwriting or poor print, which is likely misread; {_REMEDY}"
    if any(map(_is_formula, blocks)):
        return f"{DOUBTFUL}: it holds a formula, whose terms may be out of place; {_REMEDY}"
    if amount := _misgrouped_amount(blocks):
        return f"{DOUBTFUL}: the amount {amount} has likely lost or gained a digit; {_REMEDY}"
    return None


def _misgrouped_amount(blocks: Sequence[Block]) -> str | None:
    """Korean groups digits in threes. Elsewhere a comma may be a decimal mark, or part twos."""
    text = "\n".join(block.text for block in blocks)
    for amount in _AMOUNT.findall(text) if _HANGUL.search(text) else ():
        lengths = [len(group) for group in amount.split(",")[1:]]
        if 3 in lengths and set(lengths) != {3}:
            return str(amount)
    return None


def _is_unsure(blocks: Sequence[Block], model: str) -> bool:
    lengths = [len(block.text) for block in blocks]
    if sum(lengths) < PASSAGE:
        return False
    doubts = [_doubt(block, model) for block in blocks]
    pairs = zip(doubts, lengths, strict=True)
    return fmean(doubts, lengths) > 1 or any(d > ONE_BLOCK and n >= PASSAGE for d, n in pairs)


def _doubt(block: Block, model: str) -> float:
    """The confidence that a block lacks, in shortfalls."""
    if model != "tesseract" and _KANA.search(block.text):
        return 0  # clean Japanese that is read rightly scores as low as 0.77
    lacking = 0 if block.confidence is None else 1 - block.confidence
    if model == "tesseract":
        return lacking / TESSERACT_SHORTFALL
    return lacking / (HANGUL_SHORTFALL if _HANGUL.search(block.text) else SHORTFALL)


def _is_formula(block: Block) -> bool:
    """Whether a block holds mathematics that is set on several levels, and so was not read."""
    text = block.text
    if not (relations := len(_RELATION.findall(text))):
        return False
    if any(_RELATION.search(line) and _LARGE_OPERATOR.search(line) for line in text.splitlines()):
        return True
    worded = sum(map(len, _WORD.findall(text))) > FORMULA_WORDS * len(text)
    if worded or block.cells or len(text) > FORMULA_CHARACTERS or not _OPERATOR.search(text):
        return False
    is_stacked = block.cues.lines > relations if block.cues else False
    return is_stacked or (block.confidence or 1) < FORMULA_CONFIDENCE
