"""Where the frontier hands its events to the cheap sources, after it has dealt with them itself."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from streams.agents.frontier import (
    copies_learning,
    source_entries,
    source_files,
    source_queue,
    source_records,
    source_rounds,
    source_sitemaps,
)
from streams.agents.frontier.answers import Answer, answer_to
from streams.agents.frontier.page_status import SUSPECTED
from streams.agents.frontier.shop_frontier import ShopFrontier
from streams.agents.frontier.source_queue import sources_of
from streams.agents.frontier.source_rows import (
    LIST_TRAILS,
    LISTS,
    SOURCE_REQUESTS,
    SOURCES,
    FileState,
    ListState,
)
from streams.events import (
    Entry,
    Failure,
    Origin,
    PriceSource,
    Purpose,
    ShopChanged,
    SourceRead,
    UrlsDiscovered,
    UrlVisited,
)
from streams.records import Breadcrumb, Kind
from streams.sources import apis
from streams.sources.lists import list_page

# A round waits for the entries of what it has fetched, but not for ever: they may have become a dead letter.
_READING_TIME = timedelta(seconds=60)
_READING_TIME_OF_A_FEED = timedelta(minutes=30)


def note_config(frontier: ShopFrontier, old: ShopChanged | None) -> None:
    """`old` is None for a shop that has just been added."""
    config, now = frontier.shop.config, frontier.shop.config.changed_at
    if config.removed:
        return
    has_new_source = _follow_config(frontier, now)
    known = frontier.state.get(SOURCES, frontier.name)
    if old is None:
        wants_a_round = False
    elif config.prices_requested_at != old.prices_requested_at:
        source_rounds.start(frontier, now, is_price_check=True)
        return
    else:
        feed = known.feed if known else None
        is_retry = feed and feed.problem and config.crawl_requested_at != old.crawl_requested_at
        is_refresh = known and (feed or known.api) and config.refresh_requested_at != old.refresh_requested_at
        wants_a_round = bool(is_retry or is_refresh)
        if feed and config.losses_confirmed_at != old.losses_confirmed_at:
            source_files.allow_open_end(frontier)
    if has_new_source or wants_a_round:
        source_rounds.start(frontier, now)


def note_visit(frontier: ShopFrontier, visit: UrlVisited) -> None:
    url, now, answer = visit.url, visit.finished_at, answer_to(visit)
    if visit.purpose is Purpose.SITEMAP:
        source_sitemaps.check_unlisted(frontier, now)
    elif visit.purpose in {Purpose.PAGE, Purpose.ROOT}:
        _note_page_visit(frontier, url, answer, now)
    is_for_a_source = visit.purpose in {Purpose.PAGE, Purpose.ROOT, Purpose.API, Purpose.FEED}
    request = source_queue.answered_by(frontier, url, now) if is_for_a_source else None
    if request:
        source_rounds.note_answer(frontier, now)
        if answer is Answer.FOUND and not request.awaited_until:
            is_feed = request.kind is PriceSource.FEED
            request.awaited_until = now + (_READING_TIME_OF_A_FEED if is_feed else _READING_TIME)
            frontier.state.put(SOURCE_REQUESTS, frontier.name, url, request)
        elif answer is not Answer.FOUND:
            source_queue.remove(frontier, url)
            if request.kind is not PriceSource.LIST:
                source_files.note_failure(frontier, request, visit)
            source_rounds.go_on(frontier, now)
    if visit.purpose is Purpose.ROOT:
        _stop_waiting(frontier, now)


def note_batch(frontier: ShopFrontier, batch: UrlsDiscovered) -> None:
    url, now, page = batch.source, batch.fetched_at, frontier.page(batch.source)
    if batch.page is None:
        source_sitemaps.note_batch(frontier, batch)
        return
    if page and page.read_at == now:
        is_replay = batch.origin is Origin.REPLAY
        if page.facts and not (page.obstacle or page.status in SUSPECTED):
            if page.facts.kind is Kind.PRODUCT:
                source_entries.note_page(frontier, url, page, now, is_replay=is_replay)
            elif not is_replay and (
                batch.tiles or page.facts.kind is Kind.CATEGORY or _is_list(frontier, url)
            ):
                _note_trail(frontier, url, batch.trail)
                _note_list(frontier, url, batch.tiles, now)
        copies_learning.note_page(frontier, batch, page)
        source_records.note_page(frontier, url, page, now)
    if (request := source_queue.answered_by(frontier, url, now)) and request.kind is PriceSource.LIST:
        _finish(frontier, url, now)
        source_rounds.go_on(frontier, now)
    if batch.page.system in apis.KIND_BY_SYSTEM and _follow_config(frontier, now):
        source_rounds.start(frontier, now)


def note_entries(frontier: ShopFrontier, batch: SourceRead) -> None:
    if frontier.shop.config.removed or batch.epoch != frontier.shop.config.epoch:
        return
    source_files.take_batch(frontier, batch)
    if batch.part + 1 == batch.parts and source_queue.answered_by(frontier, batch.url, batch.fetched_at):
        _finish(frontier, batch.url, batch.fetched_at)
        source_files.finish_page(frontier, batch)
        source_rounds.go_on(frontier, batch.fetched_at)


def _follow_config(frontier: ShopFrontier, now: datetime) -> bool:
    """Sets up or drops the feed and the API, by the shop's settings and system. Returns whether it did."""
    shop, known = frontier.shop, frontier.state.get(SOURCES, frontier.name)
    api_kind = apis.KIND_BY_SYSTEM.get(shop.system) if shop.system and shop.config.api else None
    addresses = apis.first_pages(api_kind, shop.scope.root) if api_kind else []
    feed, api = (known.feed, known.api) if known else (None, None)
    has_other_feed = (feed.url if feed else "") != shop.config.feed
    has_other_api = api.url not in addresses if api else bool(addresses)
    if has_other_feed:
        if not shop.config.feed:
            source_rounds.forget_source(frontier, PriceSource.FEED, now)
        url = shop.config.feed
        sources_of(frontier).feed = FileState(url=url, kind=PriceSource.FEED) if url else None
    if has_other_api:
        if api and api.kind is not api_kind:
            source_rounds.forget_source(frontier, api.kind, now)
            shop.reread_since = now
        sources_of(frontier).api = FileState(url=addresses[0], kind=api_kind) if api_kind else None
    return has_other_feed or has_other_api


def _note_page_visit(frontier: ShopFrontier, url: str, answer: Answer, now: datetime) -> None:
    if answer in {Answer.FOUND, Answer.TRY_AGAIN}:
        return
    known = frontier.state.get(LISTS, frontier.name, url)
    if answer is not Answer.UNCHANGED:
        copies_learning.note_dead_end(frontier, url, now)
    if known and answer is Answer.UNCHANGED:
        _note_list(frontier, url, known.entries, now)
    elif known:
        frontier.state.delete(LISTS, frontier.name, url)


def _is_list(frontier: ShopFrontier, url: str) -> bool:
    return frontier.state.get(LISTS, frontier.name, url) is not None


def _note_trail(frontier: ShopFrontier, url: str, trail: tuple[Breadcrumb, ...]) -> None:
    """Later pages may add their number to the trail, so the first page speaks for a list."""
    list_url, is_first = list_page(url)
    if is_first and trail != (frontier.state.get(LIST_TRAILS, frontier.name, list_url) or ()):
        frontier.state.put(LIST_TRAILS, frontier.name, list_url, trail or None)


def _note_list(frontier: ShopFrontier, url: str, tiles: tuple[Entry, ...], now: datetime) -> None:
    known, scope = frontier.state.get(LISTS, frontier.name, url), frontier.shop.scope
    if known and known.read_at >= now:
        return
    entries = tuple(replace(tile, url=scope.respell(tile.url)) for tile in tiles if tile.url in scope)
    frontier.state.put(LISTS, frontier.name, url, ListState(now, entries))
    key = list_page(url).list_url
    for entry in entries:
        source_entries.take(frontier, entry, PriceSource.LIST, now, key=key, shown_by=url)
    if len(entries) > 1:
        source_rounds.plan_first(frontier, url, len(entries), now)


def _finish(frontier: ShopFrontier, url: str, fetched_at: datetime) -> None:
    """The entries may come before the visit that fetched them."""
    source_rounds.note_answer(frontier, fetched_at)
    source_queue.remove(frontier, url)


def _stop_waiting(frontier: ShopFrontier, now: datetime) -> None:
    requests = frontier.state.scan(SOURCE_REQUESTS, frontier.name)
    overdue = [(url, r.kind) for url, r in requests if r.awaited_until and r.awaited_until <= now]
    for url, kind in overdue:
        source_queue.remove(frontier, url)
        if kind is not PriceSource.LIST and (source := sources_of(frontier).file(kind)):
            source_files.fail(frontier, source, url, Failure.TIMEOUT, now, is_passing=True)
    if overdue:
        source_rounds.go_on(frontier, now)
