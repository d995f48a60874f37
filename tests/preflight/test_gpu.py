"""With a FAKE `nvidia-smi` and a FAKE PyTorch, since CI has no GPU."""

import sys
from importlib.machinery import ModuleSpec
from types import SimpleNamespace

import pytest

from pagemill.preflight.findings import attempt
from pagemill.preflight.gpu import check_gpu


@pytest.mark.parametrize(
    ("smi", "cuda", "cause", "remedy"),
    [
        (None, "13.0", "there is no nvidia-smi", "NVIDIA_VISIBLE_DEVICES"),
        ("echo No devices were found; exit 6", "13.0", "No devices were found", "--gpus all"),
        (
            "echo NVIDIA L4, 23034 MiB, 570.86.15",
            "13.0",
            "570.86.15: that is too old",
            "driver 580",
        ),
        ("echo NVIDIA L4, 23034 MiB, 570.86.15", "12.8", "the fake has no GPU", "holds it"),
        ("echo NVIDIA L4, 23034 MiB, 580.65.06", None, "built without CUDA", "CUDA build"),
    ],
)
def test_a_gpu_that_does_not_compute_is_explained(tmp_path, monkeypatch, smi, cuda, cause, remedy):
    def ones(*size, device):
        raise RuntimeError("the fake has no GPU")

    version, spec = SimpleNamespace(cuda=cuda), ModuleSpec("torch", None)
    monkeypatch.setitem(
        sys.modules, "torch", SimpleNamespace(ones=ones, version=version, __spec__=spec)
    )
    monkeypatch.setenv("PATH", str(tmp_path))
    if smi:
        (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{smi}\n")
        (tmp_path / "nvidia-smi").chmod(0o755)
    finding = attempt("GPU", "", check_gpu)
    assert cause in finding.text
    assert remedy in finding.remedy
