"""Tells who is asking, by the key that a request carries."""

import hashlib
import hmac
import os
from collections.abc import Awaitable, Callable, Mapping
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer
from fastapi.security.utils import get_authorization_scheme_param

from pagemill.errors import UsageError
from pagemill.server.errors import HttpError

KEY_VARIABLE = "PAGEMILL_SERVE_KEY"
MAIN = ""  # the caller that has that variable's key, or anyone on a server with no key


class Keys:
    """Keys by the names of their callers. With none, anyone may ask."""

    def __init__(self, keys: Mapping[str, str]) -> None:
        self._digests = {name: _digest(key.encode()) for name, key in keys.items()}
        if len(set(self._digests.values())) < len(keys):  # one might have the other's filter
            raise UsageError(f"a key is given twice, in the file of keys or in {KEY_VARIABLE}")

    def __bool__(self) -> bool:
        return bool(self._digests)

    def caller_of(self, request: Request) -> str:
        if not self:
            return MAIN
        scheme, given = get_authorization_scheme_param(request.headers.get("Authorization"))
        if scheme.lower() != "bearer" or not given:
            raise HttpError(401, "unauthorized", "send the key as `Authorization: Bearer KEY`")
        own = _digest(given.encode("latin-1"))
        # Digests have one length, and all are compared, so the time tells nothing of a key.
        names = [name for name, key in self._digests.items() if hmac.compare_digest(own, key)]
        if not names:
            challenge = {"WWW-Authenticate": 'Bearer error="invalid_token"'}
            raise HttpError(401, "unauthorized", "the key is wrong", challenge)
        return names[0]

    def dependency(self) -> Callable[..., Awaitable[str]]:
        """Gives a route its caller's name."""
        bearer = Depends(HTTPBearer(auto_error=False))  # for the OpenAPI schema

        async def by_key(request: Request, _: Annotated[object, bearer]) -> str:
            return self.caller_of(request)

        async def anyone() -> str:
            return MAIN

        return by_key if self else anyone


def main_key() -> dict[str, str]:
    key = os.environ.get(KEY_VARIABLE, "")
    if key.isspace():
        raise UsageError(f"{KEY_VARIABLE} holds only spaces")
    return {MAIN: key} if key else {}


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key.decode("latin-1").strip().encode()).digest()  # as headers are read
