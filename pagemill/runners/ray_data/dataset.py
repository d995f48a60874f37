"""Builds the Ray dataset that runs the stages, and brings its rows to the driver."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty, Full, Queue
from typing import Any, cast

import ray.data
from msgspec.structs import replace
from ray.data import Dataset
from ray.data._internal.execution import streaming_executor_state as scheduler
from ray.exceptions import RayTaskError

from pagemill.config import Config
from pagemill.errors import PagemillError, describe
from pagemill.runners.feed import Feed
from pagemill.runners.ray_data.board import Board
from pagemill.runners.ray_data.live_input import take_block
from pagemill.runners.ray_data.messages import (
    from_batch,
)
from pagemill.runners.ray_data.node_storage import Probe
from pagemill.runners.ray_data.operators import AsyncOperator, JobSpec, Operator, plan
from pagemill.runners.ray_data.pools import Pools
from pagemill.runners.runner import TICK_SECONDS, DocumentRows, Message, Messages
from pagemill.stages.context import RunSpec
from pagemill.stages.pipeline import PLAN, Stage, stages_of
from pagemill.store.scratch import Scratch

STALL_SECONDS = 12 * 3600
ARROW: dict[str, Any] = {"batch_format": "pyarrow", "batch_size": None}
STOP_SECONDS = 10
# Between the passes of Ray Data's scheduler. Its own 0.1 s costs a seventh of a core, and every
# actor has more than this much work queued.
SCHEDULER_SECONDS = 0.3
BUFFERED_ROWS = 16  # more wait in Ray's store, whose back-pressure then slows the readers


def build_dataset(
    feed: Feed,
    spec: RunSpec,
    pools: Pools,
    applications: dict[str, str],
    scratch: Scratch | None,
    board: Board | None = None,
) -> Dataset:
    """A dataset of `DocumentRows` messages, for the files that are waiting in the feed."""
    config, spec = spec.config, replace(spec, split=bool(scratch))
    probes = [] if spec.rebuilding else [Probe.of_sources(feed.sources)]
    if spec.out and (config.images or spec.rebuilding):
        probes.append(Probe.of(spec.out, f"{spec.out}/pagemill.json"))
    scratch_probe = Probe.of(scratch.url, scratch.write_probe()) if scratch else Probe()
    url, first_pass_window = (
        scratch.url if scratch else None,
        pools.first_pass.window if pools.first_pass else 1,
    )
    job = JobSpec(
        spec, url, probes, scratch_probe, dict(applications), pools.window, first_pass_window, board
    )
    blocks = [take_block(feed, pools)]
    while feed.waiting and not board:  # with one, `follow` adds the rest
        blocks.append(take_block(feed, pools))
    rows = ray.data.from_blocks(blocks)
    _configure(rows.context, config)
    rows = rows.map_batches(plan, fn_args=[job], **pools.options[PLAN.name] | ARROW)
    rows = rows.repartition(target_num_rows_per_block=1)
    for stages in _fused(stages_of(spec, "range", "document"), pools.options):
        base = AsyncOperator if any(stage.calls_model for stage in stages) else Operator
        named = type(stages[0].name.title(), (base,), {})  # for Ray's dashboard and logs
        options = pools.options[stages[0].name] | ARROW
        arguments = job, [stage.name for stage in stages]
        rows = rows.map_batches(named, fn_constructor_args=arguments, **options)
    return cast(Dataset, rows)


def _fused(stages: list[Stage], pools: dict[str, Any]) -> list[list[Stage]]:
    """A stage with no pool of its own runs in the actors of the stage before it."""
    groups: list[list[Stage]] = []
    for stage in stages:
        groups += [[]] if stage.name in pools else []
        groups[-1].append(stage)
    return groups


def _configure(context: ray.data.DataContext, config: Config) -> None:
    # Pages and models have limits of their own, and one long document may take hours to embed.
    context.execution_no_progress_timeout_s = STALL_SECONDS + config.serving.wait_seconds
    context.enable_progress_bars = False
    context.memory_usage_poll_interval_s = None  # a thread and a walk of /proc for every row
    context.raise_original_map_exception = True  # or its cause does not reach the driver
    context.print_on_execution_start = False
    context.execution_options.preserve_order = False  # or one slow reply holds every later row


@contextmanager
def stream(dataset: Dataset) -> Iterator[Messages]:
    """Gives the dataset's messages, and empty ones in between to keep the commit timer running."""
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

    def messages() -> Messages:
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

    usual_seconds = scheduler.WAIT_FOR_TASK_COMPLETION_TIMEOUT_S
    scheduler.WAIT_FOR_TASK_COMPLETION_TIMEOUT_S = SCHEDULER_SECONDS
    thread = threading.Thread(target=pump, daemon=True)
    thread.start()
    try:
        yield messages()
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
