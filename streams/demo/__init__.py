"""Three small shops that Kraul can serve on loopback, to be crawled."""

from streams.demo.server import Request, ServedShops, serve_shops

__all__ = ["Request", "ServedShops", "serve_shops"]
