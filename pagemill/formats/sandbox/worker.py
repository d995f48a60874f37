"""The process that native parsers run in. `process.py` is its other end."""

import faulthandler
import hashlib
import os
import pkgutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO

from pagemill.errors import OUT_OF_MEMORY, Code, DocumentError, Failure, describe
from pagemill.formats.reader import Reader, Weighing
from pagemill.formats.registry import Format, require_format
from pagemill.formats.sandbox.messages import Opened, Reply, Request, become_child, receive, send
from pagemill.formats.text_budget import TextBudget


class OpenDocument:
    """The file last asked for. It stays open, as a file's ranges come one after another."""

    def __init__(self) -> None:
        self._identity: str | None = None
        self._file: BinaryIO | None = None
        self._reader: Reader
        self._format: Format
        self._budget: TextBudget

    def open(self, request: Request) -> Reply:
        if request.file.identity != self._identity or self._is_unlinked():
            self._identity = None
            if self._file:
                self._file.close()
            try:
                self._file = Path(os.fsdecode(request.file.path)).open("rb")  # noqa: SIM115
            except OSError as error:
                message = f"cannot open the file: {error.strerror}"
                raise DocumentError(Code.UNREACHABLE, message) from None
            format = require_format(self._file, request.file.name)
            self._reader = pkgutil.resolve_name(format.reader)(self._file, request.options)
            self._budget = TextBudget(self._reader, request.options.limits)
            self._identity, self._format = request.file.identity, format
        if not self._reader.part_count:
            raise DocumentError(Code.EMPTY, "the document has no pages")
        if request.pages:
            return Reply(opened=Opened(self._reader.part_count, None))
        weights: tuple[int, ...] = ()
        if isinstance(self._reader, Weighing):
            weights = tuple(self._reader.part_weights(request.options))
        count, own = self._reader.part_count, self._format
        return Reply(opened=Opened(count, _sha256(request), weights, own.version, own.part_kind))

    def _is_unlinked(self) -> bool:
        """A web host that gives no version may have other bytes for the next download."""
        return self._file is not None and not os.fstat(self._file.fileno()).st_nlink

    def read(self, number: int, request: Request) -> Reply:
        self._budget.before(number)
        if self._budget.refusal:
            return Reply(refusal=self._budget.refusal)
        content = self._reader.read_part(number, request.options)
        self._budget.after(content)
        refusal = self._budget.refusal
        return Reply(refusal=refusal) if refusal else Reply(content=content)


def _sha256(request: Request) -> str:
    with Path(os.fsdecode(request.file.path)).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def attempt(work: Callable[[], Reply], seconds: float) -> Reply:
    """Does `work` within a deadline, and turns whatever a parser raises into a failure."""
    # A watchdog thread in C: it ends a parser that is stuck in native code, even an orphaned one.
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        return work()
    except DocumentError as error:
        return Reply(failure=error.failure)
    except MemoryError:
        return Reply(failure=OUT_OF_MEMORY)
    except Exception as error:
        return Reply(failure=Failure(Code.DAMAGED, f"the parser failed: {describe(error)}"))
    finally:
        faulthandler.cancel_dump_traceback_later()


def main(page_seconds: float, memory_mb: int) -> None:
    replies = become_child()
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        soft = memory_mb << 20 if hard == resource.RLIM_INFINITY else min(memory_mb << 20, hard)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
    os.dup2(1, 2)  # the parsers' warnings are not for the user either
    send(replies, Reply())
    document = OpenDocument()
    while request := receive(sys.stdin.buffer, Request):
        opening = attempt(partial(document.open, request), page_seconds)
        send(replies, opening)
        for number in request.pages if opening.opened else ():
            reply = attempt(partial(document.read, number, request), page_seconds)
            send(replies, reply)
            if reply.refusal:
                break


if __name__ == "__main__":
    main(float(sys.argv[1]), int(sys.argv[2]))
