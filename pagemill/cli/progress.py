"""Shows a run's progress: a bar on a terminal, plain lines in a log."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from pagemill.cli.summary import plain
from pagemill.stages.report import DocumentDone, RangeDone

LINE_SECONDS = 10.0
BAR_SECONDS = 0.2


class ProgressObserver:
    def __init__(self, say: Callable[[str], object]) -> None:
        self.say = say
        self.total: int | None = None
        self.documents = self.pages = self.regions = self.failed = 0

    def listing(self, listed: int, to_read: int) -> None:
        pass

    def begin(self, documents: int) -> None:
        self.total = documents

    def range_done(self, done: RangeDone) -> None:
        self.pages += done.pages
        self.regions += len(done.calls)

    def document_done(self, done: DocumentDone) -> None:
        self.documents += 1
        self.total = (self.total or 0) + done.descendants
        self.failed += done.status == "failed"
        if failure := done.failure:
            self.say(plain(f"{done.status} {done.source_uri}: {failure.message} [{failure.code}]"))

    def __str__(self) -> str:
        if self.total is None:
            return "listing"
        if not self.pages and not self.documents:
            return f"starting on {self.total:,} documents"
        return (
            f"{self.documents:,}/{self.total:,} documents, {self.pages:,} pages, "
            f"{self.regions:,} regions, {self.failed:,} failed"
        )


@contextmanager
def progress(*, bar: bool = True) -> Iterator[ProgressObserver]:
    with _bar() if bar and sys.stderr.isatty() else _lines() as observer:
        yield observer


@contextmanager
def _lines() -> Iterator[ProgressObserver]:
    observer = ProgressObserver(lambda line: sys.stderr.write(f"{line}\n"))
    started = time.monotonic()
    with _every(
        LINE_SECONDS, lambda: observer.say(f"{time.monotonic() - started:.0f} s: {observer}")
    ):
        yield observer


@contextmanager
def _bar() -> Iterator[ProgressObserver]:
    from rich import console, progress

    terminal = console.Console(stderr=True, markup=False, emoji=False, highlight=False)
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

        with _every(BAR_SECONDS, draw):
            yield observer


@contextmanager
def _every(seconds: float, action: Callable[[], object]) -> Iterator[None]:
    stopped = threading.Event()

    def repeat() -> None:
        while not stopped.wait(seconds):
            action()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
