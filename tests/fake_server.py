"""A FAKE OpenAI-compatible server on loopback. A test says what it replies."""

import base64
import io
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from PIL import Image


class Says(NamedTuple):
    pieces: object  # a text, or an iterable of texts that may have no end
    finish: str | None = "stop"


class Fails(NamedTuple):
    status: int
    message: str = "no"
    retry_after: str | None = None


def doctags(text):
    return Says(f"<doctag><text><loc_0><loc_0><loc_250><loc_250>{text}</text></doctag>")


def prompt_of(body):
    return body["messages"][0]["content"][-1]["text"]


def images_of(body):
    urls = [part["image_url"]["url"] for part in body["messages"][0]["content"][:-1]]
    return [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        self._send(200 if self.path == "/v1/models" else 404, {"data": self.server.models})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        self.server.keys.add(self.headers["Authorization"])
        self.server.connections.add(self.client_address)
        found = self.path == "/v1/chat/completions"
        reply = self.server.reply(body) if found else Fails(404)
        if isinstance(reply, Fails):
            headers = {"Retry-After": reply.retry_after} if reply.retry_after else {}
            self._send(reply.status, {"error": {"message": reply.message}}, headers)
        elif isinstance(reply, dict):
            self._send(200, reply)
        elif not body["stream"]:
            choice = {"message": {"content": "".join(reply.pieces)}, "finish_reason": reply.finish}
            with suppress(ConnectionError):
                self._send(200, {"choices": [choice]})
        else:
            try:
                self._stream(reply)
            except ConnectionError:
                self.close_connection = True

    def _send(self, status, content, headers=None):
        data = json.dumps(content).encode()
        self.send_response(status)
        for header in {"Content-Length": len(data), **(headers or {})}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data)

    def _stream(self, reply):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for piece in [reply.pieces] if isinstance(reply.pieces, str) else reply.pieces:
            self._event({"delta": {"content": piece}})
        self._event({"delta": {}, "finish_reason": reply.finish})
        self.wfile.write(b"e\r\ndata: [DONE]\n\n\r\n0\r\n\r\n")

    def _event(self, choice):
        data = f"data: {json.dumps({'choices': [choice]}, ensure_ascii=False)}\n\n".encode()
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def fake_server(reply, models=({"id": "served"},)):
    """`reply` is a function of the request's body, or a list of replies whose last one stays."""
    server = _Server(("127.0.0.1", 0), _Handler)
    server.bodies, server.keys, server.connections, server.models = [], set(), set(), models
    server.url = f"http://127.0.0.1:{server.server_port}"
    server.reply = (
        reply if callable(reply) else lambda _: reply[min(len(server.bodies), len(reply)) - 1]
    )
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
