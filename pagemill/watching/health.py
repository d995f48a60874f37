"""Serves a watch's state to probes (`/healthz`) and to Prometheus (`/metrics`)."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import msgspec
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from pagemill.config.watch import Watching
from pagemill.errors import UsageError, describe
from pagemill.store.heartbeat import WatchState

log = logging.getLogger(__name__)


class _Metrics(Collector):
    def __init__(self, state: Callable[[], WatchState]) -> None:
        self._state = state

    def collect(self) -> Iterator[Metric]:
        now = self._state()
        gauges = (
            ("lag_seconds", "The age of the oldest change not yet stored.", now.lag_seconds),
            ("healthy", "1 unless the watch has stalled.", now.healthy),
            ("outage", "1 while SOURCE, OUT or an index is away.", bool(now.outage)),
            ("problems", "Problems that need a person.", len(now.problems)),
            ("waiting_files", "Files that are still being written.", now.waiting),
        )
        for name, about, value in gauges:
            yield GaugeMetricFamily(f"pagemill_watch_{name}", about, value)
        documents = CounterMetricFamily("pagemill_watch_documents", "Documents.", labels=["status"])
        for status, count in now.documents.items():
            documents.add_metric([status], count)
        yield documents


@contextmanager
def serving_health(settings: Watching, state: Callable[[], WatchState]) -> Iterator[None]:
    if settings.port is None:
        yield
        return
    registry = CollectorRegistry(auto_describe=False)
    registry.register(_Metrics(state))

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            route = self.path.partition("?")[0]
            if route == "/metrics":
                self._reply(HTTPStatus.OK, CONTENT_TYPE_LATEST, generate_latest(registry))
            elif route == "/healthz":
                now = state()  # not its messages: they name files, and anyone may ask
                body = {"healthy": now.healthy, "lag_seconds": now.lag_seconds}
                status = HTTPStatus.OK if now.healthy else HTTPStatus.SERVICE_UNAVAILABLE
                self._reply(status, "application/json", msgspec.json.encode(body))
            else:
                self.send_error(HTTPStatus.NOT_FOUND)

        def _reply(self, status: HTTPStatus, kind: str, body: bytes) -> None:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """A line for every probe would bury the others."""

    try:
        server = ThreadingHTTPServer((settings.host, settings.port), Handler)
    except OSError as error:
        address = f"{settings.host}:{settings.port} (watching.host, watching.port)"
        raise UsageError(f"cannot listen on {address}: {describe(error)}") from None
    with server:
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        log.info("health and metrics are at http://%s:%d", settings.host, server.server_port)
        try:
            yield
        finally:
            server.shutdown()
