"""Runs a model through a server with OpenAI's chat completions API, such as vLLM or SGLang."""

import asyncio
import base64
import os
import random
import re
import time
from typing import Any

import httpx
import msgspec
from msgspec import Struct

from pagemill.config import EngineSettings
from pagemill.document import clean_text
from pagemill.errors import describe
from pagemill.inference.engine import EngineDownError
from pagemill.inference.retry_after import asked_pause, backoff
from pagemill.inference.vlm.adapter import Adapter, VlmRequest
from pagemill.inference.vlm.backends.protocol import RefusedError, Transcript, probe_request
from pagemill.inference.vlm.images import as_png

KEY_VARIABLE = "PAGEMILL_API_KEY"
CONNECT_SECONDS = 10
FIRST_CONTACT_SECONDS = 5  # an endpoint that has never answered is most likely a typing mistake
PNG_URL = "data:image/png;base64,"
BUSY = (429, 503)
GONE = (502, 504)  # a gateway's words for a server that is away
REJECTED = (401, 403, 404, 405)
QUOTED_CHARACTERS = 300  # of a server's complaint

_OVER_CONTEXT = re.compile(r"context length|max_tokens|max_model_len", re.I)


class ListedModel(Struct, frozen=True):
    id: str
    owned_by: str | None = None


class _ModelList(Struct):
    data: list[ListedModel]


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


def request_body(request: VlmRequest, served: ListedModel) -> dict[str, Any]:
    sglang = served.owned_by == "sglang"
    pngs = (base64.b64encode(as_png(image)).decode() for image in request.images)
    images = [{"type": "image_url", "image_url": {"url": PNG_URL + png}} for png in pngs]
    text = {"type": "text", "text": (sglang and request.sglang_prompt) or request.prompt}
    body = {
        "model": served.id,
        "messages": [{"role": "user", "content": [*images, text]}],
        **request.sampling,
        "stream": request.stream,
    }
    if request.stream:
        body["stream_options"] = {"include_usage": True}
    vllm = {"vllm_xargs": request.extra_args, "mm_processor_kwargs": request.processor_kwargs}
    more = {"seed": request.seed, **(request.sglang_body if sglang else vllm)}
    return body | {name: value for name, value in more.items() if value not in (None, {})}


def _add_event(data: bytes, transcript: Transcript) -> None:
    try:
        event = msgspec.json.decode(data, type=_Event)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise _FailedError(f"it sent no completion but {_one_line(data)}") from None
    for choice in event.choices[:1]:
        text = (choice.delta or choice.message or _Message()).content or ""
        transcript.add(text, bool(text), choice.finish_reason)
    if event.usage and event.usage.completion_tokens:  # until now each piece counted as one
        transcript.tokens = event.usage.completion_tokens


class _FailedError(Exception):
    def __init__(self, message: str, status: int | None = None, pause: float = 0) -> None:
        super().__init__(message)
        self.status = status  # None if no answer came
        self.pause = pause  # seconds that the server asked for


class _UnreachableError(_FailedError):
    """The request never reached the model."""


class UrlBackend:
    def __init__(self, adapter: Adapter, settings: EngineSettings, endpoint: str) -> None:
        url = httpx.URL(endpoint)
        path = url.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        base = url.copy_with(path=path, query=None, fragment=None)
        key = os.environ.get(KEY_VARIABLE, "").strip()
        self._secrets = list(filter(None, [key, url.password, *url.params.values()]))
        self._shown = base.copy_with(userinfo=b"")
        self._client = httpx.AsyncClient(
            base_url=base,
            params=url.params,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
        )
        self._adapter, self._settings = adapter, settings
        self._served: ListedModel | None = None
        self._listing = asyncio.Lock()
        self._last_reply = self._paused_until = 0.0

    def check_health(self) -> None:
        """Never fails, since restarting this replica would not fix the server."""

    async def generate(self, request: VlmRequest) -> Transcript:
        """Waits out a server that is busy or away. Only one that works can refuse an image."""
        began, failures = time.monotonic(), 0
        while True:
            await self._wait_out_pause()
            sent = time.monotonic()
            try:
                return await self._complete(request, self._settings.timeout_seconds)
            except _UnreachableError as error:
                failure: _FailedError = error
            except _FailedError as error:
                self._note_pause(error)
                if self._last_reply > sent or not (outage := await self._probe()):
                    raise RefusedError(self._without_secrets(str(error))) from None
                failure = outage
            self._stop_if_hopeless(failure, began)
            self._note_pause(failure)
            await asyncio.sleep(backoff(failures) * random.uniform(0.5, 1))
            failures += 1

    def _stop_if_hopeless(self, failure: _FailedError, since: float) -> None:
        patience = self._settings.outage_seconds
        if not self._last_reply and failure.status not in BUSY:
            patience = min(patience, FIRST_CONTACT_SECONDS)
        waited = time.monotonic() - max(since, self._last_reply)
        final = failure.status and 300 <= failure.status < 500 and failure.status not in BUSY
        if final or waited >= patience:
            hint = f"; set {KEY_VARIABLE}" if failure.status in (401, 403) else ""
            problem = "takes no request" if final else f"has read nothing for {waited:.0f} s"
            cause = self._without_secrets(str(failure))
            raise EngineDownError(f"the endpoint {self._shown} {problem}: {cause}{hint}")

    def _note_pause(self, failure: _FailedError) -> None:
        """Makes every request wait as long as the server has asked."""
        asked = min(failure.pause, self._settings.outage_seconds)
        self._paused_until = max(self._paused_until, time.monotonic() + asked)

    async def _wait_out_pause(self) -> None:
        await asyncio.sleep(self._paused_until - time.monotonic())

    async def _probe(self) -> _FailedError | None:
        """Sends a plain image, and returns its failure. None puts the fault with the last one."""
        probe = probe_request(self._adapter, self._settings)
        seconds = min(self._settings.timeout_seconds, self._settings.outage_seconds)
        await self._wait_out_pause()
        try:
            await self._complete(probe, seconds)
        except _FailedError as error:
            return error
        return None

    async def _complete(self, request: VlmRequest, seconds: float) -> Transcript:
        try:
            async with asyncio.timeout(seconds):
                served = await self._served_model()
                body = await asyncio.to_thread(request_body, request, served)
                transcript = await self._within_context(body)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise _UnreachableError(describe(error)) from None
        except TimeoutError:
            raise _FailedError(f"no reply in {seconds:g} s (engine.timeout_seconds)") from None
        except httpx.HTTPError as error:
            raise _FailedError(describe(error)) from None
        self._last_reply = time.monotonic()
        return transcript

    async def _served_model(self) -> ListedModel:
        """Servers name the same weights by repository, by folder or as they please."""
        async with self._listing:
            if self._served is None:
                response = await self._client.get("models")
                if response.status_code in (*BUSY, *GONE):
                    raise _failure(response)
                try:
                    listed = msgspec.json.decode(response.content, type=_ModelList).data
                except msgspec.DecodeError:
                    listed = []  # a gateway may pass on completions alone
                self._served = self._choose(listed)
            return self._served

    def _choose(self, listed: list[ListedModel]) -> ListedModel:
        adapter, named = self._adapter, self._settings.served_name
        repo = adapter.repo(self._settings)
        names = [named] if named else [adapter.served_name or repo, repo]
        if matches := [served for served in listed if served.id in names]:
            return matches[0]
        if named or not listed:
            return ListedModel(names[0])
        if len(listed) > 1:
            ids = ", ".join(served.id for served in listed)[:QUOTED_CHARACTERS]
            raise EngineDownError(
                f"the endpoint {self._shown} serves {ids}; say which in `engine.served_name`"
            )
        return listed[0]

    async def _within_context(self, body: dict[str, Any]) -> Transcript:
        try:
            return await self._stream(body)
        except _FailedError as error:
            if error.status != 400 or not _OVER_CONTEXT.search(str(error)):
                raise
        # The server's context is shorter than the model's: take what is left of it.
        return await self._stream({name: body[name] for name in body if name != "max_tokens"})

    async def _stream(self, body: dict[str, Any]) -> Transcript:
        transcript = Transcript()
        content, headers = msgspec.json.encode(body), {"Content-Type": "application/json"}
        posted = self._client.stream("POST", "chat/completions", content=content, headers=headers)
        async with posted as response:
            if not response.is_success:
                await response.aread()
                raise _failure(response)
            if "event-stream" not in response.headers.get("Content-Type", ""):
                _add_event(await response.aread(), transcript)
                return transcript
            # Not `aiter_lines`, which also splits at a U+2028 in the text.
            rest = b""
            async for chunk in response.aiter_bytes():
                *lines, rest = (rest + chunk).split(b"\n")
                for line in lines:
                    if line.startswith(b"data:") and line[5:].strip() != b"[DONE]":
                        _add_event(line[5:], transcript)
                if transcript.looping:
                    break
        return transcript

    def _without_secrets(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text[:QUOTED_CHARACTERS]


def _failure(response: httpx.Response) -> _FailedError:
    status = response.status_code
    kind = _UnreachableError if status in (*BUSY, *REJECTED) else _FailedError
    message = f"HTTP {status} {_one_line(response.content)}".strip()
    return kind(message, status, asked_pause(response))


def _one_line(data: bytes) -> str:
    return clean_text(data.decode(errors="replace")).replace("\n", " ")
