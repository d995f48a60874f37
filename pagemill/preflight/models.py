"""Checks that the OCR model reads a known image rightly, and that the embedder embeds."""

import asyncio
import io
import re

from PIL import Image, ImageDraw, ImageFont

from pagemill.config import Config
from pagemill.config.languages import script_of
from pagemill.errors import PagemillError
from pagemill.inference.embedding.embedder import load_embedder
from pagemill.inference.embedding.record import EmbeddingRecord
from pagemill.inference.registry import configured_model
from pagemill.inference.retry import RetryingEngine
from pagemill.inference.segmentation.pool import SegmenterPool
from pagemill.inference.vlm.adapter import Task
from pagemill.preflight.findings import CheckError
from pagemill.runners.ray_serve.client import ModelClient

SENTENCE = "The ferry leaves the quay at 6:45 every day."
DIGITS = "2048 3175 9660 1284"  # for a model that is loaded for no language in Latin script
QUOTED_CHARACTERS = 120


def check_reading(application: str, config: Config) -> str:
    """Reads a known image through Serve: a wrong checkpoint loads well and returns junk."""
    latin = not config.lang or "Latn" in map(script_of, config.lang)
    text = SENTENCE if latin else DIGITS
    model = configured_model(config)
    engine = RetryingEngine(ModelClient(application, config), model.attempts)
    task = Task.TEXT if model.segmented else Task.PAGE
    (answer,) = asyncio.run(engine.infer(task, [_image(text)]))
    read = " ".join(block.text for block in answer.blocks)
    if answer.error or _letters(text) not in _letters(read):
        result = f"failed ({answer.error})" if answer.error else f"as {read[:QUOTED_CHARACTERS]!r}"
        raise CheckError(
            f"`{config.model}` loaded, but read an image of {text!r} {result}",
            "see that `engine.weights`, or the endpoint, has this model, set up as its page in "
            "docs/models says",
        )
    return f"`{config.model}` loaded, and read a known image rightly"


def check_layout(config: Config) -> str:
    async def cut() -> str | None:
        segmenters = SegmenterPool(config)
        try:
            return (await segmenters.segment(_image(SENTENCE))).error
        finally:
            await segmenters.close()

    if error := asyncio.run(cut()):
        raise PagemillError(error)
    return "the layout model loaded, and cut a page"


def check_embedding(config: Config, record: EmbeddingRecord) -> str:
    (vector,) = load_embedder(config, record).passages([SENTENCE])
    return f"{record} gave a vector of {len(vector)} dimensions"


def _image(text: str) -> bytes:
    image, png = Image.new("RGB", (1000, 200), "white"), io.BytesIO()
    ImageDraw.Draw(image).text((60, 80), text, "black", ImageFont.load_default(32))
    image.save(png, "PNG")
    return png.getvalue()


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).lower()
