"""A real HTTP server on loopback, with pages that a test sets and a log that it reads."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    body: object = b""  # text, bytes, or an iterable of bytes that is sent until it or the client ends
    status: int = 200
    content_type: str | None = "text/html; charset=utf-8"
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    headers: Message
    time: float
    method: str = "GET"
    body: bytes = b""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
        request = Request(self.path, self.headers, time.monotonic(), self.command, sent)
        self.server.requests.append(request)
        reply = self.server.pages.get(self.path, self.server.otherwise)
        reply = reply(request) if callable(reply) else reply
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        sized = isinstance(body, bytes)
        headers = {"Content-Type": reply.content_type}
        headers |= {"Content-Length": len(body)} if sized else {"Connection": "close"}
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in (headers | reply.headers).items():
                if value is not None:
                    self.send_header(name, str(value))
            self.end_headers()
            for part in [] if self.command == "HEAD" else [body] if sized else body:
                self.wfile.write(part)

    do_HEAD = do_POST = do_PUT = do_OPTIONS = do_GET

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """`pages` maps a path to HTML, a Reply, or a function from the Request to either."""

    request_queue_size = 128

    def __init__(self, host="127.0.0.1"):
        super().__init__((host, 0), _Handler)
        self.pages = {}
        self.otherwise = Reply("Not found", 404)
        self.requests = []

    def url(self, path="/"):
        return f"http://{self.server_address[0]}:{self.server_port}{path}"

    def handle_error(self, request, client_address):
        """Clients hang up on purpose in these tests."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
