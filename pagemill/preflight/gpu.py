"""Checks the GPU that Ray gave this process, and its driver."""

import os
import subprocess
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

from pagemill.errors import describe
from pagemill.preflight.findings import CheckError

OLDEST_DRIVERS = {"12": 525, "13": 580}  # by CUDA's major version, from NVIDIA's release notes
NO_DRIVER = (
    "install NVIDIA's driver; a container also needs `--gpus all`, or NVIDIA_VISIBLE_DEVICES=all "
    "and NVIDIA_DRIVER_CAPABILITIES=compute,utility"
)


class GpuInfo(NamedTuple):
    name: str
    memory: str
    driver: str

    def __str__(self) -> str:
        return f"{self.name}, {self.memory}, driver {self.driver}"


def check_gpu() -> str:
    """Computes on the GPU. `nvidia-smi` only names it, and explains a failure."""
    if not find_spec("torch"):
        return str(_gpu_info())
    torch = import_module("torch")
    try:
        ones = torch.ones(8, 8, device="cuda")
        (ones @ ones).sum().item()
    except Exception as error:
        raise _explained(error, torch.version.cuda) from None
    try:
        return f"{_gpu_info()}; it computes with CUDA {torch.version.cuda}"
    except CheckError:  # another maker's, or a container without the utilities
        return f"{torch.cuda.get_device_name()}; it computes"


def _explained(error: Exception, cuda: str | None) -> CheckError:
    gpu = _gpu_info()
    if not cuda:
        return CheckError(f"{gpu}: PyTorch is built without CUDA", "install its CUDA build")
    oldest = OLDEST_DRIVERS.get(cuda.partition(".")[0], 0)
    if int(gpu.driver.partition(".")[0]) < oldest:
        return CheckError(
            f"{gpu}: that is too old for PyTorch's CUDA {cuda}",
            f"install driver {oldest} or later, or boot a machine image that has it",
        )
    remedy = "see with `nvidia-smi` that nothing else holds it, and that PyTorch supports this GPU"
    return CheckError(f"{gpu}: {describe(error)}", remedy)


def _gpu_info() -> GpuInfo:
    own = os.environ.get("CUDA_VISIBLE_DEVICES", "").partition(",")[0]
    command = [
        "nvidia-smi",
        "--query-gpu=name,memory.total,driver_version",
        "--format=csv,noheader",
    ]
    try:
        # It does not know a MIG slice by its id.
        chosen = [f"--id={own}"] if own and not own.startswith("MIG") else []
        done = subprocess.run([*command, *chosen], capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise CheckError("no NVIDIA driver is seen: there is no nvidia-smi", NO_DRIVER) from None
    fields = done.stdout.partition("\n")[0].rsplit(", ", 2)
    if done.returncode or len(fields) != len(GpuInfo._fields):
        said = " ".join((done.stdout + done.stderr).split())
        raise CheckError(f"no GPU is seen: nvidia-smi says: {said}", NO_DRIVER)
    return GpuInfo(*fields)
