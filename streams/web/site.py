"""What all requests share."""

import threading
import time
from collections.abc import Callable, Hashable
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from aiohttp import web
from msgspec import Struct

from streams.events import Offer, ShopChanged
from streams.records import Kind, Record
from streams.runtime.installation import Installation
from streams.search import finder
from streams.search.places import NearestStore, StoreMap, load_postcodes
from streams.search.query import Query
from streams.settings import Settings
from streams.views import findings, history
from streams.web.parameters import SearchParameters

Value = TypeVar("Value")

_SECONDS_TO_REMEMBER = 10
_MOST_HISTORIES = 12
_TILES = 12


class NotFoundError(Exception):
    """Its argument names a text that says what is missing."""


class Shops(NamedTuple):
    roots: dict[str, Record]
    stores: StoreMap

    def name(self, shop: str) -> str:
        return self.roots[shop].heading if shop in self.roots else shop


class Overview(NamedTuple):
    counts: finder.Facets
    samples: list[tuple[finder.Count, list[Record]]]
    """The largest categories, each with a few products to take a picture from."""


class OfferWithHistory(Struct, frozen=True):
    record: Record
    history: list[Offer]
    """Each price and availability from when it was first seen, oldest first."""


def last_seen(record: Record) -> datetime | None:
    return record.last_seen_at or record.fetched_at


class Site:
    """Safe for threads. What is slow to work out and changes slowly is remembered for some seconds."""

    def __init__(self, installation: Installation, settings: Settings) -> None:
        self.installation = installation
        self.index = installation.index
        self.settings = settings
        self._postcodes = load_postcodes(settings)
        self._remembered: dict[Hashable, tuple[float, Any]] = {}
        self._remembering = threading.Lock()

    def shops(self) -> Shops:
        def read() -> Shops:
            roots = finder.shop_records(self.index)
            return Shops(roots, StoreMap(roots, self._postcodes))

        return self._remember("shops", read)

    def overview(self) -> Overview:
        def sample(category: str) -> list[Record]:
            query = Query(kinds=(Kind.PRODUCT,), categories=(category,), limit=3)
            return [record for (record,) in finder.search(self.index, query).groups]

        def read() -> Overview:
            counts = finder.facets(self.index, Query(kinds=(Kind.PRODUCT,)))
            return Overview(counts, [(entry, sample(entry.value)) for entry in counts.category[:_TILES]])

        return self._remember("overview", read)

    def shop_config(self, shop: str) -> ShopChanged:
        config = self._remember("configs", self.installation.shops).get(shop)
        if config is None or config.removed:
            raise NotFoundError("owners.unknown_shop")
        return config

    def flaws(self, shop: str) -> list[findings.Flaw]:
        return self._remember(("flaws", shop), lambda: findings.flaws(self.installation.store, shop))

    def query(self, asked: SearchParameters) -> tuple[Query, dict[str, NearestStore]]:
        if not asked.near:
            return asked.query(nearby_shops=None), {}
        nearby = self.shops().stores.near(asked.near, asked.radius)
        return asked.query(nearby_shops=tuple(nearby)), nearby

    def offers(self, url: str) -> list[OfferWithHistory]:
        """Of the product at this URL, cheapest first. Beyond the first dozen they come without history."""
        record = self.index.get(url)
        if record is None or record.product is None:
            raise NotFoundError("unknown_product")
        store = self.installation.store
        return [
            OfferWithHistory(
                offer,
                history.offers(store, offer.shop or "", offer.url or "") if place < _MOST_HISTORIES else [],
            )
            for place, offer in enumerate(finder.offers(self.index, record))
        ]

    def _remember(self, key: Hashable, work_out: Callable[[], Value]) -> Value:
        now = time.monotonic()
        with self._remembering:
            self._remembered = {known: entry for known, entry in self._remembered.items() if entry[0] > now}
            entry = self._remembered.get(key)
        value: Value = entry[1] if entry else work_out()
        if not entry:
            with self._remembering:
                self._remembered[key] = (time.monotonic() + _SECONDS_TO_REMEMBER, value)
        return value


SITE = web.AppKey("site", Site)
