"""Chooses between the two runners, by the work as it turns out.

Sizes do not tell what files cost: a small PDF may be 500 scans. So a run starts in this process,
which costs nothing, and moves its unfinished files to Ray once Ray is worth its start-up.
"""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from pagemill.config import Config
from pagemill.runners.feed import Feed
from pagemill.runners.in_process import InProcessRunner
from pagemill.runners.local import NotHereError
from pagemill.runners.ray_cluster.environment import has_connection, will_start_cluster
from pagemill.runners.runner import Messages, Runner
from pagemill.stages.context import RunSpec
from pagemill.store.scratch import Scratch

if TYPE_CHECKING:
    from pagemill.runners.ray_data.runner import RayRunner

BUSY_SECONDS = 20.0  # of work in this process without a pause
CLUSTER_FILES = 200  # waiting; more than these, or their bytes, go to a cluster at once
CLUSTER_BYTES = 100 << 20
HEAD_CORES = 2  # that a job takes of the node that it was submitted to
ONE_PROCESS_CORES = 4  # that one Python process, which assembles and chunks, can keep busy


class AutoRunner(Runner):
    def __init__(self) -> None:
        # Asked once, since a connection of our own will look like the caller's.
        self._is_connected, self._is_alone = has_connection(), will_start_cluster()
        self._local = InProcessRunner()
        self._ray: RayRunner | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    @contextmanager
    def running(self, feed: Feed, spec: RunSpec, scratch: Scratch) -> Iterator[Messages]:
        with ExitStack() as work:
            yield self._messages(feed, spec, scratch, work)

    def _messages(self, feed: Feed, spec: RunSpec, scratch: Scratch, work: ExitStack) -> Messages:
        config = spec.config
        if config.pipeline.runner == "local":
            yield from work.enter_context(self._local.running(feed, spec, scratch))
            return
        if config.pipeline.runner == "auto" and not self._needs_ray(feed, spec):
            if not self._is_alone:
                config = replace(config, workers=min(config.worker_count, HEAD_CORES))
            local = self._local.running(feed, replace(spec, config=config), scratch, gpu=False)
            own = self._while_small(work.enter_context(local), feed, config)
            yield from own if self._is_alone else self._cluster().metered(own, spec)
            work.close()
            if feed.is_done:
                return
            self._local.release()
        yield from work.enter_context(self._cluster().running(feed, spec, scratch))

    def release(self) -> None:
        self._local.release()
        if self._ray:
            self._ray.release()

    def _needs_ray(self, feed: Feed, spec: RunSpec) -> bool:
        config = spec.config
        is_served = spec.needs_ocr and (config.serving.application or config.serving.min_replicas)
        on_gpu = spec.embedding and config.embedding.is_served
        is_large = not self._is_alone and (
            feed.waiting > CLUSTER_FILES or feed.bytes > CLUSTER_BYTES
        )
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
                if self._is_outgrown(feed, config, time.monotonic() - busy_since, done):
                    return

    def _is_outgrown(self, feed: Feed, config: Config, seconds: float, done: int) -> bool:
        if not self._is_alone:
            return seconds > BUSY_SECONDS or feed.waiting > CLUSTER_FILES
        # Ray adds no cores here, only processes to keep more of them busy.
        has_idle_cores = config.worker_count > ONE_PROCESS_CORES
        return has_idle_cores and seconds > BUSY_SECONDS and feed.waiting > 2 * done

    def _cluster(self) -> "RayRunner":
        from pagemill.runners.ray_data.runner import RayRunner  # late: Ray is slow to import

        self._ray = self._ray or RayRunner()
        return self._ray
