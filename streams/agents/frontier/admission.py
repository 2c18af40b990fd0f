"""Which clean URLs become pages of a shop."""

from datetime import datetime

from streams.agents.frontier.shop_frontier import ShopFrontier
from streams.crawl.links import Skip

MAX_BARREN_STEPS = 50


def admit(
    frontier: ShopFrontier, url: str, found_on: str, now: datetime, *, listed: bool, hops: int = 0
) -> bool:
    """Queues a URL if it is new and may be crawled. Returns whether it is known afterwards.

    To queue a page is to set its `due_at`: `PageState.slot` orders the rows that `schedule.next_step` reads.
    """
    if frontier.page(url) is not None:
        return True
    if frontier.shop.config.watched_only and not hops:
        return False
    if reason := frontier.skip_reason(url, listed=listed):
        frontier.skip(reason)
        frontier.shop.page_limit_reached |= reason is Skip.PAGE_LIMIT
        return False
    with frontier.editing(url) as page:
        page.found_on, page.hops = found_on, hops
        page.make_due(now)
    return True


def note_product(frontier: ShopFrontier, url: str) -> None:
    product = frontier.page(url)
    for step in (url, product and product.found_on):
        if step and (page := frontier.page(step)) and not page.leads_to_products:
            with frontier.editing(step) as page:
                page.leads_to_products = True


def is_far_from_products(frontier: ShopFrontier, url: str) -> bool:
    """Whether a long chain of links without a product led here, as in a list whose pages never end."""
    chain = {url}
    while len(chain) <= MAX_BARREN_STEPS:
        page = frontier.page(url)
        if page is None or page.leads_to_products or page.found_on is None or page.found_on in chain:
            return False
        chain.add(url := page.found_on)
    return True
