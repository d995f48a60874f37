"""granite-docling: a page in, DocTags out (docs/models/granite-docling.md)."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pagemill.document import Block
from pagemill.models.dialects.blocks import malformed
from pagemill.models.dialects.dialect import (
    Attempt,
    BadReplyError,
    Dialect,
    Fault,
    Options,
    Request,
    Task,
)
from pagemill.models.dialects.doctags import doctags_blocks
from pagemill.models.dialects.sizing import within

if TYPE_CHECKING:
    from PIL.Image import Image

PROMPT = "Convert this page to docling."
CONTEXT = 8192
MOST_TOKENS = CONTEXT - 1200  # a square image is 17 tiles of 64 tokens, and their separators
LONGEST_SIDE = 2048  # its processor scales every image to this
TEMPERATURE_STEP = 0.2


def _build(images: Sequence["Image"], task: Task, options: Options, attempt: Attempt) -> Request:
    first = options.max_tokens or MOST_TOKENS
    resamplings = attempt.resamplings(first, MOST_TOKENS)
    return Request(
        images=(within(images[0], options.min_pixels, options.max_pixels),),
        task=task,
        prompt=PROMPT,
        max_tokens=attempt.budget(first, MOST_TOKENS),
        temperature=TEMPERATURE_STEP * resamplings,
        seed=resamplings or None,
        skip_special_tokens=False,
    )


def _read(reply: str, request: Request) -> list[list[Block]]:
    doctags = reply.strip().removesuffix("<|end_of_text|>").rstrip()
    if not doctags.startswith("<doctag>"):
        raise malformed("the reply is not DocTags", doctags)
    if not doctags.endswith("</doctag>"):
        raise BadReplyError(Fault.TRUNCATED, "<doctag> does not end")
    return [doctags_blocks(doctags)]


DIALECT = Dialect(
    name="granite-docling",
    repos={"258M": "ibm-granite/granite-docling-258M"},
    licence="Apache-2.0",
    engines=("vllm", "transformers", "url"),
    vllm_args={"max_model_len": CONTEXT, "limit_mm_per_prompt": {"image": 1}},
    dpi=144,
    max_side=LONGEST_SIDE,
    build=_build,
    read=_read,
)
