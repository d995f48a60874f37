"""Resizes and encodes images as vision-language models take them."""

import io
import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

LONGEST_RATIO = 200  # of the sides; processors that cut patches refuse more


def on_white(image: "Image") -> "Image":
    """Converts to RGB on white. Dropping transparency would leave black text on black."""
    from PIL import Image

    if not image.has_transparency_data:
        return image if image.mode == "RGB" else image.convert("RGB")
    paper = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(paper, image.convert("RGBA")).convert("RGB")


def as_png(image: "Image") -> bytes:
    """Encodes a PNG with little compression, since it only travels to a model."""
    encoded = io.BytesIO()
    image.save(encoded, "PNG", compress_level=1)
    return encoded.getvalue()


def resized(image: "Image", size: tuple[int, int], resample: str = "LANCZOS") -> "Image":
    from PIL.Image import Resampling

    return image if image.size == size else image.resize(size, Resampling[resample])


def within(image: "Image", fewest: int | None, most: int | None) -> "Image":
    """Scales an image to between `fewest` and `most` pixels."""
    pixels = image.width * image.height
    wanted = min(max(pixels, fewest or 0), most or math.inf)
    scale = math.sqrt(wanted / pixels)
    whole = math.floor if scale < 1 else math.ceil
    return resized(image, (max(1, whole(image.width * scale)), max(1, whole(image.height * scale))))
