"""Decodes, crops and encodes embedded pictures. It is imported late, as it loads PIL."""

import io
import math
from collections.abc import Sequence

from PIL import Image, ImageDraw, UnidentifiedImageError

from pagemill.config import Limits
from pagemill.document import WHOLE_PAGE, Box
from pagemill.errors import Code, DocumentError, quoted_bytes
from pagemill.formats.image.reader import RASTER_FORMATS, encode_for_model, saved
from pagemill.formats.image.view import ImageView, turned
from pagemill.formats.ooxml.geometry import Orientation
from pagemill.formats.pictures.vector_images import Bitmap
from pagemill.formats.reader import ImageFile, ReadOptions

SMALLEST_SIDE = 12  # pixels; no line of text is legible in less
ICON_SIDE = 48  # pixels; a picture that is no larger either way is an icon
SOLID = 242  # opacity, of 255
PLAIN_SPREAD = 6  # of 255; shades that differ no more are one colour
PLAIN_PIXELS = 30  # for each stored byte, at least, in a picture of one colour
PLAIN_MOST = 20e6  # pixels; a larger one is not worth decoding for that
HEADER_BYTES = 4_000  # with a colour profile
JPEG_QUALITY = 92  # for a photograph that is kept cropped
_WEB_TYPES = {"PNG": "png", "JPEG": "jpg", "MPO": "jpg", "GIF": "gif", "WEBP": "webp"}


def open_image(data: bytes, limits: Limits) -> Image.Image:
    """Opens a picture by its header, and checks its size without decoding it."""
    try:
        image = Image.open(io.BytesIO(data), formats=(*RASTER_FORMATS, "DIB"))
    except UnidentifiedImageError:
        message = f"it is of no type that can be read, and begins with {quoted_bytes(data[:8])}"
        raise DocumentError(Code.DAMAGED, message) from None
    except Image.DecompressionBombError:
        message = "it has more pixels than `limits.megapixels` can allow"
        raise DocumentError(Code.TOO_LARGE, message) from None
    _check_size(image.size, limits)
    return image


def _check_size(size: tuple[int, int], limits: Limits) -> None:
    if size[0] * size[1] > limits.megapixels * 1e6:
        message = f"it has {size[0]} by {size[1]} pixels, over {limits.megapixels} million"
        raise DocumentError(Code.TOO_LARGE, f"{message} (limits.megapixels)")


def composite(bitmaps: Sequence[Bitmap], limits: Limits) -> Image.Image:
    """Pastes a metafile's bitmaps into one image: programs cut a large one into strips."""
    placed = [(open_image(data, limits), frame) for data, frame in bitmaps]
    largest, frame = max(placed, key=lambda pair: pair[0].width * pair[0].height)
    if len(placed) == 1 or not frame.area:
        return largest
    whole = Box.around(frame for _, frame in placed)
    across, down = largest.width / frame.width, largest.height / frame.height
    size = round(whole.width * across), round(whole.height * down)
    _check_size(size, limits)
    canvas = Image.new("RGB", size, "white")
    for image, frame in placed:
        size = max(1, round(frame.width * across)), max(1, round(frame.height * down))
        corner = round((frame.x0 - whole.x0) * across), round((frame.y0 - whole.y0) * down)
        piece = image.convert("RGBA").resize(size)
        canvas.paste(piece, corner, piece)
    return canvas


def is_icon(image: Image.Image, crop: Box) -> bool:
    sides = image.width * crop.width, image.height * crop.height
    return min(sides) < SMALLEST_SIDE or max(sides) <= ICON_SIDE


def is_opaque(data: bytes, limits: Limits) -> bool:
    image = open_image(data, limits)
    if not image.has_transparency_data:
        return True
    alpha = (image if "A" in image.getbands() else image.convert("RGBA")).getchannel("A")
    return not any(alpha.histogram()[:SOLID])


def plain_colour(data: bytes, stored: int, limits: Limits) -> tuple[float, float, float] | None:
    """Returns a picture's colour if it has only one. A dense file is not even decoded."""
    image = open_image(data, limits)
    pixels = image.width * image.height
    if stored > HEADER_BYTES + pixels / PLAIN_PIXELS or pixels > PLAIN_MOST:
        return None
    counts = image.convert("RGB").histogram()
    shades = [[n for n in range(256) if counts[256 * band + n]] for band in range(3)]
    if any(each[-1] - each[0] > PLAIN_SPREAD for each in shades):
        return None
    red, green, blue = ((each[0] + each[-1]) / 2 / 255 for each in shades)
    return red, green, blue


def painted_out(data: bytes, parts: Sequence[Box], limits: Limits) -> bytes:
    """Returns a PNG that is white in these parts, which are fractions of the picture."""
    image = open_image(data, limits)
    if image.mode not in ("L", "RGB") or image.has_transparency_data:
        image = image.convert("RGBA")
    pen, (width, height) = ImageDraw.Draw(image), image.size
    for x0, y0, x1, y1 in parts:
        pen.rectangle((x0 * width, y0 * height, x1 * width, y1 * height), fill="white")
    return saved(image, "PNG", compress_level=1)


def _as_shown(image: Image.Image, crop: Box, turn: Orientation) -> Image.Image:
    """Crops and turns an image. One that needs neither is returned itself, still not decoded."""
    if crop != WHOLE_PAGE:
        width, height = image.size
        image = image.crop((crop.x0 * width, crop.y0 * height, crop.x1 * width, crop.y1 * height))
    return turned(image, turn)


def for_model(
    data: bytes, image: Image.Image, crop: Box, turn: Orientation, options: ReadOptions
) -> bytes | None:
    """Encodes a picture for OCR, or returns None if it is blank."""
    excess = max(image.width * crop.width, image.height * crop.height) / options.max_side
    if excess >= 2 and image.format == "JPEG":  # it decodes at half its size in a third of the time
        image = open_image(data, options.limits)
        image.draft(None, (math.ceil(image.width / excess), math.ceil(image.height / excess)))
    as_stored = crop == WHOLE_PAGE and not any(turn)
    plain = image.mode in ("L", "RGB") and not image.info.keys() & {"transparency", "exif"}
    if not (as_stored and image.format == "PNG" and plain and excess <= 1):
        return encode_for_model(ImageView(image, crop, turn), options)
    # Encoding it again would cost more than all else. Counting its colours checks that it decodes.
    return None if image.getcolors(1) else data


def image_file(data: bytes, image: Image.Image, crop: Box, turn: Orientation) -> ImageFile:
    """Returns the file to keep: the stored bytes, unless they show more than the document."""
    type, shown = _WEB_TYPES.get(image.format or ""), _as_shown(image, crop, turn)
    if type and shown is image:
        return ImageFile.of(data, type)
    if type == "jpg":
        return ImageFile.of(saved(shown, "JPEG", quality=JPEG_QUALITY), "jpg")
    writable = shown.mode in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")
    return ImageFile.of(saved(shown if writable else shown.convert("RGB"), "PNG"), "png")
