"""Resizes and encodes images for vision-language models, and tells which are blank."""

import io
import math
from itertools import accumulate
from typing import TYPE_CHECKING

from pagemill.layout.print_detection import PREVIEW_SIDE, ink_of, is_print

if TYPE_CHECKING:
    from PIL.Image import Image

LONGEST_RATIO = 200  # of the sides; processors that cut patches refuse more
INK = 200 / 255  # of the way from the darkest pixel to the lightest
PADDING = (127, 127, 127)

INK_CONTRAST = 14  # levels of 255 between a spot and the paper around it, once grain is smoothed
INK_PIXELS = 12  # a speck of dust makes fewer, and the smallest legible digit more
PAPER_RADIUS = 8  # pixels
PLAIN_CONTRAST, PLAIN_SHARE = 64, 0.002  # so much that is so dark or light needs no closer look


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


def without_margins(image: "Image") -> "Image":
    grey = image.convert("L")
    shades = [shade for shade, count in enumerate(grey.histogram()) if count]
    ink = shades[0] + INK * (shades[-1] - shades[0])
    cropped = image.crop(grey.point([255 * (shade <= ink) for shade in range(256)]).getbbox())
    return cropped if min(cropped.size) > 2 else image


def squared(image: "Image", side: int) -> "Image":
    """Scales an image to fit a square, and pads the rest with grey."""
    from PIL import ImageOps

    fewest = math.ceil(max(image.size) / side)  # or a sliver would scale to nothing
    image = resized(image, (max(image.width, fewest), max(image.height, fewest)))
    return ImageOps.pad(image, (side, side), color=PADDING)


def is_blank(image: "Image") -> bool:
    """Tells whether an image is clearly bare paper, of any shade and grain."""
    from PIL import ImageChops, ImageFilter

    image = on_white(image)
    if _has_plain_marks(image):
        return False
    if image.getcolors(1):
        return True
    spots, paper = (image.filter(ImageFilter.BoxBlur(radius)) for radius in (1, PAPER_RADIUS))
    # Each colour alone, since red on green is one grey.
    bands = ImageChops.difference(spots, paper).split()
    return all(sum(band.histogram()[INK_CONTRAST:]) < INK_PIXELS for band in bands)


def looks_printed(image: "Image") -> bool:
    grey = on_white(image).convert("L")
    grey.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
    return is_print(ink_of(grey.tobytes()), grey.width)


def _has_plain_marks(image: "Image") -> bool:
    counts = image.convert("L").histogram()
    pixels = sum(counts)
    paper = next(shade for shade, seen in enumerate(accumulate(counts)) if seen >= pixels / 2)
    marks = sum(count for shade, count in enumerate(counts) if abs(shade - paper) > PLAIN_CONTRAST)
    return marks > PLAIN_SHARE * pixels
