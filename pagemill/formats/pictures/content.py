"""Turns an embedded picture into bytes for OCR, text of its own, or the reason for neither."""

import re
from collections.abc import Callable
from typing import NamedTuple

from pagemill.document import WHOLE_PAGE, Box, Outcome, clean_text
from pagemill.errors import DocumentError, describe
from pagemill.formats.ooxml.geometry import Orientation
from pagemill.formats.pictures.vector_images import EXTENSIONS, VectorImage, read_vector
from pagemill.formats.reader import ImageFile, ReadOptions

ICON_POINTS = 36  # half an inch; a picture shown no larger either way is an icon
UPRIGHT = Orientation()
# What programs put for alt text when the author gave none.
_NO_ALT_TEXT = re.compile(
    r"data:\w+/.*|https?://\S+|[a-z]:\\.*|.*\.(png|jpe?g|gif|tiff?|bmp|[we]mf|svg|webp|pdf)",
    re.I | re.S,
)
_DISCLAIMER = re.compile(
    r"\n(Description (automatically )?generated|AI-generated content may be).*"
)


class PictureContent(NamedTuple):
    """What a picture gives. With no field set, it is an icon or a blank."""

    outcome: Outcome | None = None  # SKIPPED too if it is yet to be read, from `image`
    error: str | None = None
    image: bytes | None = None
    text: str = ""  # a vector picture's own
    file: ImageFile | None = None


ONLY_A_LINK = PictureContent(Outcome.SKIPPED, "the picture is only a link, which is never fetched")
_SKIPPED = PictureContent(Outcome.SKIPPED)


def authored_alt_text(text: str) -> str:
    """Returns the text without what a program wrote, such as a file's name."""
    text = clean_text(text)
    return "" if _NO_ALT_TEXT.fullmatch(text) else _DISCLAIMER.sub("", text)


def read_picture(
    name: str,
    load: Callable[[], bytes],
    options: ReadOptions,
    crop: Box = WHOLE_PAGE,
    turn: Orientation = UPRIGHT,
) -> PictureContent:
    """Calls `load` only if the pixels are needed, or if `name` is a vector picture's."""
    if not (_needs_pixels(options) or name.lower().endswith(EXTENSIONS)):
        return _SKIPPED
    try:
        return _read(load(), crop, turn, options)
    except Exception as error:  # the boundary around a picture: it costs only itself
        cause = error.message if isinstance(error, DocumentError) else describe(error)
        outcome = Outcome.UNDECODABLE if _needs_pixels(options) else Outcome.SKIPPED
        return PictureContent(outcome, f"cannot decode the picture {name}: {cause}")


def _needs_pixels(options: ReadOptions) -> bool:
    return options.ocr != "off" or options.images


def _read(data: bytes, crop: Box, turn: Orientation, options: ReadOptions) -> PictureContent:
    if (vector := read_vector(data)) is None:
        return _raster(data, None, crop, turn, options)
    picture = _raster(data, vector, crop, turn, options) if vector.bitmaps else PictureContent()
    if not (vector.text or picture.outcome):
        error = f"a {vector.type.upper()} drawing holds no text or bitmap, and is not rendered"
        picture = _SKIPPED if options.ocr == "off" else PictureContent(Outcome.UNDECODABLE, error)
    if options.images and (vector.text or not picture.file):
        gzipped = data.startswith(b"\x1f\x8b")
        extension = f"{vector.type.removesuffix('f')}z" if gzipped else vector.type
        picture = picture._replace(file=ImageFile.of(data, extension))
    return picture._replace(text=vector.text)


def _raster(
    data: bytes, vector: VectorImage | None, crop: Box, turn: Orientation, options: ReadOptions
) -> PictureContent:
    if not _needs_pixels(options):
        return _SKIPPED
    from pagemill.formats.pictures import pixels

    if vector:
        image, data = pixels.composite(vector.bitmaps, options.limits), vector.bitmaps[0].data
    else:
        image = pixels.open_image(data, options.limits)
    if pixels.is_icon(image, crop):
        return PictureContent()
    file = pixels.image_file(data, image, crop, turn) if options.images else None
    if options.ocr == "off":
        return PictureContent(Outcome.SKIPPED, file=file)
    encoded = pixels.for_model(data, image, crop, turn, options)
    return PictureContent(Outcome.SKIPPED if encoded else None, image=encoded, file=file)
