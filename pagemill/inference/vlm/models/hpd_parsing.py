"""HPD-Parsing: a page in, `<BLOCK>type [box]<CHILD>text` out (docs/models/hpd-parsing.md)."""

import re
from contextlib import suppress
from itertools import pairwise

from pagemill.document import Block, Box, PageBox, Reason, clean_text
from pagemill.inference.vlm.adapter import TEMPERATURE_STEP, Adapter, Attempt, VlmRequest
from pagemill.inference.vlm.replies import faults
from pagemill.inference.vlm.replies.blocks import WHOLE_IMAGE, place_of
from pagemill.inference.vlm.replies.faults import BadReplyError, Fault, Flaw, Gap
from pagemill.inference.vlm.replies.labels import FRAMES, KINDS, PICTURES, labelled_blocks
from pagemill.inference.vlm.replies.loops import without_loops
from pagemill.inference.vlm.replies.repair import is_cut_short, repaired_blocks
from pagemill.layout.geometry import shared_width

PROMPT = "document parsing with fork."
CONTEXT = 16384
FIRST_TOKENS = 8000
MOST_TOKENS = CONTEXT - 25 * 256 - 128  # 24 tiles and a thumbnail, and the template
TILE = 448  # pixels
BOX_SCALE = 1000
REPETITION_PENALTY = 1.05
SAME_COLUMN = 0.8  # of the wider block's width, that two share

_CHILD = re.compile(r"\s*(?:<FORK>\s*)?<CHILD>")
_HEAD = re.compile(r"\s*(?:<?BLOCK>?)?([\w-]{0,40})\s*\[+([^\[\]<>]{0,80})\]+")
_LOOSE_HEAD = re.compile(rf"([\w -]{{0,40}}?)\s*([\[(\d][^<>]{{0,80}}|)(?={_CHILD.pattern})")
_UNMARKED_HEAD = re.compile(
    rf"(?:<?BLOCK>?)?(?:{'|'.join(sorted(KINDS))}) ?\[[\d ,.-]+\]{_CHILD.pattern}"
)
_CUT_HEAD = re.compile(r"\s*[\w-]{0,40}\s*(?:\[[^\]<>]*)?")
_MARK = re.compile("<CHILD>|<FORK>|<BLOCK|BLOCK>")
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")


def _build(attempt: Attempt) -> VlmRequest:
    resamplings = attempt.resamplings(FIRST_TOKENS, MOST_TOKENS)
    return attempt.request(
        PROMPT,
        FIRST_TOKENS,
        MOST_TOKENS,
        # The penalty alone is its makers' cure, so it is tried first.
        temperature=TEMPERATURE_STEP * max(0, resamplings - 1),
        repetition_penalty=REPETITION_PENALTY if resamplings else 1.0,
        stream=False,  # its makers' server joins the blocks of a page, and they never stream
    )


def _read(reply: str, request: VlmRequest) -> list[list[Block]]:
    page = _PageParser()
    before, *parts = reply.split("<BLOCK>")
    if not parts:
        raise faults.malformed("the reply has no <BLOCK>", before)
    if cut := _CUT_HEAD.fullmatch(parts[-1]):
        parts.pop()
    for index, part in enumerate([before, *parts]):
        first, *unmarked = _at_unmarked_heads(part, marked=index > 0)
        if index or first.strip():
            page.add(first, marked=index > 0)
        for each in unmarked:
            page.add(each, marked=False)
    if cut:
        end = Gap(len(page.blocks), len(page.blocks))
        page.flaws.append(Flaw(Fault.TRUNCATED, "the reply ends before its last block's box", end))
    if page.useless > (page.count - page.repeats) / 2 or not page.count:
        worst = faults.FlawedReplyError(page.flaws, ())
        raise BadReplyError(worst.reason, f"most of the reply is unusable: {worst.message}")
    if not _reads_downwards(page.text_boxes):
        page.flaws.append(Flaw(Fault.MALFORMED, "the blocks run upwards, and stay in that order"))
    if page.flaws:
        raise faults.FlawedReplyError(page.flaws, page.blocks)
    return [page.blocks]


def _at_unmarked_heads(part: str, marked: bool) -> list[str]:
    """Splits wherever a type, a box and a <CHILD> show a block with no <BLOCK>."""
    own = (_HEAD.match(part) or _LOOSE_HEAD.match(part)) if marked else None
    starts = [head.start() for head in _UNMARKED_HEAD.finditer(part, own.end() if own else 0)]
    return [part[start:end] for start, end in pairwise([0, *starts, len(part)])]


class _PageParser:
    """Collects the blocks of a reply, and what was wrong with them."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.flaws: list[Flaw] = []
        self.text_boxes: list[Box] = []
        self.count = 0
        self.useless = 0  # empty, or with neither a type nor a box
        self.repeats = 0
        self._seen: set[str] = set()

    def add(self, part: str, marked: bool) -> None:
        self.count += 1
        part = part.strip()
        label, corners, rest = _split(part, marked)
        usable = False
        if not part:
            self._note(Fault.MALFORMED, "is only a <BLOCK>")
        elif part in self._seen:
            self._note(Fault.LOOP, "comes twice")
            self.repeats += 1
            return
        elif not (label or corners):
            self._note(Fault.MALFORMED, "has no type and no box")
            self._add_text("text", _MARK.sub("\n\n", rest).strip(), None)
        else:
            if not marked:
                self._note(Fault.MALFORMED, "has no <BLOCK>")
            usable = self._add_block(label, corners, rest)
        self._seen.add(part)
        self.useless += not usable

    def _add_block(self, label: str, corners: str, rest: str) -> bool:
        if label not in KINDS:
            self._note(Fault.MALFORMED, f"is of no known type ({label!r})")
        box = self._box(corners)
        if box and label in ("text", "title"):
            self.text_boxes.append(box)
        return self._add_text(label, self._text(rest), box) and bool(box or label in KINDS)

    def _note(self, reason: Fault, problem: str, gap: Gap | None = None) -> None:
        self.flaws.append(Flaw(reason, f"block {self.count} {problem}", gap))

    def _box(self, corners: str) -> Box | None:
        with suppress(BadReplyError):
            return place_of(corners.split(","), BOX_SCALE).box
        numbers = [float(number) for number in _NUMBER.findall(corners)]
        shown = f"[{' '.join(clean_text(corners).split())[: faults.QUOTED_CHARACTERS]}]"
        if len(numbers) == 4:
            (x0, x1), (y0, y1) = sorted(numbers[::2]), sorted(numbers[1::2])
            if (box := Box.on_page((x0, y0, x1, y1), BOX_SCALE, BOX_SCALE)).area:
                self._note(Fault.BOX, f"had its box {shown} corrected")
                return box
        self._note(Fault.BOX, f"has no usable box {shown}")
        return None

    def _text(self, rest: str) -> str:
        child = _CHILD.match(rest)
        text = rest[child.end() :] if child else rest
        plain = _MARK.sub("\n\n", text).strip()
        if plain and (not child or _MARK.search(text)):
            self._note(Fault.MALFORMED, "has a mark missing or out of place")
        return plain

    def _add_text(self, label: str, text: str, box: Box | None) -> bool:
        """Adds a block's text, and returns whether any of it could be used."""
        start, place = len(self.blocks), PageBox(1, box) if box else WHOLE_IMAGE
        loss, kept = None, without_loops(text)
        if kept != text:
            loss = Fault.LOOP, "repeats itself"
        elif not text and label not in PICTURES | FRAMES:
            loss = Fault.MALFORMED, "has no text"
        try:
            self.blocks += labelled_blocks(label, kept, place)
        except BadReplyError as error:
            self.blocks += repaired_blocks(label, kept, place)
            if is_cut_short(label, kept):
                loss = loss or (Fault.TRUNCATED, "is cut short")
            elif not loss:
                self._note(error.reason, f"had its markup corrected ({error.message})")
        if loss:
            self._note(*loss, Gap(start, len(self.blocks), box))
        return not loss or len(self.blocks) > start


def _split(part: str, marked: bool) -> tuple[str, str, str]:
    """Splits a block into its type, its box and the rest. What is not plainly a head is text."""
    head = _HEAD.match(part) if marked or _UNMARKED_HEAD.match(part) else None
    if head := head or (_LOOSE_HEAD.match(part) if marked else None):
        return head[1].lower(), head[2], part[head.end() :]
    return (part, "", "") if marked and part in KINDS else ("", "", part)


def _reads_downwards(boxes: list[Box]) -> bool:
    """Tells whether each column is read mostly downwards; columns may be in any order."""
    upwards = [
        second.y1 <= first.y0
        for first, second in pairwise(boxes)
        if shared_width(first, second) > SAME_COLUMN * max(first.width, second.width)
    ]
    return sum(upwards) <= len(upwards) / 2


ADAPTER = Adapter(
    name="hpd-parsing",
    repos={"1": "PaddlePaddle/HPD-Parsing"},
    licence="Apache-2.0",
    backends=("url",),
    vllm_args={},
    dpi=200,
    max_side=8 * TILE,
    build=_build,
    read=_read,
    reads=frozenset({Reason.TABLE, Reason.FORMULA}),
    parallel_blocks=True,
    served_name="HPD-Parsing",
)
