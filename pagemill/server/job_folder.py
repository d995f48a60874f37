"""The folder in which a server keeps its jobs, so that they outlive its process.

Each job has a folder of its own. Its record is written last and erased first, so a folder with no
record is debris. The modification time of a record is when its job expires.
"""

import fcntl
import logging
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from secrets import token_hex
from typing import Literal

import msgspec
from msgspec import Struct

from pagemill.errors import UsageError

log = logging.getLogger(__name__)

LOCK_SECONDS = 20  # for a server that is still stopping
ABANDONED_SECONDS = 86_400  # past its expiry, after which a job surely has no server
UPLOAD, RECORD, RESULT = "upload", "record", "result"
_OURS = re.compile(r"job-[0-9a-f]{32}(\.erased)?")


class JobRecord(Struct, frozen=True):
    name: str
    uri: str
    format: str
    created: float
    caller: str  # the name of the key that sent it
    owner: str  # a digest of `Pagemill-Owner`, or empty
    request: str  # likewise of `Idempotency-Key`
    # The rest is set once there is a result.
    status: Literal["done", "failed"] | None = None
    pages: int | None = None
    error: tuple[int, str, str] | None = None  # an HTTP status, a code and a message
    result_bytes: int = 0
    release: str = ""  # of pagemill, since another may not decode the result


class JobFolder:
    def __init__(self, given: str | None, server: str) -> None:
        """With no folder given, each `server` has one of its own among the temporary files."""
        self._is_default = not given
        try:
            self._path = Path(given).expanduser().absolute() if given else _default_root() / server
            self._path.mkdir(0o700, parents=True, exist_ok=True)
            erase(self.new_job())
            self._lock = _locked(self._path)
        except OSError as error:
            where = given or error.filename
            message = f"cannot keep uploads in {where}: {error.strerror} (service.folder)"
            raise UsageError(message) from None
        if self._is_default:
            _erase_abandoned(self._path)

    def new_job(self) -> Path:
        self._path.mkdir(0o700, exist_ok=True)  # systems clear out old temporary files
        (folder := self._path / f"job-{token_hex(16)}").mkdir(0o700)
        return folder

    def stored_jobs(self) -> Iterator[tuple[Path, JobRecord]]:
        """The jobs that an earlier server left. All else that it left is erased."""
        for folder in [path for path in self._path.iterdir() if _OURS.fullmatch(path.name)]:
            if folder.suffix or not (folder / RECORD).exists():
                erase(folder)
                continue
            try:
                record = msgspec.json.decode((folder / RECORD).read_bytes(), type=JobRecord)
                (folder / UPLOAD).stat()
                for file in folder.iterdir():
                    if file.name not in (UPLOAD, RECORD, RESULT):
                        file.unlink()
            except (OSError, ValueError, msgspec.DecodeError):
                log.warning("the job in %s is damaged, and has been erased", folder)
                erase(folder)
            else:
                yield folder, record

    def close(self) -> None:
        if self._is_default:
            with suppress(OSError):  # it has jobs
                self._path.rmdir()
        os.close(self._lock)


def write_whole(path: Path, data: bytes) -> None:
    draft = path.with_suffix(f".{token_hex(4)}")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def erase(folder: Path) -> None:
    """Renames the folder first, so that no thread can still write into it."""
    with suppress(OSError):
        folder = folder.rename(folder.with_suffix(".erased"))
    shutil.rmtree(folder, ignore_errors=True)


def _default_root() -> Path:
    """/var/tmp outlasts a reboot, which /tmp may not."""
    usual = tempfile.gettempdir()
    parent = "/var/tmp" if usual == "/tmp" and os.access("/var/tmp", os.W_OK) else usual
    (root := Path(parent, f"pagemill-uploads-{os.getuid()}")).mkdir(0o700, exist_ok=True)
    if root.lstat().st_uid != os.getuid():
        raise UsageError(f"{root} belongs to another user; set service.folder")
    return root


def _locked(folder: Path) -> int:
    """The system frees the lock when the process dies."""
    descriptor, deadline = os.open(folder, os.O_RDONLY), time.monotonic() + LOCK_SECONDS
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return descriptor
        time.sleep(0.1)
    os.close(descriptor)
    raise UsageError(f"another server keeps its uploads in {folder}; set another service.folder")


def _erase_abandoned(own: Path) -> None:
    """Erases what has long expired in the folders of servers that were never started again."""
    for folder in own.parent.glob("*/job-*"):
        with suppress(OSError):  # its server has just erased it
            dated = folder / RECORD if (folder / RECORD).exists() else folder
            if folder.parent != own and dated.stat().st_mtime + ABANDONED_SECONDS < time.time():
                erase(folder)
