"""What a visit means for a page."""

from datetime import datetime

from streams.agents.frontier import canonicals, labelling
from streams.agents.frontier.admission import admit
from streams.agents.frontier.answers import MAX_REDIRECTS, RECHECK_OF_THE_GONE, Answer, answer_to, note_visit
from streams.agents.frontier.ledger import Ledger
from streams.crawl.links import Skip, redirect_target
from streams.events import GoneReason, UrlVisited

_FORBIDDEN_BEFORE_A_ROOT_CHECK = 10


def apply(ledger: Ledger, visit: UrlVisited) -> None:
    url, now, answer = visit.url, visit.finished_at, answer_to(visit)
    record(ledger, visit)
    if answer is Answer.FORBIDDEN:
        ledger.shop.forbidden.append(url)
        if len(ledger.shop.forbidden) >= _FORBIDDEN_BEFORE_A_ROOT_CHECK:
            ledger.check_root(now)
    elif answer in {Answer.MOVED, Answer.REDIRECTED}:
        _follow(ledger, url, visit.location or "", now)


def record(ledger: Ledger, visit: UrlVisited) -> None:
    """The part that holds for the root as well."""
    url, now, answer = visit.url, visit.finished_at, answer_to(visit)
    with ledger.editing(url) as page:
        note_visit(page, visit, ledger.shop.config.delay)
        page.was_fetched |= answer is Answer.FOUND
    if answer is Answer.MISSING:
        remove(ledger, url, GoneReason.NOT_FOUND, now)
    elif answer is Answer.MOVED:
        remove(ledger, url, GoneReason.MOVED, now)
    elif answer is Answer.REFUSED:
        remove(ledger, url, GoneReason(str(visit.failure)), now)


def remove(ledger: Ledger, url: str, reason: GoneReason, now: datetime) -> None:
    with ledger.editing(url) as page:
        canonicals.move_claim(ledger, url, page.facts.canonical if page.facts else None, None)
        is_news = page.was_fetched or (
            page.gone is None and reason in {GoneReason.NOT_FOUND, GoneReason.FORBIDDEN}
        )
        page.gone, page.was_fetched, page.facts, page.stand_in = reason, False, None, None
        # Links of an earlier fetch that are still on their way must not revive the page.
        page.read_at = now
        page.make_due(now + RECHECK_OF_THE_GONE, routine=True)
    if is_news:
        ledger.announce_gone(url, reason, now)
    canonicals.review(ledger, url, now)
    labelling.note_stores(ledger, url, ())


def decide_forbidden(ledger: Ledger, now: datetime, *, blocked: bool) -> None:
    for url in ledger.shop.forbidden:
        if blocked:
            ledger.make_due(url, now)
        else:
            remove(ledger, url, GoneReason.FORBIDDEN, now)
    ledger.shop.forbidden = []


def _follow(ledger: Ledger, url: str, location: str, now: datetime) -> None:
    shop = ledger.shop
    target = redirect_target(url, location, shop.system)
    if isinstance(target, Skip):
        ledger.skip(target)
        return
    # A page that insists on the other spelling of the site gets it.
    if target in shop.scope and shop.scope.respell(target) != url:
        target = shop.scope.respell(target)
    with ledger.editing(url) as page:
        page.redirects_to = target
    if page.hops >= MAX_REDIRECTS:
        ledger.skip(Skip.REDIRECT_LOOP)
    elif admit(ledger, target, url, now, listed=True, hops=page.hops + 1):
        with ledger.editing(target) as successor:
            successor.priority = max(successor.priority, page.priority)
        if page.label:
            labelling.offer(ledger, target, page.label)
