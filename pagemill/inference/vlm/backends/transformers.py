"""Runs a model on Hugging Face transformers, one request at a time, where there is no vLLM."""
# mypy: disable-error-code="import-not-found"

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pagemill.config import EngineSettings
from pagemill.errors import describe
from pagemill.inference.engine import EngineDiedError
from pagemill.inference.vlm.adapter import Adapter, VlmRequest
from pagemill.inference.vlm.backends.protocol import RefusedError, Transcript
from pagemill.inference.vlm.backends.weights import weights_folder
from pagemill.inference.vlm.replies.loops import is_looping

LOOP_CHECK_TOKENS = 64  # between two checks for a loop


class TransformersBackend:
    def __init__(self, adapter: Adapter, settings: EngineSettings) -> None:
        weights = weights_folder(adapter, settings)
        from transformers import AutoModelForImageTextToText, AutoProcessor

        consent = {"trust_remote_code": settings.trust_remote_code}
        # Few CPUs have instructions for 16-bit floats.
        device, dtype = ("cuda", "auto") if settings.device == "gpu" else ("cpu", "float32")
        self._processor = AutoProcessor.from_pretrained(weights, **consent)
        self._model = AutoModelForImageTextToText.from_pretrained(weights, dtype=dtype, **consent)
        self._model.to(device)
        self._thread = ThreadPoolExecutor(1)
        self._death: str | None = None

    def check_health(self) -> None:
        if self._death:
            raise EngineDiedError(f"the GPU failed: {self._death}")

    async def generate(self, request: VlmRequest) -> Transcript:
        import torch

        abandoned = threading.Event()
        try:
            work = self._thread.submit(self._generate, request, abandoned)
            return await asyncio.wrap_future(work)
        except Exception as error:
            if isinstance(error, torch.AcceleratorError):  # every later call would fail too
                self._death = describe(error)
            self.check_health()
            raise RefusedError(describe(error)) from None
        finally:
            abandoned.set()

    def _generate(self, request: VlmRequest, abandoned: threading.Event) -> Transcript:
        import torch

        inputs = self._inputs(request)
        start, tokenizer = inputs["input_ids"].shape[1], self._processor.tokenizer
        usual = self._model.generation_config.eos_token_id
        ends = {tokenizer.eos_token_id, *(usual if isinstance(usual, list) else [usual])}
        ends = ends.union(tokenizer.convert_tokens_to_ids(list(request.stop_tokens))) - {None}

        def text_of(tokens: Any) -> str:
            return str(tokenizer.decode(tokens, skip_special_tokens=request.skip_special_tokens))

        def is_over(sequences: Any, *_: object, **__: object) -> Any:
            tokens = sequences[0, start:]
            looping = len(tokens) % LOOP_CHECK_TOKENS == 0 and is_looping(text_of(tokens))
            return torch.tensor([looping or abandoned.is_set()], device=sequences.device)

        torch.manual_seed(request.seed or 0)
        sampling = {"temperature": request.temperature, "top_p": request.top_p, "top_k": 0}
        tokens = self._model.generate(
            **inputs,
            **(sampling if request.temperature else {}),
            do_sample=request.temperature > 0,
            max_new_tokens=request.max_tokens,
            repetition_penalty=request.repetition_penalty,
            eos_token_id=sorted(ends),
            stopping_criteria=[is_over],
            use_cache=True,
        )[0, start:].tolist()
        whole = tokens[-1] in ends
        transcript = Transcript()
        text = text_of(tokens[:-1] if whole else tokens)
        transcript.add(text, len(tokens), "stop" if whole else "length")
        return transcript

    def _inputs(self, request: VlmRequest) -> Any:
        content = [*({"type": "image"} for _ in request.images)]
        content.append({"type": "text", "text": request.prompt})
        prompt = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True, tokenize=False
        )
        inputs = self._processor(
            text=[prompt],
            images=[list(request.images)],
            add_special_tokens=False,  # the template has them
            return_tensors="pt",
            **request.processor_kwargs,
        )
        return inputs.to(self._model.device, dtype=self._model.dtype)
