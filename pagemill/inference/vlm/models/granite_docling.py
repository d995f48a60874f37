"""granite-docling: a page in, DocTags out (docs/models/granite-docling.md)."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pagemill.document import Block, Reason
from pagemill.inference.vlm.adapter import Adapter, Attempt, Options, Task, VlmRequest
from pagemill.inference.vlm.images import within
from pagemill.inference.vlm.replies.blocks import WHOLE_IMAGE, malformed
from pagemill.inference.vlm.replies.doctags import doctags_blocks

if TYPE_CHECKING:
    from PIL.Image import Image

PAGE_PROMPT = "Convert this page to docling."
REGION_PROMPTS = {Task.TABLE: "Convert table to OTSL.", Task.FORMULA: "Convert formula to LaTeX."}
CONTEXT = 8192
MOST_TOKENS = CONTEXT - 1200  # a square image is 17 tiles of 64 tokens, and their separators
LONGEST_SIDE = 2048  # its processor scales every image to this
TEMPERATURE_STEP = 0.2


def _build(images: Sequence["Image"], task: Task, options: Options, attempt: Attempt) -> VlmRequest:
    first = options.max_tokens or MOST_TOKENS
    resamplings = attempt.resamplings(first, MOST_TOKENS)
    return VlmRequest(
        images=(within(images[0], options.min_pixels, options.max_pixels),),
        task=task,
        prompt=REGION_PROMPTS.get(task, PAGE_PROMPT),
        max_tokens=attempt.budget(first, MOST_TOKENS),
        temperature=TEMPERATURE_STEP * resamplings,
        seed=resamplings or None,
        skip_special_tokens=False,
    )


def _read(reply: str, request: VlmRequest) -> list[list[Block]]:
    doctags = reply.strip().removesuffix("<|end_of_text|>").rstrip()
    is_region = request.task in REGION_PROMPTS
    if not doctags.startswith("<" if is_region else "<doctag>"):
        raise malformed("the reply is not DocTags", doctags)
    return [doctags_blocks(doctags, WHOLE_IMAGE if is_region else None)]


ADAPTER = Adapter(
    name="granite-docling",
    repos={"258M": "ibm-granite/granite-docling-258M"},
    licence="Apache-2.0",
    engines=("vllm", "transformers", "url"),
    vllm_args={"max_model_len": CONTEXT, "limit_mm_per_prompt": {"image": 1}},
    dpi=144,
    max_side=LONGEST_SIDE,
    build=_build,
    read=_read,
    reads=frozenset({Reason.TABLE, Reason.FORMULA}),
)
