"""From a request's form to a file on disk. Nothing that a request names is opened or fetched."""

import asyncio
import hashlib
import os
import re
from contextlib import AbstractAsyncContextManager, suppress
from email import policy
from pathlib import Path
from typing import BinaryIO

from fastapi import Request
from fsspec.implementations.local import LocalFileSystem
from msgspec.structs import replace
from starlette.datastructures import FormData, Headers, UploadFile
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pagemill.config import Service
from pagemill.document import clean_text
from pagemill.errors import Code
from pagemill.server.errors import HttpError
from pagemill.sources.source import Source

FIELD, PATH_FIELD = "file", "path"
PATH_CHARACTERS = 1024
FORM_BYTES = 16 << 10  # of boundaries and headers, which do not count against the file
BLOCK_BYTES = 1 << 20
DISCARD_SECONDS = 5
# For OpenAPI. FastAPI would take a declared form whole before the key or the queue is looked at.
FORM = {
    "requestBody": {
        "required": True,
        "content": {
            "multipart/form-data": {
                "schema": {
                    "type": "object",
                    "required": [FIELD],
                    "properties": {
                        FIELD: {"type": "string", "format": "binary"},
                        PATH_FIELD: {"type": "string", "description": "A name with folders."},
                    },
                }
            }
        },
    }
}


class DiscardingRest:
    """Reads a refused upload to its end, since many clients read no reply before that."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        more = scope.get("method") == "POST" and "expect" not in Headers(scope=scope)

        async def receiving() -> Message:
            nonlocal more
            more = (message := await receive()).get("more_body", False)
            return message

        async def sending(message: Message) -> None:
            if more and message["type"] == "http.response.start":
                with suppress(TimeoutError):
                    async with asyncio.timeout(DISCARD_SECONDS):
                        while more:
                            await receiving()
            await send(message)

        await self._app(scope, receiving, sending)


async def receive_upload(request: Request, path: Path, settings: Service) -> Source:
    try:
        async with asyncio.timeout(settings.upload_seconds), _limited(request, settings) as form:
            if not isinstance(file := form.get(FIELD), UploadFile):
                advice = f"send a named file as the form field `{FIELD}`: curl -F {FIELD}=@a.pdf"
                raise HttpError(400, "bad_request", advice)
            if (file.size or 0) > settings.upload_mb << 20:
                raise _too_large(settings)
            name = _name(file.filename or "", str(form.get(PATH_FIELD, "")))
            return await asyncio.to_thread(_saved, file.file, name, path)
    except TimeoutError:
        message = f"the upload took over {settings.upload_seconds:g} s (service.upload_seconds)"
        raise HttpError(408, "slow_upload", message) from None
    except ClientDisconnect:
        raise HttpError(400, "bad_request", "the upload was broken off") from None
    except OSError as error:
        raise HttpError.of_disk(error) from None


def source_at(path: Path, uri: str, name: str) -> Source:
    source = Source.of(disk := LocalFileSystem(), "", disk.info(path))
    return replace(source, uri=uri, relative_path=name)


def _limited(request: Request, settings: Service) -> AbstractAsyncContextManager[FormData]:
    left = (settings.upload_mb << 20) + FORM_BYTES
    if int(request.headers.get("content-length", 0)) > left:
        raise _too_large(settings)

    async def counting() -> Message:
        nonlocal left
        message = await request.receive()
        left -= len(message.get("body", b""))
        if left < 0:
            raise _too_large(settings)
        return message

    return Request(request.scope, counting).form(max_files=1, max_fields=16)


def _too_large(settings: Service) -> HttpError:
    message = f"the upload has over {settings.upload_mb:,} MB (service.upload_mb)"
    return HttpError(413, Code.TOO_LARGE, message)


def _name(file_name: str, path: str) -> str:
    """Only `path` keeps its folders, since some clients send a file's whole place as its name."""
    if len(path) > PATH_CHARACTERS:
        raise HttpError(400, "bad_request", f"`path` has over {PATH_CHARACTERS:,} characters")
    file_name = str(policy.default.header_factory("name", file_name))  # .NET sends MIME words
    parts = re.split(r"[/\\]", path) if path.strip() else re.split(r"[/\\]", file_name)[-1:]
    parts = [" ".join(clean_text(part).split()) for part in parts]
    return "/".join(part for part in parts if part not in ("", ".", "..")) or "upload"


def _saved(file: BinaryIO, name: str, path: Path) -> Source:
    """Saves an upload. Its hash goes in its URI, and so in its ids, as many share one name."""
    digest = hashlib.sha256()
    with path.open("xb") as copy:
        while block := file.read(BLOCK_BYTES):
            digest.update(block)
            copy.write(block)
        copy.flush()
        os.fsync(copy.fileno())
    return source_at(path, f"upload://{digest.hexdigest()[:16]}/{name}", name)
