"""One price out of what the markup claims and the page shows."""

from dataclasses import dataclass, field, replace
from decimal import Decimal

from msgspec import structs

from streams.extract.layout import Zone
from streams.extract.markup import Source
from streams.extract.page import Page
from streams.extract.product.claims import Claim
from streams.extract.product.offers import Offer, named_by_form, named_by_url
from streams.extract.product.price_tags import PriceTag
from streams.extract.product.shown_price import ShownPrices, adds_vat
from streams.records import PriceRange, System, Tier, Variant

SOLD_OUT = {"OutOfStock", "SoldOut", "Discontinued"}


@dataclass(kw_only=True)
class Pricing:
    source: Source
    offer: Offer = field(default_factory=Offer)
    """The offer that the page is about, or what its variants have in common."""
    price_range: PriceRange | None = None
    tiers: tuple[Tier, ...] = ()
    variants: tuple[Variant, ...] = ()
    is_named_by_url: bool = False


def pricing_of(claim: Claim, page: Page, shown: ShownPrices, system: System | None) -> Pricing:
    offers = _comparable(claim.offers)
    if not offers:
        return Pricing(source=claim.source)
    if tiered := _as_tiers(offers, shown, system):
        return replace(tiered, source=claim.source)
    if len(offers) == 1:
        offer = offers[0]
        price_range = PriceRange(offer.price, offer.high_price) if offer.price and offer.high_price else None
        return Pricing(source=claim.source, offer=offer, price_range=price_range, tiers=_tiers_of(offer))
    prices = sorted({price for offer in offers for price in (offer.price, offer.high_price) if price})
    variants = dict.fromkeys(
        Variant(name=o.name, sku=o.sku, gtin=o.gtin, price=o.price, availability=o.availability, url=o.url)
        for o in offers
    )
    named = named_by_url(offers, page)
    return Pricing(
        source=claim.source,
        is_named_by_url=named is not None,
        offer=named or _selected_offer(offers, page, shown),
        price_range=PriceRange(prices[0], prices[-1]) if len(prices) > 1 else None,
        variants=tuple(variants) if len(variants) > 1 else (),
    )


def _comparable(offers: list[Offer]) -> list[Offer]:
    """Priced before unpriced, new before used, gross before net, and all in one currency."""
    offers = [offer for offer in offers if offer.price] or offers
    offers = [offer for offer in offers if not offer.is_used] or offers
    offers = [offer for offer in offers if not offer.is_net] or offers
    return [
        offer for offer in offers if offer.currency in {None, offers[0].currency} or not offers[0].currency
    ]


def _tiers_of(offer: Offer) -> tuple[Tier, ...]:
    rows = {1: offer.price} if offer.price and offer.price not in {tier.price for tier in offer.tiers} else {}
    rows |= {tier.min_quantity: tier.price for tier in offer.tiers}
    return tuple(Tier(*row) for row in sorted(rows.items())) if len(rows) > 1 else ()


def _as_tiers(offers: list[Offer], shown: ShownPrices, system: System | None) -> Pricing | None:
    """Where several prices are quantity tiers, the price is what the smallest order costs."""
    prices = {price for offer in offers for price in (offer.price, offer.high_price) if price}
    if len(prices) < 2 or len({offer.sku or offer.variant for offer in offers}) > 1:
        return None
    stated = {offer.min_quantity or 1: offer.price for offer in offers if offer.price}
    tiers = tuple(Tier(*row) for row in sorted(stated.items())) if len(stated) > 1 else ()
    if not tiers and prices <= {tier.price for tier in shown.tiers}:
        tiers = shown.tiers
    if not tiers and system not in {System.SHOPWARE_5, System.SHOPWARE_6}:
        return None
    return Pricing(
        source=Source.HTML,
        offer=replace(offers[0], price=tiers[0].price if tiers else max(prices), high_price=None),
        price_range=PriceRange(min(prices), max(prices)),
        tiers=tiers,
    )


def _selected_offer(offers: list[Offer], page: Page, shown: ShownPrices) -> Offer:
    """A page that shows the price of just one variant has selected it, and a "from" price is its own word."""
    best, prices = shown.best, {offer.price for offer in offers}
    in_form = named_by_form(offers, page)
    if best is None or best.value not in prices or (in_form and in_form.price == best.value):
        return in_form or _common(offers)
    if shown.price_range(best):
        return replace(_common(offers), price=best.value)
    visible = (tag for tag in shown.beside(best) if tag in shown.candidates and not tag.unit_price)
    # Prices of several variants in like elements are a table to choose from.
    is_table = any(
        tag.value in prices - {best.value} and tag.place == structs.replace(best.place, line=tag.place.line)
        for tag in visible
    )
    return _common(offers if is_table else [offer for offer in offers if offer.price == best.value])


def _common(offers: list[Offer]) -> Offer:
    """What all offers agree on. The product can be had if any of them can."""
    first = offers[0]
    agreed = {
        name: getattr(first, name)
        for name in ("price", "list_price", "currency", "unit_price", "sku", "gtin", "variant")
        if all(getattr(offer, name) == getattr(first, name) for offer in offers)
    }
    known = [offer.availability for offer in offers if offer.availability]
    best = min(known, key=lambda name: (name in SOLD_OUT, name != "InStock"), default=None)
    return Offer(availability=best, **agreed)


def correction(price: Decimal, source: Source, shown: ShownPrices) -> PriceTag | None:
    """The shown price, where the page proves that the claimed one is not what a customer pays."""
    tags = shown.showing(price)
    visible = [tag for tag in tags if Zone.HIDDEN not in tag.place.zone]
    for tag in visible[:1]:
        is_outdated = all(shown.sale_of(other) or other.is_old for other in visible)
        if better := (shown.sale_of(tag) if is_outdated else None) or shown.gross_of(tag):
            return shown.gross_of(better) or better
    best = shown.best
    if best is None or best.value == price:
        return None
    if not tags and (best.value == price * 1000 or best.value * 100 == price):
        return best
    if visible or not shown.is_sure:
        return None
    # OpenGraph often holds the net price, that of the cheapest variant, or that from before a sale.
    has_excuse = adds_vat(price, best.value) or shown.list_price(best) or best.layout.page.offers_a_choice
    is_stale = source is Source.OPENGRAPH and has_excuse
    return best if is_stale or shown.is_gross_of(best, price) else None
