"""Serves a recording of one shop as many shops, each on a loopback address of its own.

A recording is a folder with `day1.jsonl.xz` and `day2.jsonl.xz`. Each line is one answer, with its `target`,
`status`, `headers` and `body`, in which the shop's host is `shop.invalid`.
"""

import asyncio
import json
import lzma
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aiohttp import web

from benchmarks.speed.shops import Request, free_port, loopback_addresses

_HOST = "shop.invalid"


class RecordedShops:
    def __init__(self, recording: Path, count: int) -> None:
        self._recording = recording
        self.addresses = loopback_addresses(count)
        self.port = free_port()
        self.urls = [f"http://{address}:{self.port}/" for address in self.addresses]
        self.turn_to(1)

    def turn_to(self, day: int) -> None:
        """Also forgets the requests so far."""
        with lzma.open(self._recording / f"day{day}.jsonl.xz", "rt", encoding="utf-8") as lines:
            self._answers = {answer["target"]: answer for answer in map(json.loads, lines)}
        self.requests: list[Request] = []

    async def answer(self, request: web.BaseRequest) -> web.Response:
        answer = self._answers.get(request.raw_path, {"status": 404, "headers": {}, "body": ""})
        now = time.time()
        self.requests.append(Request(request.host, request.raw_path, answer["status"], now, now))
        return web.Response(
            status=answer["status"],
            headers={name: value.replace(_HOST, request.host) for name, value in answer["headers"].items()},
            body=answer["body"].replace(_HOST, request.host).encode(),
        )


@contextmanager
def replaying(recording: Path, count: int) -> Iterator[RecordedShops]:
    shops, loop = RecordedShops(recording, count), asyncio.new_event_loop()

    async def start() -> web.ServerRunner:
        runner = web.ServerRunner(web.Server(shops.answer, access_log=None))
        await runner.setup()
        for address in shops.addresses:
            await web.TCPSite(runner, address, shops.port).start()
        return runner

    runner = loop.run_until_complete(start())
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield shops
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
