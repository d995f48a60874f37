"""A FAKE front of AWS's S3, on loopback. The real S3 server behind it knows no regions or roles."""

import http.client
import json
import re
import subprocess
import sys
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

SEOUL = "ap-northeast-2"
RULES = {
    "region": SEOUL,
    "tells_region": True,  # some other makers' servers only refuse
    "honours_conditions": True,
    "denies": None,  # a pattern for "METHOD /path USER-AGENT"
}


@contextmanager
def running(s3_port, folder):
    """In a process of its own, since Delta holds the GIL while it waits for some replies."""
    rules = Path(folder, "rules.json")

    def behave(**changes):
        rules.write_text(json.dumps(RULES | changes))

    behave()
    command = [sys.executable, __file__, str(s3_port), str(rules)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield SimpleNamespace(url=server.stdout.readline().strip(), behave=behave)
        finally:
            server.kill()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """Ray ends its workers in mid-request."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _answer(self):
        aws = SimpleNamespace(**json.loads(Path(sys.argv[2]).read_text()))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        region = re.search(r"/\d{8}/([^/]+)/", self.headers["Authorization"])[1]
        if region != aws.region:  # as on AWS, with no Location to follow
            if not aws.tells_region:
                return self._refuse(403, "SignatureDoesNotMatch")
            return self._refuse(301, "PermanentRedirect", ("x-amz-bucket-region", aws.region))
        request = f"{self.command} {self.path} {self.headers['User-Agent']}"
        if aws.denies and re.search(aws.denies, request):
            return self._refuse(403, "AccessDenied")
        upstream = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
        upstream.request(self.command, self.path, body, dict(self.headers))
        reply = upstream.getresponse()
        data, headers = reply.read(), reply.getheaders()
        upstream.close()
        if reply.status == 412 and not aws.honours_conditions:
            return self._reply(200, [("Content-Length", "0"), ("ETag", '"0"')], b"")
        if reply.chunked:
            headers = [header for header in headers if header[0].lower() != "transfer-encoding"]
            headers.append(("Content-Length", str(len(data))))
        return self._reply(reply.status, headers, data)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = _answer

    def _refuse(self, status, code, *headers):
        body = f"<Error><Code>{code}</Code><Message>{code}</Message></Error>".encode()
        self._reply(status, [("Content-Length", str(len(body))), *headers], body)

    def _reply(self, status, headers, data):
        self.send_response_only(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else data)


if __name__ == "__main__":
    with _Server(("127.0.0.1", 0), _Handler) as listening:
        print(f"http://127.0.0.1:{listening.server_port}", flush=True)
        listening.serve_forever()
