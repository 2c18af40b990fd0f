"""Whether a change of a watched offer makes one of the watch's conditions true."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from streams.events import (
    AlertRaised,
    AlertReason,
    Detail,
    DetailChanged,
    FeedChange,
    GoneReason,
    ListingChanged,
    Offer,
    OfferChanged,
    WatchKind,
    WatchSaved,
)
from streams.records import SOLD_OUT, Variant

_GONE_FROM_THE_SHOP = {GoneReason.NOT_FOUND, GoneReason.SOFT_404}
_PRICE_DETAILS = {Detail.PRICE_WITHDRAWN, Detail.PRICE_RESTORED}

LastAlerts = Mapping[AlertReason, AlertRaised]
"""The latest alert for each reason, of one watch on one offer."""


class WatchedOffer(NamedTuple):
    shop: str
    url: str
    offer_id: str | None = None
    variant: Variant | None = None
    """Set if only this one of the offer's variants is watched."""
    own_price: Decimal | None = None
    """The user's price, for a watch on a catalogue."""
    currency: str | None = None
    """The one that the watch's amounts are in, unless the watch names it. None accepts any."""
    is_net: bool = False


class _Step(NamedTuple):
    """A change as price and availability before and after. None stands for no offer, or for no price."""

    old: Offer | None
    new: Offer | None
    is_news: bool = True
    """Whether it counts as "any change"."""
    is_comparable: bool = True
    """False for a variant of an offer that is watched as a whole."""

    @property
    def keeps_the_price(self) -> bool:
        return self.old is not None and self.new is not None and self.old.price == self.new.price


def alert_for(
    watch: WatchSaved,
    offer: WatchedOffer,
    change: FeedChange,
    last: LastAlerts,
    prices: Sequence[Offer],
    now: datetime,
) -> AlertRaised | None:
    """At most one for a change. `prices` is the offer's history, oldest first."""
    step = _step(watch, offer, change)
    if step is None or change.observed_at < watch.added_at:
        return None
    reason, limit = next(_reasons(watch, offer, step, last, prices), (None, None))
    if reason is None or _is_repeat(watch, step, last.get(reason), change.observed_at):
        return None
    old, new, variant = step.old, step.new, change.variant if isinstance(change, DetailChanged) else None
    identity = f"{watch.key} {type(change).__name__} {change.url} {variant} {change.observed_at.isoformat()}"
    return AlertRaised(
        key=hashlib.blake2b(identity.encode(), digest_size=8).hexdigest(),
        watch=watch.key,
        reason=reason,
        limit=limit,
        shop=change.shop,
        url=change.url,
        offer_id=change.offer_id or change.url,
        name=change.name or change.url,
        variant=variant,
        old_price=old.price if old else None,
        new_price=new.price if new else None,
        old_currency=old.currency if old else None,
        currency=new.currency if new else None,
        is_net=offer.is_net,
        old_availability=old.availability if old else None,
        availability=new.availability if new else None,
        observed_at=change.observed_at,
        raised_at=now,
    )


def _step(watch: WatchSaved, offer: WatchedOffer, change: FeedChange) -> _Step | None:
    variant = offer.variant
    if isinstance(change, OfferChanged):
        # A variant has entries of its own, for what it has a value of its own.
        return None if variant and variant.price is not None else _Step(change.old, change.new)
    if isinstance(change, ListingChanged):
        return _listing_step(watch, variant, change)
    if change.detail in _PRICE_DETAILS:
        return None if variant else _Step(change.old, change.new)
    if change.variant is None:
        return None
    if variant is None:
        return _Step(change.old, change.new, is_comparable=False)
    is_the_one = change.variant in {variant.name, variant.sku, variant.gtin, variant.url}
    return _Step(change.old, change.new) if is_the_one else None


def _listing_step(watch: WatchSaved, variant: Variant | None, change: ListingChanged) -> _Step | None:
    shown = change.offer
    if change.gone:
        return _Step(shown, None) if change.gone in _GONE_FROM_THE_SHOP else None
    if shown and variant and variant.price is not None:
        shown = Offer(
            price=variant.price,
            currency=shown.currency,
            availability=variant.availability or shown.availability,
            observed_at=shown.observed_at,
        )
    # The first visit to a page that the user has named finds nothing that is new to the user.
    is_first_visit = shown is not None and shown.observed_at >= change.observed_at
    is_named = watch.kind is WatchKind.PAGE or watch.subject == change.url
    return _Step(None, shown, is_news=not (is_named and is_first_visit))


def _reasons(
    watch: WatchSaved, offer: WatchedOffer, step: _Step, last: LastAlerts, prices: Sequence[Offer]
) -> Iterator[tuple[AlertReason, Decimal | None]]:
    """The conditions that this step makes true, the most telling first, each with the price to beat."""
    wanted, old, new = watch.conditions, step.old, step.new
    currency = wanted.currency or offer.currency
    if step.is_comparable and new:
        for reason, limit in ((AlertReason.UNDERCUT, offer.own_price), (AlertReason.BELOW, wanted.below)):
            if limit and is_below(new, limit, currency) and not is_below(old, limit, currency):
                yield reason, limit
        if wanted.drop and old:
            since = last[AlertReason.DROP].observed_at if AlertReason.DROP in last else watch.added_at
            peak = _highest_price([*prices, old], since, new)
            price = _buyable_price(new)
            if price and price <= peak * (1 - wanted.drop / 100):
                yield AlertReason.DROP, peak
        was_sold_out = old is not None and old.availability in SOLD_OUT
        if wanted.back_in_stock and was_sold_out and new.availability not in {None, *SOLD_OUT}:
            yield AlertReason.BACK_IN_STOCK, None
    if wanted.any_change and step.is_news:
        yield AlertReason.STOCK_CHANGED if step.keeps_the_price else AlertReason.CHANGED, None


def is_below(offer: Offer | None, limit: Decimal, currency: str | None) -> bool:
    """Whether it can be bought for less."""
    price = _buyable_price(offer) if offer and currency in {None, offer.currency} else None
    return price is not None and price < limit


def _buyable_price(offer: Offer) -> Decimal | None:
    return None if offer.availability in SOLD_OUT else offer.price or None


def _highest_price(prices: Sequence[Offer], since: datetime, new: Offer) -> Decimal:
    """Among the one that held at that time, and those from then until the new one."""
    earlier = [price for price in prices if price.observed_at < new.observed_at] or prices[-1:]
    first = max((price.observed_at for price in earlier if price.observed_at <= since), default=since)
    held = (price for price in earlier if price.observed_at >= first and price.currency == new.currency)
    return max((price.price for price in held if price.price), default=Decimal(0))


def _is_repeat(watch: WatchSaved, step: _Step, last: AlertRaised | None, at: datetime) -> bool:
    if last is None:
        return False
    if step.old is None and last.limit:
        # The offer or its price was away for a while, and the user knows this price already.
        return step.new is not None and step.new.price == last.new_price
    is_about_stock = step.keeps_the_price or last.reason is AlertReason.BACK_IN_STOCK
    return is_about_stock and at - last.observed_at < timedelta(hours=watch.quiet_hours)
