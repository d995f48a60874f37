"""The list of vector databases, and how `--index TARGET` opens one."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple
from urllib.parse import unquote

from pagemill.errors import PagemillError, UsageError, describe
from pagemill.retrieval.databases.protocol import Index
from pagemill.store.indexes import EMBEDDED
from pagemill.store.tables import Store


class _Database(NamedTuple):
    module: str  # has `check(target)` and `connect(target, store)`
    client: str
    extra: str


_QDRANT = _Database("qdrant", "qdrant_client", "qdrant")
_POSTGRES = _Database("postgres", "psycopg", "postgres")
_SCHEMES = {
    "qdrant": _QDRANT,
    "qdrant+https": _QDRANT,
    "postgresql": _POSTGRES,
    "postgres": _POSTGRES,
}
# Each branch is what names a secret, and then the secret.
_SECRETS = re.compile(r"(?<=://)([^/:]*:)(.*)@|([?&][\w-]*(?:password|key|token)=)([^&]*)")
_EXCLUSIVE = threading.RLock()


def check_target(target: str) -> None:
    """Raises UsageError for a target that cannot work. It connects to nothing."""
    if target != EMBEDDED:
        import_module(_module(target)).check(target)


def masked(target: str) -> str:
    """Replaces a target's secrets with `***`, for printing."""
    return _SECRETS.sub(lambda found: f"{found[1]}***@" if found[1] else f"{found[3]}***", target)


def without_secrets(target: str) -> str:
    """Removes a target's secrets. It still connects if the environment holds them."""
    # A password is first sought as libpq does, up to an @ before any slash: it may hold a `?`.
    address, _, query = re.sub(r"(?<=://)([^/:]*):[^/]*@", r"\1@", target).partition("?")
    address = _SECRETS.sub(lambda found: f"{found[1].removesuffix(':')}@", address)
    kept = "&".join(pair for pair in query.split("&") if pair and not _SECRETS.match(f"?{pair}"))
    return f"{address}?{kept}" if kept else address


class Connection:
    """Keeps an index open for many threads, and connects again after a failure."""

    def __init__(self, target: str, store: Store) -> None:
        self.target, self._store = target, store
        self._lock = threading.Lock()
        self._index: Index | None = None

    @property
    def is_open(self) -> bool:
        return self._index is not None

    @contextmanager
    def using(self, action: str) -> Iterator[Index]:
        with _explained(self.target, action):
            with self._lock:
                index = self._index or _connect(self.target, self._store)
                self._index = None if index.is_exclusive else index
            if index.is_exclusive:
                with _EXCLUSIVE, closing(index):
                    yield index
                return
            try:
                yield index
            except Exception:
                if self._index is index:
                    self.close()
                raise

    def close(self) -> None:
        with self._lock:
            index, self._index = self._index, None
        if index:
            with suppress(Exception):  # it may be broken already
                index.close()


@contextmanager
def open_index(target: str, store: Store, action: str) -> Iterator[Index]:
    with closing(Connection(target, store)) as connection, connection.using(action) as index:
        yield index


def _connect(target: str, store: Store) -> Index:
    check_target(target)
    os.environ.setdefault("LANCEDB_LOG", "error")  # or it advises the user to call its methods
    index: Index = import_module(_module(target)).connect(target, store)
    return index


@contextmanager
def _explained(target: str, action: str) -> Iterator[None]:
    """Turns the client's exceptions into PagemillError with no secret in it."""
    try:
        yield
    except PagemillError:
        raise
    except Exception as error:
        cause = describe(error)
        for secret in filter(None, (found[2] or found[4] for found in _SECRETS.finditer(target))):
            cause = cause.replace(secret, "***").replace(unquote(secret), "***")
        raise PagemillError(f"cannot {action} the index {masked(target)}: {cause}") from None


def _module(target: str) -> str:
    if target == EMBEDDED:
        return "pagemill.retrieval.databases.lance"
    scheme, separator, _ = target.partition("://")
    if not separator or not (kind := _SCHEMES.get(scheme)):
        raise UsageError(
            f"unknown index `{re.split(r'[^A-Za-z+]', target)[0]}`; "  # the rest may be a password
            f"give {EMBEDDED}, qdrant://HOST:6333/COLLECTION or "
            "postgresql://USER@HOST/DATABASE?table=NAME"
        )
    if not find_spec(kind.client):
        raise UsageError(f"a {scheme}:// index needs `pip install 'pagemill[{kind.extra}]'`")
    return f"pagemill.retrieval.databases.{kind.module}"
