"""Applies the outcome of a request: first to the shop's pace, then to what was asked for."""

from streams.agents.frontier import pages, probe, root, sitemaps, sources
from streams.agents.frontier.answers import Answer, answer_to
from streams.agents.frontier.shop_frontier import ShopFrontier
from streams.crawl import pacing
from streams.events import Failure, Purpose, UrlVisited

_FAILURES_BEFORE_A_ROOT_CHECK = 3
_TOO_MANY_REQUESTS = 429


def apply(frontier: ShopFrontier, visit: UrlVisited) -> None:
    shop = frontier.shop
    if visit.serial <= shop.visits:
        return
    shop.visits = visit.serial
    if visit.failure not in {Failure.DISALLOWED, Failure.OUT_OF_SCOPE}:
        _keep_pace(frontier, visit)
    if shop.config.removed or visit.epoch != shop.config.epoch:
        return
    match visit.purpose:
        case Purpose.ROBOTS:
            root.apply_robots(frontier, visit)
        case Purpose.ROOT:
            root.apply(frontier, visit)
        case Purpose.SITEMAP:
            sitemaps.apply(frontier, visit)
        case Purpose.PROBE:
            probe.apply(frontier, visit)
        case Purpose.PAGE:
            pages.apply(frontier, visit)
    sources.note_visit(frontier, visit)


def _keep_pace(frontier: ShopFrontier, visit: UrlVisited) -> None:
    shop, now = frontier.shop, visit.finished_at
    shop.pace.record(visit.started_at, now, visit.retry_after)
    if answer_to(visit) is not Answer.TRY_AGAIN:
        shop.failures_in_a_row = 0
        return
    shop.failures_in_a_row += 1
    shop.pace.backoff_until = now + pacing.backoff(shop.failures_in_a_row, shop.config.delay)
    if visit.status == _TOO_MANY_REQUESTS:
        shop.pace.slow_down(shop.config.delay)
    elif shop.failures_in_a_row >= _FAILURES_BEFORE_A_ROOT_CHECK:
        # The root tells a shop that is down from one with a few broken pages.
        frontier.check_root(now)
