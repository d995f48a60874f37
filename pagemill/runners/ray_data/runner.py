"""The runner of `ingest` and `rebuild` on Ray."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from uuid import uuid4

from msgspec.structs import replace

from pagemill.errors import PagemillError
from pagemill.runners.feed import Feed
from pagemill.runners.ray_cluster.environment import quiet_ray
from pagemill.runners.ray_data.board import Board
from pagemill.runners.ray_data.dataset import build_dataset, stream
from pagemill.runners.ray_data.live_input import follow
from pagemill.runners.ray_data.node_storage import remove_downloads
from pagemill.runners.ray_data.pools import size_pools, with_max_replicas
from pagemill.runners.ray_data.served_models import ServedModels
from pagemill.runners.runner import TICK_SECONDS, Message, Messages, Runner
from pagemill.stages.context import RunSpec
from pagemill.store.scratch import Scratch


class RayRunner(Runner):
    """Needs a connection to Ray. It keeps its models served from one call to the next."""

    def __init__(self) -> None:
        self._models = ServedModels()

    @contextmanager
    def running(self, feed: Feed, spec: RunSpec, scratch: Scratch) -> Iterator[Messages]:
        spec = replace(spec, config=with_max_replicas(spec.config))
        pools = size_pools(spec.config, feed.bytes, may_grow=not feed.is_closed)
        board = Board(f"pagemill-{uuid4().hex}")

        def with_notes(messages: Messages) -> Messages:
            looked, is_announced = 0.0, False
            for message in messages:
                if time.monotonic() - looked > 2 * TICK_SECONDS:
                    looked, message.activity = time.monotonic(), board.activity(None)
                    if not message.activity.pages:
                        message.activity = replace(message.activity, step="waiting for workers")
                    if not is_announced and (is_announced := board.is_model_wanted()):
                        yield Message(activity=replace(message.activity, step="starting Serve"))
                        self._models.start_ocr(spec, pools)
                        board.announce(self._models.applications)
                yield message
            if not feed.is_done:
                raise PagemillError("Ray Data ended before the listing did; run again")
            if not spec.rebuilding and any(not s.uri.startswith("file:") for s in feed.sources):
                remove_downloads()

        with quiet_ray(), ExitStack() as work:
            work.callback(board.clear)
            self._models.start_what_is_needed_now(spec, pools)
            rows = build_dataset(feed, spec, pools, self._models.applications, scratch, board)
            follow(rows, board.name, feed, pools)
            yield with_notes(work.enter_context(stream(rows)))

    def release(self) -> None:
        with quiet_ray():
            self._models.close()
