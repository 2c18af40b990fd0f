"""Which clean URLs become pages of a shop."""

from datetime import datetime

from streams.agents.frontier.ledger import Ledger
from streams.crawl.hiding import is_hidden
from streams.crawl.links import Skip
from streams.crawl.urls import Url
from streams.crawl.variants import combines_facets

MAX_BARREN_STEPS = 50


def refusal(ledger: Ledger, url: str, *, listed: bool) -> Skip | None:
    """Why a URL that is not known yet would be turned away."""
    shop = ledger.shop
    if url not in shop.scope:
        return Skip.OFF_SHOP
    if is_hidden(url, shop.config.hidden):
        return Skip.HIDDEN
    if (robots := ledger.robots(url)) and not robots.allows(url):
        return Skip.DISALLOWED
    if not listed and combines_facets(Url.split(url), lambda parent: ledger.page(parent) is not None):
        return Skip.FILTER
    return Skip.PAGE_LIMIT if shop.known_pages >= shop.config.max_pages else None


def admit(ledger: Ledger, url: str, found_on: str, now: datetime, *, listed: bool, hops: int = 0) -> bool:
    """Queues a URL if it is new and welcome. Returns whether it is known afterwards."""
    if ledger.page(url) is not None:
        return True
    if reason := refusal(ledger, url, listed=listed):
        ledger.skip(reason)
        ledger.shop.page_limit_reached |= reason is Skip.PAGE_LIMIT
        return False
    with ledger.editing(url) as page:
        page.found_on, page.hops = found_on, hops
        page.make_due(now)
    return True


def note_product(ledger: Ledger, url: str) -> None:
    product = ledger.page(url)
    for step in (url, product and product.found_on):
        if step and (page := ledger.page(step)) and not page.leads_to_products:
            with ledger.editing(step) as page:
                page.leads_to_products = True


def ends_a_barren_chain(ledger: Ledger, url: str) -> bool:
    """Whether the way to this page has long passed no product, as in a list whose next page never ends."""
    way = {url}
    while len(way) <= MAX_BARREN_STEPS:
        page = ledger.page(url)
        if page is None or page.leads_to_products or page.found_on is None or page.found_on in way:
            return False
        way.add(url := page.found_on)
    return True
