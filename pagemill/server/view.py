"""`view`: the inspector on an OUT, with no Ray."""

import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from fastapi import FastAPI

from pagemill.config import Settings, StrPath, build_config
from pagemill.retrieval.corpus import Corpus
from pagemill.retrieval.filters import Filter
from pagemill.retrieval.search import Searcher
from pagemill.server.app import new_app, server_of, url_of
from pagemill.server.inspector.out_library import OutLibrary
from pagemill.server.inspector.page_images import SourceViewer
from pagemill.server.inspector.routes import add_inspector


def create_viewer(out: StrPath, settings: Settings) -> FastAPI:
    searcher = Searcher.over(Corpus(out, settings), Filter.owner())
    library, viewer = OutLibrary(searcher), SourceViewer(build_config(settings))

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        viewer.close()
        library.close()
        searcher.close()

    app = new_app(lifespan, local_only=True, openapi_url=None)
    add_inspector(app, lambda: library, viewer)
    return app


def run_viewer(
    out: StrPath, settings: Settings, listener: socket.socket, say: Callable[[str], None]
) -> None:
    """Serves the inspector until the process is interrupted."""
    app = create_viewer(out, settings)
    say(f"viewing    {url_of(listener)}")
    server_of(app).run([listener])
