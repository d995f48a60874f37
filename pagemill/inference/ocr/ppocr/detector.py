"""Finds lines of text on any ground, at any angle. A whole page would take it seconds."""

from functools import cached_property

import cv2
import numpy as np

from pagemill.inference.ocr.ppocr.runtime import Network, as_planes, bundled
from pagemill.inference.ocr.scans.masks import resized
from pagemill.inference.ocr.scans.records import Pixels

STRIDE = 32  # pixels; the sides of its input are multiples of this
TEXT_PIXEL, TEXT_BOX = 0.3, 0.6  # probabilities: of a pixel in a box, and of the box on average
UNCLIP = 1.6  # the detector is trained to mark a shrunken box; PaddleOCR's ratio restores it


class Detector:
    @cached_property
    def _network(self) -> Network:  # most scans never need it
        return Network(bundled("PP-OCRv6_det_small.onnx"))

    def find(self, grey: Pixels, scale: float) -> list[cv2.typing.RotatedRect]:
        """The lines of text, looked for at `scale` times the picture's size."""
        small = resized(grey, scale)
        padding = [(0, -side % STRIDE) for side in small.shape]
        padded = np.pad(small, padding, constant_values=np.median(small))
        chances = self._network(as_planes(padded[None]))[0, 0]
        marked = (chances > TEXT_PIXEL).astype(np.uint8)
        boxes: list[cv2.typing.RotatedRect] = []
        for outline in cv2.findContours(marked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            (x, y), (width, height), angle = cv2.minAreaRect(outline)
            left, top, across, down = cv2.boundingRect(outline)
            window = np.s_[top : top + down, left : left + across]
            if min(width, height) < 2 or chances[window][marked[window] > 0].mean() < TEXT_BOX:
                continue
            width, height = width + 1, height + 1
            grown = UNCLIP * width * height / (width + height)
            sides = ((width + grown) / scale, (height + grown) / scale)
            boxes.append((((x + 0.5) / scale, (y + 0.5) / scale), sides, angle))
        return boxes
