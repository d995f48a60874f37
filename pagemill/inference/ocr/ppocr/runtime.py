"""ONNX Runtime, set up for one core."""

import os
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import numpy as np

from pagemill.inference.ocr.scans.records import Pixels


def bundled(name: str) -> bytes:
    return Path(str(distribution("rapidocr").locate_file(f"rapidocr/models/{name}"))).read_bytes()


def as_planes(greys: Pixels) -> Pixels:
    """Pictures of one size, as both networks take them."""
    return np.repeat((greys.astype(np.float32) / 127.5 - 1)[:, None], 3, axis=1)


class Network:
    """One with a single input and a single output."""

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

    def __call__(self, given: Pixels) -> Any:
        return self._session.run(None, {self._input: given})[0]
