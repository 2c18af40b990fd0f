"""Takes in what the extractor and the sitemap agent have found, and what the operator asks for."""

from datetime import datetime

from msgspec.structs import replace

from streams.agents.frontier import canonicals, freshness, labelling, probe, removal, sitemaps
from streams.agents.frontier.admission import admit, ends_a_barren_chain, note_product
from streams.agents.frontier.ledger import Ledger
from streams.agents.frontier.rows import PageState, Problem, Trouble
from streams.crawl import pacing
from streams.crawl.hiding import is_hidden
from streams.crawl.labels import LinkLabel
from streams.crawl.links import Skip
from streams.events import GoneReason, Origin, PageFacts, UrlsDiscovered
from streams.records import Kind, Obstacle

_MAX_STAND_INS_IN_A_ROW = 10


def apply(ledger: Ledger, batch: UrlsDiscovered) -> None:
    config = ledger.shop.config
    if config.removed or batch.epoch != config.epoch:
        # What the present epoch has said of the page must stay the last word.
        if batch.page and not ((known := ledger.page(batch.source)) and known.read_at):
            ledger.announce_gone(batch.source, GoneReason.SHOP_REMOVED, batch.fetched_at)
        if batch.page and config.removed:
            ledger.erase_body(batch.source, batch.fetched_at)
    elif batch.origin is Origin.OPERATOR:
        _refetch(ledger, batch)
    elif batch.origin is Origin.PROBE:
        probe.note_reading(ledger, batch)
    elif _note_page(ledger, batch, batch.page) if batch.page else sitemaps.note_batch(ledger, batch):
        _take_links(ledger, batch)


def _take_links(ledger: Ledger, batch: UrlsDiscovered) -> None:
    scope, now, is_listed = ledger.shop.scope, batch.fetched_at, batch.page is None
    for reason, count in batch.skipped.items():
        ledger.skip(reason, count)
    is_barren = ends_a_barren_chain(ledger, batch.source)
    for link in batch.links:
        if link.is_sitemap:
            sitemaps.add_below(ledger, link.url, batch.source, now)
        elif link.url not in scope:
            ledger.skip(Skip.OFF_SHOP)
        elif is_barren and ledger.page(scope.respell(link.url)) is None:
            ledger.skip(Skip.BARREN)
        elif admit(ledger, url := scope.respell(link.url), batch.source, now, listed=is_listed):
            if link.text:
                labelling.offer(ledger, url, LinkLabel(link.text, link.in_menu, batch.source))
            if is_listed:
                freshness.note_listing(ledger, url, link, now)


def _refetch(ledger: Ledger, batch: UrlsDiscovered) -> None:
    url, now = batch.source, batch.fetched_at
    with ledger.editing(url) as page:
        if page.visited_at is None or page.visited_at < now:
            page.validators = None
            page.make_due(now, urgent=True)
    if ledger.shop.is_root(url) and page.validators is None:
        ledger.check_root(now)


def _note_page(ledger: Ledger, batch: UrlsDiscovered, facts: PageFacts) -> bool:
    """Returns whether the batch's links are to be taken."""
    url, now, is_replay = batch.source, batch.fetched_at, batch.origin is Origin.REPLAY
    known = ledger.page(url) or PageState()
    is_news = known.read_at is None or known.read_at < now
    is_correction = known.read_at == now and (known.facts or known.stand_in)
    if not (is_correction if is_replay else is_news):
        return False
    if is_hidden(url, ledger.shop.config.hidden):
        # The root is fetched all the same, and another page may have been under way.
        with ledger.editing(url) as page:
            page.was_fetched = True
        removal.remove(ledger, url, GoneReason.HIDDEN, now)
    elif facts.obstacle and facts.obstacle.hides_the_page:
        _note_stand_in(ledger, url, facts.obstacle, now)
        return False
    elif facts.looks_missing:
        with ledger.editing(url) as page:
            page.read_at = now
        removal.doubt(ledger, url, GoneReason.SOFT_404, now)
    else:
        _note_facts(ledger, batch, facts)
    return True


def _note_facts(ledger: Ledger, batch: UrlsDiscovered, facts: PageFacts) -> None:
    shop, url, now = ledger.shop, batch.source, batch.fetched_at
    shop.system = facts.system or shop.system
    shop.stand_ins_in_a_row = 0
    canonical = canonicals.credible(ledger, url, facts.canonical)
    with ledger.editing(url) as page:
        canonicals.move_claim(ledger, url, page.facts.canonical if page.facts else None, canonical)
        if batch.origin is not Origin.REPLAY:
            freshness.observe(shop, page, facts, now)
            page.gone = page.gone_since = None
        page.read_at, page.facts, page.stand_in = now, replace(facts, canonical=canonical), None
        freshness.plan_recheck(shop, page)
    if facts.kind is Kind.PRODUCT:
        note_product(ledger, url)
    if canonical:
        admit(ledger, canonical, url, now, listed=True)
    canonicals.review(ledger, url, now)
    labelling.note_stores(ledger, url, batch.stores)
    labelling.announce(ledger, url)
    freshness.note_peak(shop, now)


def _note_stand_in(ledger: Ledger, url: str, obstacle: Obstacle, now: datetime) -> None:
    """What was known of the page stays. A shop that sends nothing else is left alone for a while."""
    shop = ledger.shop
    with ledger.editing(url) as page:
        page.read_at, page.stand_in = now, obstacle
        freshness.plan_recheck(shop, page)
    removal.expire(ledger, url, now)
    shop.stand_ins_in_a_row += 1
    if shop.stand_ins_in_a_row >= _MAX_STAND_INS_IN_A_ROW and shop.pace.backoff_until <= now:
        shop.problem = Problem(Trouble.STAND_IN_PAGES, obstacle)
        shop.pace.backoff_until = now + pacing.deferral(0)
        ledger.check_root(now)
        removal.expire_all(ledger, now)
