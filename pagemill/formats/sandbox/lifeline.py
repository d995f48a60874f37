"""Makes a child process end with its parent, however that ends, and not before it.

The child holds one end of a pipe that nothing is written to. When the parent's end closes, the
system sends the child SIGIO. That needs no Python code to run, so it ends a stuck parser too.
"""

import fcntl
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO


def new_lifeline() -> tuple[IO[bytes], IO[bytes]]:
    """Returns the child's end and the parent's."""
    childs, parents = os.pipe()
    return os.fdopen(childs, "rb"), os.fdopen(parents, "wb")


def tie(childs_end: IO[bytes], pid: int) -> None:
    with suppress(OSError):  # without it, the child ends after its page
        fcntl.fcntl(childs_end, fcntl.F_SETOWN, pid)
        fcntl.fcntl(childs_end, fcntl.F_SETFL, os.O_ASYNC)


def end_with_lifeline() -> None:
    """For the child. Only Linux ends a process at SIGIO by default."""
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    if sys.platform != "linux":
        import ctypes

        libc = ctypes.CDLL(None)
        libc.signal(int(signal.SIGIO), libc._exit)


@contextmanager
def stop_signals_blocked() -> Iterator[None]:
    """A child started here inherits this. Ctrl-C and `ray job stop` signal every process, and a
    parser that died of it would pass for one that a file has crashed."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
