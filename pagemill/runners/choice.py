"""Chooses between the two runners, by the work as it turns out.

Sizes do not tell what files cost: a small PDF may be 500 scans. So a run starts in this process,
which costs nothing, and moves its unfinished files to Ray once Ray is worth its start-up.
"""

import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from pagemill.config import Config
from pagemill.inference.registry import configured_model
from pagemill.runners.feed import Feed
from pagemill.runners.in_process import InProcessRunner
from pagemill.runners.local import NotHereError
from pagemill.runners.ray_cluster.environment import has_connection, quiet_ray, will_start_cluster
from pagemill.runners.runner import Message, Messages, Runner
from pagemill.stages.context import RunSpec
from pagemill.stages.report import Activity
from pagemill.store.scratch import Scratch

BUSY_SECONDS = 20.0  # of work in this process without a pause
CLUSTER_FILES = 200  # if more are waiting, the run goes to its cluster at once
CLUSTER_BYTES = 100 << 20  # or if it has more to read
HEAD_CORES = 2  # that a job takes of the node that it was submitted to
ONE_PROCESS_CORES = 4  # that one Python process, which assembles and chunks, can keep busy
WORKER_MODULES = (
    "pagemill.runners.ray_data.dataset",
    "ray.data._internal.planner.planner",
    "ray.data._internal.issue_detection.issue_detector_configuration",
)


class AutoRunner(Runner):
    def __init__(self) -> None:
        # Asked once, since a connection of our own will look like the caller's.
        self._is_connected, self._is_alone = has_connection(), will_start_cluster()
        self._local = InProcessRunner()
        self._ray: Runner | None = None
        self._connection = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    @contextmanager
    def running(self, feed: Feed, spec: RunSpec, scratch: Scratch) -> Iterator[Messages]:
        with ExitStack() as work:
            yield self._messages(feed, spec, scratch, work)

    def _messages(self, feed: Feed, spec: RunSpec, scratch: Scratch, work: ExitStack) -> Messages:
        config = replace(spec.config, workers=spec.config.workers or usable_cores())
        if config.pipeline.runner == "local":
            local = self._local.running(feed, replace(spec, config=config), scratch)
            yield from work.enter_context(local)
            return
        if config.pipeline.runner == "auto" and not self._needs_ray(feed, spec):
            if not self._is_alone:
                config = replace(config, workers=min(config.worker_count, HEAD_CORES))
                self._connect(spec)  # for its metrics: no worker starts, and no node
            local = self._local.running(feed, replace(spec, config=config), scratch, gpu=False)
            own = self._while_small(work.enter_context(local), feed, config)
            yield from own if self._is_alone else _metered(own, config)
            work.close()
            if feed.is_done:
                return
            self._local.release()
        yield Message(activity=Activity("starting Ray" if self._is_alone else "joining Ray"))
        self._connect(spec)
        from pagemill.runners.ray_data.runner import RayRunner  # late: Ray Data is slow to import

        self._ray = self._ray or RayRunner()
        yield from _metered(work.enter_context(self._ray.running(feed, spec, scratch)), config)

    def release(self) -> None:
        with self._connection:
            self._local.release()
            if self._ray:
                self._ray.release()

    def _needs_ray(self, feed: Feed, spec: RunSpec) -> bool:
        config = spec.config
        is_served = spec.needs_ocr and (config.serving.application or config.serving.min_replicas)
        on_gpu = spec.embedding and config.embedding.is_served
        is_large = not self._is_alone and _is_large(feed)
        return bool(self._is_connected or is_served or on_gpu or is_large)

    def _while_small(self, messages: Messages, feed: Feed, config: Config) -> Messages:
        """Ends early if the rest is better done on Ray."""
        busy_since, done = time.monotonic(), 0
        with suppress(NotHereError):
            for message in messages:
                yield message
                done += len(message.records)
                if not self._local.is_busy:
                    busy_since = time.monotonic()
                elif self._is_outgrown(feed, config, time.monotonic() - busy_since, done):
                    return

    def _is_outgrown(self, feed: Feed, config: Config, seconds: float, done: int) -> bool:
        if not self._is_alone:
            return seconds > BUSY_SECONDS or _is_large(feed)
        # Ray adds no cores here, only processes to keep more of them busy.
        has_idle_cores = config.worker_count > ONE_PROCESS_CORES
        return has_idle_cores and seconds > BUSY_SECONDS and feed.waiting > 2 * done

    def _connect(self, spec: RunSpec) -> None:
        from pagemill.runners.ray_cluster.connection import connected  # late: they import Ray
        from pagemill.runners.ray_cluster.resources import require_gpu

        if not has_connection():
            self._connection.enter_context(quiet_ray())
            self._connection.enter_context(connected(WORKER_MODULES))
        config = spec.config
        if spec.needs_ocr and not config.serving.application and configured_model(config).gpu:
            require_gpu(config.model)


def usable_cores() -> int:
    """As Ray counts them: a container may use fewer than its machine has."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):  # no such file, or no limit
            words = " ".join(Path("/sys/fs/cgroup", name).read_text() for name in names).split()
            quota, period = map(int, words)
            cores = min(cores, math.ceil(quota / period)) if quota > 0 else cores
    return cores


def _is_large(feed: Feed) -> bool:
    return feed.waiting > CLUSTER_FILES or feed.bytes > CLUSTER_BYTES


def _metered(messages: Messages, config: Config) -> Messages:
    """Passes messages on, and counts them in the cluster's metrics."""
    from pagemill.runners.ray_data.metrics import Metrics

    metrics = Metrics(config.model)
    for message in messages:
        yield message
        metrics.add(message)
