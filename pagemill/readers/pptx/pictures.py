"""A picture on a slide as a hole: its bytes go beside the text, never into it."""

import io
import re
from typing import Any

from msgspec.structs import replace
from PIL import Image, UnidentifiedImageError

from pagemill.document import Outcome, PageBox, Reason, Region, clean_text
from pagemill.errors import describe
from pagemill.readers.content import Hole, ReadOptions
from pagemill.readers.images import RASTER_FORMATS, encode_for_model

SMALLEST_SIDE = 12  # pixels; no line of text is legible in less
# What programs put for alt text when the author gave none.
_FILE_NAME = re.compile(r".*\.(png|jpe?g|gif|tiff?|bmp|[we]mf|svg|webp)", re.I)


def alt_text(picture: Any) -> str:
    text = clean_text("".join(picture.element.xpath("./*/p:cNvPr/@descr")))
    return "" if _FILE_NAME.fullmatch(text) else text


def picture_hole(picture: Any, place: PageBox, index: int, options: ReadOptions) -> Hole | None:
    """None for a picture with nothing to read: blank, tiny, or only a link (never followed)."""
    relationship = picture.element.blip_rId
    if relationship is None:
        return None
    region = Region(place.page, place.box, Reason.PICTURE)
    if options.ocr == "off":
        return Hole(region, index)
    try:
        part = picture.part.related_part(relationship)
        image = _crop(Image.open(io.BytesIO(part.blob), formats=RASTER_FORMATS), picture)
        encoded = encode_for_model(image, options) if min(image.size) >= SMALLEST_SIDE else None
    except UnidentifiedImageError:
        error = f"cannot decode a picture of type {part.content_type}"
    except Exception as cause:  # one bad picture must not cost its slide
        error = f"cannot decode a picture: {describe(cause)}"
    else:
        return Hole(region, index, encoded) if encoded else None
    return Hole(replace(region, outcome=Outcome.UNDECODABLE, error=error), index)


def _crop(image: Image.Image, picture: Any) -> Image.Image:
    """Only what the slide shows. A negative crop is padding."""
    left = max(0, picture.crop_left) * image.width
    top = max(0, picture.crop_top) * image.height
    right = (1 - max(0, picture.crop_right)) * image.width
    bottom = (1 - max(0, picture.crop_bottom)) * image.height
    return image.crop((left, top, max(left, right), max(top, bottom)))
