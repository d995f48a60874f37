"""Unlimited-OCR: pages in, Markdown with box tags out (docs/models/unlimited-ocr.md)."""

import json
import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from pagemill.document import Block, Box, PageBox, Reason
from pagemill.inference.vlm.adapter import (
    Adapter,
    Attempt,
    BadReplyError,
    Fault,
    Options,
    Task,
    VlmRequest,
)
from pagemill.inference.vlm.images import resized, within
from pagemill.inference.vlm.replies.blocks import malformed, place_of
from pagemill.inference.vlm.replies.checks import is_blank
from pagemill.inference.vlm.replies.labels import FRAMES, PICTURES, labelled_blocks

if TYPE_CHECKING:
    from PIL.Image import Image

PROMPT, PAGES_PROMPT = "document parsing.", "Multi page parsing."
CONTEXT = 32768
FIRST_TOKENS = 8192
MOST_TOKENS = CONTEXT - 4096  # 32 tiles and the whole view, or the pages of a request
PAGES = 8  # in base mode; dense pages then still have 3,500 tokens each
BASE_SIDE = 1024  # pixels
PADDING = (127, 127, 127)
BOX_SCALE = 999
NGRAM, WINDOW, PAGES_WINDOW = 35, 128, 1024  # no run of NGRAM tokens comes twice in a window
TEMPERATURE_STEP = 0.2

_END = "<｜end▁of▁sentence｜>"
# Its own tag, and that of DeepSeek-OCR, from which it was trained.
_TAG = re.compile(
    r"<\|det\|>\s*([A-Za-z_][\w-]*)\s*(\[[^<>]*\])\s*<\|/det\|>"
    r"|<\|ref\|>\s*([\w-]+)\s*<\|/ref\|>\s*<\|det\|>\s*(\[[^<>]*\])\s*<\|/det\|>"
)
_TAG_PART = re.compile(r"<\|/?(?:det|ref)|(?:det|ref)\|>|<\|[/a-z]{0,4}$|<｜|<PAGE|PAGE>")
# SGLang takes its n-gram guard as a pickle, which here is only the class's name.
_SGLANG_GUARD = (
    b"csglang.srt.sampling.custom_logit_processor\nDeepseekOCRNoRepeatNGramLogitProcessor\n."
)


def _build(images: Sequence["Image"], task: Task, options: Options, attempt: Attempt) -> VlmRequest:
    many = len(images) > 1
    prompt = PAGES_PROMPT if many else PROMPT
    guard = {"ngram_size": NGRAM, "window_size": PAGES_WINDOW if many else WINDOW}
    first = (options.max_tokens or FIRST_TOKENS) * len(images)
    resamplings = attempt.resamplings(first, MOST_TOKENS)
    return VlmRequest(
        images=tuple(
            _padded(image) if many else within(image, options.min_pixels, options.max_pixels)
            for image in images
        ),
        task=task,
        # Left to itself vLLM would put a line break after each image, and the reply would be empty.
        prompt="<image>" * len(images) + prompt,
        max_tokens=attempt.budget(first, MOST_TOKENS),
        temperature=TEMPERATURE_STEP * resamplings,
        seed=resamplings or None,
        skip_special_tokens=False,
        extra_args=guard,
        # Without this vLLM squeezes each of many pages to 640 pixels.
        processor_kwargs={"image_size": BASE_SIDE} if many else {},
        sglang_prompt=prompt,
        sglang_body={
            "images_config": {"image_mode": options.mode or "gundam"},
            "custom_logit_processor": json.dumps({"callable": _SGLANG_GUARD.hex()}),
            "custom_params": guard,
        },
    )


def _padded(image: "Image") -> "Image":
    """Pads a page to a square, as the makers do and vLLM does not. Boxes ignore the padding."""
    from PIL import ImageOps

    fewest = math.ceil(max(image.size) / BASE_SIDE)  # or a sliver would scale to nothing
    image = resized(image, (max(image.width, fewest), max(image.height, fewest)))
    return ImageOps.pad(image, (BASE_SIDE, BASE_SIDE), color=PADDING)


def _read(reply: str, request: VlmRequest) -> list[list[Block]]:
    text = reply.strip().removesuffix(_END)
    if not text:
        raise malformed("the reply is empty", text)
    pages = text.removeprefix("<PAGE>").split("<PAGE>")
    if len(pages) != len(request.images):
        reason = Fault.TRUNCATED if len(pages) < len(request.images) else Fault.MALFORMED
        raise BadReplyError(reason, f"{len(pages)} pages came back for {len(request.images)}")
    for number, (page, image) in enumerate(zip(pages, request.sources, strict=True), 1):
        if not page.strip() and not is_blank(image):
            raise BadReplyError(Fault.TRUNCATED, f"nothing came back for image {number}")
    return [_page(page) for page in pages]


def _page(page: str) -> list[Block]:
    tags = list(_TAG.finditer(page))
    before = page[: tags[0].start()] if tags else page
    if before.strip():
        raise malformed("text has no box", before)
    blocks = []
    for tag, following in pairwise([*tags, None]):
        assert tag
        label, boxes = filter(None, tag.groups())
        text = page[tag.end() : following.start() if following else None].strip()
        if broken := _TAG_PART.search(text):
            raise malformed("a box's tag is broken", text[broken.start() :])
        if not (text or following or label in PICTURES | FRAMES):
            raise BadReplyError(Fault.TRUNCATED, "the last box has no text")
        if not text and label == "text":
            raise malformed("a box of text is empty", tag[0])
        corners = re.split(r"\]\s*,\s*\[", boxes.strip("[] "))
        box = Box.around(place_of(each.split(","), BOX_SCALE).box for each in corners)
        blocks += labelled_blocks(label, text, PageBox(1, box))
    return blocks


ADAPTER = Adapter(
    name="unlimited-ocr",
    repos={"1": "baidu/Unlimited-OCR"},
    licence="MIT",
    engines=("vllm", "url"),
    vllm_args={
        "max_model_len": CONTEXT,
        "limit_mm_per_prompt": {"image": PAGES},
        "logits_processors": [
            "vllm.model_executor.models.unlimited_ocr:NGramPerReqLogitsProcessor"
        ],
        "enable_prefix_caching": False,
        "mm_processor_cache_gb": 0,
    },
    # The guard is written for Model Runner V1, and the default runner, V2, refuses it.
    vllm_environment={"VLLM_USE_V2_MODEL_RUNNER": "0"},
    dpi=300,
    max_side=5120,  # eight tiles
    build=_build,
    read=_read,
    modes=("gundam", "base"),
    pages_by_mode={"base": PAGES},
    reads=frozenset({Reason.TABLE, Reason.FORMULA}),
    remote_code=True,
)
