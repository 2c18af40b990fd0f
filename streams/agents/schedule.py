"""What to do next for a shop: a pure function of the frontier's state and the time."""

from datetime import datetime, timedelta
from typing import NamedTuple

from streams.agents.frontier.rows import FIRST_RECHECK_LANE, PAGES, ROBOTS, SHOPS, SITEMAPS, ShopState
from streams.crawl.pacing import HORIZON
from streams.crawl.robots import read_robots
from streams.crawl.urls import Url
from streams.events import Failure, GoneReason, Purpose
from streams.records import System
from streams.state import State, Store

# Pages wait for a sitemap's priorities, but not for ever: its event may have become a dead letter.
_PATIENCE_FOR_A_SITEMAP = timedelta(seconds=60)


class Request(NamedTuple):
    shop: str
    epoch: int
    serial: int
    url: str
    purpose: Purpose
    system: System | None = None
    refusal: Failure | None = None
    """Set if the URL is due but may not be requested. The fetcher then only reports that."""
    robots_of: str | None = None
    replaced_by: str | None = None


class Wait(NamedTuple):
    until: datetime | None
    """None: until the state changes."""
    is_idle: bool
    """Whether a crawl may end without waiting for this shop."""


class _Errand(NamedTuple):
    url: str
    purpose: Purpose
    due_at: datetime
    is_routine: bool = False


def next_step(
    store: Store, name: str, now: datetime, rechecks_until: datetime | None = None
) -> Request | Wait:
    """A crawl that is to end passes its start as `rechecks_until`, or a large shop would never let it."""
    state = State(store)
    shop = state.get(SHOPS, name)
    if shop is None or shop.config.paused or shop.config.removed:
        return Wait(None, is_idle=True)
    errands = [
        errand
        for errand in _errands(store, state, shop, now)
        if not (errand.is_routine and rechecks_until and errand.due_at > rechecks_until)
    ]
    ready_at = shop.pace.next_request_at(shop.config.delay)
    due = next((errand for errand in errands if errand.due_at <= now), None)
    if due and ready_at <= now:
        return _request(state, shop, due, now)
    if due:
        return Wait(ready_at, is_idle=ready_at - now > max(HORIZON, timedelta(seconds=shop.config.delay)))
    soonest = min((errand.due_at for errand in errands), default=None)
    is_idle = all(errand.is_routine or errand.due_at - now > HORIZON for errand in errands)
    return Wait(soonest, is_idle)


def _errands(store: Store, state: State, shop: ShopState, now: datetime) -> list[_Errand]:
    """The most urgent first."""
    name, root = shop.config.shop, shop.root
    # The root is never routine: it also comes due in the middle of a crawl, to tell how the shop is doing.
    errands = [_Errand(root.next_hop, Purpose.ROOT, root.due_at)]
    not_before = _when_the_sitemap_is_read(state, shop)
    for table, purpose in ((SITEMAPS, Purpose.SITEMAP), (PAGES, Purpose.PAGE)):
        for url, (lane, due_at) in store.queue_heads(table.name, name):
            is_routine = lane >= FIRST_RECHECK_LANE
            if not_before and due_at <= now < not_before:
                errands.append(_Errand(url, purpose, not_before))
            else:
                errands.append(_Errand(url, purpose, due_at, is_routine))
    if shop.forbidden:
        errands.append(_Errand(root.next_hop, Purpose.ROOT, now))
    return errands


def _when_the_sitemap_is_read(state: State, shop: ShopState) -> datetime | None:
    sitemap = state.get(SITEMAPS, shop.config.shop, shop.awaited_sitemap) if shop.awaited_sitemap else None
    if sitemap is None or sitemap.visited_at is None or sitemap.failures or sitemap.answer != "200":
        return None
    is_read = sitemap.facts is not None and sitemap.read_at == sitemap.visited_at
    return None if is_read else sitemap.visited_at + _PATIENCE_FOR_A_SITEMAP


def _request(state: State, shop: ShopState, errand: _Errand, now: datetime) -> Request:
    config, url, parts = shop.config, errand.url, Url.split(errand.url)
    request = Request(config.shop, config.epoch, shop.visits + 1, url, errand.purpose, shop.system)
    if (errand.purpose is Purpose.PAGE and not shop.may_request(url)) or (
        errand.purpose is Purpose.SITEMAP and not shop.scope.has_site(parts)
    ):
        return request._replace(refusal=Failure.OUT_OF_SCOPE)
    robots = state.get(ROBOTS, config.shop, parts.origin)
    if robots is None or robots.due_at <= now:
        robots_url = robots.next_hop if robots else f"{parts.origin}/robots.txt"
        return request._replace(url=robots_url, purpose=Purpose.ROBOTS, robots_of=parts.origin)
    if robots.text is None or not read_robots(robots.text, config.robots).allows(url):
        return request._replace(refusal=Failure.DISALLOWED)
    page = state.get(PAGES, config.shop, url) if errand.purpose is Purpose.PAGE else None
    if page and page.facts and page.gone is GoneReason.DUPLICATE:
        return request._replace(replaced_by=page.facts.canonical)
    return request
