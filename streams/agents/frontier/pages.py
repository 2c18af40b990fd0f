"""What a visit means for a page."""

from datetime import datetime

from streams.agents.frontier import freshness, labelling, removal
from streams.agents.frontier.admission import admit
from streams.agents.frontier.answers import MAX_REDIRECTS, Answer, answer_to, note_visit
from streams.agents.frontier.page_status import Trigger
from streams.agents.frontier.shop_frontier import ShopFrontier
from streams.crawl.links import Skip, redirect_target
from streams.events import Failure, GoneReason, UrlVisited

_REASON_BY_ANSWER = {Answer.MISSING: GoneReason.NOT_FOUND, Answer.FORBIDDEN: GoneReason.FORBIDDEN}


def apply(frontier: ShopFrontier, visit: UrlVisited) -> None:
    url, now, answer = visit.url, visit.finished_at, answer_to(visit)
    record(frontier, visit)
    if answer in {Answer.MOVED, Answer.REDIRECTED}:
        _follow(frontier, url, visit.location or "", now, is_permanent=answer is Answer.MOVED)
    if removal.is_over(frontier):
        frontier.check_root(now)


def record(frontier: ShopFrontier, visit: UrlVisited) -> None:
    """The part that holds for the root as well."""
    shop, url, now, answer = frontier.shop, visit.url, visit.finished_at, answer_to(visit)
    with frontier.editing(url) as page:
        note_visit(page, visit, shop.config.delay)
        page.has_body |= answer is Answer.FOUND
        if answer is Answer.UNCHANGED and page.facts:
            freshness.observe(shop, page, page.facts, now)
            page.apply(Trigger.CLEARED)
        freshness.plan_recheck(shop, page)
    if answer is Answer.UNCHANGED and page.reason and not page.is_copy:
        # It went while the request was under way, and the 304 would outrank that verdict.
        frontier.publish_gone(url, page.reason, now)
    elif answer in _REASON_BY_ANSWER:
        removal.suspect(frontier, url, _REASON_BY_ANSWER[answer], now)
    elif visit.failure is Failure.NOT_HTML:
        removal.suspect(frontier, url, GoneReason.NOT_HTML, now)
    elif answer is Answer.REFUSED:
        removal.remove(frontier, url, GoneReason(str(visit.failure)), now)
    elif answer is Answer.REDIRECTED or (page.failures and page.is_routine):
        removal.expire(frontier, url, now)


def _follow(frontier: ShopFrontier, url: str, location: str, now: datetime, *, is_permanent: bool) -> None:
    shop = frontier.shop
    target = redirect_target(url, location, shop.system)
    # The home page is no successor of anything.
    if isinstance(target, str) and shop.is_root(target) and (is_permanent or shop.probe.redirects_home):
        removal.suspect(frontier, url, GoneReason.SOFT_404, now)
    elif is_permanent:
        removal.remove(frontier, url, GoneReason.MOVED, now)
    if isinstance(target, Skip):
        frontier.skip(target)
    elif not shop.is_root(target) and frontier.page(url):
        _hand_over(frontier, url, target, now)


def _hand_over(frontier: ShopFrontier, url: str, target: str, now: datetime) -> None:
    scope = frontier.shop.scope
    # A page that insists on the other spelling of the site gets it.
    if target in scope and scope.respell(target) != url:
        target = scope.respell(target)
    with frontier.editing(url) as page:
        page.redirects_to = target
    if page.hops >= MAX_REDIRECTS:
        frontier.skip(Skip.REDIRECT_LOOP)
    elif admit(frontier, target, url, now, listed=True, hops=page.hops + 1):
        with frontier.editing(target) as successor:
            successor.priority = max(successor.priority, page.priority)
        if page.label:
            labelling.propose(frontier, target, page.label)
