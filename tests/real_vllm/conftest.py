"""These tests run real engines, so they need vLLM and the model hub; `.ci/vllm` runs them."""

import os
from importlib.util import find_spec

import pytest

from tests.real_vllm import cpu_shim


@pytest.fixture(scope="session", autouse=True)
def on_the_cpu(tmp_path_factory):
    """Before the cluster starts, so that its replicas inherit it."""
    if not find_spec("vllm"):
        pytest.skip("vLLM is not installed; see .ci/vllm")
    os.environ.update(cpu_shim.environment(tmp_path_factory.mktemp("plugins")))
