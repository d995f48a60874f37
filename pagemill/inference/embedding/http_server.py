"""Posts JSON to a model's server, and waits out its busy spells."""

import os
import time
from collections.abc import Mapping

import httpx

from pagemill.config.embedding import EncoderSettings
from pagemill.errors import PagemillError, UsageError, describe
from pagemill.inference.retry_after import asked_pause, backoff

BATCH = 32  # the most that Text Embeddings Inference takes as it comes
REQUEST_SECONDS = 120
# Times `wait_seconds`, for the pauses that a server asks for: workers that share a quota by the
# minute may each be sent away several times.
RETRY_AFTER_WAITS = 10
QUOTED_CHARACTERS = 300
REFUSED = (400, 413, 422)  # each server has its own status and words for too large a batch
_TRANSIENT = (408, 429, 500, 502, 503, 504)


class BatchError(PagemillError):
    """A failure that a smaller batch may avoid."""


class HttpServer:
    def __init__(self, url: str, route: str, settings: EncoderSettings) -> None:
        self._url = url.rstrip("/").removesuffix(route) + route
        self._section, self._variable = settings.section, settings.key_variable
        self._wait = settings.wait_seconds
        self._key = os.environ.get(self._variable, "").strip()
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"{self._variable} holds characters that no key has")
        self._client = httpx.Client(headers=headers, timeout=REQUEST_SECONDS)

    def post(self, body: Mapping[str, object]) -> httpx.Response:
        """Posts a request, and retries while the server is busy or away."""
        deadline, allowance = time.monotonic() + self._wait, RETRY_AFTER_WAITS * self._wait
        failures = 0
        while True:
            asked, pause = 0.0, backoff(failures)
            try:
                response = self._client.post(self._url, json=body)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                if not isinstance(error, httpx.TransportError) or time.monotonic() >= deadline:
                    raise self.error("does not answer", describe(error)) from None
            else:
                if response.status_code not in _TRANSIENT:
                    return response
                asked = asked_pause(response)
                if asked > allowance:
                    problem = (
                        f"asks for a pause of {asked:.0f} s (raise {self._section}.wait_seconds)"
                    )
                    raise self.error(problem, response.text)
                if asked < pause and time.monotonic() >= deadline:
                    return response
            time.sleep(max(asked, pause))
            deadline, allowance = deadline + asked, allowance - asked
            failures += 1

    def error(self, problem: str, detail: str = "", refused: bool = False) -> PagemillError:
        """Builds the error to raise. `refused` says that a smaller batch may avoid it."""
        detail = detail.replace(self._key, f"${self._variable}") if self._key else detail
        detail = " ".join(detail.split())[:QUOTED_CHARACTERS]
        kind = BatchError if refused else PagemillError
        return kind(f"the {self._section} server {self._url} {problem}: {detail}".rstrip(": "))
