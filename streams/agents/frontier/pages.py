"""What a visit means for a page."""

from datetime import datetime

from streams.agents.frontier import freshness, labelling, removal
from streams.agents.frontier.admission import admit
from streams.agents.frontier.answers import MAX_REDIRECTS, Answer, answer_to, note_visit
from streams.agents.frontier.ledger import Ledger
from streams.crawl.links import Skip, redirect_target
from streams.events import Failure, GoneReason, UrlVisited

_DOUBT_BY_ANSWER = {Answer.MISSING: GoneReason.NOT_FOUND, Answer.FORBIDDEN: GoneReason.FORBIDDEN}


def apply(ledger: Ledger, visit: UrlVisited) -> None:
    url, now, answer = visit.url, visit.finished_at, answer_to(visit)
    record(ledger, visit)
    if answer in {Answer.MOVED, Answer.REDIRECTED}:
        _follow(ledger, url, visit.location or "", now, for_good=answer is Answer.MOVED)
    if removal.is_over(ledger):
        ledger.check_root(now)


def record(ledger: Ledger, visit: UrlVisited) -> None:
    """The part that holds for the root as well."""
    shop, url, now, answer = ledger.shop, visit.url, visit.finished_at, answer_to(visit)
    with ledger.editing(url) as page:
        note_visit(page, visit, shop.config.delay)
        page.was_fetched |= answer is Answer.FOUND
        if answer is Answer.UNCHANGED and page.facts:
            freshness.observe(shop, page, page.facts, now)
        freshness.plan_recheck(shop, page)
    if answer is Answer.UNCHANGED and page.gone:
        # It went while the request was under way, and the 304 would outrank that verdict.
        ledger.announce_gone(url, page.gone, now)
    elif answer in _DOUBT_BY_ANSWER:
        removal.doubt(ledger, url, _DOUBT_BY_ANSWER[answer], now)
    elif visit.failure is Failure.NOT_HTML:
        removal.doubt(ledger, url, GoneReason.NOT_HTML, now)
    elif answer is Answer.REFUSED:
        removal.remove(ledger, url, GoneReason(str(visit.failure)), now)
    elif answer is Answer.REDIRECTED or (page.failures and page.is_routine):
        removal.expire(ledger, url, now)


def _follow(ledger: Ledger, url: str, location: str, now: datetime, *, for_good: bool) -> None:
    shop = ledger.shop
    target = redirect_target(url, location, shop.system)
    # The home page is no successor of anything.
    if isinstance(target, str) and shop.is_root(target) and (for_good or shop.probe.redirects_home):
        removal.doubt(ledger, url, GoneReason.SOFT_404, now)
    elif for_good:
        removal.remove(ledger, url, GoneReason.MOVED, now)
    if isinstance(target, Skip):
        ledger.skip(target)
    elif not shop.is_root(target) and ledger.page(url):
        _hand_over(ledger, url, target, now)


def _hand_over(ledger: Ledger, url: str, target: str, now: datetime) -> None:
    scope = ledger.shop.scope
    # A page that insists on the other spelling of the site gets it.
    if target in scope and scope.respell(target) != url:
        target = scope.respell(target)
    with ledger.editing(url) as page:
        page.redirects_to = target
    if page.hops >= MAX_REDIRECTS:
        ledger.skip(Skip.REDIRECT_LOOP)
    elif admit(ledger, target, url, now, listed=True, hops=page.hops + 1):
        with ledger.editing(target) as successor:
            successor.priority = max(successor.priority, page.priority)
        if page.label:
            labelling.offer(ledger, target, page.label)
