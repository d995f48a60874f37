"""Chandra: a page in, HTML with boxes and labels out (docs/models/chandra.md)."""

import math
import pkgutil
import re

from pagemill.document import Block, Kind, Reason
from pagemill.inference.vlm.adapter import Adapter, Attempt, Task, VlmRequest
from pagemill.inference.vlm.images import LONGEST_RATIO, resized
from pagemill.inference.vlm.replies.blocks import place_of
from pagemill.inference.vlm.replies.faults import malformed
from pagemill.inference.vlm.replies.html import html_blocks, html_tree

PROMPT = "chandra.prompts:OCR_LAYOUT_PROMPT"  # its makers' text, so it stays in their package
CONTEXT = 18000
FIRST_TOKENS = 12384
PROMPT_TOKENS = 1000
TOKEN_SIDE = 32  # pixels
GRID = 28  # pixels
MIN_PIXELS, MAX_PIXELS = 1792 * 28, 3072 * 2048
PAGE_SIDE = 1536  # pixels; a page's shorter side is raised to this
BOX_SCALE = 1000
TEMPERATURE_STEP, TOP_TEMPERATURE = 0.2, 0.8
FIRST_TOP_P, RETRY_TOP_P = 0.1, 0.95

# Under any other label, the tags alone say what the text is.
_KINDS = {
    "Section-Header": Kind.HEADING,
    "Caption": Kind.CAPTION,
    "Footnote": Kind.FOOTNOTE,
    "Page-Header": Kind.PAGE_HEADER,
    "Page-Footer": Kind.PAGE_FOOTER,
    "Code-Block": Kind.CODE,
    # The model describes these in its own words, which are not the page's.
    "Image": Kind.FIGURE,
    "Figure": Kind.FIGURE,
    "Diagram": Kind.FIGURE,
}


def _build(attempt: Attempt) -> VlmRequest:
    image, settings = attempt.images[0], attempt.settings
    width, height = image.size
    if attempt.task is Task.PAGE and not settings.min_pixels and min(width, height) < PAGE_SIDE:
        scale = PAGE_SIDE / min(width, height)
        width, height = int(width * scale), int(height * scale)
    most_pixels = min(settings.max_pixels or MAX_PIXELS, MAX_PIXELS)
    size = on_grid(width, height, settings.min_pixels or MIN_PIXELS, most_pixels)
    most = CONTEXT - PROMPT_TOKENS - math.prod(math.ceil(side / TOKEN_SIDE) for side in size)
    retries = len(attempt.faults)
    return attempt.request(
        pkgutil.resolve_name(PROMPT),
        FIRST_TOKENS,
        most,
        images=(resized(image, size),),
        temperature=round(min(TEMPERATURE_STEP * retries, TOP_TEMPERATURE), 1),
        top_p=RETRY_TOP_P if retries else FIRST_TOP_P,
        seed=retries or None,
        stop_tokens=("<|im_end|>",),
    )


def on_grid(width: int, height: int, fewest: int, most: int) -> tuple[int, int]:
    """Returns a size in whole grid steps, as near the image's shape as `most` pixels allow."""
    pixels = width * height
    scale = math.sqrt(min(max(pixels, fewest), most) / pixels)
    across, down = (max(1, round(side * scale / GRID)) for side in (width, height))
    across, down = (min(steps, LONGEST_RATIO * min(across, down)) for steps in (across, down))
    while across * down > max(1, most // GRID**2):
        smaller = [steps for steps in ((across, down - 1), (across - 1, down)) if all(steps)]
        across, down = min(smaller, key=lambda steps: abs(steps[0] / steps[1] - width / height))
    return across * GRID, down * GRID


def _read(reply: str, request: VlmRequest) -> list[list[Block]]:
    parts = html_tree(reply.strip().removesuffix("<|im_end|>"))
    if parts.find("div") is None:
        raise malformed("the reply has no blocks", reply)
    blocks: list[Block] = []
    for part in parts:
        label = part.get("data-label", "")
        if part.tag != "div":
            if stray := "".join(part.itertext()).strip():
                raise malformed("text has no box", stray)
        elif label != "Blank-Page":
            corners = re.split(r"[\s,]+", part.get("data-bbox", "").strip("[] "))
            kind = _KINDS.get(label, Kind.PARAGRAPH)
            blocks += html_blocks(part, kind, place_of(corners, BOX_SCALE))
    return [blocks]


ADAPTER = Adapter(
    name="chandra",
    repos={"2": "datalab-to/chandra-ocr-2"},
    licence="a modified OpenRAIL-M, which restricts commercial use",
    vllm_args={
        "max_model_len": CONTEXT,
        "limit_mm_per_prompt": {"image": 1, "video": 0},
        "enable_prefix_caching": True,
        # vLLM refuses to start unless the GPU holds a recurrent state for each. Its own 256 are
        # near the limit of 24 GB, and the makers run 64 on an H100.
        "max_num_seqs": 128,
        "gdn_prefill_backend": "triton",  # or, from Hopper on, FlashInfer compiles its own
        "mm_processor_kwargs": {"min_pixels": 4 * GRID**2, "max_pixels": MAX_PIXELS},
    },
    dpi=192,
    max_side=4096,
    build=_build,
    read=_read,
    reads=frozenset({Reason.TABLE, Reason.FORMULA, Reason.CHART}),
    attempts=7,
    extra="chandra",
    served_name="chandra",
)
