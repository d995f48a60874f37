"""RapidOCR: PaddleOCR's small ONNX models on the CPU. They ship in its wheel, so no download."""

import asyncio
import io
import os
from statistics import fmean
from typing import NamedTuple

from pagemill.document import Block, Box, Kind, PageBox, clean_text
from pagemill.models.model import Model

MAX_SIDE = 2000  # pixels; RapidOCR shrinks anything larger
DETECTION_SIDE = 320  # pixels; its default enlarges every icon to 736 for no gain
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
                "Det.limit_side_len": DETECTION_SIDE,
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
        result = self._ocr(picture)
        if not getattr(result, "txts", None):
            return []
        lines = [
            TextLine(text, Box(*quad.min(axis=0).tolist(), *quad.max(axis=0).tolist()), score)
            for text, quad, score in zip(result.txts, result.boxes, result.scores, strict=True)
        ]
        return to_paragraphs(lines, *picture.size)


def to_paragraphs(lines: list[TextLine], width: int, height: int) -> list[Block]:
    """`lines` come from top to bottom; each joins the paragraph just above it, if there is one."""
    paragraphs: list[list[TextLine]] = []
    for line in lines:
        above = next((lines for lines in reversed(paragraphs) if _follows(line, lines[-1])), None)
        if above is None:
            paragraphs.append([line])
        else:
            above.append(line)
    return [
        Block(
            Kind.PARAGRAPH,
            clean_text(" ".join(line.text for line in lines)),
            (PageBox(1, Box.on_page(Box.around(line.box for line in lines), width, height)),),
            confidence=round(fmean(line.score for line in lines), 3),
        )
        for lines in paragraphs
    ]


def _follows(line: TextLine, last: TextLine) -> bool:
    unit = min(line.box.height, last.box.height)
    return (
        last.box.width >= WRAPPED_LINE * unit
        and -unit / 2 < line.box.y0 - last.box.y1 < LINE_GAP * unit
        and line.box.x0 < last.box.x1
        and last.box.x0 < line.box.x1
    )


MODEL = Model(load=RapidOcrEngine, gpu=False, slots=1, dpi=170, max_side=MAX_SIDE)
