"""Reads image files as documents, and encodes any picture for a model."""

import io
import warnings
import zlib
from typing import BinaryIO

from PIL import ExifTags, Image, UnidentifiedImageError

from pagemill.document import WHOLE_PAGE, Box, Page, Reason, Region
from pagemill.errors import Code, DocumentError
from pagemill.formats.image.view import UPRIGHT, Corners, ImageView, strips
from pagemill.formats.reader import OcrRegion, PartContent, ReadOptions
from pagemill.layout.grey import to_grey

# Pillow would also hand EPS to Ghostscript, which a stranger's file should not get to run.
RASTER_FORMATS = ("PNG", "JPEG", "TIFF", "GIF", "WEBP", "BMP")
ASSUMED_DPI = 96
LARGE_WEBP = 50_000_000  # pixels

_TURNS = {  # by EXIF orientation
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}

warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # its error still applies


class ImageReader:
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        try:
            image = open_image(file, options)
        except UnidentifiedImageError:
            message = "the image's header is damaged or cut short"
            raise DocumentError(Code.DAMAGED, message) from None
        try:
            # Other formats' further frames are animation or previews, not pages.
            self.part_count: int = image.n_frames if image.format == "TIFF" else 1  # type: ignore[attr-defined]
        except (TypeError, EOFError, OSError):
            message = "the TIFF is cut short: its list of pages leads past its end"
            raise DocumentError(Code.TRUNCATED, message) from None
        self._file = file
        self._image: Image.Image | None = image

    def read_part(self, number: int, options: ReadOptions) -> PartContent:
        image = self._image or open_image(self._file, options)
        # A TIFF stays open between its pages. After the last, its pixels would only fill memory.
        self._image = image if number < self.part_count else None
        _limit_pixels(options)
        try:
            image.seek(number - 1)
            width, height = image.size
            decoded = _decoded(image, self._file, options.max_side)
        except Image.DecompressionBombError:
            raise _too_large(options, f"page {number}") from None
        except OSError as error:
            if "truncated" in str(error).lower():
                raise DocumentError(Code.TRUNCATED, "the image is cut short") from None
            raise
        turn = _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1), UPRIGHT)
        width, height = (height, width) if turn[0] else (width, height)
        across, down = (float(dpi) for dpi in image.info.get("dpi", (0, 0)))
        if not (across > 1 and down > 1):
            across = down = ASSUMED_DPI
        stretch = across / down if 1 < across / down < 4 else 1  # a fax's pixels are tall
        sides = width, round(height * stretch)
        page = Page(number, *(round(side * 72 / across, 2) for side in sides))
        if options.ocr == "off":
            unread = OcrRegion(Region(number, WHOLE_PAGE, Reason.SCAN), 0)
            return PartContent(page, ocr_regions=(unread,))
        shown = ImageView(decoded, turn=turn)
        ocr_regions = [
            OcrRegion(Region(number, Box.on_page(corners, *shown.size), Reason.SCAN), 0, png)
            for corners in strips(shown, options.max_side, stretch)
            if (png := _encoded(shown, corners, options, stretch))
        ]
        return PartContent(page, ocr_regions=tuple(ocr_regions))


def open_image(file: BinaryIO, options: ReadOptions) -> Image.Image:
    """Opens an image, and refuses one over `limits.megapixels` before it is decoded."""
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


def encode_for_model(image: Image.Image | ImageView, options: ReadOptions) -> bytes | None:
    """An opaque PNG within the model's size, or None for a blank image."""
    shown = image if isinstance(image, ImageView) else ImageView(image)
    return _encoded(shown, (0, 0, *shown.size), options)


def _encoded(
    shown: ImageView, corners: Corners, options: ReadOptions, stretch: float = 1
) -> bytes | None:
    width, height = corners[2] - corners[0], (corners[3] - corners[1]) * stretch
    scale = min(1, options.max_side / max(width, height))
    image = shown.part(corners, (max(1, round(width * scale)), max(1, round(height * scale))))
    image = to_grey(image) if options.grey else image
    return None if image.getcolors(1) else saved(image, "PNG", compress_type=zlib.Z_RLE)


def saved(image: Image.Image, format: str, **options: int) -> bytes:
    encoded = io.BytesIO()
    image.save(encoded, format, **options)
    return encoded.getvalue()


def _decoded(image: Image.Image, file: BinaryIO, max_side: int) -> Image.Image:
    """Decodes an image, smaller where that saves memory and it would be shrunk anyway."""
    excess = max(1, min(image.size) // max_side)  # a long image is cut rather than shrunk
    size = image.width // excess, image.height // excess
    if image.format == "WEBP" and image.width * image.height > LARGE_WEBP:
        return _large_webp(file, size) or image
    if excess > 1:
        image.draft(None, size)  # only a JPEG can
    image.load()
    return image


def _large_webp(file: BinaryIO, size: tuple[int, int]) -> Image.Image | None:
    """Decodes with OpenCV, which holds one or two copies of the pixels where Pillow holds four."""
    import cv2
    import numpy as np

    file.seek(0)
    pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        return None
    if size != pixels.shape[1::-1]:
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    modes = ("RGBA", "BGRA") if pixels.shape[2] == 4 else ("RGB", "BGR")
    return Image.frombytes(modes[0], size, pixels.data, "raw", modes[1])
