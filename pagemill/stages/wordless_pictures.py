"""Keeps the pictures that hold no text out of a vision-language model's queue."""

import hashlib
import io

from msgspec.structs import replace

from pagemill.config import Config
from pagemill.document import Outcome, Reason
from pagemill.formats.reader import OcrRegion, PartContent
from pagemill.inference.vlm.models import ADAPTERS

DESCRIBE_PICTURES = ("chandra",)
REMEMBERED = 2048  # pictures, for logos and backgrounds that repeat


def wants_only_text(config: Config) -> bool:
    """A CPU model, also in a cascade, looks for the text by itself."""
    reads_all = config.ocr != "auto" or config.cascade or config.model in DESCRIBE_PICTURES
    return config.model in ADAPTERS and not reads_all


class WordlessPictures:
    def __init__(self) -> None:
        from pagemill.inference.ocr.ppocr import Detector  # late: it needs NumPy and OpenCV

        self._detector = Detector()
        self._known: dict[bytes, bool] = {}

    def marked_in(self, part: PartContent) -> PartContent:
        """The part, in which each picture with no text is `empty` and has no image to send."""
        return replace(part, ocr_regions=tuple(map(self._marked, part.ocr_regions)))

    def _marked(self, ocr: OcrRegion) -> OcrRegion:
        is_picture = ocr.region.reason is Reason.PICTURE and not ocr.blocks
        if not (is_picture and ocr.image) or self._may_hold_text(ocr.image):
            return ocr
        return replace(ocr, region=replace(ocr.region, outcome=Outcome.EMPTY), image=None)

    def _may_hold_text(self, png: bytes) -> bool:
        import numpy as np
        from PIL import Image

        from pagemill.inference.ocr.scans.text_areas import may_hold_text
        from pagemill.layout.grey import to_grey

        if (key := hashlib.sha256(png).digest()) not in self._known:
            if len(self._known) >= REMEMBERED:
                self._known.clear()
            grey = np.asarray(to_grey(Image.open(io.BytesIO(png))))
            self._known[key] = may_hold_text(grey, self._detector)
        return self._known[key]
