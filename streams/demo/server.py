"""Serves the demo shops on loopback, each on a port of its own, and records what they are asked for."""

import secrets
import sys
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

from streams.demo.catalogue import Shop, load_shops
from streams.demo.storefront import SESSION, Storefront


class Request(NamedTuple):
    shop: str
    """Host and port."""
    target: str
    """Path and query."""
    headers: dict[str, str]
    status: int
    started: float
    finished: float
    """By `time.monotonic`, just before the answer is sent."""


class ServedShops(NamedTuple):
    addresses: list[str]
    requests: list[Request]
    """Grows while the shops are served."""


@contextmanager
def serve_shops(*, latency: float = 0, first_port: int | None = None) -> Iterator[ServedShops]:
    """Each answer takes `latency` seconds. The ports count up from `first_port`, as far as those are free."""
    served = ServedShops([], [])
    with ExitStack() as stack:
        for place, shop in enumerate(load_shops()):
            try:
                server = _ShopServer(shop, first_port + place if first_port else 0, latency, served.requests)
            except OSError:
                server = _ShopServer(shop, 0, latency, served.requests)
            stack.enter_context(server)
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            stack.callback(server.shutdown)
            served.addresses.append(f"{server.front.origin}/")
        yield served


class _ShopServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, shop: Shop, port: int, latency: float, requests: list[Request]) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.front = Storefront(shop, f"http://127.0.0.1:{self.server_port}")
        self.latency = latency
        self.requests = requests

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: _ShopServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        started = time.monotonic()
        front = self.server.front
        found = front.find(self.path)
        media_type, body = found or front.not_found
        headers = {"Content-Type": media_type}
        if front.system.session:
            session = secrets.token_hex(16)
            body = body.replace(SESSION.encode(), session.encode())
            headers["Set-Cookie"] = f"sid={session}; Path=/; HttpOnly"
        else:
            headers["ETag"] = f'"{zlib.crc32(body):x}"'
        if not found:
            status = HTTPStatus.NOT_FOUND
        elif self.headers.get("If-None-Match", "") == headers.get("ETag"):
            status, body = HTTPStatus.NOT_MODIFIED, b""
        else:
            status = HTTPStatus.OK
        time.sleep(self.server.latency)
        asked = {name.lower(): value for name, value in self.headers.items()}
        shop = front.origin.removeprefix("http://")
        self.server.requests.append(Request(shop, self.path, asked, status, started, time.monotonic()))
        self.send_response(status)
        for name, value in (headers | ({"Content-Length": str(len(body))} if body else {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        """`ServedShops.requests` is the log."""
