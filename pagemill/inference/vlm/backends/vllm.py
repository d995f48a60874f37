"""vLLM's async engine, inside this process."""
# mypy: disable-error-code="import-not-found"

import atexit
from contextlib import aclosing
from typing import Any
from uuid import uuid4

from pagemill.config.engine import EngineSettings
from pagemill.errors import PagemillError, describe
from pagemill.inference.engine import EngineDiedError
from pagemill.inference.vlm.adapter import Adapter, Request
from pagemill.inference.vlm.backends.backend import RefusedError, Transcript
from pagemill.inference.vlm.backends.vllm_arguments import engine_arguments, environment
from pagemill.inference.vlm.backends.vllm_errors import FatalErrors
from pagemill.inference.vlm.backends.weights import weights_folder

STREAM_TOKENS = 16  # in each piece of a reply; one at a time would keep a core busy
SHUTDOWN_SECONDS = 10
SILENT_END = "its process ended without an exception, as when the node runs out of memory"


class VllmBackend:
    def __init__(self, adapter: Adapter, settings: EngineSettings) -> None:
        weights = weights_folder(adapter, settings)
        self._errors = FatalErrors()
        with environment(adapter):
            self._engine = self._start(engine_arguments(adapter, settings, weights))
        # Or it takes the end of `parse` for a crash.
        atexit.register(self._engine.shutdown, SHUTDOWN_SECONDS)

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
            cause = self._errors.first()
            if not cause and "See root cause above" not in str(error):
                raise
            exit_codes = str(error).partition("See root cause above")[2]
            cause = cause or SILENT_END + exit_codes
            raise PagemillError(f"vLLM's engine failed to start: {cause}") from None

    def check_health(self) -> None:
        if self._engine.errored:
            raise EngineDiedError(f"vLLM's engine died: {self._errors.first() or SILENT_END}")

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
