"""Notices when a product's price or availability really changes."""

from collections.abc import Sequence

from msgspec import Struct

from streams.events import Event, Offer, OfferChanged, PageExtracted, Version
from streams.state import State, Table


class Baseline(Struct, frozen=True):
    offer: Offer
    version: Version


BASELINES = Table("baselines", Baseline)
OFFERS = Table("offers", Offer)
"""Each distinct offer of a URL, keyed by when it was first seen."""


def handle(events: Sequence[PageExtracted], state: State) -> list[Event]:
    return [change for event in events if (change := _observe(event, state))]


def _observe(event: PageExtracted, state: State) -> OfferChanged | None:
    product, observed_at = event.record.product, event.record.fetched_at
    known = state.get(BASELINES, event.url)
    if product is None or observed_at is None or (known and known.version >= event.version):
        return None
    old = known.offer if known else None
    # What could not be read this time is unknown, not changed.
    new = Offer(
        price=product.price if product.price is not None or old is None else old.price,
        currency=product.currency or (old.currency if old else None),
        availability=product.availability or (old.availability if old else None),
        observed_at=observed_at,
    )
    if new.price is None and new.availability is None:
        return None
    state.put(BASELINES, event.url, "", Baseline(new, event.version))
    if old is None or (old.price, old.currency, old.availability) != (
        new.price,
        new.currency,
        new.availability,
    ):
        state.put(OFFERS, event.url, f"{event.version.observed_ms:015}", new)
    # Another extractor may read the same page differently, which is no change in the shop.
    if known and known.version.generation == event.version.generation and _differ(known.offer, new):
        return OfferChanged(shop=event.shop, epoch=event.epoch, url=event.url, old=known.offer, new=new)
    return None


def _differ(old: Offer, new: Offer) -> bool:
    pairs = ((old.price, new.price), (old.currency, new.currency), (old.availability, new.availability))
    return any(before is not None and before != after for before, after in pairs)
