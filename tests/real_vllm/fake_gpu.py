"""A FAKE NVIDIA GPU: enough for vLLM to make its choices, and to compute nothing."""

import sys
from types import ModuleType, SimpleNamespace
from typing import NamedTuple


class FakeGpu(NamedTuple):
    name: str
    capability: tuple[int, int]
    mebibytes: int
    multiprocessors: int


GPUS = {
    "T4": FakeGpu("Tesla T4", (7, 5), 15_360, 40),
    "A100": FakeGpu("NVIDIA A100-SXM4-80GB", (8, 0), 81_920, 108),
    "L4": FakeGpu("NVIDIA L4", (8, 9), 23_034, 58),
    "H100": FakeGpu("NVIDIA H100 80GB HBM3", (9, 0), 81_559, 132),
    "B200": FakeGpu("NVIDIA B200", (10, 0), 183_359, 148),
    "RTX6000": FakeGpu("NVIDIA RTX PRO 6000 Blackwell", (12, 0), 97_887, 188),
}
# These link to the driver's library, which is not here.
EXTENSIONS = (
    "vllm._C_stable_libtorch",
    "vllm.vllm_flash_attn._vllm_fa2_C",
    "vllm.vllm_flash_attn._vllm_fa3_C",
)


def install(gpu):
    """Before vLLM looks for its platform. Call it again to change the GPU."""
    import torch
    from triton.backends import backends
    from triton.backends.compiler import GPUTarget
    from triton.runtime import driver

    for name in EXTENSIONS:
        sys.modules.setdefault(name, ModuleType(name))
    for kind in ("fp8", "block_fp8"):  # asked at import; no model of ours is quantized
        setattr(torch.ops._C, f"cutlass_scaled_mm_supports_{kind}", lambda capability: False)
    backends["nvidia"].driver.is_active = staticmethod(lambda: True)
    target = GPUTarget("cuda", gpu.capability[0] * 10 + gpu.capability[1], 32)
    driver.set_active(SimpleNamespace(get_current_target=lambda: target))
    torch.accelerator.current_device_index = lambda: 0
    torch.cuda.get_device_capability = lambda device=None: gpu.capability
    torch.cuda.get_device_properties = lambda device=None: SimpleNamespace(
        name=gpu.name,
        major=gpu.capability[0],
        minor=gpu.capability[1],
        total_memory=gpu.mebibytes << 20,
        multi_processor_count=gpu.multiprocessors,
    )

    from vllm.third_party import pynvml

    sys.modules["pynvml"] = pynvml  # vLLM's copy of it
    pynvml.nvmlInit = pynvml.nvmlShutdown = lambda: None
    pynvml.nvmlDeviceGetCount = lambda: 1
    pynvml.nvmlDeviceGetHandleByIndex = lambda index: gpu
    pynvml.nvmlDeviceGetName = lambda handle: handle.name
    pynvml.nvmlDeviceGetCudaComputeCapability = lambda handle: handle.capability
    pynvml.nvmlDeviceGetMemoryInfo = lambda handle: SimpleNamespace(total=handle.mebibytes << 20)
