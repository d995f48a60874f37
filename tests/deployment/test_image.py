"""The Dockerfile, as text: no Docker engine builds it here."""

import tomllib

from ray._common.usage.usage_lib import _usage_stats_report_url, usage_stats_enabled

from tests.deployment.shipped import image_environment, instructions
from tests.samples import ROOT


def test_it_copies_files_that_exist_and_that_docker_is_sent():
    copied = {name for *names, _ in instructions("COPY") for name in names}
    assert copied and all((ROOT / name).exists() for name in copied)
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    assert {line[1:] for line in lines if line.startswith("!")} == copied


def test_it_names_extras_that_exist():
    [[default]] = instructions("ARG")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert set(default.removeprefix("EXTRAS=").split(",")) <= set(project["optional-dependencies"])


def test_vllm_compiles_no_sampler_in_it():
    assert image_environment()["VLLM_USE_FLASHINFER_SAMPLER"] == "0"


def test_it_finds_the_driver_on_gke_and_claims_no_gpu_for_itself():
    assert "/usr/local/nvidia/lib64" in image_environment()["LD_LIBRARY_PATH"].split(":")
    assert "NVIDIA_VISIBLE_DEVICES" not in image_environment()


def test_ray_has_nowhere_to_report_to_in_it(monkeypatch):
    for name, value in image_environment().items():
        if name.startswith("RAY_"):
            monkeypatch.setenv(name, value)
    assert (usage_stats_enabled(), _usage_stats_report_url()) == (False, "")
