"""HPD-Parsing: a page in, `<BLOCK>type [box]<CHILD>text` out (docs/models/hpd-parsing.md)."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from pagemill.document import Block, Box, PageBox, Reason
from pagemill.layout.lines import shared_width
from pagemill.models.dialects.blocks import malformed, place_of
from pagemill.models.dialects.dialect import (
    Attempt,
    BadReplyError,
    Dialect,
    Fault,
    Options,
    Request,
    Task,
)
from pagemill.models.dialects.labels import FRAMES, KINDS, PICTURES, labelled_blocks
from pagemill.models.dialects.sizing import within

if TYPE_CHECKING:
    from PIL.Image import Image

PROMPT = "document parsing with fork."
CONTEXT = 16384
FIRST_TOKENS = 8000
MOST_TOKENS = CONTEXT - 25 * 256 - 128  # 24 tiles and a thumbnail, and the template
TILE = 448  # pixels
BOX_SCALE = 1000
REPETITION_PENALTY, TEMPERATURE_STEP = 1.05, 0.2
SAME_COLUMN = 0.8  # of the wider block's width, that two share

_HEAD = re.compile(r"\s*(\w+)\s*\[([^\[\]<>]*)\]\s*(?:<FORK>\s*)?")


def _build(images: Sequence["Image"], task: Task, options: Options, attempt: Attempt) -> Request:
    first = options.max_tokens or FIRST_TOKENS
    resamplings = attempt.resamplings(first, MOST_TOKENS)
    return Request(
        images=(within(images[0], options.min_pixels, options.max_pixels),),
        task=task,
        prompt=PROMPT,
        max_tokens=attempt.budget(first, MOST_TOKENS),
        # The penalty alone is its makers' cure, so it is tried first.
        temperature=TEMPERATURE_STEP * max(0, resamplings - 1),
        repetition_penalty=REPETITION_PENALTY if resamplings else 1.0,
        seed=resamplings or None,
    )


def _read(reply: str, request: Request) -> list[list[Block]]:
    before, *parts = reply.split("<BLOCK>")
    if before.strip() or not parts:
        raise malformed("the reply does not begin with <BLOCK>", before)
    found = [_block(part, last=index == len(parts)) for index, part in enumerate(parts, 1)]
    if len(set(found)) < len(found):
        raise BadReplyError(Fault.LOOP, "a block comes twice")
    _check_order([place.box for label, _, place in found if label in ("text", "title")])
    return [[block for labelled in found for block in labelled_blocks(*labelled)]]


def _block(part: str, last: bool) -> tuple[str, str, PageBox]:
    head, child, text = part.partition("<CHILD>")
    match = _HEAD.fullmatch(head)
    if not match:
        if last and "]" not in head:
            raise BadReplyError(Fault.TRUNCATED, "the last block has no box")
        raise malformed("a block is not a type, a box and a <CHILD>", head)
    label, place = match[1], place_of(match[2].split(","), BOX_SCALE)
    if label not in KINDS:
        raise malformed("a block is of no known type", label)
    if re.search("<CHILD>|<FORK>|<BLOCK|BLOCK>", text):
        raise malformed("a <CHILD> has no block", text)
    if label not in PICTURES | FRAMES:
        if last and not text.strip():
            raise BadReplyError(Fault.TRUNCATED, "the last block has no text")
        if not (child and text.strip()):
            raise malformed("a block of text has no <CHILD>, or an empty one", head)
    return label, text.strip(), place


def _check_order(boxes: list[Box]) -> None:
    """Columns may come in any order, but each is read mostly downwards."""
    upwards = [
        second.y1 <= first.y0
        for first, second in pairwise(boxes)
        if shared_width(first, second) > SAME_COLUMN * max(first.width, second.width)
    ]
    if sum(upwards) > len(upwards) / 2:
        raise BadReplyError(Fault.MALFORMED, "the blocks are not in reading order")


DIALECT = Dialect(
    name="hpd-parsing",
    repos={"1": "PaddlePaddle/HPD-Parsing"},
    licence="Apache-2.0",
    engines=("url",),
    vllm_args={},
    dpi=200,
    max_side=8 * TILE,
    build=_build,
    read=_read,
    reads=frozenset({Reason.TABLE, Reason.FORMULA}),
    served_name="HPD-Parsing",
)
