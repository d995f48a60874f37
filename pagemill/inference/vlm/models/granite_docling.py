"""granite-docling: a page in, DocTags out (docs/models/granite-docling.md)."""

from pagemill.document import Block, Reason
from pagemill.inference.vlm.adapter import Adapter, Attempt, Task, VlmRequest
from pagemill.inference.vlm.replies.blocks import WHOLE_IMAGE
from pagemill.inference.vlm.replies.doctags import doctags_blocks
from pagemill.inference.vlm.replies.faults import malformed

PAGE_PROMPT = "Convert this page to docling."
REGION_PROMPTS = {Task.TABLE: "Convert table to OTSL.", Task.FORMULA: "Convert formula to LaTeX."}
CONTEXT = 8192
MOST_TOKENS = CONTEXT - 1200  # a square image is 17 tiles of 64 tokens, and their separators
LONGEST_SIDE = 2048  # its processor scales every image to this


def _build(attempt: Attempt) -> VlmRequest:
    prompt = REGION_PROMPTS.get(attempt.task, PAGE_PROMPT)
    return attempt.request(prompt, MOST_TOKENS, MOST_TOKENS, skip_special_tokens=False)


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
    vllm_args={"max_model_len": CONTEXT, "limit_mm_per_prompt": {"image": 1}},
    dpi=144,
    max_side=LONGEST_SIDE,
    build=_build,
    read=_read,
    reads=frozenset({Reason.TABLE, Reason.FORMULA}),
)
