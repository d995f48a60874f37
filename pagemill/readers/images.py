"""Image files as documents, and any picture as a model takes it."""

import io
import warnings
import zlib
from typing import BinaryIO, cast

from PIL import Image, ImageChops, ImageOps, UnidentifiedImageError

from pagemill.document import WHOLE_PAGE, Box, Page, Reason, Region
from pagemill.errors import Code, DocumentError
from pagemill.readers.content import Hole, PageContent, ReadOptions
from pagemill.readers.strips import strips

# Pillow would also hand EPS to Ghostscript, which a stranger's file should not get to run.
RASTER_FORMATS = ("PNG", "JPEG", "TIFF", "GIF", "WEBP", "BMP")
ASSUMED_DPI = 96
LIGHT_INK = 200  # of 255: above it, what is drawn on a transparent ground needs a dark one
MID_GREY = (140, 140, 140)  # a ground that both white and black ink show on

warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # its error still applies


class ImageReader:
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        try:
            self._image = open_image(file, options)
        except UnidentifiedImageError:
            message = "the image's header is damaged or cut short"
            raise DocumentError(Code.DAMAGED, message) from None
        try:
            # Other formats' further frames are animation or previews, not pages.
            self.page_count: int = self._image.n_frames if self._image.format == "TIFF" else 1  # type: ignore[attr-defined]
        except (TypeError, EOFError, OSError):
            message = "the TIFF is cut short: its list of pages leads past its end"
            raise DocumentError(Code.TRUNCATED, message) from None

    def read_page(self, number: int, options: ReadOptions) -> PageContent:
        _limit_pixels(options)
        try:
            self._image.seek(number - 1)
            upright = ImageOps.exif_transpose(self._image)
        except Image.DecompressionBombError:
            raise _too_large(options, f"page {number}") from None
        except OSError as error:
            if "truncated" in str(error).lower():
                raise DocumentError(Code.TRUNCATED, "the image is cut short") from None
            raise
        across, down = (float(dpi) for dpi in self._image.info.get("dpi", (0, 0)))
        if not (across > 1 and down > 1):
            across = down = ASSUMED_DPI
        if 1 < across / down < 4:  # a fax's pixels are twice as tall as wide
            upright = upright.resize((upright.width, round(upright.height * across / down)))
        page = Page(number, *(round(side * 72 / across, 2) for side in upright.size))
        if options.ocr == "off":
            return PageContent(page, holes=(Hole(Region(number, WHOLE_PAGE, Reason.SCAN), 0),))
        opaque = _opaque(upright)
        holes = [
            Hole(Region(number, Box.on_page(corners, *opaque.size), Reason.SCAN), 0, image)
            for corners in strips(opaque, options.max_side)
            if (image := encode_for_model(opaque.crop(corners), options))
        ]
        return PageContent(page, holes=tuple(holes))


def open_image(file: BinaryIO, options: ReadOptions) -> Image.Image:
    """Refuses one over `limits.megapixels` before it is decoded."""
    _limit_pixels(options)
    try:
        return Image.open(file, formats=RASTER_FORMATS)
    except Image.DecompressionBombError:
        raise _too_large(options, "the image") from None


def _limit_pixels(options: ReadOptions) -> None:
    Image.MAX_IMAGE_PIXELS = options.limits.megapixels * 500_000  # Pillow refuses twice this


def _too_large(options: ReadOptions, what: str) -> DocumentError:
    message = f"{what} has more than {options.limits.megapixels} megapixels (limits.megapixels)"
    return DocumentError(Code.TOO_LARGE, message)


def encode_for_model(image: Image.Image, options: ReadOptions) -> bytes | None:
    """An opaque PNG within the model's size, or None for a blank image."""
    image = _opaque(image)
    first, *others = bands = image.split()
    if all(low == high for low, high in (band.getextrema() for band in bands)):
        return None
    if not any(ImageChops.difference(first, other).getbbox() for other in others):
        image = first  # most scans are grey, and one band takes a third of the time
    image.thumbnail((options.max_side, options.max_side), Image.Resampling.LANCZOS)
    encoded = io.BytesIO()
    image.save(encoded, "PNG", compress_type=zlib.Z_RLE)
    return encoded.getvalue()


def _opaque(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16 bits a pixel, which `convert` would clip to white
        image = image.convert("I")
        brightest = max(255, cast(int, image.getextrema()[1]))
        return image.point(lambda value: value * (255 / brightest) + 0.5).convert("L")
    if not image.has_transparency_data:
        return image.convert("L" if image.mode in ("1", "L") else "RGB")
    image = image.convert("RGBA")
    ink = image.convert("L").histogram(mask=image.getchannel("A"))
    light, dark = sum(ink[LIGHT_INK:]), sum(ink[:LIGHT_INK])
    ground = "white" if dark >= light else (MID_GREY if dark else "black")
    return Image.alpha_composite(Image.new("RGBA", image.size, ground), image).convert("RGB")
