"""Tells whether a file on a disk may still be being written."""

import errno
import fcntl
import os
import re
import signal
import sys
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from stat import S_ISREG

from pagemill.formats.registry import has_document_name

OPEN_SECONDS = 300.0  # without a write; then a file is read although its writer has not closed it
NETWORK_SECONDS = 10.0  # at least, since another machine's writes show late, and by its own clock
# What browsers, editors and rsync call a file until it is whole.
_TEMPORARY = re.compile(r"[.~].*|.*(~|\.(tmp|temp|part|partial|filepart|crdownload))", re.I | re.S)
_NETWORK = ("nfs", "cifs", "smb")


def is_being_written(path: str, settle_seconds: float) -> bool:
    """A rename leaves a file's time as it is, so a moved file need not wait."""
    try:
        stat = Path(path).stat()
    except (OSError, ValueError):
        return False
    changed, now = min(stat.st_mtime, stat.st_ctime), time.time()
    if changed > now:  # by a clock that is ahead
        changed = _first_seen(path, stat.st_size, stat.st_mtime_ns)
    quiet = now - changed
    if not S_ISREG(stat.st_mode) or quiet >= max(OPEN_SECONDS, settle_seconds):
        return False
    if quiet < settle_seconds or _has_temporary_name(path):
        return True
    return quiet < NETWORK_SECONDS if _is_on_network(stat.st_dev) else _is_open_for_writing(path)


def is_between_lines(path: str) -> bool:
    """Whether no program is known to have a text open for writing, and its last line is whole."""
    with suppress(OSError), Path(path).open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read(1) == b"\n" and not _is_open_for_writing(path)
    return False


@lru_cache(maxsize=100_000)
def _first_seen(*version: object) -> float:
    return time.time()


def _has_temporary_name(path: str) -> bool:
    return bool(_TEMPORARY.fullmatch(Path(path).name)) and not has_document_name(path)


@lru_cache(maxsize=64)
def _is_on_network(device: int) -> bool:
    number = f"{os.major(device)}:{os.minor(device)}"
    with suppress(OSError):
        for line in Path("/proc/self/mountinfo").read_text(errors="replace").splitlines():
            if line.split()[2] == number:
                return line.partition(" - ")[2].startswith(_NETWORK)
    return False


def _is_open_for_writing(path: str) -> bool:
    """Linux refuses a read lease on such a file. It tells only the file's owner, and root."""
    if sys.platform != "linux":
        return False
    try:
        with Path(path).open("rb") as file:
            # A writer that came during the lease would otherwise end this process with SIGIO.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:
        return error.errno == errno.EAGAIN
    return False
