"""Runs the readers in a long-lived child process, so that a hang or a crash costs one page."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO

from pagemill.config import Limits
from pagemill.document import Page
from pagemill.errors import Code, DocumentError, Failure, PagemillError
from pagemill.formats.reader import PartContent, ReadOptions
from pagemill.formats.sandbox.lifeline import new_lifeline, stop_signals_blocked, tie
from pagemill.formats.sandbox.messages import (
    LocalFile,
    Opened,
    Reply,
    Request,
    child_environment,
    receive,
    send,
)

WATCHDOG_EXIT = 1  # how faulthandler ends a process that is past its deadline


class ReaderProcess:
    """A child process, started on first use and again after it dies. It is not thread-safe."""

    def __init__(self, options: ReadOptions, limits: Limits, idle_seconds: float = 0) -> None:
        self._idle_seconds = idle_seconds
        self._options = options
        self._limits = limits
        self._child: subprocess.Popen[bytes] | None = None
        self._lifeline: IO[bytes] | None = None
        self._interrupted = False

    def inspect(self, file: LocalFile) -> Opened:
        return self._open(file, ())

    def read(self, file: LocalFile, pages: Sequence[int]) -> Iterator[PartContent]:
        """Gives each part, or its failure. Raises DocumentError if the whole file is refused."""
        for position, number in enumerate(pages):
            reply = self._page(file, pages[position:], opened=position > 0)
            if reply.failure and reply.failure.code is Code.CRASHED:  # it may have been killed
                reply = self._page(file, pages[position:], opened=False)
            if reply.refusal:
                raise DocumentError(reply.refusal.code, reply.refusal.message)
            yield reply.content or PartContent(Page(number, 0.0, 0.0), failure=reply.failure)

    def interrupt(self) -> None:
        """Kills the child for good, from any thread. The thread that reads gets an exception."""
        self._interrupted = True
        if child := self._child:
            child.kill()

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            with suppress(BrokenPipeError), child:
                child.kill()
        if self._lifeline:
            self._lifeline.close()

    def _page(self, file: LocalFile, pages: Sequence[int], *, opened: bool) -> Reply:
        if not opened or self._child is None:
            self._open(file, pages)
        return self._receive()

    def _open(self, file: LocalFile, pages: Sequence[int]) -> Opened:
        reply = self._ask(file, pages)
        if reply.failure and reply.failure.code is Code.CRASHED:
            reply = self._ask(file, pages)
        if reply.failure:
            raise DocumentError(reply.failure.code, reply.failure.message)
        assert reply.opened
        return reply.opened

    def _ask(self, file: LocalFile, pages: Sequence[int]) -> Reply:
        if self._child is None or self._child.poll() is not None:
            self._start()
        assert self._child and self._child.stdin
        request = Request(file, self._options, tuple(pages))
        with suppress(BrokenPipeError):  # the reply will say that the child died
            send(self._child.stdin, request)
        return self._receive()

    def _start(self, *, again: bool = True) -> None:
        self.close()
        if self._interrupted:
            raise PagemillError("reading was interrupted")
        limits = [str(self._limits.page_seconds), str(self._limits.reader_memory_mb)]
        limits.append(str(self._idle_seconds))
        command = [sys.executable, "-P", "-m", "pagemill.formats.sandbox.worker", *limits]
        lifeline, self._lifeline = new_lifeline()
        with lifeline, stop_signals_blocked():
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=child_environment(),
                pass_fds=[lifeline.fileno()],
            )
            tie(lifeline, self._child.pid)
        greeting = self._receive()
        if greeting.failure and again:
            self._start(again=False)
        elif greeting.failure:
            raise PagemillError("the reader process did not start; its error is printed above")

    def _receive(self) -> Reply:
        assert self._child and self._child.stdout
        if reply := receive(self._child.stdout, Reply):
            return reply
        status = self._child.wait()
        self.close()
        if status == WATCHDOG_EXIT:
            message = f"the parser took over {self._limits.page_seconds:g} s (limits.page_seconds)"
            return Reply(failure=Failure(Code.TIMEOUT, message))
        return Reply(failure=Failure(Code.CRASHED, f"the parser crashed (exit status {status})"))
