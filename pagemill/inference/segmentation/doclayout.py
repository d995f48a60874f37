"""PP-DocLayoutV3, the layout model of PaddleOCR-VL's own pipeline, in its makers' ONNX export."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import onnxruntime
import yaml
from PIL import Image

from pagemill.document import Box
from pagemill.errors import PagemillError, describe
from pagemill.formats.pdf.layout_model import Area
from pagemill.layout.geometry import intersection

WEIGHTS, DESCRIPTION = "inference.onnx", "inference.yml"
INPUTS = {"image", "im_shape", "scale_factor"}
SIDE = 800  # pixels; every page is stretched to this square
THRESHOLD = 0.3  # the least score of a box, as in its makers' pipeline
SAME_BOX = 0.6  # intersection over union; the model offers one box under several labels
WHOLE_PAGE = 0.82  # of the page; so large an "image" is the photographed page itself

# Its labels in DocLayNet's terms. Any other is text.
LABELS = {
    "doc_title": "title",
    "paragraph_title": "section-header",
    "figure_title": "caption",
    "footnote": "footnote",
    "vision_footnote": "footnote",
    "header": "page-header",
    "footer": "page-footer",
    "number": "page-number",
    "table": "table",
    "display_formula": "formula",
    "chart": "chart",
    "seal": "seal",
    "image": "picture",
    "header_image": "picture",
    "footer_image": "picture",
}
# The first is read with its paragraph, and the second surrounds entries that have their own boxes.
IGNORED = {"inline_formula", "reference"}


class _Detection(NamedTuple):
    order: float
    area: Area


class DocLayoutV3:
    def __init__(self, name: str) -> None:
        """`name` is a folder or a hub id."""
        folder = _folder(name)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # parallelism comes from the pool
        self._session = onnxruntime.InferenceSession(
            folder / WEIGHTS, options, ["CPUExecutionProvider"]
        )
        self._labels: list[str] = yaml.safe_load((folder / DESCRIPTION).read_bytes())["label_list"]
        inputs = {each.name for each in self._session.get_inputs()}
        if inputs != INPUTS or not set(self._labels) >= IGNORED:
            raise PagemillError(f"{folder} holds another model than PP-DocLayoutV3")

    def find(self, picture: Image.Image, size: tuple[int, int]) -> list[Area]:
        """The areas in reading order. Boxes count in units of `size`."""
        page = Box(0, 0, *size)
        kept: list[_Detection] = []
        for label, score, *corners, order in sorted(self._rows(picture, size), key=lambda r: -r[1]):
            if score <= THRESHOLD or label < 0 or (name := self._labels[int(label)]) in IGNORED:
                continue
            box = intersection(Box(*corners), page)
            if not box.area or (name == "image" and box.area > WHOLE_PAGE * page.area):
                continue
            if not any(_is_same(box, other.area.box) for other in kept):
                kept.append(_Detection(order, Area(box, LABELS.get(name, "text"))))
        return [detection.area for detection in sorted(kept)]

    def _rows(self, picture: Image.Image, size: tuple[int, int]) -> list[list[float]]:
        """For each box: its label's number, score, four edges and place in the reading order."""
        square = cv2.resize(np.asarray(picture), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
        width, height = size
        inputs = {
            "image": square.transpose(2, 0, 1)[None].astype(np.float32) / 255,
            "im_shape": np.array([[SIDE, SIDE]], np.float32),
            "scale_factor": np.array([[SIDE / height, SIDE / width]], np.float32),
        }
        # The other outputs are the number of boxes and their masks.
        (boxes,) = self._session.run([self._session.get_outputs()[0].name], inputs)
        return list(boxes[:, :7].tolist())


def _is_same(one: Box, other: Box) -> bool:
    shared = one.overlap(other)
    return shared > SAME_BOX * (one.area + other.area - shared)


def _folder(name: str) -> Path:
    folder = Path(name).expanduser()
    if not folder.is_dir():
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

        disable_progress_bars()
        try:
            folder = Path(snapshot_download(name, allow_patterns=[WEIGHTS, DESCRIPTION]))
        except Exception as error:
            raise PagemillError(
                "it is no folder here, and neither the hub nor its cache gives it; download it "
                f"elsewhere and name the folder in `layout_model`. {describe(error)}"
            ) from None
    if missing := [file for file in (WEIGHTS, DESCRIPTION) if not (folder / file).is_file()]:
        raise PagemillError(
            f"it has no {missing[0]}; use the files of PaddlePaddle/PP-DocLayoutV3_onnx"
        )
    return folder
