"""RapidOCR: PaddleOCR's small ONNX models on the CPU. They ship in its wheel, so no download."""

import asyncio
import io
import os
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

from pagemill.document import Block, Box, Kind, PageBox, clean_text
from pagemill.models.model import Model

if TYPE_CHECKING:
    from PIL import Image

MAX_SIDE = 2000  # pixels; RapidOCR shrinks anything larger
DETECTION_SIDE = 1280  # pixels; lines are found at this size and read at the full one
SURE_SCORE = 0.8  # below it on average, the image may be upside down
KEPT_SCORE = 0.5  # below it, a line is noise
LINE_GAP = 0.8  # line heights between two lines of one paragraph
WRAPPED_LINE = 12  # line heights; a shorter line ended by itself and is not continued


class TextLine(NamedTuple):
    text: str
    box: Box  # pixels
    score: float


class RapidOcrEngine:
    def __init__(self) -> None:
        # ONNX Runtime reports to Microsoft unless this is set before it loads.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
        from rapidocr import RapidOCR

        self._ocr = RapidOCR(
            params={
                "Global.log_level": "critical",
                "Global.max_side_len": MAX_SIDE,
                "Global.text_score": 0.0,
                "Global.use_cls": False,  # it turns long upright lines over, into nonsense
                "Det.limit_type": "max",
                "Det.limit_side_len": DETECTION_SIDE,
                "Rec.rec_batch_num": 1,  # a batch pads its lines to the longest
                # One core a region: parallelism comes from the pool, and sums stay in one order.
                "EngineConfig.onnxruntime.intra_op_num_threads": 1,
                "EngineConfig.onnxruntime.inter_op_num_threads": 1,
            }
        )

    async def recognize(self, image: bytes) -> list[Block]:
        return await asyncio.to_thread(self._read, image)

    def _read(self, image: bytes) -> list[Block]:
        from PIL import Image

        picture = Image.open(io.BytesIO(image)).convert("RGB")
        lines, turned = self._lines(picture), False
        if lines and _sureness(lines) < SURE_SCORE:
            other = self._lines(picture.rotate(180))
            if other and _sureness(other) > _sureness(lines):
                lines, turned = other, True
        lines = [line for line in lines if line.score >= KEPT_SCORE and line.text]
        return [
            _block(paragraph, picture.size, turned=turned) for paragraph in to_paragraphs(lines)
        ]

    def _lines(self, picture: "Image.Image") -> list[TextLine]:
        result: Any = self._ocr(picture)
        if not getattr(result, "txts", None):
            return []
        return [
            TextLine(clean_text(text), Box(*quad.min(0).tolist(), *quad.max(0).tolist()), score)
            for text, quad, score in zip(result.txts, result.boxes, result.scores, strict=True)
        ]


def _sureness(lines: list[TextLine]) -> float:
    return fmean([line.score for line in lines], [line.box.area + 1 for line in lines])


def to_paragraphs(lines: list[TextLine]) -> list[list[TextLine]]:
    """`lines` come from top to bottom; each joins the paragraph just above it, if there is one."""
    paragraphs: list[list[TextLine]] = []
    for line in lines:
        above = next((lines for lines in reversed(paragraphs) if _follows(line, lines[-1])), None)
        if above is None:
            paragraphs.append([line])
        else:
            above.append(line)
    return paragraphs


def _block(lines: list[TextLine], size: tuple[int, int], *, turned: bool) -> Block:
    box = Box.on_page(Box.around(line.box for line in lines), *size)
    if turned:
        box = Box(1 - box.x1, 1 - box.y1, 1 - box.x0, 1 - box.y0)
    text = " ".join(line.text for line in lines)
    confidence = round(_sureness(lines), 3)
    return Block(Kind.PARAGRAPH, text, (PageBox(1, box),), confidence=confidence)


def _follows(line: TextLine, last: TextLine) -> bool:
    unit = min(line.box.height, last.box.height)
    return (
        last.box.width >= WRAPPED_LINE * unit
        and -unit / 2 < line.box.y0 - last.box.y1 < LINE_GAP * unit
        and line.box.x0 < last.box.x1
        and last.box.x0 < line.box.x1
    )


MODEL = Model(load=RapidOcrEngine, gpu=False, slots=2, dpi=170, max_side=MAX_SIDE)
