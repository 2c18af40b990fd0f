"""Notices when a product really changes its price or availability, appears or goes."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from streams.events import Event, ListingChanged, Offer, OfferChanged, PageExtracted, PageGone, Version
from streams.state import State, Table

NO_LONGER_A_PRODUCT = "no-longer-a-product"


class Baseline(Struct, frozen=True, kw_only=True, omit_defaults=True):
    version: Version
    offer: Offer | None = None
    """The current one, with the time when it was first seen. It outlasts a removal."""
    is_listed: bool = False
    name: str | None = None
    extractor: str = ""


BASELINES = Table("baselines", Baseline)
OFFERS = Table("offers", Offer)
"""Each distinct offer of a URL, keyed by when it was first seen."""
TABLES: tuple[Table[Any], ...] = (BASELINES, OFFERS)


def handle(events: Sequence[PageExtracted | PageGone], state: State) -> list[Event]:
    outbox: list[Event] = []
    for event in events:
        known = state.get(BASELINES, event.url)
        if known is None or event.version > known.version:
            known = known or Baseline(version=event.version)
            outbox += (
                _on_gone(event, known, state)
                if isinstance(event, PageGone)
                else _on_record(event, known, state)
            )
    return outbox


def _on_gone(event: PageGone, known: Baseline, state: State) -> Iterator[Event]:
    state.put(BASELINES, event.url, "", replace(known, version=event.version, is_listed=False))
    if known.is_listed:
        yield _listing(event, known, gone=event.reason)


def _on_record(event: PageExtracted, known: Baseline, state: State) -> Iterator[Event]:
    product, old = event.record.product, known.offer
    # Reading a page again, or with other code, may give another answer. That is no change in the shop.
    is_correction = event.replayed or known.extractor not in {"", event.extractor}
    if product is None:
        if known.is_listed:
            state.put(BASELINES, event.url, "", replace(known, version=event.version, is_listed=False))
        if known.is_listed and not is_correction:
            yield _listing(event, known, gone=NO_LONGER_A_PRODUCT)
        return
    # What could not be read this time is unknown, not changed.
    kept = old if old and not event.replayed else Offer(observed_at=event.version.observed_at)
    offer = Offer(
        price=kept.price if product.price is None else product.price,
        currency=product.currency or kept.currency,
        availability=product.availability or kept.availability,
        observed_at=old.observed_at if old else event.version.observed_at,
    )
    if old and not is_correction and _contradicts(old, offer):
        offer = replace(offer, observed_at=event.version.observed_at)
        yield OfferChanged(
            shop=event.shop, epoch=event.epoch, url=event.url, name=product.name, old=old, new=offer
        )
    if offer != old:
        state.put(OFFERS, event.url, offer.observed_at.isoformat(timespec="milliseconds"), offer)
    now_known = Baseline(
        version=event.version, offer=offer, is_listed=True, name=product.name, extractor=event.extractor
    )
    state.put(BASELINES, event.url, "", now_known)
    if not known.is_listed and not event.replayed:
        yield _listing(event, now_known, gone=None)


def _contradicts(old: Offer, new: Offer) -> bool:
    pairs = ((old.price, new.price), (old.currency, new.currency), (old.availability, new.availability))
    return any(before is not None and before != after for before, after in pairs)


def _listing(event: PageExtracted | PageGone, known: Baseline, gone: str | None) -> ListingChanged:
    return ListingChanged(
        shop=event.shop,
        epoch=event.epoch,
        url=event.url,
        name=known.name,
        observed_at=event.version.observed_at,
        offer=known.offer,
        gone=gone,
    )
