"""The events of the log, one type a topic.

Stored events must open in every later release: add fields with a default, and never rename or remove one.
"""

from datetime import UTC, datetime, timedelta
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple, Self

from msgspec import Struct

from streams.records import Business, Finding, Kind, Label, Obstacle, Record, System

FORMAT = 1

_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_COUNTER_BITS = 10
_HIGHEST_COUNT = 2**_COUNTER_BITS - 1


class Version(NamedTuple):
    """Orders all that is said about one URL, since topics have no order between them. The highest wins."""

    observed_ms: int
    generation: int
    label_revision: int
    gone: bool

    @classmethod
    def of_extraction(cls, fetched_at: datetime, generation: int, revision: int = 0, *, gone: bool) -> Self:
        observed_ms = (fetched_at - _UNIX_EPOCH) // timedelta(milliseconds=1)
        return cls(observed_ms, generation, min(revision, _HIGHEST_COUNT), gone)

    @classmethod
    def of_verdict(cls, observed_at: datetime) -> Self:
        """Outranks every extraction, past or future, of what was fetched up to that time."""
        return cls.of_extraction(observed_at, _HIGHEST_COUNT, _HIGHEST_COUNT, gone=True)

    @property
    def number(self) -> int:
        """The same order in the 63 bits that a search server takes as an external version."""
        counters = self.generation << _COUNTER_BITS | self.label_revision
        return (self.observed_ms << 2 * _COUNTER_BITS | counters) << 1 | self.gone


class Event(Struct, frozen=True, kw_only=True):
    format: int = FORMAT


class ShopEvent(Event, frozen=True, kw_only=True):
    shop: str
    epoch: int
    """Counts how often the shop was added. Work from before a removal is told apart by it."""


class RobotsMode(StrEnum):
    STRICT = "strict"
    LENIENT = "lenient"


class ShopChanged(ShopEvent, frozen=True, kw_only=True):
    """A shop's whole configuration."""

    address: str
    changed_at: datetime
    delay: float
    max_pages: int
    robots: RobotsMode = RobotsMode.STRICT
    name: str | None = None
    postcode: str | None = None
    tags: tuple[str, ...] = ()
    accepted_move: str | None = None
    paused: bool = False
    removed: bool = False
    crawl_requested_at: datetime | None = None
    refresh_requested_at: datetime | None = None


class Link(Struct, frozen=True, omit_defaults=True):
    url: str
    text: str = ""
    in_menu: bool = False
    priority: float | None = None
    lastmod: datetime | None = None
    is_sitemap: bool = False


class PageFacts(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What the frontier needs to know of an extraction."""

    kind: Kind
    has_price: bool = False
    noindex: bool = False
    canonical: str | None = None
    wants_label: bool = False
    obstacle: Obstacle | None = None
    system: System | None = None
    findings: tuple[Finding, ...] = ()


class SitemapFacts(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Comes with the last batch of a sitemap."""

    entries: int
    unencoded_url: str | None = None
    problem: str | None = None


class UrlsDiscovered(ShopEvent, frozen=True, kw_only=True):
    """A batch of clean URLs from one page or from a part of one sitemap."""

    source: str
    fetched_at: datetime
    part: int = 0
    links: tuple[Link, ...] = ()
    skipped: dict[str, int] = {}
    """How many links were left out, by reason."""
    page: PageFacts | None = None
    stores: tuple[Business, ...] = ()
    sitemap: SitemapFacts | None = None


class Purpose(StrEnum):
    ROBOTS = "robots"
    ROOT = "root"
    SITEMAP = "sitemap"
    PAGE = "page"


class Failure(StrEnum):
    """Why a visit gave nothing to read, whatever its status."""

    DISALLOWED = "disallowed"
    OUT_OF_SCOPE = "out-of-scope"
    PRIVATE_ADDRESS = "private-address"
    UNKNOWN_HOST = "unknown-host"
    BAD_CERTIFICATE = "bad-certificate"
    CONNECTION_FAILED = "connection-failed"
    TIMEOUT = "timeout"
    BOT_CHALLENGE = "bot-challenge"
    NOT_HTML = "not-html"
    TOO_LARGE = "too-large"


class UrlVisited(ShopEvent, frozen=True, kw_only=True):
    """The outcome of one request."""

    serial: int
    """Counts the shop's visits, so that each is applied once."""
    url: str
    purpose: Purpose
    started_at: datetime
    finished_at: datetime
    status: int | None = None
    failure: Failure | None = None
    location: str | None = None
    retry_after: float | None = None
    robots_of: str | None = None
    """The origin whose rules were asked for. After a redirect it is not the URL's own."""
    robots_txt: str | None = None


class SitemapFetched(ShopEvent, frozen=True, kw_only=True):
    url: str
    fetched_at: datetime
    system: System | None = None
    body: bytes
    """Compressed with zstd."""


class PageFetched(ShopEvent, frozen=True, kw_only=True):
    url: str
    fetched_at: datetime
    headers: tuple[tuple[str, str], ...]
    """Names are in lower case. Cookies are left out."""
    is_root: bool = False
    replaced_by: str | None = None
    """The live canonical that stood in for this page when it was fetched."""
    body: bytes
    """Compressed with zstd."""


class PageLabelled(ShopEvent, frozen=True, kw_only=True):
    url: str
    revision: int
    label: Label


class PageExtracted(ShopEvent, frozen=True, kw_only=True):
    url: str
    version: Version
    record: Record


class GoneReason(StrEnum):
    NOT_FOUND = "not-found"
    FORBIDDEN = "forbidden"
    NOINDEX = "noindex"
    DISALLOWED = "disallowed"
    MOVED = "moved"
    DUPLICATE = "duplicate"
    OUT_OF_SCOPE = "out-of-scope"
    NOT_HTML = "not-html"
    SHOP_REMOVED = "shop-removed"


class PageGone(ShopEvent, frozen=True, kw_only=True):
    url: str
    version: Version
    reason: GoneReason


class Offer(Struct, frozen=True, kw_only=True):
    price: Decimal | None
    currency: str | None
    availability: str | None
    observed_at: datetime


class OfferChanged(ShopEvent, frozen=True, kw_only=True):
    """A price or availability really changed. The URL and `new.observed_at` identify the change."""

    url: str
    old: Offer
    new: Offer


class DeadLetter(Event, frozen=True, kw_only=True):
    """An event that an agent could not handle, as it was stored."""

    agent: str
    topic: str
    key: str
    value: bytes
    error: str
    settles: int = 0
    """Above 0, this is no new failure: that many failures of this event were retried or discarded."""
