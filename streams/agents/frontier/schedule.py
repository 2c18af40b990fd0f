"""Decides a shop's next request, as a pure function of the frontier's state and the time."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from streams.agents.frontier.price_checks import source_schedule
from streams.agents.frontier.scheduling.rendered import is_rendered
from streams.agents.frontier.state.page import CrawlStatus, PageState
from streams.agents.frontier.state.queries import FrontierView
from streams.agents.frontier.state.rows import PAGES, ROBOTS, SHOPS, SITEMAPS, ShopState
from streams.agents.frontier.state.source_rows import LISTS, SOURCE_REQUESTS
from streams.agents.frontier.state.visited import FIRST_RECHECK_LANE, VisitedUrl
from streams.agents.pacing import FIRST_RETRY, HORIZON, LONG_AGO
from streams.events import Failure, PageFacts, PriceSource, Purpose, SourceRecord, Validators
from streams.formats.robots import Robots, read_robots
from streams.records import Kind, Obstacle, Rule, System
from streams.state import State, Store
from streams.urls.normalising import Url

# Pages wait for the extraction of a sitemap or the probe, but not for ever: it may have become a dead letter.
_EXTRACTION_TIMEOUT = timedelta(seconds=60)
_NO_LONGER_A_PRODUCT_AFTER = timedelta(days=1)
_DIGEST_LIFETIME = timedelta(days=14)
"""After this time, an unchanged body is read again, since dates in its markup may have passed."""


class Request(NamedTuple):
    shop: str
    epoch: int
    serial: int
    url: str
    purpose: Purpose
    system: System | None = None
    pause: timedelta = timedelta(0)
    """The shop's present pause between two requests."""
    refusal: Failure | None = None
    """Set if the URL is due but may not be requested. The fetcher then only reports that."""
    robots_of: str | None = None
    validators: Validators | None = None
    replaced_by: str | None = None
    missing_fingerprint: str | None = None
    rules: tuple[Rule, ...] = ()
    render_with: Robots | None = None
    """Set if the page is to be rendered: the rules for what its scripts request from its origin."""
    nothing_else_due: bool = False
    source: PriceSource | None = None
    root: str = ""
    last_item: str | None = None
    record: SourceRecord | None = None
    previous: PageFacts | None = None
    """What the page was, if it has a stored body."""
    expects_product: bool = False
    has_failed_for_a_day: bool = False
    not_before: datetime | None = None
    """The earliest time that the body's event may carry, after a clock was ahead."""


class Wait(NamedTuple):
    until: datetime | None
    """None: until the state changes."""
    is_idle: bool
    """Whether a crawl may end without waiting for this shop."""


class _DueVisit(NamedTuple):
    url: str
    purpose: Purpose
    due_at: datetime
    is_routine: bool = False


def next_step(
    store: Store, name: str, now: datetime, rechecks_until: datetime | None = None
) -> Request | Wait:
    """The shop's next request, or how long to wait.

    A crawl that is to end passes its start as `rechecks_until`. Routine visits that come due later are left
    out, or a large shop would always have one due.
    """
    state = State(store)
    shop = state.get(SHOPS, name)
    if shop is None or shop.config.paused or shop.config.removed or not shop.owns_its_scope:
        return Wait(None, is_idle=True)
    if rechecks_until and source_schedule.is_price_check(shop.config):
        rechecks_until = LONG_AGO
    visits = [
        visit
        for visit in _due_visits(store, state, shop, now)
        if not (visit.is_routine and rechecks_until and visit.due_at > rechecks_until)
        if visit.purpose is Purpose.PAGE or not shop.config.watched_only
    ]
    nothing_else_due = all(visit.purpose is Purpose.ROOT for visit in visits if visit.due_at <= now)
    if shop.counts.undecided and not shop.config.watched_only:
        # The decision on the suspects needs to know what the pages that were just fetched turn out to be.
        decide_at = shop.pace.last_request_at + _EXTRACTION_TIMEOUT if shop.counts.unextracted else now
        nothing_else_due &= decide_at <= now
        visits.append(_DueVisit(shop.root.next_hop, Purpose.ROOT, decide_at))
    if shop.clock_was_ahead(now):
        # Any visit gives the frontier the real time.
        visits.insert(0, _DueVisit(shop.root.next_hop, Purpose.ROOT, now))
    due = [visit for visit in visits if visit.due_at <= now]
    ready_at = now if shop.request_was_ahead(now) else shop.pace.next_request_at(shop.config.delay)
    if due and ready_at <= now:
        return _request(FrontierView(state, shop), due[0], now)._replace(nothing_else_due=nothing_else_due)
    if due:
        return Wait(ready_at, is_idle=ready_at - now > max(HORIZON, timedelta(seconds=shop.config.delay)))
    soonest = min((visit.due_at for visit in visits), default=None)
    is_idle = all(visit.is_routine or visit.due_at - now > HORIZON for visit in visits)
    return Wait(soonest, is_idle)


def _due_visits(store: Store, state: State, shop: ShopState, now: datetime) -> Iterator[_DueVisit]:
    """The most urgent first."""
    name = shop.config.shop
    # The root is never routine: it also comes due in the middle of a crawl, to check that the shop works.
    yield _DueVisit(shop.root.next_hop, Purpose.ROOT, shop.root.due_at)
    sitemaps, pages = (
        [_DueVisit(url, purpose, due_at, lane >= FIRST_RECHECK_LANE) for url, (lane, due_at) in heads]
        for purpose, heads in (
            (Purpose.SITEMAP, store.queue_heads(SITEMAPS.name, name)),
            (Purpose.PAGE, store.queue_heads(PAGES.name, name)),
        )
    )
    if trial := shop.browser.trial:
        is_root = trial == shop.root.home
        url, purpose = (shop.root.next_hop, Purpose.ROOT) if is_root else (trial, Purpose.PAGE)
        pages.insert(0, _DueVisit(url, purpose, LONG_AGO))
    # The probe only serves the pages, so it waits for the first of them.
    if shop.probe.due_at <= now and (first := min(pages, key=lambda page: page.due_at, default=None)):
        pages.insert(0, first._replace(url=shop.probe_url, purpose=Purpose.PROBE))
    sources = source_schedule.source_visits(store, state, shop)
    pages = [page._replace(due_at=sources.not_before(page.due_at, page.is_routine)) for page in pages]
    not_before = _when_read(state, shop)
    for visit in (*sitemaps, *(_DueVisit(*visit) for visit in sources.visits), *pages):
        is_delayed = not_before is not None and visit.due_at <= now < not_before
        yield visit._replace(due_at=not_before) if not_before and is_delayed else visit


def _when_read(state: State, shop: ShopState) -> datetime | None:
    """Until when to wait for a sitemap, the probe or a new root page that is fetched but not yet read."""
    probe = shop.probe
    unread = [probe.found_at] if probe.found_at and probe.found_at != probe.read_at else []
    sitemap = state.get(SITEMAPS, shop.config.shop, shop.awaited_sitemap) if shop.awaited_sitemap else None
    if sitemap and sitemap.fetched_at and not sitemap.is_read:
        unread.append(sitemap.fetched_at)
    home = shop.root.home if shop.counts.unextracted else None
    root = state.get(PAGES, shop.config.shop, home) if home else None
    if root and root.visited_at and root.read_at is None and root.awaits_extraction:
        unread.append(root.visited_at)
    return max(unread) + _EXTRACTION_TIMEOUT if unread else None


def _request(view: FrontierView, visit: _DueVisit, now: datetime) -> Request:
    shop = view.shop
    config, url, purpose, parts = shop.config, visit.url, visit.purpose, Url.split(visit.url)
    pause = shop.pace.pause(config.delay)
    request = Request(config.shop, config.epoch, shop.visits + 1, url, purpose, shop.system, pause)
    if (purpose is Purpose.PAGE and not shop.may_request(url)) or (
        purpose is Purpose.SITEMAP and not view.may_read_sitemap(url)
    ):
        return request._replace(refusal=Failure.OUT_OF_SCOPE)
    robots = view.get(ROBOTS, parts.origin)
    if robots is None or robots.due_at <= now:
        robots_url = robots.next_hop if robots else f"{parts.origin}/robots.txt"
        return request._replace(url=robots_url, purpose=Purpose.ROBOTS, robots_of=parts.origin)
    if robots.text is None:
        return request._replace(refusal=Failure.ROBOTS_UNREACHABLE)
    if not read_robots(robots.text, config.robots).allows(url):
        return request._replace(refusal=Failure.DISALLOWED)
    if purpose is Purpose.SITEMAP:
        sitemap = view.sitemap(url)
        validators = _validators(shop, sitemap, now) if sitemap and sitemap.is_read else None
        return request._replace(validators=validators)
    if purpose in {Purpose.API, Purpose.FEED}:
        queued, feed = view.get(SOURCE_REQUESTS, url), view.sources().feed
        kind, last_item = queued.kind if queued else None, feed.last_item if feed else None
        return request._replace(source=kind, root=shop.scope.root, last_item=last_item)
    return _for_a_page(view, request, now)


def _for_a_page(view: FrontierView, request: Request, now: datetime) -> Request:
    shop, page = view.shop, view.page(request.url)
    if is_rendered(view, request.url, page):
        request = request._replace(render_with=view.robots(request.url))
    request = request._replace(missing_fingerprint=shop.probe.fingerprint if shop.probe.found_at else None)
    request = request._replace(rules=shop.config.rules)
    if page and page.read_at and page.read_at > now:
        request = request._replace(not_before=page.read_at + timedelta(milliseconds=1))
    if page is None or page.facts is None:
        return request
    request = request._replace(
        record=view.source_record(request.url),
        previous=page.facts,
        expects_product=request.purpose is Purpose.PAGE and _expects_product(shop, page, now),
        has_failed_for_a_day=now - (page.failing_since or now) >= timedelta(days=1),
    )
    # Other duplicates are rarely visited, and the offers agent counts how long they show another price.
    is_variant = page.is_duplicate and page.variant_of is not None
    if page.status is CrawlStatus.DUPLICATE and not is_variant:
        return request._replace(replaced_by=page.facts.canonical)
    # A 304 confirms the record, so there must be one, made from that very body and in the same role.
    has_same_role = (page.facts.kind is Kind.SHOP) == (request.purpose is Purpose.ROOT)
    has_ended = page.facts.unavailable_after is not None and page.facts.unavailable_after <= now
    has_record = page.status in {CrawlStatus.LIVE, CrawlStatus.DUPLICATE}
    is_sound = has_record and has_same_role and not (page.obstacle or has_ended)
    # A list that was last read by a release that knew no tiles must be read in full.
    is_sound &= page.facts.kind is not Kind.CATEGORY or view.get(LISTS, request.url) is not None
    is_sound &= request.render_with is None
    is_sound &= page.facts.rules == tuple(rule.id for rule in request.rules)
    validators = _validators(shop, page, now) if is_sound else None
    if validators and validators.digest and page.facts.link_boxes:
        validators = replace(validators, digest=page.facts.body_digest, link_boxes=page.facts.link_boxes)
    return request._replace(validators=validators)


def _expects_product(shop: ShopState, page: PageState, now: datetime) -> bool:
    """A product's URL is believed to show another page when it has for a day, while other products work."""
    if page.obstacle is Obstacle.NOT_THE_PRODUCT and (since := page.failing_since):
        others_work = shop.counts.products <= 1 or shop.product_seen_at > since + FIRST_RETRY
        return not (others_work and now - since >= _NO_LONGER_A_PRODUCT_AFTER)
    return page.facts is not None and page.facts.kind is Kind.PRODUCT


def _validators(shop: ShopState, row: VisitedUrl, now: datetime) -> Validators | None:
    known = row.validators
    if known is None or known.fetched_at != row.read_at or known.fetched_at <= shop.reread_since:
        return None
    return known if now - known.fetched_at < _DIGEST_LIFETIME else replace(known, digest=None)
