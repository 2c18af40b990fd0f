"""What follows when the operator adds, changes or removes a shop, or asks for a crawl."""

from datetime import datetime

from streams.agents.frontier import labelling, sitemaps
from streams.agents.frontier.ledger import Ledger
from streams.agents.frontier.rows import (
    CLAIMS,
    FAILING,
    PAGES,
    ROBOTS,
    SITEMAPS,
    STORES,
    Root,
    ShopState,
    Trouble,
)
from streams.crawl.scope import Scope
from streams.events import GoneReason, ShopChanged


def new_shop(config: ShopChanged) -> ShopState:
    root = Root(entry=config.address, next_hop=config.address, due_at=config.changed_at)
    return ShopState(config=config, scope=Scope.of_address(config.address), root=root)


def apply(ledger: Ledger, config: ShopChanged) -> None:
    old, now = ledger.shop.config, config.changed_at
    if (config.epoch, now) <= (old.epoch, old.changed_at):
        return
    if config.removed or config.epoch > old.epoch:
        _start_over(ledger, config)
        return
    shop = ledger.shop
    shop.config = config
    if config.address != old.address:
        shop.scope, shop.moved_to = Scope.of_address(config.address), None
        shop.root.entry = shop.root.next_hop = config.address
    if robots := ledger.robots(shop.scope.root):
        shop.pace.crawl_delay = robots.crawl_delay
    # Links that were turned away are not stored, so only reading the pages again brings them back.
    admits_more = config.robots != old.robots or (
        shop.page_limit_reached and config.max_pages > old.max_pages
    )
    reaches_elsewhere = (config.address, config.accepted_move) != (old.address, old.accepted_move)
    if admits_more or reaches_elsewhere or config.refresh_requested_at != old.refresh_requested_at:
        _refresh(ledger, now)
        _begin_crawl(ledger, now)
    elif config.crawl_requested_at != old.crawl_requested_at:
        _begin_crawl(ledger, now)
    labelling.announce_root(ledger)


def _begin_crawl(ledger: Ledger, now: datetime) -> None:
    """Reads the sitemaps again, and gives another try to whatever was put off."""
    shop = ledger.shop
    shop.pace.backoff_until = min(shop.pace.backoff_until, now)
    shop.root.failures = shop.failures_in_a_row = shop.stand_ins_in_a_row = 0
    if shop.problem:
        ledger.check_root(now)
    if shop.problem and shop.problem.trouble is Trouble.DISALLOWED:
        _renew_robots(ledger, now)
    for url, _ in list(ledger.state.scan(FAILING, ledger.name)):
        ledger.make_due(url, now)
    sitemaps.read_again(ledger, now)


def _refresh(ledger: Ledger, now: datetime) -> None:
    ledger.shop.page_limit_reached = False
    ledger.check_root(now)
    _renew_robots(ledger, now)
    for url, page in list(ledger.state.scan(PAGES, ledger.name)):
        if page.due_at is not None:
            ledger.make_due(url, now)


def _renew_robots(ledger: Ledger, now: datetime) -> None:
    for origin, robots in list(ledger.state.scan(ROBOTS, ledger.name)):
        robots.due_at = now
        ledger.state.put(ROBOTS, ledger.name, origin, robots)


def _start_over(ledger: Ledger, config: ShopChanged) -> None:
    for url, page in ledger.state.scan(PAGES, ledger.name):
        # Just after the last fetch, not now: what a later epoch fetches must outrank this.
        if observed_at := max(filter(None, (page.visited_at, page.read_at)), default=None):
            ledger.announce_gone(url, GoneReason.SHOP_REMOVED, observed_at)
    for table in (PAGES, SITEMAPS, ROBOTS, FAILING, CLAIMS, STORES):
        ledger.state.clear(table, ledger.name)
    fresh = new_shop(config)
    # Politeness outlives a removal.
    fresh.pace, fresh.visits = ledger.shop.pace, ledger.shop.visits
    fresh.pace.backoff_until = min(fresh.pace.backoff_until, config.changed_at)
    ledger.shop = fresh
