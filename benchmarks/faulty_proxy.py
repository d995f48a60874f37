"""Stands before a real S3 server on loopback, and fails as buckets do."""

import http.client
import random
import socket
import struct
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FAULTS = ("throttling", "resets", "lost replies", "outage")
SHARE = 0.5  # of the requests meet a fault, but in an outage
SLOW_DOWN = b"<Error><Code>SlowDown</Code><Message>Reduce your request rate.</Message></Error>"


class FaultyProxy(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target_port = port
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.spoilt: Counter[str] = Counter()  # requests, by fault
        self.passed: Counter[tuple[str, str]] = Counter()  # by method and path
        self._fault, self._until = "", 0.0
        self._random = random.Random(0)

    def fail(self, fault: str, seconds: float) -> None:
        self._fault, self._until = fault, time.monotonic() + seconds

    def next_fault(self) -> str | None:
        if time.monotonic() < self._until and (
            self._fault == "outage" or self._random.random() < SHARE
        ):
            self.spoilt[self._fault] += 1
            return self._fault
        return None

    def handle_error(self, request: object, client_address: object) -> None:
        """Clients are killed in mid-request here."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: FaultyProxy

    def _relay(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.next_fault()
        if fault == "throttling":
            return self._reply(503, [("Content-Length", str(len(SLOW_DOWN)))], SLOW_DOWN)
        if fault in ("resets", "outage"):
            return self._reset()
        upstream = http.client.HTTPConnection("127.0.0.1", self.server.target_port)
        upstream.request(self.command, self.path, body, dict(self.headers))
        reply = upstream.getresponse()
        data, headers = reply.read(), reply.getheaders()
        upstream.close()
        self.server.passed[self.command, self.path] += 1
        if fault:  # the server has done it, and the client will never know
            return self._reset()
        if reply.chunked:
            headers = [header for header in headers if header[0].lower() != "transfer-encoding"]
            headers.append(("Content-Length", str(len(data))))
        return self._reply(reply.status, headers, data)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = _relay

    def _reply(self, status: int, headers: list[tuple[str, str]], data: bytes) -> None:
        self.send_response_only(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else data)

    def _reset(self) -> None:
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close_connection = True


@contextmanager
def faulty_proxy(port: int) -> Iterator[FaultyProxy]:
    with FaultyProxy(port) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
