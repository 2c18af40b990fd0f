"""Which sitemaps a shop has, and when each is read."""

from datetime import datetime

from streams.agents.frontier.answers import Answer, answer_to, note_visit
from streams.agents.frontier.ledger import Ledger
from streams.agents.frontier.rows import SITEMAPS, SitemapState
from streams.crawl.links import Skip, harmless
from streams.crawl.rhythm import sitemap_interval
from streams.crawl.urls import Url
from streams.events import UrlsDiscovered, UrlVisited

MAX_SITEMAPS = 5000
MAX_SITEMAP_HOPS = 10
"""Indexes and redirects on the way to a sitemap."""


def look_for(ledger: Ledger, now: datetime) -> None:
    """Adds the sitemaps that robots.txt names, or else the usual one, once the root has settled the scope."""
    shop, scope = ledger.shop, ledger.shop.scope
    robots = ledger.robots(scope.root)
    if not shop.look_for_sitemaps or shop.root.due_at <= now or robots is None:
        return
    shop.look_for_sitemaps = False
    source = f"{scope.origin}/robots.txt"
    named = [add(ledger, url, source, now) for url in robots.sitemaps]
    if not any(named):
        for folder in dict.fromkeys((scope.path, "/")):
            add(ledger, f"{scope.origin}{folder}sitemap.xml", scope.root, now)


def read_again(ledger: Ledger, now: datetime) -> None:
    for url, sitemap in list(ledger.state.scan(SITEMAPS, ledger.name)):
        sitemap.make_due(now)
        ledger.state.put(SITEMAPS, ledger.name, url, sitemap)
    ledger.shop.look_for_sitemaps = True
    look_for(ledger, now)


def add(ledger: Ledger, written: str, found_on: str, now: datetime, hops: int = 0) -> bool:
    """Returns whether the sitemap is known afterwards. It may lie off the shop's path, not its host."""
    shop = ledger.shop
    url = harmless(written, base=found_on)
    if isinstance(url, Skip) or not shop.scope.has_site(Url.split(url)):
        ledger.skip(url if isinstance(url, Skip) else Skip.OFF_SHOP)
        return False
    if shop.scope.respell(url) != found_on:
        url = shop.scope.respell(url)
    if ledger.state.get(SITEMAPS, ledger.name, url) is not None:
        return True
    if shop.counts.get("sitemaps", 0) >= MAX_SITEMAPS or hops > MAX_SITEMAP_HOPS:
        ledger.skip(Skip.SITEMAP_LIMIT)
        return False
    shop.counts["sitemaps"] = shop.counts.get("sitemaps", 0) + 1
    ledger.state.put(SITEMAPS, ledger.name, url, SitemapState(found_on=found_on, due_at=now, hops=hops))
    return True


def add_below(ledger: Ledger, written: str, parent: str, now: datetime) -> None:
    sitemap = ledger.state.get(SITEMAPS, ledger.name, parent)
    add(ledger, written, parent, now, sitemap.hops + 1 if sitemap else 1)


def apply(ledger: Ledger, visit: UrlVisited) -> None:
    shop, answer = ledger.shop, answer_to(visit)
    sitemap = ledger.state.get(SITEMAPS, ledger.name, visit.url)
    if sitemap is None:
        return
    if answer in {Answer.MISSING, Answer.REFUSED}:
        # It comes back if it is named again.
        ledger.state.delete(SITEMAPS, ledger.name, visit.url)
        shop.counts["sitemaps"] -= 1
        return
    note_visit(sitemap, visit, shop.config.delay, sitemap_interval(shop.lastmod_record))
    ledger.state.put(SITEMAPS, ledger.name, visit.url, sitemap)
    if answer is Answer.FOUND:
        shop.awaited_sitemap, sitemap.fetched_at = visit.url, visit.finished_at
    elif answer in {Answer.MOVED, Answer.REDIRECTED}:
        add_below(ledger, visit.location or "", visit.url, visit.finished_at)


def note_batch(ledger: Ledger, batch: UrlsDiscovered) -> bool:
    """Returns whether the batch is news."""
    sitemap = ledger.state.get(SITEMAPS, ledger.name, batch.source)
    place = (batch.fetched_at, batch.part)
    if sitemap is None or (sitemap.read_at and (sitemap.read_at, sitemap.read_part) >= place):
        return False
    (sitemap.read_at, sitemap.read_part), sitemap.facts = place, batch.sitemap
    ledger.state.put(SITEMAPS, ledger.name, batch.source, sitemap)
    return True
