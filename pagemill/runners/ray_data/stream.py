"""Brings a dataset's rows to the driver without ever blocking it for long."""

import threading
from collections.abc import Generator
from contextlib import suppress
from queue import Empty, Full, Queue

from ray.data import Dataset
from ray.data._internal.execution import streaming_executor_state as scheduler
from ray.exceptions import RayTaskError

from pagemill.errors import PagemillError, describe
from pagemill.runners.ray_data.messages import DocumentRows, Message, from_batch

TICK_SECONDS = 0.5
STOP_SECONDS = 10
# Between the passes of Ray Data's scheduler. Its own 0.1 s costs a seventh of a core, and every
# actor has more than this much work queued.
SCHEDULER_SECONDS = 0.3
BUFFERED_ROWS = 16  # more wait in Ray's store, whose back-pressure then slows the readers


def stream(dataset: Dataset) -> Generator[Message[DocumentRows]]:
    """Yields an empty message when none comes, so that the committer's timer keeps running."""
    queue: Queue[Message[DocumentRows] | Exception | None] = Queue(BUFFERED_ROWS)
    closed = threading.Event()

    def offer(item: Message[DocumentRows] | Exception | None) -> None:
        while not closed.is_set():
            with suppress(Full):
                queue.put(item, timeout=TICK_SECONDS)
                break

    def pump() -> None:
        try:
            for batch in dataset.iter_batches(
                batch_size=None, batch_format="pyarrow", prefetch_batches=0
            ):
                offer(from_batch(batch, DocumentRows))
                if closed.is_set():
                    return
            offer(None)
        except Exception as error:
            offer(error)

    usual_seconds = scheduler.WAIT_FOR_TASK_COMPLETION_TIMEOUT_S
    scheduler.WAIT_FOR_TASK_COMPLETION_TIMEOUT_S = SCHEDULER_SECONDS
    thread = threading.Thread(target=pump, daemon=True)
    thread.start()
    try:
        while True:
            try:
                item = queue.get(timeout=TICK_SECONDS)
            except Empty:
                item = Message()
            if item is None:
                return
            if isinstance(item, Exception):
                raise _own_error(item) from None
            yield item
    finally:
        closed.set()
        scheduler.WAIT_FOR_TASK_COMPLETION_TIMEOUT_S = usual_seconds
        # Ray has no public way to stop a dataset, and its actors would read on for nobody.
        if executor := dataset._current_executor:
            executor.shutdown(force=True)
        thread.join(STOP_SECONDS)  # a Ray call made after the cluster is gone would start another


def _own_error(error: BaseException) -> PagemillError:
    """A stage's error as it was raised, out of the layers that Ray wraps around it."""
    while isinstance(error, RayTaskError):
        error = error.cause
    if isinstance(error, PagemillError):
        return error
    return PagemillError(f"the pipeline stopped: {describe(error)}")
