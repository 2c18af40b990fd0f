"""Gives a page that cannot be read, as in a shop that needs JavaScript, the record of its API or feed entry.

The record travels in a `page-fetched` event, so the other agents and a replay treat it like a page.
"""

from datetime import datetime, timedelta
from itertools import islice

from streams.agents.bodies import NO_BODY
from streams.agents.frontier.price_checks.queue import sources_of
from streams.agents.frontier.removal import removals
from streams.agents.frontier.scheduling import freshness
from streams.agents.frontier.state.page import CrawlStatus, PageState, Trigger
from streams.agents.frontier.state.shop_frontier import ShopFrontier
from streams.agents.frontier.state.source_rows import (
    LAST_ENTRIES,
    SOURCES,
    SPARE_RECORDS,
    USED_RECORDS,
    FileState,
)
from streams.events import Entry, GoneReason, PageFacts, PageFetched, PriceSource, SourceRecord
from streams.formats.sources.items import digest_of
from streams.records import Kind, Obstacle
from streams.urls.hiding import is_hidden

HOLDING_TIME = timedelta(days=1)

_UNREADABLE_PAGES_TO_SKIP_VISITS = 5
"""When so many product pages could not be read and none could, the others are not visited first."""
_RECORDS_AT_ONCE = 500
_FEWEST_FOR_THE_GUARD = 3
_LASTING_OBSTACLES = {Obstacle.BOT_CHALLENGE, Obstacle.CONSENT_WALL}
"""After an error or a maintenance page, the next try will probably show the product."""
_TICK = timedelta(milliseconds=1)


def take(frontier: ShopFrontier, url: str, entry: Entry, kind: PriceSource, now: datetime) -> bool:
    """Returns whether the page's record comes from this source, and so is up to date now."""
    page, record = frontier.page(url), entry.record
    if page is None or record is None:
        return False
    if _is_readable(frontier, page):
        sources_of(frontier).has_readable_pages = True
        return False
    used = frontier.get(USED_RECORDS, url)
    if used and page.facts and page.facts.record_digest:
        # With both an API and a feed, the one that came first keeps the record, or the price could flap.
        if used.source is not kind:
            return False
        if page.facts.record_digest != digest_of(record) or page.is_suspect:
            _publish(frontier, url, record, now)
    elif _is_unreadable(frontier, page) or (page.visited_at is None and _has_no_readable_pages(frontier)):
        _publish(frontier, url, record, now)
    else:
        frontier.put(SPARE_RECORDS, url, record)
        return False
    return True


def note_page(frontier: ShopFrontier, url: str, page: PageState, now: datetime) -> None:
    """To be called after each extraction of a page."""
    # A visit that was under way when the page got its record has replaced that with the empty page.
    spare = frontier.get(SPARE_RECORDS, url) or (
        None if page.awaits_extraction else frontier.get(USED_RECORDS, url)
    )
    if page.has_source_record:
        if page.is_routine and not page.failures:
            _plan_visit(frontier, url, page.visited_at or now)
        if url == sources_of(frontier).last_record:
            _publish_unvisited(frontier, now)
    elif spare and _is_unreadable(frontier, page):
        _publish(frontier, url, spare, now)
        _publish_unvisited(frontier, now)
    elif _is_readable(frontier, page):
        known = frontier.get(SOURCES)
        if known and not known.has_readable_pages:
            sources_of(frontier).has_readable_pages = True
        forget(frontier, url)


def withdraw(frontier: ShopFrontier, source: FileState, missing: list[str], now: datetime) -> list[str]:
    """Removes and returns the products that left their only source, subject to the mass-removal guard."""
    live = [url for url in missing if (page := frontier.page(url)) and page.is_live]
    is_most = len(live) >= _FEWEST_FOR_THE_GUARD and len(live) > sources_of(frontier).records / 2
    source.held_since = (source.held_since or now) if is_most else None
    held_for = (source.complete_since or now) - (source.held_since or now)
    if source.held_since and (source.may_lack_products or held_for < HOLDING_TIME):
        for url in live:
            with frontier.editing(url) as page:
                page.apply(Trigger.VANISHED, GoneReason.NOT_FOUND)
                page.apply(Trigger.POSTPONED, GoneReason.NOT_FOUND)
        return []
    source.held_since = None
    if source.may_lack_products:
        return [url for url in missing if _await_proof(frontier, url, source.kind, now)]
    for url in missing:
        remove(frontier, url, GoneReason.NOT_FOUND, now)
    return missing


def _await_proof(frontier: ShopFrontier, url: str, kind: PriceSource, now: datetime) -> bool:
    """Has the page visited, which may answer 404. Returns whether the product has expired meanwhile."""
    entries, page = frontier.get(LAST_ENTRIES, url), frontier.page(url)
    listed_at = (entries and entries.listed_at(kind)) or now
    if has_expired := now - listed_at > removals.UNCONFIRMED_LIFETIME:
        remove(frontier, url, GoneReason.UNCONFIRMED, now)
    elif page and page.is_live and (page.visited_at or listed_at) <= listed_at:
        frontier.make_due(url, now)
    return has_expired


def remove(frontier: ShopFrontier, url: str, reason: GoneReason, now: datetime) -> None:
    forget(frontier, url)
    if (page := frontier.page(url)) and page.has_source_record:
        removals.remove(frontier, url, reason, max(now, page.read_at or now))


def forget(frontier: ShopFrontier, url: str) -> None:
    if frontier.get(SPARE_RECORDS, url):
        frontier.delete(SPARE_RECORDS, url)
    if frontier.get(USED_RECORDS, url):
        frontier.delete(USED_RECORDS, url)
        sources_of(frontier).records -= 1


def forget_hidden(frontier: ShopFrontier) -> None:
    urls = [url for table in (SPARE_RECORDS, USED_RECORDS) for url, _ in frontier.scan(table)]
    for url in urls:
        if is_hidden(url, frontier.shop.config.hidden):
            forget(frontier, url)


def _is_readable(frontier: ShopFrontier, page: PageState) -> bool:
    facts = page.facts
    if facts is None or facts.kind is not Kind.PRODUCT or facts.record_digest or _has_lost_its_product(page):
        return False
    return facts.has_price or not _is_filled_by_script(frontier, facts)


def _is_filled_by_script(frontier: ShopFrontier, facts: PageFacts) -> bool:
    is_known = facts.may_need_browser and facts.kind is Kind.PRODUCT and frontier.shop.browser.is_needed
    return is_known or facts.obstacle is Obstacle.NEEDS_JAVASCRIPT


def _has_lost_its_product(page: PageState) -> bool:
    """Whether a product's page has shown something else for a day, as after a relaunch with JavaScript."""
    if page.obstacle is not Obstacle.NOT_THE_PRODUCT or not (page.failing_since and page.visited_at):
        return False
    return page.visited_at - page.failing_since >= HOLDING_TIME


def _is_unreadable(frontier: ShopFrontier, page: PageState) -> bool:
    """Whether the page exists, may be indexed, and has shown no product."""
    facts = page.facts
    if facts is None:
        # A page that a script fills looks like the shop's answer for a missing one.
        return page.obstacle in _LASTING_OBSTACLES or (
            page.reason is GoneReason.SOFT_404 and _reads_no_price(frontier)
        )
    shows_nothing = facts.kind is Kind.PAGE or _is_filled_by_script(frontier, facts)
    shows_nothing |= _has_lost_its_product(page)
    return (
        page.status in {CrawlStatus.LIVE, CrawlStatus.DUPLICATE}
        and shows_nothing
        and not _is_readable(frontier, page)
    )


def _has_no_readable_pages(frontier: ShopFrontier) -> bool:
    return sources_of(frontier).records >= _UNREADABLE_PAGES_TO_SKIP_VISITS and _reads_no_price(frontier)


def _reads_no_price(frontier: ShopFrontier) -> bool:
    return not sources_of(frontier).has_readable_pages


def _publish_unvisited(frontier: ShopFrontier, now: datetime) -> None:
    """Publishes one batch, so that memory stays flat. The extraction of its last page starts the next."""
    if not _has_no_readable_pages(frontier):
        return
    spare = frontier.scan(SPARE_RECORDS)
    unvisited = (
        (url, record)
        for url, record in spare
        if (page := frontier.page(url)) and page.visited_at is None and page.status is CrawlStatus.NEW
    )
    for url, record in list(islice(unvisited, _RECORDS_AT_ONCE)):
        _publish(frontier, url, record, now)
        sources_of(frontier).last_record = url


def _publish(frontier: ShopFrontier, url: str, record: SourceRecord, now: datetime) -> None:
    forget(frontier, url)
    frontier.put(USED_RECORDS, url, record)
    sources_of(frontier).records += 1
    with frontier.editing(url) as page:
        # Only a newer fetch outranks what has been said of the page.
        fetched_at = max(filter(None, (now, page.visited_at, page.read_at, page.record_sent_at))) + _TICK
        page.has_body, page.validators, page.record_sent_at = True, None, fetched_at
    _plan_visit(frontier, url, page.visited_at or now)
    epoch = frontier.shop.config.epoch
    frontier.emit(
        PageFetched(
            shop=frontier.name, epoch=epoch, url=url, fetched_at=fetched_at, record=record, body=NO_BODY
        )
    )


def _plan_visit(frontier: ShopFrontier, url: str, since: datetime) -> None:
    """A visit only shows whether the page has become readable, so it comes as late as it may."""
    with frontier.editing(url) as page:
        page.make_due(since + freshness.longest_interval(frontier.shop), routine=True)
