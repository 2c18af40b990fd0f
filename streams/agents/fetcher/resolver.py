"""Looks host names up."""

import asyncio
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from aiohttp.abc import AbstractResolver, ResolveResult

_LIFETIME = 300
_SHORT_WAIT = 5


class Resolver(AbstractResolver):
    """Has threads of its own, since a few dead name servers would block those on which the agents run."""

    def __init__(self, at_once: int) -> None:
        self._threads = ThreadPoolExecutor(at_once, "lookup")
        self._known: dict[str, tuple[float, dict[str, socket.AddressFamily]]] = {}

    async def addresses(self, host: str) -> dict[str, socket.AddressFamily]:
        expires, addresses = self._known.get(host, (0.0, {}))
        if expires <= time.monotonic():
            look_up = partial(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM)
            found = await asyncio.get_running_loop().run_in_executor(self._threads, look_up)
            addresses = {str(address[0]): family for family, *_, address in found}
            self._known[host] = (time.monotonic() + _LIFETIME, addresses)
        return addresses

    async def addresses_if_known(self, host: str) -> list[str]:
        """For use behind a proxy, where this machine may have no name server for the outside world."""
        with suppress(OSError):
            async with asyncio.timeout(_SHORT_WAIT):
                return list(await self.addresses(host))
        self._known[host] = (time.monotonic() + _LIFETIME, {})
        return []

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        numeric = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV
        return [
            ResolveResult(hostname=host, host=address, port=port, family=its_family, proto=0, flags=numeric)
            for address, its_family in (await self.addresses(host)).items()
        ]

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
