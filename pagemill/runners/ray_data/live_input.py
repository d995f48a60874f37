"""Gives a running dataset the files that are listed after it began, and more actors for them.

Ray Data has no source that the driver can add to. So a callback in its scheduler's loop appends
to the input operator, and keeps that from finishing until the feed is done.
"""

import dataclasses
import math
import time
from typing import Any

import pyarrow as pa
import ray.data
from ray.data import Dataset
from ray.data._internal.execution.execution_callback import ExecutionCallback

from pagemill.runners.feed import Feed
from pagemill.runners.ray_data.messages import to_batch
from pagemill.runners.ray_data.pools import Pools
from pagemill.runners.runner import Message

# A Plan task yields nothing until it has opened all of its files.
PLAN_FILES = 128
PLAN_BYTES = 32 << 20
ROWS_PER_READER = 8  # at least, in a small run, so that all finish at about the same time
BLOCKS_PER_STEP = 64  # or the scheduler would stand still for a long listing
IDLE_SECONDS = 0.1

_FEEDS: dict[str, tuple[Feed, Pools]] = {}  # a dataset's context is copied, and sent to workers


def take_block(feed: Feed, pools: Pools) -> pa.Table:
    """The files of one Plan task, with the number of rows that it is to spread them over."""
    tasks = math.ceil(max(len(feed.sources) / PLAN_FILES, feed.bytes / PLAN_BYTES))
    rows = math.ceil(ROWS_PER_READER * pools.readers_for(feed.bytes) / tasks)
    return to_batch(Message(feed.take(PLAN_FILES, PLAN_BYTES))).append_column("rows", [[rows]])


def follow(dataset: Dataset, name: str, feed: Feed, pools: Pools) -> None:
    _FEEDS[name] = feed, pools
    dataset.context.set_config(__name__, name)
    dataset.context.custom_execution_callback_classes.append(_LiveInput)


class _LiveInput(ExecutionCallback):
    def before_execution_starts(self, executor: Any) -> None:
        self._feed, self._pools = _FEEDS.pop(executor._data_context.get_config(__name__))
        self._input = next(iter(executor._topology))
        self._input._is_execution_marked_finished = self._input._inputs_complete = False
        executor._topology[self._input].inputs_done_called = True  # that call would finish it too

    def on_execution_step(self, executor: Any) -> None:
        if self._input._is_execution_marked_finished:
            return
        feed, is_starved = self._feed, not executor._topology[self._input].output_queue
        for _ in range(BLOCKS_PER_STEP):
            if not (
                feed.waiting >= PLAN_FILES or (feed.waiting and (is_starved or feed.is_closed))
            ):
                break
            block = ray.data.from_blocks([take_block(feed, self._pools)])
            self._input._input_data += block._logical_plan.dag.input_data
        self._input._estimated_num_output_bundles = len(self._input._input_data)
        self._input._is_execution_marked_finished = feed.is_done
        self._resize(executor)
        if not (self._input.has_next() or any(op.get_active_tasks() for op in executor._topology)):
            time.sleep(IDLE_SECONDS)  # the scheduler waits only for tasks

    def _resize(self, executor: Any) -> None:
        for stage, (least, most) in self._pools.sizes_for(self._feed.bytes).items():
            own = (op for op in executor._topology if f"({stage.title()})" in op.name)
            for pool in (pool for op in own for pool in op.get_autoscaling_actor_pools()):
                if most > pool.max_size():
                    pool._config = dataclasses.replace(
                        pool._config, min_size=least, max_size=most, initial_size=least
                    )
