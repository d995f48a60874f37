"""PaddleOCR's line detector and recognizer, run from the ONNX files in RapidOCR's wheel."""

import os
import runpy
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from importlib.metadata import distribution
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from pagemill.inference.ocr.scans.morphology import Pixels, resized, true_runs
from pagemill.inference.ocr.scans.text_lines import Letter, LineImage, LineReading

FLOAT = 1  # ONNX's number for float32
NEGLIGIBLE = 1e-15  # a weight; the product of two smaller ones may be denormal too

STRIDE = 32  # pixels; the sides of its input are multiples of this
TEXT_PIXEL, TEXT_BOX = 0.3, 0.6  # probabilities: of a pixel in a box, and of the box on average
UNCLIP = 1.6  # the detector is trained to mark a shrunken box; PaddleOCR's ratio restores it

ROW_STRIDE = 16  # pixels down a line that end as one feature

# Pixels. The network is exported for lines of 48, but reads plain print at a third of the cost.
QUICK, CAREFUL = 24, 32
FRAME = 8  # pixels across a line that end as one score for each character
PER_GLYPH = 2.0  # frames: narrow type gets more than its width, wide type fewer
NARROWEST, WIDEST = 1.1, 2.0  # of a line's true shape
CROWDED = 0.7  # letters a frame; the network needs spare frames, or it drops doubled letters
UNSURE = 0.97  # the legibility below which a line is read again, with care
UNSURE_CJK = 0.9  # the confidence below which a CJK character has its line read again
SPARSE = 0.45  # letters a frame, for a second reading
BATCH = 80  # frames; a table's short cells, read one by one, cost twice as much
FIRST_CJK = "\u2e80"  # nine tenths of the alphabet lie from here on
PLAIN = 15.0  # logit; where a Chinese character stands, no other one scores as much

Place = cv2.typing.RotatedRect  # of a line: its middle, its sides and its angle


def bundled(name: str) -> Any:
    """Returns the `ModelProto` of one of RapidOCR's networks, with negligible weights set to zero.

    A tenth of the detector's weights are denormal numbers, which triple its time on Intel's CPUs.
    ONNX Runtime's option for them reaches only the thread that opens the process's first session.
    """
    # The schema alone: `import onnx` takes over a second, which is a third of a page.
    schema = runpy.run_path(str(distribution("onnx").locate_file("onnx/onnx_ml_pb2.py")))
    file = Path(str(distribution("rapidocr").locate_file(f"rapidocr/models/{name}")))
    model = schema["ModelProto"].FromString(file.read_bytes())
    for tensor in model.graph.initializer:
        if tensor.data_type == FLOAT:
            weights = np.frombuffer(tensor.raw_data, "<f4")
            if (negligible := np.abs(weights) < NEGLIGIBLE).any():
                tensor.raw_data = np.where(negligible, 0, weights).tobytes()
    return model


def as_planes(greys: Pixels) -> Pixels:
    """Converts grey pictures of one size to the normalized RGB that both networks take."""
    return np.repeat((greys.astype(np.float32) / 127.5 - 1)[:, None], 3, axis=1)


class Network:
    """An ONNX network with one input and one output, run on one core."""

    def __init__(self, model: bytes) -> None:
        # ONNX Runtime reports to Microsoft unless this is set before it loads.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # One core a region: parallelism comes from the pool, and sums stay in one order.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # it plans for each shape, and few lines share one
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, given: Pixels) -> Any:
        return self._session.run(None, {self._input: given})[0]


class Detector:
    """Finds lines of text on any background, at any angle. A whole page takes it seconds."""

    @cached_property
    def _network(self) -> Network:  # most scans never need it
        return Network(bundled("PP-OCRv6_det_small.onnx").SerializeToString())

    def find(self, grey: Pixels, scale: float) -> list[Place]:
        """Returns the lines of text, looked for at `scale` times the picture's size."""
        small = resized(grey, scale)
        padding = [(0, -side % STRIDE) for side in small.shape]
        padded = np.pad(small, padding, constant_values=np.median(small))
        probabilities = self._network(as_planes(padded[None]))[0, 0]
        marked = (probabilities > TEXT_PIXEL).astype(np.uint8)
        boxes: list[Place] = []
        for outline in cv2.findContours(marked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            (x, y), (width, height), angle = cv2.minAreaRect(outline)
            left, top, across, down = cv2.boundingRect(outline)
            window = np.s_[top : top + down, left : left + across]
            inside = probabilities[window][marked[window] > 0]
            if min(width, height) < 2 or inside.mean() < TEXT_BOX:
                continue
            width, height = width + 1, height + 1
            grown = UNCLIP * width * height / (width + height)
            sides = ((width + grown) / scale, (height + grown) / scale)
            boxes.append((((x + 0.5) / scale, (y + 0.5) / scale), sides, angle))
        return boxes


class RecognizerGraph:
    """Splits the recognizer into a body, which gives features, and a head, which scores."""

    def __init__(self) -> None:
        self._model = bundled("PP-OCRv6_rec_small.onnx")
        del self._model.graph.value_info[:]
        (listed,) = (pair.value for pair in self._model.metadata_props if pair.key == "character")
        self.alphabet = ["", *listed.removesuffix("\n").split("\n"), " "]

    def body(self, height: int) -> Network:
        """Returns the network from a line of this height to frames of features."""
        model = type(self._model)()
        model.CopyFrom(self._model)
        graph = model.graph
        graph.input[0].type.tensor_type.shape.dim[2].dim_value = height
        (pooling,) = (node for node in graph.node if node.op_type == "AveragePool")
        for attribute in pooling.attribute:
            if attribute.name in ("kernel_shape", "strides"):
                attribute.ints[0] = -(-height // ROW_STRIDE)
        del graph.output[:]
        graph.output.add(name=graph.node[-4].input[0])
        del graph.node[-4:]  # MatMul, Add, Identity and Softmax: the head
        return Network(model.SerializeToString())

    def head(self, characters: list[int]) -> Network:
        """Returns the network from frames to the logits of these characters of the alphabet."""
        whole = self._model
        model = type(whole)(ir_version=whole.ir_version, opset_import=whole.opset_import)
        product, total = whole.graph.node[-4:-2]
        model.graph.node.extend([product, total])
        model.graph.input.add(name=product.input[0]).type.tensor_type.elem_type = FLOAT
        model.graph.output.add(name=total.output[0])
        for tensor in whole.graph.initializer:
            if tensor.name in (product.input[1], total.input[1]):
                weights = np.frombuffer(tensor.raw_data, "<f4").reshape(tensor.dims)
                kept = weights.take(characters, axis=-1)
                model.graph.initializer.add(
                    name=tensor.name, data_type=FLOAT, dims=kept.shape, raw_data=kept.tobytes()
                )
        return Network(model.SerializeToString())


class Recognizer:
    """Reads lines of Latin, Greek, Chinese and Japanese print. Its cost is the lines' area."""

    def __init__(self) -> None:
        graph = RecognizerGraph()
        self._alphabet = graph.alphabet
        self._is_cjk = np.array([character >= FIRST_CJK for character in graph.alphabet])
        self._common = np.flatnonzero(~self._is_cjk)
        self._bodies = {height: graph.body(height) for height in (QUICK, CAREFUL)}
        self._common_head = graph.head(self._common.tolist())
        self._whole_head = graph.head(list(range(len(graph.alphabet))))

    def read(self, lines: Sequence[LineImage]) -> list[LineReading]:
        widths = [_frames_for(line, QUICK) for line in lines]
        readings = self._read_in(lines, widths, QUICK)
        again = {
            index: max(_frames_for(reading.line, CAREFUL), round(len(reading.letters) / SPARSE))
            for index, reading in enumerate(readings)
            if _needs_care(reading, widths[index])
        }
        careful = self._read_in([lines[index] for index in again], [*again.values()], CAREFUL)
        for index, reading in zip(again, careful, strict=True):
            readings[index] = reading
        return readings

    def _read_in(
        self, lines: Sequence[LineImage], widths: list[int], height: int
    ) -> list[LineReading]:
        """Reads lines in batches of one width: padding would cost what batching saves."""
        by_width: defaultdict[int, list[int]] = defaultdict(list)
        for index, frames in enumerate(widths):
            by_width[frames].append(index)
        readings = {}
        for frames, indices in by_width.items():
            step = max(1, BATCH // frames)
            for batch in (indices[start : start + step] for start in range(0, len(indices), step)):
                images = [_fitted(lines[index].image, frames, height) for index in batch]
                found = self._bodies[height](as_planes(np.stack(images)))
                for index, features in zip(batch, found, strict=True):
                    readings[index] = self._decode(lines[index], features)
        return [readings[index] for index in range(len(lines))]

    def _decode(self, line: LineImage, features: Pixels) -> LineReading:
        logits, best = self._scores(features)
        frame = line.image.shape[1] / len(best)
        starts = np.flatnonzero(np.diff(best, prepend=-1)).tolist()
        probabilities = np.zeros(len(best))
        written = logits[best > 0]  # the others are blanks
        totals = np.exp(written - written.max(axis=1, keepdims=True)).sum(axis=1)
        probabilities[best > 0] = 1 / totals
        surest = np.maximum.reduceat(probabilities, starts).tolist()
        letters = [
            Letter(self._alphabet[best[start]], (start + end) / 2 * frame, chance)
            for (start, end), chance in zip(pairwise([*starts, len(best)]), surest, strict=True)
            if best[start]
        ]
        return LineReading(line, tuple(letters))

    def _scores(self, features: Pixels) -> tuple[Pixels, Pixels]:
        """Returns the logits and the best character of each frame. Chinese is a fifth of a line's
        cost, so it is scored only on a line whose unsure frames show some."""
        logits = self._common_head(features)
        unsure = features[logits.max(axis=1) < PLAIN]
        if len(unsure) and self._is_cjk[self._whole_head(unsure).argmax(axis=1)].any():
            logits = self._whole_head(features)
            return logits, logits.argmax(axis=1)
        return logits, self._common[logits.argmax(axis=1)]


def _needs_care(reading: LineReading, frames: int) -> bool:
    return (
        len(reading.letters) > CROWDED * frames
        or reading.legibility < UNSURE
        or any(text >= FIRST_CJK and chance < UNSURE_CJK for text, _, chance in reading.letters)
    )


def _frames_for(line: LineImage, height: int) -> int:
    glyphs = len(true_runs(line.columns))
    natural = line.image.shape[1] * height / len(line.image) / FRAME
    return max(2, round(min(max(glyphs * PER_GLYPH, natural * NARROWEST), natural * WIDEST)))


def _fitted(image: Pixels, frames: int, height: int) -> Pixels:
    how = cv2.INTER_AREA if len(image) > height else cv2.INTER_CUBIC
    return cv2.resize(image, (frames * FRAME, height), interpolation=how)
