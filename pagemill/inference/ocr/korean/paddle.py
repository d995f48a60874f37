"""PaddleOCR's Korean PP-OCRv5 recognizer in ONNX, from the hub or a folder."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import yaml

from pagemill.errors import UsageError, describe
from pagemill.inference.ocr.ppocr import Network, as_planes
from pagemill.inference.ocr.scans.text_lines import Letter, LineImage, LineReading

DESCRIPTION = "inference.yml"
HEIGHT, LEAST_WIDTH = 48, 320  # pixels, as it was trained
PADDING = 128  # the grey that PaddleOCR pads a short line with


class PaddleRecognizer:
    """Runs a PP-OCR recognizer as it was exported, whatever its version and alphabet."""

    def __init__(self, name: str) -> None:
        folder = _folder(name)
        weights = sorted(folder.glob("*.onnx"))
        if len(weights) != 1:
            raise UsageError(f"the recognizer {name} needs one .onnx file, and has {len(weights)}")
        self._network = Network(weights[0].read_bytes())
        self._alphabet = ["", *_characters(name, folder, self._network), " "]
        scored = self._network(as_planes(np.zeros((1, HEIGHT, LEAST_WIDTH), np.uint8))).shape[-1]
        if scored != len(self._alphabet):
            raise UsageError(f"the characters of the recognizer {name} are not its network's")

    def read(self, lines: Sequence[LineImage]) -> list[LineReading]:
        return [self._read(line) for line in lines]

    def _read(self, line: LineImage) -> LineReading:
        width = max(1, round(line.length * HEIGHT))
        image = np.full((HEIGHT, max(width, LEAST_WIDTH)), PADDING, np.uint8)
        image[:, :width] = cv2.resize(line.image, (width, HEIGHT))
        scores = self._network(as_planes(image[None]))[0]
        best, frame = scores.argmax(axis=1), image.shape[1] / len(scores) * len(line.image) / HEIGHT
        starts = np.flatnonzero(np.diff(best, prepend=-1)).tolist()
        letters = [
            Letter(self._alphabet[best[a]], (a + b) / 2 * frame, float(scores[a:b].max()))
            for a, b in pairwise([*starts, len(best)])
            if best[a]
        ]
        return LineReading(line, tuple(letters))


def _folder(name: str) -> Path:
    """Asks the hub only for what its cache on this machine lacks."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        files = [
            cached
            if isinstance(cached := try_to_load_from_cache(name, file), str)
            else hf_hub_download(name, file)
            for file in (DESCRIPTION, "inference.onnx")
        ]
    except (OSError, ValueError) as error:
        raise UsageError(
            f"the recognizer {name} is no folder, and the hub did not give it: {describe(error)}"
        ) from None
    return Path(files[-1]).parent


def _characters(name: str, folder: Path, network: Network) -> list[str]:
    """PaddleOCR lists them beside the network, and RapidOCR inside it."""
    if listed := network.metadata.get("character"):
        return listed.removesuffix("\n").split("\n")
    try:
        described = yaml.load((folder / DESCRIPTION).read_bytes(), yaml.BaseLoader)  # all strings
        return list(described["PostProcess"]["character_dict"])
    except (OSError, yaml.YAMLError, KeyError, TypeError):
        raise UsageError(
            f"the recognizer {name} has no {DESCRIPTION} with its characters"
        ) from None
