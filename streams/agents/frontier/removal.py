"""Takes pages out of the index, with a brake for when most of a shop seems to vanish at once.

A page that seems to have vanished is first only doubted. When the shop has nothing else due, or its pages
have long been fine again, the root is checked and all doubts are decided together.
"""

from datetime import datetime, timedelta

from streams.agents.frontier import canonicals, freshness, labelling
from streams.agents.frontier.page_status import SUSPECTED, PageState, Status, Trigger
from streams.agents.frontier.rows import SUSPECTS
from streams.agents.frontier.shop_frontier import ShopFrontier
from streams.crawl.hiding import is_hidden
from streams.crawl.intervals import MIN_INTERVAL
from streams.events import GoneReason

BRAKE_PAGES = 20
UNCONFIRMED_LIFETIME = timedelta(days=30)

_FORGOTTEN_AFTER = timedelta(days=30)
_FORBIDDEN_BEFORE_A_ROOT_CHECK = 10
_SEEN_BEFORE_A_DECISION = 50
_LOSSES_THAT_CALL_FOR_A_SAMPLE = 2
_SAMPLES_FOR_EACH = 3


def remove(frontier: ShopFrontier, url: str, reason: GoneReason, now: datetime) -> None:
    with frontier.editing(url) as page:
        canonicals.move_claim(frontier, url, page.facts.canonical if page.facts else None, None)
        had_body = page.has_body or page.facts is not None
        is_news = had_body or (
            page.status is not Status.GONE and reason in {GoneReason.NOT_FOUND, GoneReason.FORBIDDEN}
        )
        page.gone_since = now if is_news else page.gone_since or now
        is_long_gone = now - page.gone_since > _FORGOTTEN_AFTER
        page.apply(Trigger.REMOVED, reason)
        # Links of an earlier fetch that are still on their way must not revive the page.
        page.read_at = observed_at = max(now, page.visited_at or now)
        if reason is GoneReason.HIDDEN:
            page.due_at, page.failures = None, 0
        elif reason is not GoneReason.UNCONFIRMED:
            freshness.plan_recheck(frontier.shop, page)
    if is_news:
        frontier.publish_gone(url, reason, observed_at)
    if had_body:
        frontier.erase_body(url, observed_at)
    canonicals.review(frontier, url, now)
    labelling.note_stores(frontier, url, ())
    if is_long_gone and not frontier.shop.is_root(url):
        frontier.forget(url)


def suspect(frontier: ShopFrontier, url: str, reason: GoneReason, now: datetime) -> None:
    """Notes that a page seems to have vanished. A 403 always waits, since Kraul may be blocked."""
    shop, known = frontier.shop, frontier.page(url)
    is_live, is_forbidden = known is not None and known.is_live, reason is GoneReason.FORBIDDEN
    if is_live and (is_forbidden or shop.counts.live > BRAKE_PAGES):
        with frontier.editing(url) as page:
            page.apply(Trigger.VANISHED, reason)
            freshness.plan_recheck(shop, page)
        shop.note_recheck(has_vanished=True)
    else:
        remove(frontier, url, reason, now)
        if not is_forbidden:
            return
    shop.vanished_in_a_row += 1
    shop.seen_in_a_row = 0
    if is_forbidden and shop.vanished_in_a_row % _FORBIDDEN_BEFORE_A_ROOT_CHECK == 0:
        frontier.check_root(now)


def is_over(frontier: ShopFrontier) -> bool:
    """Whether the doubts can be decided although the shop has more due."""
    return frontier.shop.counts.undecided > 0 and frontier.shop.seen_in_a_row >= _SEEN_BEFORE_A_DECISION


def decide(frontier: ShopFrontier, now: datetime, *, by_the_operator: bool = False) -> None:
    shop = frontier.shop
    suspects = _suspects(frontier)
    # Version 0.1.0 also counted pages that were not in the index.
    shop.counts.undecided = sum(page.status is not Status.HELD for page in suspects.values())
    is_most = len(suspects) > max(BRAKE_PAGES, shop.counts.live / 2)
    if suspects and not (by_the_operator or is_most) and _take_a_sample(frontier, suspects, now):
        return
    for url, known in suspects.items():
        if known.reason and (by_the_operator or known.status is Status.CONFIRMED or not is_most):
            remove(frontier, url, known.reason, now)
        elif known.status is Status.SUSPECT:
            with frontier.editing(url) as page:
                page.apply(Trigger.POSTPONED, page.reason)
                page.make_due(now + timedelta(days=1), routine=True)


def _take_a_sample(frontier: ShopFrontier, suspects: dict[str, PageState], now: datetime) -> bool:
    """Rechecks come one by one, so a mass loss would slip through as many small ones.

    While the latest visits keep finding losses, ever more pages are called up ahead of their time. Returns
    whether any were.
    """
    if frontier.shop.losses.hits < _LOSSES_THAT_CALL_FOR_A_SAMPLE:
        return False
    began = min(page.visited_at or now for page in suspects.values())
    unseen = [
        url
        for url, page in frontier.pages()
        if page.is_live and page.due_at and page.visited_at and page.visited_at < began - MIN_INTERVAL
    ]
    wanted = max(BRAKE_PAGES, _SAMPLES_FOR_EACH * len(suspects))
    for url in sorted(unseen)[:: max(len(unseen) // wanted, 1)]:
        frontier.make_due(url, now)
    return bool(unseen)


def retry_forbidden(frontier: ShopFrontier, now: datetime) -> None:
    """For when the root answers 403 too, so that the same answer said nothing about other pages."""
    for url in [url for url, page in frontier.pages() if page.reason is GoneReason.FORBIDDEN]:
        with frontier.editing(url) as page:
            page.apply(Trigger.CLEARED)
        frontier.make_due(url, now)


def expire(frontier: ShopFrontier, url: str, now: datetime) -> None:
    """For a page that a visit could not confirm. One that was merely not visited never expires."""
    page = frontier.page(url)
    if page and page.is_live and page.seen_at and now - page.seen_at >= UNCONFIRMED_LIFETIME:
        remove(frontier, url, GoneReason.UNCONFIRMED, now)


def expire_all(frontier: ShopFrontier, now: datetime) -> None:
    if frontier.shop.counts.live:
        for url in [url for url, page in frontier.pages() if page.is_live]:
            expire(frontier, url, now)


def apply_hiding(frontier: ShopFrontier, now: datetime) -> None:
    for url, page in list(frontier.pages()):
        if is_hidden(url, frontier.shop.config.hidden):
            if page.reason is not GoneReason.HIDDEN:
                remove(frontier, url, GoneReason.HIDDEN, now)
        elif page.reason is GoneReason.HIDDEN:
            with frontier.editing(url) as shown:
                shown.apply(Trigger.REOPENED)
            frontier.make_due(url, now)


def _suspects(frontier: ShopFrontier) -> dict[str, PageState]:
    pages = {url: frontier.page(url) for url, _ in frontier.state.scan(SUSPECTS, frontier.name)}
    return {url: page for url, page in pages.items() if page and page.status in SUSPECTED}
