"""The runner of `ingest` and `rebuild` on Ray."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from uuid import uuid4

from pagemill.inference.registry import configured_model
from pagemill.runners.feed import Feed
from pagemill.runners.ray_cluster.connection import connected
from pagemill.runners.ray_cluster.environment import quiet_ray
from pagemill.runners.ray_cluster.resources import require_gpu
from pagemill.runners.ray_data.metrics import Metrics
from pagemill.runners.ray_data.node_storage import remove_downloads
from pagemill.runners.runner import Message, Messages, Runner
from pagemill.stages.context import RunSpec
from pagemill.store.scratch import Scratch


class RayRunner(Runner):
    """Keeps its connection, or its own cluster, from one call to the next."""

    def __init__(self) -> None:
        self._resources: ExitStack | None = None

    @contextmanager
    def running(self, feed: Feed, spec: RunSpec, scratch: Scratch) -> Iterator[Messages]:
        with ExitStack() as work:
            yield self._messages(feed, spec, scratch, work)

    def _messages(self, feed: Feed, spec: RunSpec, scratch: Scratch, work: ExitStack) -> Messages:
        from pagemill.runners.ray_data.dataset import build_dataset, stream

        while not feed.is_closed:
            yield Message()
        self._connect()
        sources = feed.take(feed.waiting, feed.bytes)
        name = f"pagemill-{uuid4().hex[:12]}"
        work.enter_context(quiet_ray())
        rows = work.enter_context(build_dataset(sources, spec, name, scratch))
        yield from self.metered(work.enter_context(closing(stream(rows))), spec)
        if not spec.rebuilding and any(not own.uri.startswith("file:") for own in feed.sources):
            remove_downloads()

    def metered(self, messages: Messages, spec: RunSpec) -> Messages:
        """Passes messages on, and counts them in the cluster's metrics."""
        self._connect()
        config = spec.config
        if spec.needs_ocr and not config.serving.application and configured_model(config).gpu:
            require_gpu(config.model)
        metrics = Metrics(config.model)
        for message in messages:
            yield message
            metrics.add(message)

    def release(self) -> None:
        resources, self._resources = self._resources, None
        if resources:
            resources.close()

    def _connect(self) -> None:
        if not self._resources:
            with ExitStack() as resources:
                resources.enter_context(quiet_ray())
                resources.enter_context(connected())
                self._resources = resources.pop_all()
