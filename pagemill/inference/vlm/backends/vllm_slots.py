"""Chooses how many requests vLLM gets at once: all that it batches, if memory holds them."""
# mypy: disable-error-code="import-not-found"

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from pagemill.inference.vlm.adapter import Adapter

MIB, GIB = 2**20, 2**30
# `vllm serve` batches more on a GPU of this size, unless it is an A100.
SEQUENCES, LARGE_GPU_SEQUENCES, LARGE_GPU = 256, 1024, 70 * GIB
# Of the node's memory: for vLLM's processes, and for a request's image and tensors.
ENGINE_BYTES, PAGE_BYTES, REGION_BYTES = 8 * GIB, 128 * MIB, 16 * MIB
SMALL_NODE = 24 * GIB  # for each GPU; assumed of a smaller one, and of one that is not this one
MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def vllm_slots(adapter: Adapter, cut: bool) -> int:
    """Returns the number of requests. `cut` says that each holds a region, and not a page."""
    gpus = gpus_here()
    large = gpus and all(size >= LARGE_GPU and "A100" not in name for name, size in gpus)
    sequences = adapter.vllm_args.get("max_num_seqs", LARGE_GPU_SEQUENCES if large else SEQUENCES)
    memory = max(SMALL_NODE, _memory_here() // len(gpus) if gpus else 0)
    return min(int(sequences), (memory - ENGINE_BYTES) // (REGION_BYTES if cut else PAGE_BYTES))


@cache
def gpus_here() -> tuple[tuple[str, int], ...]:
    """Returns each GPU's name and bytes, from NVML, which does not initialize CUDA."""
    try:
        import pynvml
    except ImportError:
        return ()
    try:
        pynvml.nvmlInit()
        handles = map(pynvml.nvmlDeviceGetHandleByIndex, range(pynvml.nvmlDeviceGetCount()))
        return tuple(
            (pynvml.nvmlDeviceGetName(handle), pynvml.nvmlDeviceGetMemoryInfo(handle).total)
            for handle in handles
        )
    except pynvml.NVMLError:
        return ()
    finally:
        with suppress(pynvml.NVMLError):
            pynvml.nvmlShutdown()


def _memory_here() -> int:
    """Returns the machine's memory in bytes, or its container's limit if that is less."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for path in MEMORY_LIMITS:
        with suppress(OSError, ValueError):  # it says `max` if there is none
            limits.append(int(Path(path).read_text()))
    return min(limits)
