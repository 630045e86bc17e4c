"""Local servers that take alerts."""

import time
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from typing import NamedTuple

import orjson
from aiosmtpd.controller import Controller

from tests.support import free_port


class Post(NamedTuple):
    time: float
    path: str
    headers: dict
    body: bytes
    port: int  # the sender's


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["content-length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        server.posts.append(Post(time.time(), self.path, headers, body, self.client_address[1]))
        server.answering.wait()
        status, more = server.replies.pop(0) if server.replies else (204, {})
        self.send_response(status)
        for header in (more | {"Content-Length": "0"}).items():
            self.send_header(*header)
        self.end_headers()

    def log_message(self, *_):
        pass


class Hook(ThreadingHTTPServer):
    """Gives its `replies`, then 204. It holds them back while `answering` is clear."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook/s3cret-token"
        self.posts, self.replies, self.answering = [], [], Event()
        self.answering.set()
        Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.answering.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        pass  # a sender that was killed

    def alerts(self):
        return [orjson.loads(post.body) for post in self.posts]


class Mailbox:
    def __enter__(self):
        self.messages, self._server = [], Controller(self, "127.0.0.1", free_port())
        self._server.start()
        self.url = f"mailto://127.0.0.1:{self._server.port}?from=a@example.org&to=b@example.org"
        return self

    def __exit__(self, *_):
        self._server.stop()

    async def handle_DATA(self, server, session, envelope):
        self.recipients = envelope.rcpt_tos
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"
