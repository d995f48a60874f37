"""Runs a model on vLLM's async engine, inside this process.

The arguments and the environment keep vLLM to kernels that are in its wheel or that Triton and the
CuTe DSL build. FlashInfer's and DeepGEMM's are compiled with nvcc, or downloaded, as it starts.
"""
# mypy: disable-error-code="import-not-found"

import atexit
import json
import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import aclosing, contextmanager
from typing import Any, NoReturn
from uuid import uuid4

from pagemill.config import EngineSettings
from pagemill.errors import PagemillError, UsageError, describe
from pagemill.inference.engine import EngineDiedError
from pagemill.inference.vlm.adapter import Adapter, VlmRequest
from pagemill.inference.vlm.backends.protocol import RefusedError, Transcript
from pagemill.inference.vlm.backends.vllm_errors import FatalErrors
from pagemill.inference.vlm.backends.weights import weights_folder

STREAM_TOKENS = 16  # in each piece of a reply; one at a time would keep a core busy
SHUTDOWN_SECONDS = 10
SILENT_END = "its process ended without an exception, as when the node runs out of memory"

# Defaults, which the user's own environment overrides.
ENVIRONMENT = {
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_LOGGING_LEVEL": "WARNING",
    "VLLM_LOGGING_STREAM": "ext://sys.stderr",  # `parse` prints to stdout
    "VLLM_USE_FLASHINFER_SAMPLER": "0",  # warmed up even if every request is greedy
    "VLLM_USE_DEEP_GEMM": "0",  # for weights in FP8
}
BLACKWELL = 100  # compute capability 10.0


class VllmEngine:
    """What generating and pooling share: the start, and the cause of a failure."""

    def __init__(self, arguments: Any) -> None:
        self._errors = FatalErrors()
        self._engine = self._start(arguments)

    def _start(self, arguments: Any) -> Any:
        from vllm.usage.usage_lib import UsageContext
        from vllm.v1.engine.async_llm import AsyncLLM

        self._errors.record(arguments)
        try:
            # Only in a server's context does vLLM size its batches to the GPU.
            return AsyncLLM.from_engine_args(
                arguments, usage_context=UsageContext.OPENAI_API_SERVER
            )
        except Exception as error:
            _, crashed, exit_codes = str(error).partition("See root cause above")
            if not (cause := self._errors.first() or (crashed and SILENT_END + exit_codes)):
                raise
            raise PagemillError(f"vLLM's engine failed to start: {cause}") from None

    def check_health(self) -> None:
        if self._engine.errored:
            raise EngineDiedError(f"vLLM's engine died: {self._errors.first() or SILENT_END}")


class VllmBackend(VllmEngine):
    def __init__(self, adapter: Adapter, settings: EngineSettings) -> None:
        weights = weights_folder(adapter, settings)
        with environment(adapter):
            super().__init__(engine_arguments(adapter, settings, weights))
        # Otherwise vLLM takes the end of `parse` for a crash.
        atexit.register(self._engine.shutdown, SHUTDOWN_SECONDS)

    async def generate(self, request: VlmRequest) -> Transcript:
        transcript = Transcript()
        try:
            prompt = await self._rendered(request)
            outputs = self._engine.generate(prompt, _sampling(request), uuid4().hex)
            async with aclosing(outputs):  # closed early, it aborts the request
                async for output in outputs:
                    (piece,) = output.outputs
                    transcript.add(piece.text, len(piece.token_ids), piece.finish_reason)
                    if transcript.looping:
                        break
        except Exception as error:
            self.check_health()
            raise RefusedError(describe(error.__cause__ or error)) from None
        return transcript

    async def _rendered(self, request: VlmRequest) -> Any:
        """Applies the chat template and the image processor in vLLM's threads, as its server."""
        from vllm.renderers import ChatParams

        images = [{"type": "image_pil", "image_pil": image} for image in request.images]
        turn = {"role": "user", "content": [*images, {"type": "text", "text": request.prompt}]}
        processing = dict(request.processor_kwargs) or None
        chat = ChatParams(
            chat_template_kwargs={"add_generation_prompt": True}, mm_processor_kwargs=processing
        )
        renderer = self._engine.renderer
        _, (prompt,) = await renderer.render_chat_async(
            [[turn]],
            chat,
            renderer.default_chat_tok_params.with_kwargs(add_special_tokens=False),
            prompt_extras={"mm_processor_kwargs": processing} if processing else None,
        )
        return prompt


def _sampling(request: VlmRequest) -> Any:
    from vllm.sampling_params import RequestOutputKind, SamplingParams

    return SamplingParams(
        **request.sampling,
        seed=request.seed,
        extra_args=dict(request.extra_args) or None,
        output_kind=RequestOutputKind.DELTA,
        stream_interval=STREAM_TOKENS,
    )


@contextmanager
def environment(adapter: Adapter) -> Iterator[None]:
    """Sets vLLM's variables while it starts. An adapter's own do not reach the next model."""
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
    """Writes arguments as the flags of `vllm serve`."""
    for name, value in arguments.items():
        yield f"--{'no-' * (value is False)}{name.replace('_', '-')}"
        if not isinstance(value, bool):
            values = value if isinstance(value, list | tuple) else [value]
            yield from (each if isinstance(each, str) else json.dumps(each) for each in values)


def engine_arguments(adapter: Adapter, settings: EngineSettings, weights: str) -> Any:
    ours = {"model": weights, "trust_remote_code": settings.trust_remote_code}
    return parsed_arguments({**adapter.vllm_args, **ours}, settings.arguments, "engine")


def parsed_arguments(ours: Mapping[str, Any], typed: str, section: str) -> Any:
    """Parses our arguments, and then the user's, with vLLM's own parser."""
    from vllm import AsyncEngineArgs
    from vllm.utils.argparse_utils import FlexibleArgumentParser

    def refuse(message: str) -> NoReturn:
        raise UsageError(f"wrong value for `{section}.arguments`: {message}")

    parser = AsyncEngineArgs.add_cli_args(FlexibleArgumentParser())
    parser.error = refuse
    flags = as_flags({**ours, "disable_log_stats": True})
    arguments = AsyncEngineArgs.from_cli_args(parser.parse_args([*flags, *shlex.split(typed)]))
    _avoid_flashinfer(arguments)
    return arguments


def _avoid_flashinfer(arguments: Any) -> None:
    """Picks other kernels on Blackwell, where vLLM takes FlashInfer even with no nvcc."""
    from vllm.platforms import current_platform

    if not (current_platform.is_cuda() and current_platform.has_device_capability(BLACKWELL)):
        return
    if arguments.moe_backend == arguments.kernel_config.moe_backend == "auto":
        arguments.moe_backend = "triton"
    chosen = arguments.attention_backend or arguments.attention_config.backend
    if not chosen and current_platform.is_device_capability_family(BLACKWELL):
        arguments.attention_backend = "FLASH_ATTN"
