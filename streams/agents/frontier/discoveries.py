"""Takes in what the extractor and the sitemap agent have found."""

from datetime import datetime

from msgspec.structs import replace

from streams.agents.frontier import canonicals, labelling, sitemaps
from streams.agents.frontier.admission import admit
from streams.agents.frontier.ledger import Ledger
from streams.agents.frontier.rows import PageState, Problem, Trouble
from streams.crawl import pacing
from streams.crawl.labels import LinkLabel
from streams.crawl.links import Skip
from streams.events import GoneReason, Link, PageFacts, UrlsDiscovered
from streams.records import Obstacle

_MAX_STAND_INS_IN_A_ROW = 10


def apply(ledger: Ledger, batch: UrlsDiscovered) -> None:
    config = ledger.shop.config
    if config.removed or batch.epoch != config.epoch:
        if batch.page:
            ledger.announce_gone(batch.source, GoneReason.SHOP_REMOVED, batch.fetched_at)
        return
    is_new = _note_page(ledger, batch, batch.page) if batch.page else sitemaps.note_batch(ledger, batch)
    if not is_new:
        return
    for reason, count in batch.skipped.items():
        ledger.skip(reason, count)
    scope = ledger.shop.scope
    for link in batch.links:
        if link.is_sitemap:
            sitemaps.add(ledger, link.url, batch.source, batch.fetched_at)
        elif link.url not in scope:
            ledger.skip(Skip.OFF_SHOP)
        elif admit(
            ledger, url := scope.respell(link.url), batch.source, batch.fetched_at, listed=not batch.page
        ):
            if link.text:
                labelling.offer(ledger, url, LinkLabel(link.text, link.in_menu, batch.source))
            if not batch.page:
                _note_listing(ledger, url, link, batch.fetched_at)


def _note_page(ledger: Ledger, batch: UrlsDiscovered, facts: PageFacts) -> bool:
    url, now = batch.source, batch.fetched_at
    known = ledger.page(url) or PageState()
    if known.read_at and known.read_at >= now:
        return False
    if facts.obstacle and facts.obstacle.hides_the_page:
        _note_stand_in(ledger, url, facts.obstacle, now)
        return False
    shop = ledger.shop
    shop.system = facts.system or shop.system
    shop.stand_ins_in_a_row = 0
    canonical = canonicals.credible(ledger, url, facts.canonical)
    canonicals.move_claim(ledger, url, known.facts.canonical if known.facts else None, canonical)
    with ledger.editing(url) as page:
        page.read_at, page.facts = now, replace(facts, canonical=canonical)
        page.gone = page.stand_in = None
    if canonical:
        admit(ledger, canonical, url, now, listed=True)
    canonicals.review(ledger, url, now)
    labelling.note_stores(ledger, url, batch.stores)
    labelling.announce(ledger, url)
    return True


def _note_stand_in(ledger: Ledger, url: str, obstacle: Obstacle, now: datetime) -> None:
    """What was known of the page stays. A shop that sends nothing else is left alone for a while."""
    shop = ledger.shop
    with ledger.editing(url) as page:
        page.read_at, page.stand_in = now, obstacle
    shop.stand_ins_in_a_row += 1
    if shop.stand_ins_in_a_row >= _MAX_STAND_INS_IN_A_ROW:
        shop.problem = Problem(Trouble.STAND_IN_PAGES, obstacle)
        shop.pace.backoff_until = now + pacing.deferral(0)
        ledger.check_root(now)


def _note_listing(ledger: Ledger, url: str, link: Link, now: datetime) -> None:
    known = ledger.page(url)
    if known is None:
        return
    priority = known.priority if link.priority is None else link.priority
    last_change = known.lastmod or known.visited_at
    has_changed = link.lastmod is not None and last_change is not None and link.lastmod > last_change
    lastmod = link.lastmod if has_changed or known.lastmod is None else known.lastmod
    if (priority, lastmod) != (known.priority, known.lastmod):
        with ledger.editing(url) as page:
            page.priority, page.lastmod = priority, lastmod
    if has_changed and known.visited_at and known.visited_at < now:
        ledger.make_due(url, now)
