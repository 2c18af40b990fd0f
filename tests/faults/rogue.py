"""A shop that can also answer with any bytes at all."""

import time
from contextlib import suppress
from itertools import chain, repeat

from tests.support.shop import Seen, Shop


class Raw:
    """`pieces()` gives what goes on the wire, from the status line on. Then the connection is closed."""

    def __init__(self, pieces):
        self.pieces = pieces


def head(*headers, status=200, content_type="text/html"):
    lines = [f"HTTP/1.1 {status} Egal", f"Content-Type: {content_type}", "Connection: close", *headers]
    return "\r\n".join([*lines, "", ""]).encode("latin-1")


def once(*pieces):
    return Raw(lambda: pieces)


def endless(start, piece, pause=0.0):
    def slowly():
        for each in chain([start], repeat(piece)):
            yield each
            time.sleep(pause)

    return Raw(slowly)


class RogueShop(Shop):
    def __init__(self, pages=None, **options):
        super().__init__(pages, **options)
        shop = self

        class Handler(self._server.RequestHandlerClass):
            def do_GET(self):  # noqa: N802
                reply = shop.pages.get(self.path)
                if not isinstance(reply, Raw):
                    super().do_GET()
                    return
                shop.requests.append(Seen(self.path, {}, time.time(), time.time()))
                self.close_connection = True
                with suppress(OSError):
                    for piece in reply.pieces():
                        self.wfile.write(piece)

        self._server.RequestHandlerClass = Handler
