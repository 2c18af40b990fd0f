"""One shop's rows during one batch, with the bookkeeping that every change to them needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from streams.agents.frontier.rows import DOUBTED, FAILING, PAGES, ROBOTS, SITEMAPS, PageState, ShopState
from streams.crawl.links import Skip
from streams.crawl.robots import Robots, read_robots
from streams.crawl.urls import Url
from streams.events import Event, GoneReason, PageFetched, PageGone, Version
from streams.state import State, Table


class Ledger:
    def __init__(self, state: State, shop: ShopState, outbox: list[Event]) -> None:
        self.state = state
        self.shop = shop
        self.name = shop.config.shop
        self.emit = outbox.append

    def page(self, url: str) -> PageState | None:
        return self.state.get(PAGES, self.name, url)

    @contextmanager
    def editing(self, url: str) -> Iterator[PageState]:
        """The way to add or change a page that keeps the shop's counts true. Not to be nested."""
        known = self.page(url)
        page = known or PageState()
        marks = _marks(page)
        if known:
            self._count(known.tallies(), -1)
        yield page
        # The root has a schedule of its own.
        if url in {self.shop.root.entry, self.shop.root.home}:
            page.due_at = None
        self._count(page.tallies(), +1)
        self.state.put(PAGES, self.name, url, page)
        for table in marks ^ _marks(page):
            self.state.put(table, self.name, url, None if table in marks else True)

    def annotate(self, url: str, page: PageState) -> None:
        """Quicker than `editing`, for a known page's label or listing, on which no count depends."""
        self.state.put(PAGES, self.name, url, page)

    def forget(self, url: str) -> None:
        if page := self.page(url):
            self._count(page.tallies(), -1)
            self.state.delete(PAGES, self.name, url)
            for table in _marks(page):
                self.state.delete(table, self.name, url)
            if page.found_on:
                self._read_in_full(page.found_on)

    def make_due(self, url: str, at: datetime) -> None:
        if url in {self.shop.root.entry, self.shop.root.home}:
            self.check_root(at)
        else:
            with self.editing(url) as page:
                page.make_due(at)

    def check_root(self, at: datetime) -> None:
        self.shop.root.due_at = min(self.shop.root.due_at, at)

    def announce_gone(self, url: str, reason: GoneReason, observed_at: datetime) -> None:
        version = Version.of_verdict(observed_at)
        self.emit(
            PageGone(shop=self.name, epoch=self.shop.config.epoch, url=url, version=version, reason=reason)
        )

    def erase_body(self, url: str, now: datetime) -> None:
        epoch = self.shop.config.epoch
        self.emit(PageFetched(shop=self.name, epoch=epoch, url=url, fetched_at=now, erased=True, body=b""))

    def skip(self, reason: Skip | str, count: int = 1) -> None:
        name = reason.value if isinstance(reason, Skip) else reason
        self.shop.skipped[name] = self.shop.skipped.get(name, 0) + count

    def robots(self, url: str) -> Robots | None:
        """The rules for a URL's origin, if they are known."""
        stored = self.state.get(ROBOTS, self.name, Url.split(url).origin)
        return (
            None
            if stored is None or stored.text is None
            else read_robots(stored.text, self.shop.config.robots)
        )

    def _read_in_full(self, url: str) -> None:
        """Behind a 304, a link to a forgotten page would never be met again."""
        tables: tuple[Table[Any], ...] = (PAGES, SITEMAPS)
        for table in tables:
            if source := self.state.get(table, self.name, url):
                source.validators = None
                self.state.put(table, self.name, url, source)

    def _count(self, tallies: list[str], change: int) -> None:
        counts = self.shop.counts
        for name in tallies:
            counts[name] = counts.get(name, 0) + change


def _marks(page: PageState) -> set[Table[bool]]:
    if not (page.failures or page.doubt):
        return set()
    return {table for table, applies in ((FAILING, page.failures), (DOUBTED, page.doubt)) if applies}
