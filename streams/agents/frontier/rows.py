"""What the frontier remembers. Stored rows must open in every later release: add fields with a default."""

from datetime import datetime
from enum import StrEnum
from typing import Any, cast

from msgspec import Struct, field

from streams.crawl.labels import LinkLabel
from streams.crawl.pacing import LONG_AGO, Pace
from streams.crawl.rhythm import Tally
from streams.crawl.scope import Scope
from streams.crawl.urls import same_page
from streams.events import GoneReason, PageFacts, ShopChanged, SitemapFacts, Validators
from streams.records import Business, Label, Obstacle, System
from streams.state import Slot, Table

DEFAULT_PRIORITY = 0.5
FIRST_RECHECK_LANE = 102
"""Lane 0 is the operator's. What is new or changed takes 1 to 101 by priority. Routine rechecks follow."""
PROBE_NAME = "kraul-404-check"

_RECHECKS_REMEMBERED = 6


class Trouble(StrEnum):
    """Why a shop cannot be crawled."""

    PRIVATE_ADDRESS = "private-address"
    UNKNOWN_HOST = "unknown-host"
    BAD_CERTIFICATE = "bad-certificate"
    UNREACHABLE = "unreachable"
    ROBOTS_UNREACHABLE = "robots-unreachable"
    DISALLOWED = "disallowed"
    BLOCKED = "blocked"
    BOT_CHALLENGE = "bot-challenge"
    STAND_IN_PAGES = "stand-in-pages"
    MOVED = "moved"
    BAD_REDIRECT = "bad-redirect"
    NO_ROOT_PAGE = "no-root-page"


class Problem(Struct, frozen=True):
    trouble: Trouble
    detail: str = ""


class Root(Struct, kw_only=True):
    """The way to a shop's home page. It is checked before all else, since it tells how the shop is doing."""

    entry: str
    """Where the way starts: the shop's address, or where that has moved for good."""
    next_hop: str
    hops: int = 0
    home: str | None = None
    """Where the way last ended in a page. A shop that has one is established."""
    due_at: datetime
    failures: int = 0


class Probe(Struct, kw_only=True, omit_defaults=True):
    """What the shop answers for a page that cannot exist."""

    due_at: datetime = LONG_AGO
    next_hop: str | None = None
    hops: int = 0
    redirects_home: bool = False
    found_at: datetime | None = None
    """Set if it answers with 200."""
    read_at: datetime | None = None
    gist: str | None = None


class Peak(Struct, frozen=True):
    products: int
    priced: int
    at: datetime


class ShopState(Struct, kw_only=True):
    config: ShopChanged
    scope: Scope
    root: Root
    pace: Pace = field(default_factory=Pace)
    visits: int = 0
    system: System | None = None
    problem: Problem | None = None
    moved_to: str | None = None
    failures_in_a_row: int = 0
    stand_ins_in_a_row: int = 0
    vanished_in_a_row: int = 0
    seen_in_a_row: int = 0
    losses: Tally = Tally()
    """Of vanished pages, among the latest visits to live ones."""
    probe: Probe = field(default_factory=Probe)
    changes: Tally = Tally()
    """Of offers, among the days that all its products were watched."""
    lastmod_record: Tally = Tally()
    """Of changed products, among the times that a sitemap announced one."""
    reread_since: datetime = LONG_AGO
    """Links that were turned away are not stored. When the rules change, older bodies are fetched in full."""
    peak: Peak | None = None
    look_for_sitemaps: bool = True
    awaited_sitemap: str | None = None
    page_limit_reached: bool = False
    counts: dict[str, int] = {}
    """How many rows have each of the `tallies`."""
    skipped: dict[str, int] = {}

    @property
    def known_pages(self) -> int:
        return self.counts.get("known", 0)

    @property
    def undecided(self) -> int:
        return self.counts.get("undecided", 0)

    @property
    def probe_url(self) -> str:
        return self.probe.next_hop or self.scope.root + PROBE_NAME

    def note_recheck(self, *, has_vanished: bool) -> None:
        self.losses = self.losses.observe(has_vanished, 1, _RECHECKS_REMEMBERED)

    def is_root(self, url: str) -> bool:
        """Whether it is on the way to the home page, in any spelling of the site."""
        stops = {self.scope.root, self.root.entry, self.root.next_hop, self.root.home}
        return any(stop and same_page(url, stop) for stop in stops)

    def may_request(self, url: str) -> bool:
        """Known pages at a shop's old address are still asked, so that each can say where it went."""
        return url in self.scope or url in Scope.of_address(self.config.address)


class RobotsState(Struct, kw_only=True):
    """Of one origin."""

    next_hop: str
    hops: int = 0
    text: str | None = None
    """None if the file could never be had. It counts only until it is due."""
    due_at: datetime


class Visited(Struct, kw_only=True, omit_defaults=True):
    """What pages and sitemaps have in common."""

    found_on: str | None = None
    due_at: datetime | None = None
    is_routine: bool = False
    """Whether it is due only because time has passed."""
    is_urgent: bool = False
    visited_at: datetime | None = None
    validators: Validators | None = None
    answer: str | None = None
    """The last status, or the failure in its place."""
    failures: int = 0
    redirects_to: str | None = None
    hops: int = 0
    read_at: datetime | None = None
    """The fetch whose links were last taken in."""

    def make_due(self, at: datetime, *, routine: bool = False, urgent: bool = False) -> None:
        self.is_urgent = urgent or (self.is_urgent and not routine)
        self.due_at, self.is_routine = at, routine


class SitemapState(Visited, kw_only=True, omit_defaults=True):
    fetched_at: datetime | None = None
    read_part: int = 0
    facts: SitemapFacts | None = None

    @property
    def is_read(self) -> bool:
        return self.facts is not None and self.read_at == self.fetched_at

    def slot(self) -> Slot | None:
        return Slot(FIRST_RECHECK_LANE if self.is_routine else 0, self.due_at) if self.due_at else None


class Doubt(Struct, frozen=True):
    """The page seems to have vanished, but is not removed yet."""

    reason: GoneReason
    is_held: bool = False
    is_confirmed: bool = False
    """A visit after it was held has found the same."""


class PageState(Visited, kw_only=True, omit_defaults=True):
    priority: float = DEFAULT_PRIORITY
    lastmod: datetime | None = None
    changefreq: str | None = None
    announcements: int = 0
    """How often its lastmod has moved since it was last seen."""
    changes: Tally = Tally()
    seen_at: datetime | None = None
    leads_to_products: bool = False
    """Whether it is a product, or the first page that linked to one."""
    was_fetched: bool = False
    """Whether the index may hold a record."""
    facts: PageFacts | None = None
    stand_in: Obstacle | None = None
    doubt: Doubt | None = None
    gone: GoneReason | None = None
    gone_since: datetime | None = None
    label: LinkLabel | None = None
    announced_label: Label | None = None
    label_revision: int = 0

    @property
    def is_live(self) -> bool:
        return self.facts is not None and not self.facts.noindex and self.gone is None

    def slot(self) -> Slot | None:
        lane = round((1 - self.priority) * 100) + (FIRST_RECHECK_LANE if self.is_routine else 1)
        return Slot(0 if self.is_urgent else lane, self.due_at) if self.due_at else None

    def tallies(self) -> list[str]:
        """The counts of its shop to which this page adds one."""
        facts = self.facts if self.facts and self.is_live else None
        obstacle = self.stand_in or (facts and facts.obstacle)
        names = (
            # A redirect hands its place on to its target.
            self.redirects_to is None and "known",
            self.due_at is not None and not self.is_routine and "waiting",
            self.failures > 0 and "failing",
            self.doubt and self.doubt.is_held and "held",
            self.doubt and (self.doubt.is_confirmed or not self.doubt.is_held) and "undecided",
            self.gone and "gone",
            self.facts and self.facts.noindex and "noindex",
            facts and "live",
            facts and facts.kind.value,
            facts and facts.has_price and "priced",
            obstacle and obstacle.value,
        )
        return cast("list[str]", list(filter(None, names)))


class FoundStore(Struct, frozen=True):
    business: Business
    source: str


SHOPS = Table("shops", ShopState)
ROBOTS = Table("robots", RobotsState)
SITEMAPS = Table("sitemaps", SitemapState, SitemapState.slot)
PAGES = Table("pages", PageState, PageState.slot)
FAILING = Table("failing", bool)
"""The pages with failures, so that a new crawl finds them without reading all."""
DOUBTED = Table("doubted", bool)
CLAIMS = Table("claims", bool)
"""Keyed by "canonical page", so that a canonical finds the pages that name it."""
STORES = Table("stores", list[FoundStore])
TABLES: tuple[Table[Any], ...] = (ROBOTS, SITEMAPS, PAGES, FAILING, DOUBTED, CLAIMS, STORES, SHOPS)
"""A shop's own row comes last, since a fetcher starts as soon as it sees that."""
