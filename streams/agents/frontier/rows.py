"""What the frontier remembers. Stored rows must open in every later release: add fields with a default."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct, field

from streams.crawl.labels import LinkLabel
from streams.crawl.pacing import Pace
from streams.crawl.scope import Scope
from streams.events import GoneReason, PageFacts, ShopChanged, SitemapFacts
from streams.records import Business, Label, Obstacle, System
from streams.state import Slot, Table

DEFAULT_PRIORITY = 0.5
FIRST_RECHECK_LANE = 101
"""What is new or changed takes lanes 0 to 100 by its priority. Routine rechecks follow in the same order."""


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
    forbidden: list[str] = []
    """Pages that answered 403. The root's next answer decides whether they are gone or Kraul is blocked."""
    look_for_sitemaps: bool = True
    awaited_sitemap: str | None = None
    page_limit_reached: bool = False
    counts: dict[str, int] = {}
    """How many rows have each of the `tallies`."""
    skipped: dict[str, int] = {}

    @property
    def known_pages(self) -> int:
        return self.counts.get("known", 0)

    def may_request(self, url: str) -> bool:
        """Known pages at a shop's old address are still asked, so that each can say where it went."""
        return url in self.scope or url in Scope.of_address(self.config.address)


class RobotsState(Struct, kw_only=True):
    """Of one origin."""

    next_hop: str
    hops: int = 0
    text: str | None = None
    """None while the file cannot be had, which forbids every request."""
    due_at: datetime


class Visited(Struct, kw_only=True, omit_defaults=True):
    """What pages and sitemaps have in common."""

    found_on: str | None = None
    due_at: datetime | None = None
    is_routine: bool = False
    """Whether it is due only because time has passed."""
    visited_at: datetime | None = None
    answer: str | None = None
    """The last status, or the failure in its place."""
    failures: int = 0
    redirects_to: str | None = None
    hops: int = 0
    read_at: datetime | None = None
    """The fetch whose links were last taken in."""

    def make_due(self, at: datetime, *, routine: bool = False) -> None:
        self.due_at, self.is_routine = at, routine


class SitemapState(Visited, kw_only=True, omit_defaults=True):
    read_part: int = 0
    facts: SitemapFacts | None = None

    def slot(self) -> Slot | None:
        return Slot(FIRST_RECHECK_LANE if self.is_routine else 0, self.due_at) if self.due_at else None


class PageState(Visited, kw_only=True, omit_defaults=True):
    priority: float = DEFAULT_PRIORITY
    lastmod: datetime | None = None
    was_fetched: bool = False
    """Whether the index may hold a record."""
    facts: PageFacts | None = None
    stand_in: Obstacle | None = None
    gone: GoneReason | None = None
    label: LinkLabel | None = None
    announced_label: Label | None = None
    label_revision: int = 0

    @property
    def is_live(self) -> bool:
        return self.facts is not None and not self.facts.noindex and self.gone is None

    def slot(self) -> Slot | None:
        lane = round((1 - self.priority) * 100) + (FIRST_RECHECK_LANE if self.is_routine else 0)
        return Slot(lane, self.due_at) if self.due_at else None

    def tallies(self) -> list[str]:
        """The counts of its shop to which this page adds one."""
        facts = self.facts if self.is_live else None
        obstacle = self.stand_in or (facts and facts.obstacle)
        names = (
            # A redirect hands its place on to its target.
            self.redirects_to is None and "known",
            self.due_at is not None and not self.is_routine and "waiting",
            self.failures > 0 and "failing",
            self.gone and "gone",
            self.facts and self.facts.noindex and "noindex",
            facts and "live",
            facts and facts.kind.value,
            facts and facts.has_price and "priced",
            obstacle and obstacle.value,
        )
        return [name for name in names if isinstance(name, str)]


class FoundStore(Struct, frozen=True):
    business: Business
    source: str


SHOPS = Table("shops", ShopState)
ROBOTS = Table("robots", RobotsState)
SITEMAPS = Table("sitemaps", SitemapState, SitemapState.slot)
PAGES = Table("pages", PageState, PageState.slot)
FAILING = Table("failing", bool)
"""The pages with failures, so that a new crawl finds them without reading all."""
CLAIMS = Table("claims", bool)
"""Keyed by "canonical page", so that a canonical finds the pages that name it."""
STORES = Table("stores", list[FoundStore])
