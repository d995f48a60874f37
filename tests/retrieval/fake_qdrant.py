"""A FAKE Qdrant server on loopback: its REST paths, in front of the client's local mode."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from pydantic_core import to_jsonable_python
from qdrant_client import QdrantClient, models

DONE = {"operation_id": 1, "status": "completed"}


class FakeQdrant(HTTPServer):
    def __init__(self, version, prefix, key):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.version, self.prefix, self.key = version, prefix, key
        self.shows_root = True
        self.local = QdrantClient(":memory:")
        self.indexes = {}  # local mode keeps none
        self.writes = []
        self.pauses = []  # each is the `Retry-After` of one refused upsert
        self.place = f"127.0.0.1:{self.server_port}{prefix}"

    def answer(self, method, name, action, body):
        local = self.local
        if method in ("PUT", "DELETE") or action == "/points/delete":
            self.writes.append((method, action))
        match method, action:
            case "GET", "/exists":
                return {"exists": local.collection_exists(name)}
            case "GET", "":
                info = to_jsonable_python(local.get_collection(name))
                return info | {"payload_schema": self.indexes[name]}
            case "PUT", "":
                if tuple(map(int, self.version.split("."))) < (1, 16):
                    body.pop("metadata", None)
                asked, self.indexes[name] = models.CreateCollection(**body), {}
                return local.create_collection(
                    name,
                    asked.vectors,
                    sparse_vectors_config=asked.sparse_vectors,
                    metadata=body.get("metadata"),
                )
            case "DELETE", "":
                return local.delete_collection(name)
            case "PUT", "/index":
                field = models.CreateFieldIndex(**body).field_name
                if not re.fullmatch(r"[\w-]+", field):
                    raise ValueError(f"Invalid json path: '{field}'")
                self.indexes[name][field] = {"data_type": body["field_schema"], "points": 0}
                return DONE
            case "PUT", "/points":
                return local.upsert(name, models.PointsList(**body).points)
            case "POST", "/points/delete":
                return local.delete(name, models.FilterSelector(**body))
            case "POST", "/points/count":
                return local.count(name, models.CountRequest(**body).filter)
            case "POST", "/points/scroll":
                asked = models.ScrollRequest(**body)
                points, offset = local.scroll(
                    name,
                    asked.filter,
                    limit=asked.limit,
                    offset=asked.offset,
                    with_payload=asked.with_payload,
                )
                return {"points": points, "next_page_offset": offset}
            case "POST", "/points/query":
                asked = models.QueryRequest(**body)
                return local.query_points(
                    name,
                    asked.query,
                    asked.using,
                    query_filter=asked.filter,
                    limit=asked.limit,
                    with_payload=asked.with_payload,
                )
        raise ValueError(f"this fake has no {method} {action}")


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        server, path = self.server, self.path.partition("?")[0]
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        route = re.fullmatch(f"{server.prefix}/collections/([^/]+)(.*)", path)
        if path == f"{server.prefix}/" and server.shows_root:  # it needs no key
            self._send(200, {"title": "qdrant - vector search engine", "version": server.version})
        elif not route:
            self._send(404, "not found")
        elif self.headers["api-key"] != server.key:
            self._send(401, f"Invalid api-key {self.headers['api-key']}")
        elif server.pauses and route[2] == "/points":
            self._send(429, {"status": {"error": "Rate limiting exceeded"}}, server.pauses.pop(0))
        else:
            try:
                result = server.answer(self.command, *route.groups(), body)
            except ValueError as error:
                self._send(400, {"status": {"error": str(error)}})
            else:
                self._send(200, {"result": to_jsonable_python(result), "status": "ok", "time": 0})

    do_PUT = do_POST = do_DELETE = do_GET

    def _send(self, status, content, retry_after=None):
        self.send_response(status)
        if retry_after:
            self.send_header("Retry-After", retry_after)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())


@contextmanager
def fake_qdrant(version="1.16.0", prefix="", key=None):
    with FakeQdrant(version, prefix, key) as server:
        server.target = f"qdrant://{server.place}/passages"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
