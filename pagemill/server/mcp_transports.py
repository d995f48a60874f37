"""`mcp`: the tools over stdio, or over streamable HTTP beside the inspector."""

import asyncio
import logging
import socket
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from urllib.parse import urlsplit

from fastapi import FastAPI, Request
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.types import Receive, Scope, Send

from pagemill.config import Settings
from pagemill.errors import PagemillError
from pagemill.server.app import is_loopback, new_app, server_of, url_of, warn_if_open
from pagemill.server.inspector.page_images import SourceViewer
from pagemill.server.inspector.routes import add_inspector
from pagemill.server.keys import MAIN, Keys
from pagemill.server.mcp_tools import Caller, mcp_server
from pagemill.server.queries import BODY_BYTES
from pagemill.server.served_out import OutOptions, ServedOut, served_out

log = logging.getLogger(__name__)

START_SECONDS = 10


def run_stdio(options: OutOptions, settings: Settings, base_url: str) -> None:
    """Answers until standard input ends, or the process is interrupted."""
    has_started = threading.Event()

    async def answer(out: ServedOut) -> None:
        server = mcp_server(lambda _: Caller(out.searchers[MAIN], base_url))
        async with stdio_server() as (reading, writing):  # all other output goes to standard error
            has_started.set()
            await server.run(reading, writing, server.create_initialization_options())

    with served_out(options, settings) as out:
        # In a thread, since a read of standard input cannot be interrupted. And a client gives
        # a server only seconds to greet it, so the models load meanwhile.
        answering = threading.Thread(target=asyncio.run, args=(answer(out),), daemon=True)
        answering.start()
        has_started.wait(START_SECONDS)
        try:
            out.warm()
        except PagemillError as error:  # a search will meet it too, and tell the agent
            log.error("%s", error)
        answering.join()


def run_http(
    options: OutOptions,
    settings: Settings,
    base_url: str | None,
    listener: socket.socket,
    say: Callable[[str], None],
) -> None:
    """Answers until the process is interrupted."""
    with served_out(options, settings) as out:
        warn_if_open(listener, out.keys, say)
        out.warm()
        app = create_mcp_app(out, listener.getsockname()[0], base_url)
        say(f"serving    {url_of(listener)}/mcp")
        server_of(app).run([listener])


def create_mcp_app(out: ServedOut, host: str, base_url: str | None) -> FastAPI:
    def caller_of(request: Request) -> Caller:
        own = base_url or str(request.base_url).rstrip("/")
        return Caller(out.searchers[out.keys.caller_of(request)], own)

    # With no sessions, each request is judged by its own key.
    manager = StreamableHTTPSessionManager(
        mcp_server(caller_of),
        json_response=True,
        stateless=True,
        security_settings=_rebinding_guard(host, base_url),
        max_request_body_size=BODY_BYTES,
    )
    viewer = SourceViewer(out.searchers[MAIN].corpus.config)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with manager.run():
            with closing(viewer):
                yield

    app = new_app(lifespan, local_only=is_loopback(host) and not out.keys, openapi_url=None)
    app.router.add_route("/mcp", _Endpoint(manager, out.keys))  # type: ignore[arg-type]
    add_inspector(app, out.libraries(), viewer)
    return app


class _Endpoint:
    def __init__(self, manager: StreamableHTTPSessionManager, keys: Keys) -> None:
        self._manager, self._keys = manager, keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._keys.caller_of(Request(scope))
        await self._manager.handle_request(scope, receive, send)


def _rebinding_guard(host: str, base_url: str | None) -> TransportSecuritySettings:
    """On loopback, only its own names may be asked for, and that of a proxy at `base_url`."""
    names = ["127.0.0.1", "localhost", "[::1]", host]
    hosts = [f"{name}{port}" for name in names for port in ("", ":*")]
    origins = [f"http://{own}" for own in hosts]
    if base_url:
        parts = urlsplit(base_url)
        hosts.append(parts.netloc)
        origins.append(f"{parts.scheme}://{parts.netloc}")
    return TransportSecuritySettings(
        allowed_hosts=hosts, allowed_origins=origins, validate_host=is_loopback(host)
    )
