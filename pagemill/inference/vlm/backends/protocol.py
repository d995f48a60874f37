"""The interface that every backend implements: a request goes in, and its text comes out."""

from typing import Protocol

from msgspec.structs import replace

from pagemill.config import EngineSettings
from pagemill.inference.vlm.adapter import Adapter, Task, VlmRequest
from pagemill.inference.vlm.replies.loops import is_looping

LOOP_CHECK_CHARACTERS = 200  # characters between two checks for a loop
PROBE_SIDE = 448  # pixels


class RefusedError(Exception):
    """The engine works, but gave no reply to this request."""


def probe_request(adapter: Adapter, settings: EngineSettings) -> VlmRequest:
    """Builds a request that any working backend takes: a plain image, and one token back."""
    from PIL import Image

    plain = Image.new("RGB", (PROBE_SIDE, PROBE_SIDE), "white")
    return replace(adapter.request([plain], Task.PAGE, settings), max_tokens=1)


class Transcript:
    """A reply as it streams in, watched for loops."""

    def __init__(self) -> None:
        self.text = ""
        self.tokens = 0
        self.finish: str | None = None
        self.looping = False  # and so not worth finishing
        self._checked = 0

    def add(self, text: str, tokens: int, finish: str | None = None) -> None:
        self.text += text
        self.tokens += tokens
        self.finish = finish or self.finish
        if len(self.text) - self._checked >= LOOP_CHECK_CHARACTERS:
            self._checked = len(self.text)
            self.looping = is_looping(self.text)


class VlmBackend(Protocol):
    """A way to run a model. It is built and used on one event loop."""

    async def generate(self, request: VlmRequest) -> Transcript:
        """Stops early at a loop, if it streams. Raises RefusedError or EngineDownError."""

    def check_health(self) -> None:
        """Raises EngineDiedError if the backend has died. Any thread may call it."""
