"""The arguments and the environment that vLLM starts with.

They keep it to kernels that are in its wheel or that Triton and the CuTe DSL build. FlashInfer's
and DeepGEMM's are compiled with nvcc, or downloaded, as the engine starts.
"""
# mypy: disable-error-code="import-not-found"

import json
import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NoReturn

from pagemill.config.engine import EngineSettings
from pagemill.errors import UsageError
from pagemill.inference.vlm.adapter import Adapter

# Each unless the user has set it.
ENVIRONMENT = {
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_LOGGING_LEVEL": "WARNING",
    "VLLM_LOGGING_STREAM": "ext://sys.stderr",  # `parse` prints to stdout
    "VLLM_USE_FLASHINFER_SAMPLER": "0",  # warmed up even if every request is greedy
    "VLLM_USE_DEEP_GEMM": "0",  # for weights in FP8
}
BLACKWELL = 100  # compute capability 10.0


@contextmanager
def environment(adapter: Adapter) -> Iterator[None]:
    """Import and start vLLM in this. The adapter's own variables do not reach the next model."""
    os.environ.update(ENVIRONMENT | dict(os.environ))
    before = {name: os.environ[name] for name in adapter.vllm_environment if name in os.environ}
    os.environ.update(adapter.vllm_environment)
    try:
        yield
    finally:
        for name in adapter.vllm_environment:
            os.environ.pop(name, None)
        os.environ.update(before)


def as_flags(arguments: Mapping[str, Any]) -> Iterator[str]:
    """As `vllm serve` takes them."""
    for name, value in arguments.items():
        yield f"--{'no-' * (value is False)}{name.replace('_', '-')}"
        if not isinstance(value, bool):
            values = value if isinstance(value, list | tuple) else [value]
            yield from (each if isinstance(each, str) else json.dumps(each) for each in values)


def engine_arguments(adapter: Adapter, settings: EngineSettings, weights: str) -> Any:
    """The adapter's and then the user's, through vLLM's own parser."""
    from vllm import AsyncEngineArgs
    from vllm.utils.argparse_utils import FlexibleArgumentParser

    def refuse(message: str) -> NoReturn:
        raise UsageError(f"wrong value for `engine.arguments`: {message}")

    parser = AsyncEngineArgs.add_cli_args(FlexibleArgumentParser())
    parser.error = refuse
    ours = {"model": weights, "trust_remote_code": settings.trust_remote_code}
    flags = as_flags({**adapter.vllm_args, **ours, "disable_log_stats": True})
    arguments = AsyncEngineArgs.from_cli_args(
        parser.parse_args([*flags, *shlex.split(settings.arguments)])
    )
    _avoid_flashinfer(arguments)
    return arguments


def _avoid_flashinfer(arguments: Any) -> None:
    """On Blackwell it is vLLM's first choice, for attention even where there is no nvcc."""
    from vllm.platforms import current_platform

    if not (current_platform.is_cuda() and current_platform.has_device_capability(BLACKWELL)):
        return
    if arguments.moe_backend == arguments.kernel_config.moe_backend == "auto":
        arguments.moe_backend = "triton"
    chosen = arguments.attention_backend or arguments.attention_config.backend
    if not chosen and current_platform.is_device_capability_family(BLACKWELL):
        arguments.attention_backend = "FLASH_ATTN"
