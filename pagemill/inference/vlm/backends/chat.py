"""OpenAI's chat completions, as vLLM and SGLang speak them."""

import base64
from typing import Any

import msgspec
from msgspec import Struct
from PIL.Image import Image

from pagemill.inference.vlm.adapter import Request
from pagemill.inference.vlm.backends.backend import Transcript
from pagemill.inference.vlm.sizing import as_png


class Served(Struct, frozen=True):
    id: str
    owned_by: str | None = None


class Listing(Struct):
    data: list[Served]


class _Message(Struct):
    content: str | None = None


class _Choice(Struct):
    delta: _Message | None = None
    message: _Message | None = None  # if the reply is not streamed
    finish_reason: str | None = None


class _Usage(Struct):
    completion_tokens: int | None = None


class _Event(Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


def request_body(request: Request, served: Served) -> dict[str, Any]:
    sglang = served.owned_by == "sglang"
    images = [{"type": "image_url", "image_url": {"url": _url(image)}} for image in request.images]
    text = {"type": "text", "text": (sglang and request.sglang_prompt) or request.prompt}
    body = {
        "model": served.id,
        "messages": [{"role": "user", "content": [*images, text]}],
        "max_tokens": request.max_tokens,
        "temperature": request.temperature,
        "top_p": request.top_p,
        "repetition_penalty": request.repetition_penalty,
        "skip_special_tokens": request.skip_special_tokens,
        "stream": request.stream,
    }
    if request.stream:
        body["stream_options"] = {"include_usage": True}
    vllm = {"vllm_xargs": request.extra_args, "mm_processor_kwargs": request.processor_kwargs}
    more = {"seed": request.seed, **(request.sglang_body if sglang else vllm)}
    return body | {name: value for name, value in more.items() if value not in (None, {})}


def take_event(data: str | bytes, transcript: Transcript) -> None:
    """Raises msgspec.DecodeError for anything but a piece of a reply, such as an error."""
    event = msgspec.json.decode(data, type=_Event)
    for choice in event.choices[:1]:
        text = (choice.delta or choice.message or _Message()).content or ""
        transcript.add(text, bool(text), choice.finish_reason)
    if event.usage and event.usage.completion_tokens:  # until now each piece counted as one
        transcript.tokens = event.usage.completion_tokens


def _url(image: Image) -> str:
    return f"data:image/png;base64,{base64.b64encode(as_png(image)).decode()}"
