"""What follows when the operator adds, changes or removes a shop, or asks for a crawl."""

from datetime import datetime

from streams.agents.frontier import freshness, labelling, removal, sitemaps
from streams.agents.frontier.ledger import Ledger
from streams.agents.frontier.rows import FAILING, PAGES, ROBOTS, TABLES, Root, ShopState, Trouble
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
    _review_pages(ledger, old, now)
    _schedule(ledger, old, now)
    labelling.announce_root(ledger)


def _review_pages(ledger: Ledger, old: ShopChanged, now: datetime) -> None:
    shop, config = ledger.shop, ledger.shop.config
    if config.hidden != old.hidden:
        removal.apply_hiding(ledger, now)
    if config.losses_confirmed_at != old.losses_confirmed_at:
        removal.decide(ledger, now, by_the_operator=True)
    if (config.hidden, config.losses_confirmed_at) != (old.hidden, old.losses_confirmed_at):
        freshness.note_peak(shop, now, anew=True)
    if config.max_interval != old.max_interval:
        for url in [url for url, page in ledger.state.scan(PAGES, ledger.name) if page.due_at]:
            with ledger.editing(url) as page:
                freshness.plan_recheck(shop, page)


def _schedule(ledger: Ledger, old: ShopChanged, now: datetime) -> None:
    shop, config = ledger.shop, ledger.shop.config
    has_new_rules = (config.robots, config.address, config.accepted_move) != (
        old.robots,
        old.address,
        old.accepted_move,
    ) or (shop.page_limit_reached and config.max_pages > old.max_pages)
    if has_new_rules or set(old.hidden) - set(config.hidden):
        shop.reread_since = now
    if has_new_rules:
        shop.page_limit_reached = False
    if has_new_rules or config.refresh_requested_at != old.refresh_requested_at:
        _refresh(ledger, now)
        _begin_crawl(ledger, now)
    elif config.crawl_requested_at != old.crawl_requested_at:
        _begin_crawl(ledger, now)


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
    ledger.shop.probe.due_at = now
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
            ledger.erase_body(url, observed_at)
    if ledger.shop.probe.found_at:
        ledger.erase_body(ledger.shop.probe_url, ledger.shop.probe.found_at)
    for table in TABLES:
        ledger.state.clear(table, ledger.name)
    fresh = new_shop(config)
    # Politeness outlives a removal.
    fresh.pace, fresh.visits = ledger.shop.pace, ledger.shop.visits
    fresh.pace.backoff_until = min(fresh.pace.backoff_until, config.changed_at)
    ledger.shop = fresh
