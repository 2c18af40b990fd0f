"""Which sitemaps a shop has, and when each is read."""

from datetime import datetime

from streams.agents.frontier.answers import Answer, answer_to, note_visit
from streams.agents.frontier.rows import SITEMAPS, SitemapState
from streams.agents.frontier.shop_frontier import ShopFrontier
from streams.crawl.intervals import sitemap_interval
from streams.crawl.links import Skip, safe_url
from streams.crawl.urls import Url
from streams.events import UrlsDiscovered, UrlVisited

MAX_SITEMAPS = 5000
MAX_SITEMAP_HOPS = 10
"""Indexes and redirects on the way to a sitemap."""


def look_for(frontier: ShopFrontier, now: datetime) -> None:
    """Adds the sitemaps that robots.txt names, or else the usual one, once the root has settled the scope."""
    shop, scope = frontier.shop, frontier.shop.scope
    robots = frontier.robots(scope.root)
    if not shop.look_for_sitemaps or shop.root.due_at <= now or robots is None:
        return
    shop.look_for_sitemaps = False
    source = f"{scope.origin}/robots.txt"
    named = [add(frontier, url, source, now) for url in robots.sitemaps]
    if not any(named):
        for folder in dict.fromkeys((scope.path, "/")):
            add(frontier, f"{scope.origin}{folder}sitemap.xml", scope.root, now)


def read_again(frontier: ShopFrontier, now: datetime) -> None:
    for url, sitemap in frontier.sitemaps().items():
        sitemap.make_due(now)
        frontier.state.put(SITEMAPS, frontier.name, url, sitemap)
    frontier.shop.look_for_sitemaps = True
    look_for(frontier, now)


def add(frontier: ShopFrontier, written: str, found_on: str, now: datetime, hops: int = 0) -> bool:
    """Returns whether the sitemap is known afterwards. It may lie off the shop's path, not its host."""
    shop = frontier.shop
    url = safe_url(written, base=found_on)
    if isinstance(url, Skip) or not shop.scope.has_site(Url.split(url)):
        frontier.skip(url if isinstance(url, Skip) else Skip.OFF_SHOP)
        return False
    if shop.scope.respell(url) != found_on:
        url = shop.scope.respell(url)
    if frontier.sitemap(url) is not None:
        return True
    if shop.counts.sitemaps >= MAX_SITEMAPS or hops > MAX_SITEMAP_HOPS:
        frontier.skip(Skip.SITEMAP_LIMIT)
        return False
    shop.counts.sitemaps += 1
    frontier.state.put(SITEMAPS, frontier.name, url, SitemapState(found_on=found_on, due_at=now, hops=hops))
    return True


def add_below(frontier: ShopFrontier, written: str, parent: str, now: datetime) -> None:
    sitemap = frontier.sitemap(parent)
    add(frontier, written, parent, now, sitemap.hops + 1 if sitemap else 1)


def apply(frontier: ShopFrontier, visit: UrlVisited) -> None:
    shop, answer = frontier.shop, answer_to(visit)
    sitemap = frontier.sitemap(visit.url)
    if sitemap is None:
        return
    if answer in {Answer.MISSING, Answer.REFUSED}:
        # It comes back if it is named again.
        frontier.state.delete(SITEMAPS, frontier.name, visit.url)
        shop.counts.sitemaps -= 1
        return
    note_visit(sitemap, visit, shop.config.delay, sitemap_interval(shop.lastmod_accuracy))
    frontier.state.put(SITEMAPS, frontier.name, visit.url, sitemap)
    if answer is Answer.FOUND:
        shop.awaited_sitemap, sitemap.fetched_at = visit.url, visit.finished_at
    elif answer in {Answer.MOVED, Answer.REDIRECTED}:
        add_below(frontier, visit.location or "", visit.url, visit.finished_at)


def note_batch(frontier: ShopFrontier, batch: UrlsDiscovered) -> bool:
    """Returns whether the batch is news."""
    sitemap = frontier.sitemap(batch.source)
    place = (batch.fetched_at, batch.part)
    if sitemap is None or (sitemap.read_at and (sitemap.read_at, sitemap.read_part) >= place):
        return False
    (sitemap.read_at, sitemap.read_part), sitemap.facts = place, batch.sitemap
    frontier.state.put(SITEMAPS, frontier.name, batch.source, sitemap)
    return True
