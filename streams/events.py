"""The events of the log, one type a topic.

Stored events must open in every later release: add fields with a default, and never rename or remove one.
"""

from datetime import UTC, datetime, timedelta
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Any, NamedTuple, Self

from msgspec import UNSET, Meta, Struct, UnsetType, field
from msgspec.structs import force_setattr

from streams.records import (
    Assignment,
    Breadcrumb,
    Business,
    Condition,
    Finding,
    Kind,
    Label,
    Obstacle,
    Product,
    Record,
    Rule,
    RuleField,
    System,
    Variant,
)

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
    def of_extraction(cls, observed_at: datetime, generation: int, revision: int = 0, *, gone: bool) -> Self:
        observed_ms = (observed_at - _UNIX_EPOCH) // timedelta(milliseconds=1)
        return cls(observed_ms, min(generation, _HIGHEST_COUNT), min(revision, _HIGHEST_COUNT), gone)

    @classmethod
    def of_verdict(cls, observed_at: datetime) -> Self:
        """For a removal by the frontier. It outranks every extraction of what was fetched up to that time."""
        return cls.of_extraction(observed_at, _HIGHEST_COUNT, _HIGHEST_COUNT, gone=True)

    @property
    def is_verdict(self) -> bool:
        return self == self.of_verdict(self.observed_at)

    @property
    def observed_at(self) -> datetime:
        return _UNIX_EPOCH + timedelta(milliseconds=self.observed_ms)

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
    max_interval: float = 7.0
    """The most days between two visits to a page."""
    robots: RobotsMode = RobotsMode.STRICT
    name: str | None = None
    postcode: str | None = None
    tags: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    """Patterns of path and query, in which `*` stands for anything."""
    rules: tuple[Rule, ...] = ()
    """Of several for one field, the first that matches counts."""
    watched_only: bool = False
    """The shop is not crawled: only its watched pages are visited."""
    accepted_move: str | None = None
    paused: bool = False
    removed: bool = False
    crawl_requested_at: datetime | None = None
    refresh_requested_at: datetime | None = None
    losses_confirmed_at: datetime | None = None
    prices_requested_at: datetime | None = None
    feed: str = ""
    """The address of the merchant's feed, if any. It may hold a key, so no public page shows it."""
    api: bool = True
    """Whether the shop's product API may be read."""


class ShopEdited(Event, frozen=True, kw_only=True):
    """Asks for a change to a shop. The frontier folds it into `shop-changed`, so two at once both count.

    The keys of the three maps are fields of `shop-changed`.
    """

    shop: str
    id: str
    """Unique, so that an edit that is delivered twice is applied once."""
    edited_at: datetime
    create: ShopChanged | None = None
    """The configuration to start from if the shop is unknown or removed."""
    replace: dict[str, Any] = {}
    append: dict[str, tuple[Any, ...]] = {}
    """Items for lists, such as `hidden`. One that is there already moves to the end."""
    remove: dict[str, tuple[Any, ...]] = {}
    watched: dict[str, float] | None = None
    """All the shop's watched URLs, each with the hours between its visits. None leaves them as they are."""


_OF_A_PAGE = Meta(description="Only where source_kind is page or probe.")
_OF_A_SITEMAP = Meta(description="Only where source_kind is sitemap.")


class Link(Struct, frozen=True, omit_defaults=True):
    """A link on a page, or an entry of a sitemap."""

    url: str
    text: Annotated[str, _OF_A_PAGE] = ""
    in_menu: Annotated[bool, _OF_A_PAGE] = False
    priority: Annotated[float | None, _OF_A_SITEMAP] = None
    lastmod: Annotated[datetime | None, _OF_A_SITEMAP] = None
    changefreq: Annotated[str | None, _OF_A_SITEMAP] = None
    is_sitemap: Annotated[bool, _OF_A_SITEMAP] = False


class PriceSource(StrEnum):
    LIST = "list"
    WOOCOMMERCE = "woocommerce-api"
    SHOPIFY = "shopify-api"
    FEED = "feed"


class SourceRecord(Struct, frozen=True, omit_defaults=True):
    """A product as an API or a feed describes it. It is the record of a page that cannot be read."""

    source: PriceSource
    product: Product
    breadcrumbs: tuple[Breadcrumb, ...] = ()


class Entry(Struct, frozen=True, omit_defaults=True):
    """What a list page, an API or a feed shows of one offer."""

    url: str
    digest: str
    """Of all its prices and its stock. The entry has moved when this differs from the source's last one."""
    price: Decimal | None = None
    in_stock: bool | None = None
    variant: str = ""
    """Set if the entry is about one variant only."""
    record: SourceRecord | None = None


class PageFacts(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What the frontier needs to know of an extraction."""

    kind: Kind
    has_price: bool = False
    offer: str | None = None
    """A digest of the prices and availability."""
    digest: str | None = None
    """A digest of the whole product."""
    noindex: bool = False
    looks_missing: bool = False
    fingerprint: str | None = field(default=None, name="gist")
    """A digest of the text, for the probe."""
    canonical: str | None = None
    wants_label: bool = False
    obstacle: Obstacle | None = None
    system: System | None = None
    rules: tuple[str, ...] = ()
    """The ids of the rules that the page was read with."""
    rules_matched: tuple[RuleField, ...] = ()
    rules_lost: tuple[RuleField, ...] = ()
    """Fields that a rule gave at an earlier fetch, but not at this one. The frontier fills it in."""
    findings: tuple[Finding, ...] = ()
    price: Decimal | None = None
    """The price, or the lower end of its range."""
    in_stock: bool | None = None
    identity: str | None = None
    """A digest of the product's GTIN, SKU and picture, or of its name if it has none of these."""
    name_digest: str | None = None
    language: str | None = None
    lacks_categories: bool = False
    """Whether it is a product whose breadcrumbs name no category."""
    record_digest: str | None = None
    """Set if the product was taken from a `SourceRecord`."""
    size: int | None = None
    """Of the compressed body."""
    is_cut_off: bool = False
    is_dropped: bool = False
    """The body came by page-received, was not the page, and is not stored."""
    is_wordpress: bool = False
    unavailable_after: datetime | None = None


class Sighting(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What one fetch shows of a product, as far as it bears on offers and the change feed."""

    name: str
    brand: str | None = None
    sku: str | None = None
    gtin: str | None = None
    condition: Condition | None = None
    price: Decimal | None = None
    """The lowest, if the variants differ."""
    is_net: bool = False
    currency: str | None = None
    list_price: Decimal | None = None
    availability: str | None = None
    variants: tuple[Variant, ...] = ()
    image: str | None = None
    description: str | None = None
    """A digest of the text."""
    language: str | None = None
    breadcrumbs: tuple[Breadcrumb, ...] = ()
    """Empty unless they name a category."""
    canonical: str | None = None
    alternates: tuple[str, ...] = ()
    """The pages that it names by hreflang."""


class SitemapFacts(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Comes with the last batch of a sitemap."""

    entries: int
    unencoded_url: str | None = None
    problem: str | None = None


class Origin(StrEnum):
    FETCH = "fetch"
    PROBE = "probe"
    REPLAY = "replay"
    OPERATOR = "operator"
    """Asks for the source to be fetched again."""


class SourceKind(StrEnum):
    """What a url-discovered event reports on.

    page: a page's links, its facts, and the stores that it names. probe: the facts of the shop's answer for a
    page that cannot exist. sitemap: a part of a sitemap's entries. refetch: the operator asks for the source.
    """

    PAGE = "page"
    PROBE = "probe"
    SITEMAP = "sitemap"
    REFETCH = "refetch"


class UrlsDiscovered(ShopEvent, frozen=True, kw_only=True):
    """What was found at one URL, the source. `source_kind` says which of the fields apply."""

    source: str
    source_kind: SourceKind | None = None
    """Worked out from the other fields if it is not given, as in the events of version 0.1.0."""
    fetched_at: datetime
    origin: Origin = Origin.FETCH
    links: tuple[Link, ...] = ()
    skipped: Annotated[dict[str, int], Meta(description="How many links were left out, by reason.")] = {}
    page: Annotated[PageFacts | None, _OF_A_PAGE] = None
    sighting: Annotated[Sighting | None, _OF_A_PAGE] = None
    stores: Annotated[tuple[Business, ...], _OF_A_PAGE] = ()
    tiles: Annotated[tuple[Entry, ...], _OF_A_PAGE] = ()
    trail: Annotated[tuple[Breadcrumb, ...], _OF_A_PAGE] = ()
    """The breadcrumbs of a category with tiles."""
    part: Annotated[int, _OF_A_SITEMAP] = 0
    sitemap: Annotated[SitemapFacts | None, _OF_A_SITEMAP] = None

    def __post_init__(self) -> None:
        if self.source_kind is None:
            by_origin = {Origin.PROBE: SourceKind.PROBE, Origin.OPERATOR: SourceKind.REFETCH}
            kind = by_origin.get(self.origin, SourceKind.PAGE if self.page else SourceKind.SITEMAP)
            force_setattr(self, "source_kind", kind)


class Purpose(StrEnum):
    ROBOTS = "robots"
    ROOT = "root"
    SITEMAP = "sitemap"
    PROBE = "probe"
    PAGE = "page"
    API = "api"
    FEED = "feed"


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
    HEADERS_TOO_LARGE = "headers-too-large"
    BROKEN_RESPONSE = "broken-response"
    TOO_MANY_WILDCARDS = "too-many-wildcards"
    ROBOTS_UNREACHABLE = "robots-unreachable"
    PROXY_FAILED = "proxy-failed"
    DEAD_LETTER = "dead-letter"


class Validators(Struct, frozen=True, omit_defaults=True):
    """What makes a request conditional on the body of one fetch."""

    fetched_at: datetime
    etag: str | None = None
    last_modified: str | None = None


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
    validators: Validators | None = None
    """Of the body that came, or that a 304 confirmed."""
    nothing_else_due: bool = False
    robots_of: str | None = None
    """The origin whose rules were asked for. After a redirect it is not the URL's own."""
    robots_txt: str | None = None
    has_sitemap: bool = False
    """Whether an answer with status 404 held a sitemap all the same."""


class SitemapFetched(ShopEvent, frozen=True, kw_only=True):
    url: str
    fetched_at: datetime
    system: System | None = None
    body: bytes
    """Compressed with zstd."""


class SourceFetched(ShopEvent, frozen=True, kw_only=True):
    """A merchant's feed, or one page of a shop's API."""

    url: str
    kind: PriceSource
    fetched_at: datetime
    root: str
    """The shop's root. Items outside it are left out."""
    system: System | None = None
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes
    """Compressed with zstd."""


class SourceSummary(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a feed or a page of an API held."""

    entries: int = 0
    outside: int = 0
    """Items whose link leaves the shop."""
    unusable: int = 0
    """Items without a link that Kraul may request."""
    problem: str | None = None
    """If set, none of its entries is passed on."""
    next_url: str | None = None
    fingerprint: str | None = None
    """Equal for two pages of an API that hold the same products."""
    has_variations: bool = False
    changes_at: datetime | None = None
    """When the next sale in a feed starts or ends."""
    is_open_ended: bool = False
    """Whether a feed in delimited text lacks its last line break."""


class SourceRead(ShopEvent, frozen=True, kw_only=True):
    """A batch of entries from a feed or from a page of an API."""

    url: str
    kind: PriceSource
    fetched_at: datetime
    summary: SourceSummary
    part: int = 0
    parts: int = 1
    entries: bytes
    """A list of entries in MessagePack, compressed with zstd."""


class PageFetched(ShopEvent, frozen=True, kw_only=True):
    """A body to store and extract. One of the subclass `PageReceived` is stored only if it shows the page."""

    url: str
    fetched_at: datetime
    headers: tuple[tuple[str, str], ...] = ()
    """Names are in lower case. Of a cookie, only the name is kept."""
    is_root: bool = False
    is_probe: bool = False
    missing_fingerprint: str | None = field(default=None, name="missing_gist")
    """The fingerprint of what the shop answered for a page that cannot exist."""
    rules: tuple[Rule, ...] = ()
    """The shop's rules at the time of the fetch. A replay and a backup use the present ones."""
    erased: bool = False
    """No fetch: it takes the place of a gone page's body, which compaction then drops."""
    replaced_by: str | None = None
    """The canonical page that was in the index in this one's place when it was fetched."""
    record: SourceRecord | None = None
    """Counts if the body shows no product. With an empty body, the page itself was not requested."""
    body: bytes
    """Compressed with zstd."""

    def is_body_of(self, url: str, fetched_at: datetime) -> bool:
        return (self.url, self.fetched_at) == (url, fetched_at) and not self.erased


class PageReceived(PageFetched, frozen=True, kw_only=True):
    """A new body of a known page. It goes on to page-fetched only if its extraction shows the page."""

    previous: PageFacts
    expects_product: bool = False


class PageConfirmed(ShopEvent, frozen=True, kw_only=True):
    """A 304: the body fetched back then is still the page."""

    url: str
    fetched_at: datetime
    seen_at: datetime


class PageReplayed(ShopEvent, frozen=True, kw_only=True):
    """Hands the extractor a new reading of a stored body."""

    url: str
    fetched_at: datetime
    generation: int
    extractor: str
    outcome: Any
    """A draft of the record, or why there is none."""


class PageLabelled(ShopEvent, frozen=True, kw_only=True):
    url: str
    revision: int
    """Counts the page's labels. 0 takes the label back, when the frontier forgets the page."""
    label: Label


class PageExtracted(ShopEvent, frozen=True, kw_only=True):
    url: str
    version: Version
    extractor: str = ""
    """A digest of the code that made the record."""
    replayed: bool = False
    record: Record


class GoneReason(StrEnum):
    NOT_FOUND = "not-found"
    FORBIDDEN = "forbidden"
    SOFT_404 = "soft-404"
    UNCONFIRMED = "unconfirmed"
    HIDDEN = "hidden"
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
    """An offer's price and availability from a point in time: one entry of its price history."""

    price: Decimal | None = None
    currency: str | None = None
    availability: str | None = None
    observed_at: datetime
    tax_included: bool | UnsetType = UNSET
    """False for a net price, and otherwise left out."""


class Standing(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Whether a product page is still there, as the frontier sees it."""

    since: datetime
    gone: str | None = None
    """Why it no longer shows a product: a reason of page-gone, or no-longer-a-product."""
    is_suspect: bool = False
    """It seems to have vanished, but is not removed yet."""
    redirects_to: str | None = None
    in_sitemap: bool = False

    @property
    def is_gone_by_request(self) -> bool:
        return self.gone in {GoneReason.HIDDEN, GoneReason.SHOP_REMOVED}


class ObservedPage(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A new standing of a product page, a sighting on it, or both."""

    url: str
    standing: Standing
    sighting: Sighting | None = None
    fetched_at: datetime | None = None
    """Of the sighting."""
    is_correction: bool = False
    """It is another reading of a fetch that was read before."""
    earlier_prices: tuple[Offer, ...] = ()
    """From the migration of format 1: the URL's price history, oldest first."""


class Progress(StrEnum):
    RUNNING = "running"
    STOPPED = "stopped"
    """URLs are waiting, but the shop is paused or put off."""
    COMPLETE = "complete"
    """No URL is waiting for a visit, for its extraction or for a decision on its removal."""


class Checkpoint(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How far the crawl of a shop has come."""

    at: datetime
    progress: Progress
    language: str | None = None
    """Of the root page."""
    rechecks_taken: int = 0
    """The `serial` of the latest offers-decided that the frontier has taken in."""


class ShopObserved(ShopEvent, frozen=True, kw_only=True):
    """What the frontier tells history, in order: news of a product page, or a checkpoint."""

    page: ObservedPage | None = None
    checkpoint: Checkpoint | None = None


class OffersDecided(ShopEvent, frozen=True, kw_only=True):
    """History's answer to the frontier. Both maps are keyed by URL."""

    assignments: dict[str, Assignment] = {}
    rechecks: dict[str, datetime] = {}
    """Pages to visit unless they were visited after that time. For a gone page: where it was found."""
    serial: int = 0
    """Counts the shop's requests for rechecks."""


class FeedEvent(ShopEvent, frozen=True, kw_only=True):
    url: str
    """The offer's main page."""
    name: str | None = None
    offer_id: str | None = None
    """Like the next three, it is missing in the events of version 0.1.0."""
    sku: str | None = None
    gtin: str | None = None
    brand: str | None = None


class OfferChanged(FeedEvent, frozen=True, kw_only=True):
    """A price or availability really changed. The URL and `new.observed_at` identify the change."""

    old: Offer
    new: Offer

    @property
    def observed_at(self) -> datetime:
        return self.new.observed_at


class ListingChanged(FeedEvent, frozen=True, kw_only=True):
    """A product has appeared or gone. The URL, the time and which of the two identify the change."""

    observed_at: datetime
    offer: Offer | None = None
    gone: str | None = None
    """Why it went, or None if it appeared."""


class Detail(StrEnum):
    VARIANT_CHANGED = "variant-changed"
    VARIANT_NEW = "variant-new"
    VARIANT_REMOVED = "variant-removed"
    LIST_PRICE_CHANGED = "list-price-changed"
    PRICE_WITHDRAWN = "price-withdrawn"
    PRICE_RESTORED = "price-restored"
    RENAMED = "renamed"
    MOVED = "moved"


class DetailChanged(FeedEvent, frozen=True, kw_only=True):
    """Something else about an offer changed. The URL, time, detail and variant identify the change."""

    detail: Detail
    observed_at: datetime
    variant: str | None = None
    """Its name, or else its code. `sku` and `gtin` are then the variant's, where it has them."""
    old: Offer | None = None
    new: Offer | None = None
    """Like `old`, of the variant, the list price or the offer."""
    was: str | None = None
    """The former name or URL."""


FeedChange = OfferChanged | ListingChanged | DetailChanged


class MatchDecided(Event, frozen=True, kw_only=True):
    """The operator's word on whether two offers, or an offer and a catalogue's article, are one product."""

    key: str
    left: tuple[str, ...]
    """An offer's URL and `offer_id`, or `article:` and an article's SKU."""
    right: tuple[str, ...]
    same: bool | None
    """None takes back what was said before."""
    decided_at: datetime


class Article(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A row of the user's own catalogue."""

    sku: str | None = None
    name: str | None = None
    brand: str | None = None
    gtin: str | None = None
    mpn: str | None = None
    price: Decimal | None = None
    currency: str | None = None
    tax_included: bool = True


class CatalogueSaved(Event, frozen=True, kw_only=True):
    """The whole of a catalogue that the user keeps under a name. With no articles, it is removed."""

    key: str
    articles: tuple[Article, ...]
    own_shops: tuple[str, ...] = ()
    """Their offers are not ranked."""
    saved_at: datetime


class WatchKind(StrEnum):
    PAGE = "page"
    PRODUCT = "product"
    SEARCH = "search"
    CATALOGUE = "catalogue"


class Conditions(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Any one of them raises an alert."""

    below: Decimal | None = None
    currency: str | None = None
    drop: Decimal | None = None
    """In percent."""
    back_in_stock: bool = False
    any_change: bool = False


class WatchSaved(Event, frozen=True, kw_only=True):
    """What the user wants to be told about. The key is the watch's id."""

    key: str
    kind: WatchKind
    subject: str
    """A URL, a product's GTIN or name, the words of a search, or a catalogue's name."""
    shop: str | None = None
    """Set if the subject is a URL."""
    article: Article | None = None
    """What is known of a watched product."""
    conditions: Conditions
    every_hours: float
    quiet_hours: float
    added_at: datetime
    removed: bool = False


class AlertReason(StrEnum):
    UNDERCUT = "undercut"
    BELOW = "below"
    DROP = "drop"
    BACK_IN_STOCK = "back-in-stock"
    STOCK_CHANGED = "stock-changed"
    CHANGED = "changed"


class AlertRaised(Event, frozen=True, kw_only=True):
    """A change has made a watch's condition true. The key is the same however often that is found."""

    key: str
    watch: str
    reason: AlertReason
    limit: Decimal | None
    """What the new price is below: the user's price, the watch's amount, or the price before a drop."""
    shop: str
    url: str
    offer_id: str
    name: str
    variant: str | None
    old_price: Decimal | None
    new_price: Decimal | None
    old_currency: str | None
    currency: str | None
    is_net: bool
    old_availability: str | None
    availability: str | None
    observed_at: datetime
    raised_at: datetime


class AlertsSent(Event, frozen=True, kw_only=True):
    """A target has taken these alerts or, with an error, has not. The key names the target, or is `all`."""

    key: str
    alerts: tuple[str, ...]
    at: datetime
    error: str | None = None


class FeedChecked(Event, frozen=True, kw_only=True):
    """How far the change feed has been checked for alerts."""

    key: str = "feed"
    at: datetime
    bookmarks: dict[str, dict[int, int]]
    """By topic and partition, the next offset."""
    restored_until: datetime | None = None
    """Changes up to this time were checked before the backup that this installation comes from."""


class StoredRow(Struct, frozen=True):
    table: str
    key: str
    value: Any
    """None deletes the row."""


class StateImported(Event, frozen=True, kw_only=True):
    """Rows of one owner from a backup. The agent that keeps their table takes them."""

    key: str
    rows: tuple[StoredRow, ...]


class DeadLetter(Event, frozen=True, kw_only=True):
    """An event that an agent could not handle, as it was stored."""

    agent: str
    topic: str
    key: str
    value: bytes
    error: str
    settles: int = 0
    """Above 0, this is no new failure: that many failures of this event were retried or discarded."""
