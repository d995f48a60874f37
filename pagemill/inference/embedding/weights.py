"""Reads a safetensors file by memory mapping.

A multilingual vocabulary is most of a model's weights. So only the rows that texts use are read,
and the processes of a machine share them.
"""

import re
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_TASK_PREFIX = re.compile(r"^(?:bert|roberta|model)\.")
_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}  # NumPy has no bfloat16


class Weights:
    def __init__(self, path: Path) -> None:
        data = np.asarray(np.memmap(path, np.uint8, "r"))
        start = 8 + int.from_bytes(data[:8].tobytes(), "little")
        self._arrays: dict[str, NDArray[Any]] = {}
        for name, entry in msgspec.json.decode(data[8:start].data).items():
            if kind := _TYPES.get(entry.get("dtype")):
                first, end = entry["data_offsets"]
                array = data[start + first : start + end].view(kind).reshape(entry["shape"])
                self._arrays[_TASK_PREFIX.sub("", name)] = array

    def __contains__(self, name: str) -> bool:
        return name in self._arrays

    def read(self, name: str, rows: Any = slice(None)) -> Floats:
        stored = self._arrays[name][rows]
        if stored.dtype == np.uint16:  # bfloat16 is the upper half of a float32
            stored = (stored.astype(np.uint32) << 16).view(np.float32)
        return np.asarray(stored, np.float32)
