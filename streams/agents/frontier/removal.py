"""Takes pages out of the index, with a brake for when most of a shop seems to vanish at once.

A page that seems to have vanished is first only doubted. When the shop has nothing else due, or its pages
have long been fine again, the root is checked and all doubts are decided together.
"""

from datetime import datetime, timedelta

from streams.agents.frontier import canonicals, freshness, labelling
from streams.agents.frontier.ledger import Ledger
from streams.agents.frontier.rows import DOUBTED, PAGES, Doubt
from streams.crawl.hiding import is_hidden
from streams.crawl.rhythm import MIN_INTERVAL
from streams.events import GoneReason

BRAKE_PAGES = 20
UNCONFIRMED_LIFETIME = timedelta(days=30)

_FORGOTTEN_AFTER = timedelta(days=30)
_FORBIDDEN_BEFORE_A_ROOT_CHECK = 10
_SEEN_BEFORE_A_DECISION = 50
_LOSSES_THAT_CALL_FOR_A_SAMPLE = 2
_SAMPLES_FOR_EACH = 3


def remove(ledger: Ledger, url: str, reason: GoneReason, now: datetime) -> None:
    with ledger.editing(url) as page:
        canonicals.move_claim(ledger, url, page.facts.canonical if page.facts else None, None)
        had_body = page.was_fetched or page.facts is not None
        is_news = had_body or (page.gone is None and reason in {GoneReason.NOT_FOUND, GoneReason.FORBIDDEN})
        page.gone_since = now if is_news else page.gone_since or now
        is_long_gone = now - page.gone_since > _FORGOTTEN_AFTER
        page.gone, page.was_fetched = reason, False
        page.facts = page.stand_in = page.doubt = page.announced_label = None
        # Links of an earlier fetch that are still on their way must not revive the page.
        page.read_at = observed_at = max(now, page.visited_at or now)
        if reason is GoneReason.HIDDEN:
            page.due_at, page.failures = None, 0
        elif reason is not GoneReason.UNCONFIRMED:
            freshness.plan_recheck(ledger.shop, page)
    if is_news:
        ledger.announce_gone(url, reason, observed_at)
    if had_body:
        ledger.erase_body(url, observed_at)
    canonicals.review(ledger, url, now)
    labelling.note_stores(ledger, url, ())
    if is_long_gone and not ledger.shop.is_root(url):
        ledger.forget(url)


def doubt(ledger: Ledger, url: str, reason: GoneReason, now: datetime) -> None:
    """A 403 is always doubted, since it may mean that Kraul is blocked."""
    shop, known = ledger.shop, ledger.page(url)
    is_live = known is not None and known.is_live
    if reason is not GoneReason.FORBIDDEN and not (is_live and shop.counts["live"] > BRAKE_PAGES):
        remove(ledger, url, reason, now)
        return
    with ledger.editing(url) as page:
        was_held = page.doubt is not None and page.doubt.is_held
        page.doubt = Doubt(reason, is_held=was_held, is_confirmed=was_held)
        freshness.plan_recheck(shop, page)
    shop.vanished_in_a_row += 1
    shop.seen_in_a_row = 0
    if is_live:
        shop.note_recheck(has_vanished=True)
    if reason is GoneReason.FORBIDDEN and shop.vanished_in_a_row % _FORBIDDEN_BEFORE_A_ROOT_CHECK == 0:
        ledger.check_root(now)


def is_over(ledger: Ledger) -> bool:
    """Whether the doubts can be decided although the shop has more due."""
    return ledger.shop.undecided > 0 and ledger.shop.seen_in_a_row >= _SEEN_BEFORE_A_DECISION


def decide(ledger: Ledger, now: datetime, *, by_the_operator: bool = False) -> None:
    shop = ledger.shop
    doubts = _doubts(ledger)
    vanished = sum(is_live for _, _, is_live in doubts)
    is_most = vanished > max(BRAKE_PAGES, shop.counts.get("live", 0) / 2)
    if vanished and not (by_the_operator or is_most) and _take_a_sample(ledger, doubts, now):
        return
    for url, found, is_live in doubts:
        if by_the_operator or found.is_confirmed or not (is_live and is_most):
            remove(ledger, url, found.reason, now)
        elif not found.is_held:
            with ledger.editing(url) as page:
                page.doubt = Doubt(found.reason, is_held=True)
                page.make_due(now + timedelta(days=1), routine=True)


def _take_a_sample(ledger: Ledger, doubts: list[tuple[str, Doubt, bool]], now: datetime) -> bool:
    """Rechecks come one by one, so a mass loss would slip through as many small ones.

    While the latest visits keep finding losses, ever more pages are called up ahead of their time. Returns
    whether any were.
    """
    if ledger.shop.losses.hits < _LOSSES_THAT_CALL_FOR_A_SAMPLE:
        return False
    began = min(page.visited_at or now for url, _, _ in doubts if (page := ledger.page(url)))
    unseen = [
        url
        for url, page in ledger.state.scan(PAGES, ledger.name)
        if page.is_live and page.due_at and page.visited_at and page.visited_at < began - MIN_INTERVAL
    ]
    wanted = max(BRAKE_PAGES, _SAMPLES_FOR_EACH * len(doubts))
    for url in sorted(unseen)[:: max(len(unseen) // wanted, 1)]:
        ledger.make_due(url, now)
    return bool(unseen)


def excuse_the_forbidden(ledger: Ledger, now: datetime) -> None:
    """The root is forbidden too, so their 403 said nothing about them."""
    for url, found, _ in _doubts(ledger):
        if found.reason is GoneReason.FORBIDDEN:
            with ledger.editing(url) as page:
                page.doubt = None
            ledger.make_due(url, now)


def expire(ledger: Ledger, url: str, now: datetime) -> None:
    """For a page that a visit could not confirm. One that was merely not visited never expires."""
    page = ledger.page(url)
    if page and page.is_live and page.seen_at and now - page.seen_at >= UNCONFIRMED_LIFETIME:
        remove(ledger, url, GoneReason.UNCONFIRMED, now)


def expire_all(ledger: Ledger, now: datetime) -> None:
    if ledger.shop.counts.get("live"):
        for url in [url for url, page in ledger.state.scan(PAGES, ledger.name) if page.is_live]:
            expire(ledger, url, now)


def apply_hiding(ledger: Ledger, now: datetime) -> None:
    for url, page in list(ledger.state.scan(PAGES, ledger.name)):
        if is_hidden(url, ledger.shop.config.hidden):
            if page.gone is not GoneReason.HIDDEN:
                remove(ledger, url, GoneReason.HIDDEN, now)
        elif page.gone is GoneReason.HIDDEN:
            with ledger.editing(url) as shown:
                shown.gone = None
            ledger.make_due(url, now)


def _doubts(ledger: Ledger) -> list[tuple[str, Doubt, bool]]:
    """Each with whether its page is live."""
    pages = [(url, ledger.page(url)) for url, _ in ledger.state.scan(DOUBTED, ledger.name)]
    return [(url, page.doubt, page.is_live) for url, page in pages if page and page.doubt]
