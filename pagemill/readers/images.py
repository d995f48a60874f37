"""Image files as documents, and any picture as a model takes it."""

import io
import warnings
from typing import BinaryIO

from PIL import Image, ImageOps, UnidentifiedImageError

from pagemill.document import WHOLE_PAGE, Page, Reason, Region
from pagemill.errors import Code, DocumentError
from pagemill.readers.content import Hole, PageContent, ReadOptions

# Pillow would also hand EPS to Ghostscript, which a stranger's file should not get to run.
RASTER_FORMATS = ("PNG", "JPEG", "TIFF", "GIF", "WEBP", "BMP")
ASSUMED_DPI = 96
LIGHT_INK = 200  # of 255: above it, what is drawn on a transparent ground needs a dark one

warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # its error still applies


class ImageReader:
    def __init__(self, file: BinaryIO) -> None:
        try:
            self._image = Image.open(file, formats=RASTER_FORMATS)
        except UnidentifiedImageError:
            message = "the image's header is damaged or cut short"
            raise DocumentError(Code.DAMAGED, message) from None
        except Image.DecompressionBombError as error:
            raise DocumentError(Code.TOO_LARGE, str(error)) from None
        # Other formats' further frames are animation or previews, not pages.
        self.page_count: int = self._image.n_frames if self._image.format == "TIFF" else 1  # type: ignore[attr-defined]

    def read_page(self, number: int, options: ReadOptions) -> PageContent:
        self._image.seek(number - 1)
        try:
            upright = ImageOps.exif_transpose(self._image)
        except OSError as error:
            if "truncated" in str(error).lower():
                raise DocumentError(Code.TRUNCATED, "the image is cut short") from None
            raise
        dpi = float(self._image.info.get("dpi", (0,))[0])
        points = 72 / (dpi if dpi > 1 else ASSUMED_DPI)
        page = Page(number, round(upright.width * points, 2), round(upright.height * points, 2))
        region = Region(number, WHOLE_PAGE, Reason.SCAN)
        if options.ocr == "off":
            return PageContent(page, holes=(Hole(region, 0),))
        image = encode_for_model(upright, options)
        return PageContent(page, holes=(Hole(region, 0, image),) if image else ())


def encode_for_model(image: Image.Image, options: ReadOptions) -> bytes | None:
    """An opaque PNG within the model's size, or None for a blank image."""
    image = _opaque(image)
    if all(low == high for low, high in (band.getextrema() for band in image.split())):
        return None
    image.thumbnail((options.max_side, options.max_side), Image.Resampling.LANCZOS)
    encoded = io.BytesIO()
    image.save(encoded, "PNG", compress_level=1)
    return encoded.getvalue()


def _opaque(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16 bits a pixel, which `convert` would clip to white
        return image.convert("I").point(lambda value: value / 256).convert("L")
    if not image.has_transparency_data:
        return image.convert("L" if image.mode in ("1", "L") else "RGB")
    image = image.convert("RGBA")
    ink = image.convert("L").histogram(mask=image.getchannel("A"))
    ground = "white" if any(ink[:LIGHT_INK]) else "black"
    return Image.alpha_composite(Image.new("RGBA", image.size, ground), image).convert("RGB")
