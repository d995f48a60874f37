"""vLLM's async engine, inside this process."""
# mypy: disable-error-code="import-not-found"

import atexit
import json
import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import aclosing
from typing import Any, NoReturn
from uuid import uuid4

from pagemill.config.engine import EngineSettings
from pagemill.errors import UsageError, describe
from pagemill.models.dialects.dialect import Dialect, Request
from pagemill.models.engines.backend import RefusedError, Transcript
from pagemill.models.engines.weights import weights_folder
from pagemill.models.model import EngineDiedError

STREAM_TOKENS = 16  # in each piece of a reply; one at a time would keep a core busy
SHUTDOWN_SECONDS = 10
# Unless the user says otherwise: no usage reports, and no log on stdout, where `parse` prints.
ENVIRONMENT = {
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_LOGGING_LEVEL": "WARNING",
    "VLLM_LOGGING_STREAM": "ext://sys.stderr",
}


def as_flags(arguments: Mapping[str, Any]) -> Iterator[str]:
    """As `vllm serve` takes them."""
    for name, value in arguments.items():
        yield f"--{'no-' * (value is False)}{name.replace('_', '-')}"
        if not isinstance(value, bool):
            values = value if isinstance(value, list | tuple) else [value]
            yield from (each if isinstance(each, str) else json.dumps(each) for each in values)


def engine_arguments(dialect: Dialect, settings: EngineSettings, weights: str) -> Any:
    """The dialect's and then the user's, through vLLM's own parser."""
    from vllm import AsyncEngineArgs
    from vllm.utils.argparse_utils import FlexibleArgumentParser

    def refuse(message: str) -> NoReturn:
        raise UsageError(f"wrong value for `engine.arguments`: {message}")

    parser = AsyncEngineArgs.add_cli_args(FlexibleArgumentParser())
    parser.error = refuse
    ours = {"model": weights, "trust_remote_code": settings.trust_remote_code}
    flags = as_flags({**dialect.vllm_args, **ours, "disable_log_stats": True})
    return AsyncEngineArgs.from_cli_args(
        parser.parse_args([*flags, *shlex.split(settings.arguments)])
    )


class VllmBackend:
    def __init__(self, dialect: Dialect, settings: EngineSettings) -> None:
        weights = weights_folder(dialect, settings)
        os.environ.update(ENVIRONMENT | dict(os.environ))  # vLLM reads them as it is imported
        from vllm.v1.engine.async_llm import AsyncLLM

        self._engine = AsyncLLM.from_engine_args(engine_arguments(dialect, settings, weights))
        # Or it takes the end of `parse` for a crash.
        atexit.register(self._engine.shutdown, SHUTDOWN_SECONDS)

    def check_health(self) -> None:
        if self._engine.errored:
            raise EngineDiedError("vLLM's engine died; its log says why")

    async def generate(self, request: Request) -> Transcript:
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

    async def _rendered(self, request: Request) -> Any:
        """As its server does it: the template and the image processor run in vLLM's threads."""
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


def _sampling(request: Request) -> Any:
    from vllm.sampling_params import RequestOutputKind, SamplingParams

    return SamplingParams(
        max_tokens=request.max_tokens,
        temperature=request.temperature,
        top_p=request.top_p,
        repetition_penalty=request.repetition_penalty,
        seed=request.seed,
        skip_special_tokens=request.skip_special_tokens,
        extra_args=dict(request.extra_args) or None,
        output_kind=RequestOutputKind.DELTA,
        stream_interval=STREAM_TOKENS,
    )
