"""Unlimited-OCR: pages in, Markdown with box tags out (docs/models/unlimited-ocr.md)."""

import json
import re
from itertools import zip_longest

from pagemill.document import Block, Box, PageBox, Reason
from pagemill.inference.vlm.adapter import Adapter, Attempt, VlmRequest
from pagemill.inference.vlm.images import is_blank, squared
from pagemill.inference.vlm.replies.blocks import place_of
from pagemill.inference.vlm.replies.faults import BadReplyError, Fault, malformed
from pagemill.inference.vlm.replies.labels import FRAMES, PICTURES, labelled_blocks

PROMPT, PAGES_PROMPT = "document parsing.", "Multi page parsing."
CONTEXT = 32768
FIRST_TOKENS = 8192
MOST_TOKENS = CONTEXT - 4096  # 32 tiles and the whole view, or the pages of a request
PAGES = 8  # in base mode; dense pages then still have 3,500 tokens each
BASE_SIDE = 1024  # pixels
BOX_SCALE = 999
NGRAM, WINDOW, PAGES_WINDOW = 35, 128, 1024  # no run of NGRAM tokens comes twice in a window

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


def _build(attempt: Attempt) -> VlmRequest:
    many = len(attempt.images) > 1
    prompt = PAGES_PROMPT if many else PROMPT
    guard = {"ngram_size": NGRAM, "window_size": PAGES_WINDOW if many else WINDOW}
    # The makers pad each of many pages to a square, which boxes ignore. Left to itself vLLM would
    # not, and would squeeze it to 640 pixels.
    pages = {}
    if many:
        squares = tuple(squared(image, BASE_SIDE) for image in attempt.images)
        pages = {"images": squares, "processor_kwargs": {"image_size": BASE_SIDE}}
    return attempt.request(
        # Left to itself vLLM would put a line break after each image, and the reply would be empty.
        "<image>" * len(attempt.images) + prompt,
        FIRST_TOKENS,
        MOST_TOKENS,
        **pages,
        skip_special_tokens=False,
        extra_args=guard,
        sglang_prompt=prompt,
        sglang_body={
            "images_config": {"image_mode": attempt.settings.page_mode or "gundam"},
            "custom_logit_processor": json.dumps({"callable": _SGLANG_GUARD.hex()}),
            "custom_params": guard,
        },
    )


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
    for tag, following in zip_longest(tags, tags[1:]):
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
    backends=("vllm", "url"),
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
