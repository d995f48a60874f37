"""Connects to a Qdrant server, explains its refusals, and obeys its rate limit."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from urllib.parse import urlsplit

import httpx
from qdrant_client import QdrantClient
from qdrant_client.http.exceptions import ResponseHandlingException, UnexpectedResponse

from pagemill.errors import PagemillError, UsageError, describe
from pagemill.inference.retry_after import asked_pause

KEY_VARIABLE = "QDRANT_API_KEY"
OLDEST = (1, 10)  # the first with the Query API and with IDF
PORTS = {"qdrant": 6333, "qdrant+https": 443}
FIRST_CONTACT_SECONDS = 15  # a firewall drops what goes to a wrong port, and never answers
REQUEST_SECONDS = 120
BUSY = (429, 503)
BUSY_SECONDS = 600  # of pauses for one request
SHORTEST_PAUSE = 1  # seconds
QUOTED_CHARACTERS = 200


class QdrantServer:
    """Connects to a server. In `target`, any path before the collection is an ingress's prefix."""

    def __init__(self, target: str) -> None:
        parts = urlsplit(target)
        prefix, _, name = parts.path.rstrip("/").rpartition("/")
        scheme = "https" if parts.scheme.endswith("https") else "http"
        place = parts.netloc if parts.port else f"{parts.netloc}:{PORTS[parts.scheme]}"
        self.url = f"{scheme}://{place}{prefix}"
        self._example = f"{parts.scheme}://HOST:6333{prefix}/{name}"
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"{KEY_VARIABLE} holds characters that no key has")

    def connect(self) -> QdrantClient:
        with closing(self._client(FIRST_CONTACT_SECONDS)) as client, self.explained():
            version = _version(client)
        numbers = tuple(map(int, re.findall("[0-9]+", version)[:2]))
        if numbers and numbers < OLDEST:
            raise PagemillError(
                f"the server at {self.url} is Qdrant {version}; upgrade it to "
                f"{OLDEST[0]}.{OLDEST[1]} or later, which pagemill's searches need"
            )
        return self._client(REQUEST_SECONDS)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Explains a failure of the first requests, most likely a wrong address or key."""
        try:
            yield
        except UnexpectedResponse as error:
            said = error.content.decode(errors="replace")
            said = said.replace(self._key, f"${KEY_VARIABLE}") if self._key else said
            cause = f"HTTP {error.status_code} {' '.join(said.split())[:QUOTED_CHARACTERS]}".strip()
            if error.status_code in (401, 403):
                problem = "refuses the key" if self._key else "needs a key"
                raise PagemillError(
                    f"Qdrant at {self.url} {problem} ({cause}); set {KEY_VARIABLE} to a key that "
                    "may use this collection"
                ) from None
            raise self._absent(cause) from None
        except ResponseHandlingException as error:
            raise self._absent(describe(error.source)[:QUOTED_CHARACTERS]) from None
        except ValueError as error:  # a web page in place of JSON
            raise self._absent(describe(error)[:QUOTED_CHARACTERS]) from None

    def _absent(self, cause: str) -> PagemillError:
        return PagemillError(
            f"no Qdrant answers at {self.url} ({cause}); see that it runs, and name its port as in "
            f"{self._example}. With no port, qdrant:// goes to 6333 and qdrant+https:// to 443"
        )

    def _client(self, seconds: int) -> QdrantClient:
        client = QdrantClient(
            url=self.url, api_key=self._key or None, timeout=seconds, check_compatibility=False
        )
        client.http.client.add_middleware(self._with_pauses)
        return client

    def _with_pauses(
        self, request: httpx.Request, send: Callable[[httpx.Request], httpx.Response]
    ) -> httpx.Response:
        """Sends a request, obeying the `Retry-After` of a rate limit."""
        left: float = BUSY_SECONDS
        while (response := send(request)).status_code in BUSY and "Retry-After" in response.headers:
            pause = max(asked_pause(response), SHORTEST_PAUSE)
            if pause > left:
                raise PagemillError(
                    f"Qdrant at {self.url} is busy for over {BUSY_SECONDS} s (HTTP "
                    f"{response.status_code}); raise its rate limit, or try again later"
                )
            time.sleep(pause)
            left -= pause
        return response


def _version(client: QdrantClient) -> str:
    """Returns the version, or "" behind an ingress that passes on only collections' paths."""
    with suppress(UnexpectedResponse, ValueError):
        try:
            return client.info().version
        except ResponseHandlingException as error:
            if isinstance(error.source, httpx.HTTPError):
                raise
    return ""
