"""The one place that speaks HTTP to shops: one request a call, and no cookie, retry or redirect."""

import asyncio
import re
import resource
import socket
import string
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Protocol, Self
from urllib.parse import quote

import aiohttp
from aiohttp.http_exceptions import HttpProcessingError
from yarl import URL

from streams.agents.bodies import MAX_PAGE_BYTES, Packer
from streams.agents.fetcher.resolver import Resolver
from streams.crawl.addresses import is_public
from streams.crawl.robots import MAX_ROBOTS_BYTES
from streams.crawl.sitemap_file import MAX_SITEMAP_BYTES
from streams.events import Failure, Purpose, Validators
from streams.settings import Settings
from streams.sources.limits import MAX_API_PAGE_BYTES, MAX_FEED_BYTES, MAX_PACKED_FEED_BYTES

MAX_HEADER_BYTES = 64 * 1024
MAX_HEADERS = 500
MAX_BYTES_OF_ALL_HEADERS = 256 * 1024

_CHUNK_BYTES = 256 * 1024
_SILENCE_SECONDS = 1.0
_TIME_FACTORS = {Purpose.SITEMAP: 10, Purpose.FEED: 20}
_MAY_BE_HTML = re.compile(r"text/html|application/xhtml\+xml|;|$", re.IGNORECASE)
# aiohttp tells these from other parse errors by their message alone.
_HEADERS_TOO_LARGE = re.compile(r"Got more than|Too many headers")
_COOKIE_NAME = re.compile(rb"[^=;]{1,80}(?==)|")
_FILE_LIMITS = {
    Purpose.ROBOTS: MAX_ROBOTS_BYTES,
    Purpose.SITEMAP: MAX_SITEMAP_BYTES,
    Purpose.API: MAX_API_PAGE_BYTES,
    Purpose.FEED: MAX_FEED_BYTES,
}


@dataclass(frozen=True)
class Response:
    started_at: datetime
    finished_at: datetime
    status: int | None = None
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes | None = None
    """Compressed with zstd."""
    failure: Failure | None = None

    def header(self, name: str) -> str | None:
        return next((value for key, value in self.headers if key == name), None)


class HttpClient(Protocol):
    async def get(self, url: str, purpose: Purpose, validators: Validators | None = None) -> Response:
        """Makes one request. Whatever goes wrong is in the response's `failure`, and is never raised."""


class _FailedError(Exception):
    """Not an OSError, which aiohttp would answer by trying again."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class AiohttpClient:
    def __init__(self, settings: Settings) -> None:
        _allow_many_connections()
        self._settings = settings
        self._all_requests = asyncio.Semaphore(settings.requests_at_once)
        self._by_address: dict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(settings.requests_per_address)
        )
        self._resolver = Resolver(settings.requests_at_once)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0, resolver=self._resolver, use_dns_cache=False, socket_factory=self._socket
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            middlewares=(_without_silent_retry,),
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
            max_headers=MAX_HEADERS,
            headers={
                "User-Agent": settings.user_agent,
                "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
                "Accept-Language": "de,en;q=0.7,*;q=0.3",
            },
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._session.close()
        await self._resolver.close()

    async def get(self, url: str, purpose: Purpose, validators: Validators | None = None) -> Response:
        started_at = datetime.now(UTC)
        try:
            target = URL(url, encoded=True)
            async with self._turn(target.raw_host or "") as on_answer:
                started_at = datetime.now(UTC)
                return await self._exchange(target, purpose, _conditions(validators), started_at, on_answer)
        except (_FailedError, aiohttp.ClientError, HttpProcessingError, OSError, ValueError) as error:
            return Response(started_at, datetime.now(UTC), failure=_failure(error))

    async def _exchange(
        self,
        url: URL,
        purpose: Purpose,
        conditions: dict[str, str],
        started_at: datetime,
        on_answer: Callable[[], None],
    ) -> Response:
        patience = self._settings.timeout
        total = patience * _TIME_FACTORS.get(purpose, 1)
        timeout = aiohttp.ClientTimeout(total=total, sock_connect=patience, sock_read=patience)
        async with self._session.get(
            url, headers=conditions, allow_redirects=False, timeout=timeout
        ) as response:
            on_answer()
            headers = _headers(response)
            body, failure = await _read(response, purpose)
            return Response(started_at, datetime.now(UTC), response.status, headers, body, failure)

    @asynccontextmanager
    async def _turn(self, host: str) -> AsyncIterator[Callable[[], None]]:
        """A request gives up its place if the shop stays silent, or a few hanging shops would take all."""
        async with asyncio.timeout(self._settings.timeout):
            addresses = await self._resolver.addresses(host)
        if not self._settings.allow_private and not any(map(is_public, addresses)):
            raise _FailedError(Failure.PRIVATE_ADDRESS)
        # The lowest address stands for all, so that hosts with the same ones share a cap.
        async with self._by_address[min(addresses)]:
            await self._all_requests.acquire()
            with ExitStack() as place:
                place.callback(self._all_requests.release)
                silence = asyncio.get_running_loop().call_later(_SILENCE_SECONDS, place.close)
                place.callback(silence.cancel)
                yield silence.cancel

    def _socket(self, address_info: aiohttp.AddrInfoType) -> socket.socket:
        # The check that counts: a name may resolve differently the second time.
        family, kind, protocol, _, address = address_info
        if not self._settings.allow_private and not is_public(str(address[0])):
            raise PermissionError(f"{address[0]} is a private address")
        return socket.socket(family, kind, protocol)


def _allow_many_connections() -> None:
    """Each shop keeps a connection between requests, and the usual soft limit is 1,024 open files."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def _conditions(validators: Validators | None) -> dict[str, str]:
    if validators is None:
        return {}
    headers = {"If-None-Match": validators.etag, "If-Modified-Since": validators.last_modified}
    return {name: value for name, value in headers.items() if value}


async def _without_silent_retry(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    # aiohttp repeats a dropped GET at once, which would break the pause.
    try:
        return await send(request)
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise _FailedError(_failure(error)) from error


def _headers(response: aiohttp.ClientResponse) -> tuple[tuple[str, str], ...]:
    if sum(len(name) + len(value) for name, value in response.raw_headers) > MAX_BYTES_OF_ALL_HEADERS:
        raise _FailedError(Failure.HEADERS_TOO_LARGE)
    named = ((name.decode("latin-1").lower(), value) for name, value in response.raw_headers)
    return tuple((name, _header_value(name, value)) for name, value in named)


def _header_value(name: str, value: bytes) -> str:
    if name == "location":
        # A target goes back to the shop as the bytes that it came in, whatever their charset.
        return quote(value, string.punctuation)
    if name.startswith("set-cookie"):
        # A cookie's name shows the shop's software. Its value is never kept.
        value = _COOKIE_NAME.match(value)[0]  # type: ignore[index]
    return value.decode("utf-8", "replace")


async def _read(response: aiohttp.ClientResponse, purpose: Purpose) -> tuple[bytes | None, Failure | None]:
    if response.headers.get("cf-mitigated") == "challenge":
        return None, Failure.BOT_CHALLENGE
    # WordPress sends sitemaps with status 404 when it has no posts.
    if not (200 <= response.status < 300 or (response.status == 404 and purpose is Purpose.SITEMAP)):
        # Read too, since the pause begins when the shop has finished. The status holds however that ends.
        with suppress(aiohttp.ClientError, HttpProcessingError, OSError):
            await _receive(response, MAX_PAGE_BYTES, lambda _: None)
        return None, None
    is_page = purpose not in _FILE_LIMITS
    if is_page and not _MAY_BE_HTML.match(response.headers.get("Content-Type", "")):
        return None, Failure.NOT_HTML
    packer = Packer()

    def take(chunk: bytes) -> None:
        packer.add(chunk)
        if packer.packed_size > MAX_PACKED_FEED_BYTES:
            raise _FailedError(Failure.TOO_LARGE)

    is_whole = await _receive(response, _FILE_LIMITS.get(purpose, MAX_PAGE_BYTES), take)
    # The readers of robots.txt and sitemaps use what lies within the limit. Half a page would mislead.
    return (None, Failure.TOO_LARGE) if is_page and not is_whole else (packer.finish(), None)


async def _receive(response: aiohttp.ClientResponse, room: int, take: Callable[[bytes], None]) -> bool:
    """Returns whether the body ended within that many bytes, counted after decompression."""
    async for chunk in response.content.iter_chunked(_CHUNK_BYTES):
        take(chunk)
        room -= len(chunk)
        if room < 0:
            return False
    return True


def _failure(error: Exception) -> Failure:
    match error:
        case _FailedError():
            return error.failure
        case aiohttp.ClientConnectorCertificateError():
            return Failure.BAD_CERTIFICATE
        case socket.gaierror() | aiohttp.ClientConnectorDNSError() | UnicodeError():
            return Failure.UNKNOWN_HOST
        case TimeoutError():
            return Failure.TIMEOUT
        case aiohttp.ClientResponseError() if _HEADERS_TOO_LARGE.match(error.message):
            return Failure.HEADERS_TOO_LARGE
        case aiohttp.ClientResponseError() | aiohttp.ClientPayloadError() | HttpProcessingError():
            return Failure.BROKEN_RESPONSE
        case _:
            return Failure.CONNECTION_FAILED
