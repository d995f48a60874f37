"""PaddleOCR-VL: a region and a task in; text, OTSL or LaTeX out (docs/models/paddleocr-vl.md)."""

import math
import re

from pagemill.document import Block, Kind, Reason
from pagemill.inference.vlm.adapter import Adapter, Attempt, Task, VlmRequest
from pagemill.inference.vlm.images import LONGEST_RATIO, resized, without_margins
from pagemill.inference.vlm.replies import otsl
from pagemill.inference.vlm.replies.blocks import WHOLE_IMAGE, place_of, table_blocks, text_blocks
from pagemill.inference.vlm.replies.faults import BadReplyError, Fault, malformed
from pagemill.inference.vlm.replies.markdown import inline, markdown_blocks, pipe_cells

PROMPTS = {
    Task.TEXT: "OCR:",
    Task.TABLE: "Table Recognition:",
    Task.FORMULA: "Formula Recognition:",
    Task.CHART: "Chart Recognition:",
    Task.SPOTTING: "Spotting:",
    Task.SEAL: "Seal Recognition:",
}
CONTEXT = 16384
FIRST_TOKENS = 4096
TEMPLATE_TOKENS = 64
PATCH = 28  # pixels a side of one image token
MIN_PIXELS, MAX_PIXELS, SPOTTING_PIXELS = 144 * PATCH**2, 1280 * PATCH**2, 2048 * PATCH**2
MOST_PIXELS = CONTEXT // 2 * PATCH**2  # whatever config says, the reply needs tokens too
SPOTTING_SMALL = 1500  # pixels; an image with no longer side is doubled
BOX_SCALE = 1000
REPETITION_PENALTY = 1.05

_SPOT = re.compile(r"((?:<\|LOC_\d+\|>)+)")
_SPOT_FRAMES = re.compile(r"<\|(?:TEXT_START|TEXT_END|LOC_BEGIN|LOC_END|LOC_SEP)\|>")


def _build(attempt: Attempt) -> VlmRequest:
    asked, image, settings = _prompt_task(attempt), attempt.images[0], attempt.settings
    if asked is Task.FORMULA:
        image = without_margins(image)
    if asked is Task.SPOTTING and max(image.size) < SPOTTING_SMALL:
        image = resized(image, (2 * image.width, 2 * image.height))
    usual = SPOTTING_PIXELS if asked is Task.SPOTTING else MAX_PIXELS
    most_pixels = min(settings.max_pixels or max(usual, settings.min_pixels or 0), MOST_PIXELS)
    fewest_pixels = min(settings.min_pixels or MIN_PIXELS, most_pixels)
    image = resized(image, _fit_patches(image.size, fewest_pixels, most_pixels), "BICUBIC")
    pixels = image.width * image.height
    most = CONTEXT - pixels // PATCH**2 - TEMPLATE_TOKENS
    return attempt.request(
        PROMPTS[asked],
        FIRST_TOKENS,
        most,
        images=(image,),
        repetition_penalty=REPETITION_PENALTY if attempt.resamplings(FIRST_TOKENS, most) else 1.0,
        skip_special_tokens=asked is not Task.SPOTTING,
        # Bounds that the image already meets, so that the processor leaves it as it is.
        processor_kwargs={
            "min_pixels": min(fewest_pixels, pixels),
            "max_pixels": max(most_pixels, pixels),
        },
    )


def _prompt_task(attempt: Attempt) -> Task:
    task, settings = attempt.task, attempt.settings
    if task is Task.PAGE:
        task = Task.SPOTTING if settings.page_mode == "spotting" else Task.TEXT
    learnt_later = settings.version == "1.0" and task in (Task.SPOTTING, Task.SEAL)
    return Task.TEXT if learnt_later else task


def _fit_patches(size: tuple[int, int], fewest: int, most: int) -> tuple[int, int]:
    """Returns the nearest size in whole patches that has `fewest` to `most` pixels."""
    sides = [round(side * max(1, PATCH / min(size))) for side in size]
    patches = [round(side / PATCH) for side in sides]
    pixels = math.prod(patches) * PATCH**2
    if not fewest <= pixels <= most:
        bound, whole = (most, math.floor) if pixels > most else (fewest, math.ceil)
        scale = math.sqrt(bound / math.prod(sides))
        patches = [max(1, whole(side * scale / PATCH)) for side in sides]
    across, down = (min(count, LONGEST_RATIO * min(patches)) for count in patches)
    return across * PATCH, down * PATCH


def _read(reply: str, request: VlmRequest) -> list[list[Block]]:
    text = reply.strip().removesuffix("</s>").removesuffix("<|end_of_sentence|>")
    if request.prompt == PROMPTS[Task.SPOTTING]:
        return [_spots(text)]
    if otsl.TOKEN.search(text):
        return [table_blocks(otsl.otsl_cells(text, _cell_text), WHOLE_IMAGE)]
    if request.task is Task.TABLE and "<table" not in text:
        raise malformed("the reply is no table", text)
    if request.task is Task.CHART and "|" in text:
        lines = [line for line in text.splitlines() if line.strip()]
        return [table_blocks(pipe_cells(lines), WHOLE_IMAGE)]
    kind = Kind.FORMULA if request.task is Task.FORMULA else Kind.PARAGRAPH
    return [markdown_blocks(text, kind, WHOLE_IMAGE)]


def _cell_text(text: str) -> str:
    """A line break in a cell is written as a backslash and an n."""
    return inline(text, line_break=r"\n")


def _spots(reply: str) -> list[Block]:
    """Parses a spotting reply: each line's text, then the four corners around it."""
    *parts, rest = _SPOT.split(_SPOT_FRAMES.sub("", reply))
    if rest.strip():
        raise BadReplyError(Fault.TRUNCATED, "the last line has no box")
    blocks = []
    for text, corners in zip(parts[::2], parts[1::2], strict=True):
        numbers = re.findall(r"\d+", corners)
        if len(numbers) != 8 or "LOC_" in text:
            raise malformed("a line's box is not four corners", text + corners)
        xs, ys = (sorted(numbers[axis::2], key=float) for axis in (0, 1))
        place = place_of((xs[0], ys[0], xs[-1], ys[-1]), BOX_SCALE)
        blocks += text_blocks(Kind.PARAGRAPH, inline(text), place)
    return blocks


ADAPTER = Adapter(
    name="paddleocr-vl",
    repos={
        "1.6": "PaddlePaddle/PaddleOCR-VL-1.6",
        "1.5": "PaddlePaddle/PaddleOCR-VL-1.5",
        "1.0": "PaddlePaddle/PaddleOCR-VL",
    },
    licence="Apache-2.0",
    vllm_args={
        "max_model_len": CONTEXT,
        "max_num_batched_tokens": CONTEXT,
        "limit_mm_per_prompt": {"image": 1},
        # No image comes twice, so hashing it is wasted.
        "enable_prefix_caching": False,
        "mm_processor_cache_gb": 0,
    },
    dpi=200,
    max_side=4000,
    build=_build,
    read=_read,
    modes=("layout", "page", "spotting"),
    layout_modes=("layout",),
    reads=frozenset({Reason.TABLE, Reason.FORMULA, Reason.CHART, Reason.SEAL}),
)
