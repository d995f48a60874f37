"""These tests run real engines, so they need vLLM and the model hub; `.ci/vllm` runs them."""

import os
import sys
from importlib.util import find_spec

import pytest

from tests.real_vllm import cpu_shim


@pytest.fixture(scope="session", autouse=True)
def without_the_shim(tmp_path_factory):
    """Sets the shim's variables before the cluster starts, so that its replicas inherit them.

    Its value is the environment as it was, less any setting of vLLM's that would hide ours.
    """
    if not find_spec("vllm"):
        pytest.skip("vLLM is not installed; see .ci/vllm")
    for name in [name for name in os.environ if name.startswith("VLLM_USE_")]:
        del os.environ[name]
    before, plugins = dict(os.environ), tmp_path_factory.mktemp("plugins")
    os.environ.update(cpu_shim.environment(plugins))
    sys.path.append(str(plugins))
    return before
