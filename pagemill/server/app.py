"""What `serve` and `view` share: who may ask, what a browser may do, and the port."""

import asyncio
import ipaddress
import socket
import threading
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from importlib.metadata import version
from types import FrameType
from typing import Any

import uvicorn
from fastapi import FastAPI
from starlette.datastructures import URL, Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pagemill.errors import UsageError
from pagemill.server.errors import HttpError, answer_errors
from pagemill.server.keys import KEY_VARIABLE, Keys

DRAIN_SECONDS = 10  # for requests under way when it is told to stop
_BROWSER_RULES = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}

Lifespan = Callable[[FastAPI], AbstractAsyncContextManager[None]]


def new_app(lifespan: Lifespan, *, local_only: bool, **options: Any) -> FastAPI:
    # FastAPI's two pages of docs would load their scripts from the internet.
    about = {"title": "pagemill", "version": version("pagemill"), **options}
    app = FastAPI(lifespan=lifespan, docs_url=None, redoc_url=None, **about)
    app.add_middleware(_BrowserGuard, local_only=local_only)
    app.state.stopping = threading.Event()
    answer_errors(app)
    return app


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def warn_if_open(listener: socket.socket, keys: Keys, say: Callable[[str], None]) -> None:
    if not is_loopback(host := listener.getsockname()[0]) and not keys:
        say(f"warning    whoever can reach {host} may use this server; set {KEY_VARIABLE}")


def open_port(host: str, port: int) -> socket.socket:
    """Listens on a port. Called before anything slow starts, so that an error comes at once."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
        listener.listen()  # until then, another could bind it too
    except OSError as error:
        listener.close()
        raise UsageError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server_of(app: FastAPI) -> uvicorn.Server:
    return _Server(app)


class _Server(uvicorn.Server):
    """Stops in order on any signal, where uvicorn would print the traceback of each request."""

    def __init__(self, app: FastAPI) -> None:
        self._app, self._is_hurried = app, False
        options: dict[str, Any] = {"lifespan": "on", "ws": "none", "log_level": "error"}
        super().__init__(uvicorn.Config(self._answer, interface="asgi3", **options))

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._app.state.stopping.set()
        self._is_hurried, self.should_exit = self.should_exit, True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        ending = asyncio.create_task(self._end_requests())
        await super().shutdown(sockets)
        ending.cancel()

    async def _end_requests(self) -> None:
        """After the time to drain, or a second signal."""
        deadline = asyncio.get_running_loop().time() + DRAIN_SECONDS
        while not self._is_hurried and asyncio.get_running_loop().time() < deadline:
            await asyncio.sleep(0.1)
        for task in self.server_state.tasks:
            task.cancel()
        await asyncio.sleep(0.5)
        for connection in list(self.server_state.connections):  # their clients do not read
            connection.transport.abort()

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_started = False

        async def sending(message: Message) -> None:
            nonlocal has_started
            has_started = True
            await send(message)

        try:
            await self._app(scope, receive, sending)
        except asyncio.CancelledError:
            if not self.should_exit:
                raise
            if not has_started:
                stopping = HttpError(503, "unavailable", "the server is stopping")
                await stopping.reply()(scope, receive, send)


class _BrowserGuard:
    """A page from elsewhere can make a browser ask loopback: by a form, or by a name of its own
    that it points there."""

    def __init__(self, app: ASGIApp, local_only: bool) -> None:
        self._app, self._local_only = app, local_only

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_rules(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_BROWSER_RULES)
            await send(message)

        if scope["type"] == "http" and (fault := self._fault(scope)):
            await HttpError(403, "forbidden", fault).reply()(scope, receive, with_rules)
        else:
            await self._app(scope, receive, with_rules)

    def _fault(self, scope: Scope) -> str | None:
        if self._local_only and not is_loopback(URL(scope=scope).hostname or ""):
            return "this server answers only to the names of loopback, such as 127.0.0.1"
        site = Headers(scope=scope).get("sec-fetch-site", "none")
        if scope["method"] != "GET" and site not in ("none", "same-origin"):
            return "a page of another site may not send requests here"
        return None
