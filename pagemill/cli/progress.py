"""Shows a run's progress: a bar on a terminal, plain lines in a log."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from itertools import chain, repeat
from typing import TextIO

from pagemill.cli.summary import plain
from pagemill.stages.report import Activity, DocumentDone, Observer, RangeDone

LINE_SECONDS = 10.0
FIRST_LINES = (2.0, 3.0, 5.0)  # seconds before each, in a run that tells what it is doing
BAR_SECONDS = 0.2


class ProgressObserver(Observer):
    def __init__(self, say: Callable[[str], object]) -> None:
        self.say = say
        self.total: int | None = None
        self.activity: Activity | None = None
        self.documents = self.pages = self.regions = self.failed = 0
        self._listed = self._to_read = self._children = 0

    def listing(self, listed: int, to_read: int) -> None:
        self._listed, self._to_read = listed, to_read

    def begin(self, documents: int) -> None:
        self._to_read, self.total = documents, documents + self._children

    def active(self, activity: Activity) -> None:
        self.activity = activity

    def range_done(self, done: RangeDone) -> None:
        self.pages += done.pages
        self.regions += len(done.calls)

    def document_done(self, done: DocumentDone) -> None:
        self.documents += 1
        self._children += done.descendants
        if self.total is not None:
            self.total += done.descendants
        self.failed += done.status == "failed"
        if failure := done.failure:
            self.say(plain(f"{done.status} {done.source_uri}: {failure.message} [{failure.code}]"))

    def __str__(self) -> str:
        return ", ".join(self._parts())

    def _parts(self) -> Iterator[str]:
        now, total = self.activity or Activity(), self._to_read + self._children
        if self.total is None and (self._listed or not now.step):
            yield f"listing ({self._listed:,} found)" if self._listed else "listing"
        if total or self.total is not None:
            yield f"{self.documents:,}/{total:,} documents"
            yield f"{max(self.pages, now.pages):,} pages"
            yield f"{max(self.regions, now.regions):,} regions"
            if now.texts_sent:
                yield f"{now.texts:,}/{now.texts_sent:,} chunks embedded"
            yield f"{self.failed:,} failed"
        if now.step:
            yield now.step
        elif now.regions_sent and not now.regions:
            yield "waiting for the OCR model"


@contextmanager
def progress(*, bar: bool = True) -> Iterator[ProgressObserver]:
    with _stderr() as file, _bar(file) if bar and file.isatty() else _lines(file) as observer:
        yield observer


def _stderr() -> AbstractContextManager[TextIO]:
    """A copy of its descriptor, since the original is silenced while Ray starts."""
    if sys.stderr is not sys.__stderr__:
        return nullcontext(sys.stderr)
    encoding = sys.stderr.encoding if sys.stderr else None
    return os.fdopen(os.dup(2), "w", buffering=1, encoding=encoding, errors="backslashreplace")


@contextmanager
def _lines(file: TextIO) -> Iterator[ProgressObserver]:
    observer = ProgressObserver(lambda line: file.write(f"{line}\n"))
    started = time.monotonic()

    def write() -> None:
        seconds = time.monotonic() - started
        if observer.activity or seconds >= LINE_SECONDS:
            observer.say(f"{seconds:.0f} s: {observer}")

    with _every(chain(FIRST_LINES, repeat(LINE_SECONDS)), write):
        yield observer


@contextmanager
def _bar(file: TextIO) -> Iterator[ProgressObserver]:
    from rich import console, progress

    terminal = console.Console(file=file, markup=False, emoji=False, highlight=False)
    observer = ProgressObserver(partial(terminal.print, soft_wrap=True))
    columns = progress.BarColumn(), progress.TimeElapsedColumn(), "{task.description}"
    with progress.Progress(
        *columns, console=terminal, auto_refresh=False, transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(str(observer), total=None)

        def draw() -> None:
            state = str(observer)
            bar.update(task, total=observer.total, completed=observer.documents, description=state)
            bar.refresh()

        with _every(repeat(BAR_SECONDS), draw):
            yield observer


@contextmanager
def _every(pauses: Iterator[float], action: Callable[[], object]) -> Iterator[None]:
    stopped = threading.Event()

    def run() -> None:
        while not stopped.wait(next(pauses)):
            action()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
