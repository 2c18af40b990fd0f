"""The one product that the evidence adds up to, with the source of each field."""

from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any

from streams.extract.markup import Source
from streams.extract.money import currency_code
from streams.extract.product.claims import (
    Claim,
    meaningful,
)
from streams.extract.product.evidence import Evidence
from streams.extract.product.price_tags import PriceTag
from streams.extract.product.pricing import Pricing, correction, pricing_of
from streams.extract.text import overlap
from streams.records import Product


class _Fields:
    """Each field keeps the first value that it is offered, and that value's source."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self.sources: dict[str, str] = {}

    def offer(self, source: Source, **values: object) -> None:
        for name, value in values.items():
            if value and name not in self.values:
                self.values[name] = value
                self.sources[name] = source.value

    def seek(self, name: str, *finders: Callable[[], object]) -> None:
        """Looks in the page itself, but only to fill a hole."""
        for find in finders:
            if name not in self.values:
                self.offer(Source.HTML, **{name: find()})

    def drop(self, *names: str) -> None:
        for name in names:
            self.values.pop(name, None)
            self.sources.pop(name, None)


def product_from(evidence: Evidence) -> Product:
    """Field by field: JSON-LD, then Microdata, then OpenGraph, then the page and its scripts."""
    fields = _Fields()
    pricings = [
        pricing_of(claim, evidence.page, evidence.shown, evidence.system) for claim in evidence.claims
    ]
    tag = _add_price(fields, evidence, pricings)
    _add_shown_prices(fields, evidence, tag)
    for claim, pricing in zip(evidence.claims[:-1], pricings, strict=False):
        _add_claim(fields, claim, pricing)
    # OpenGraph is written for sharing: its title carries slogans and its text is cut short. Where it only
    # echoes the page, the page has the better words.
    opengraph = evidence.opengraph
    fields.seek("name", lambda: _if_echoed(evidence.layout.title, opengraph.name))
    fields.seek("description", lambda: _if_echoed(evidence.details.description(), opengraph.description))
    fields.seek("sku", lambda: evidence.details.after_label("sku"))
    _add_claim(fields, evidence.opengraph, pricings[-1])
    _add_shown_details(fields, evidence, tag)
    if not {"price", "price_range"} & fields.values.keys():
        fields.drop("currency")
    return Product(**fields.values, sources=fields.sources)


def _if_echoed(shown: str | None, shared: str | None) -> str | None:
    return shown if not shared or overlap(shown or "", shared) >= 0.5 else None


def _add_claim(fields: _Fields, claim: Claim, pricing: Pricing) -> None:
    offer = pricing.offer
    if offer.variant:
        fields.offer(
            claim.source,
            sku=meaningful(offer.sku),
            gtin=offer.gtin,
            mpn=meaningful(offer.variant.text("mpn")),
        )
    fields.offer(
        claim.source,
        name=claim.name,
        brand=claim.brand,
        sku=claim.sku or meaningful(offer.sku),
        gtin=claim.gtin or offer.gtin,
        mpn=claim.mpn,
        image=claim.image,
        description=claim.description,
        rating=claim.rating,
        availability=offer.availability,
        currency=offer.currency,
        variants=pricing.variants,
    )


def _script_pricing(evidence: Evidence) -> Pricing:
    return pricing_of(evidence.scripted, evidence.page, evidence.shown, evidence.system)


def _claimed_pricing(evidence: Evidence, pricings: list[Pricing]) -> Pricing | None:
    pricing = next((p for p in pricings if p.offer.price or p.price_range), None)
    if pricing is None:
        return None if evidence.shown.best else _script_pricing(evidence)
    if not pricing.offer.price:
        # What selects a variant in one syntax selects it for all. OpenGraph only names the cheapest.
        return next((p for p in pricings if p.offer.price and p.variants), pricing)
    # Markup may give only the range, and leave the variants to a script.
    is_bare_range = pricing.price_range and not (pricing.variants or pricing.tiers)
    return in_state if is_bare_range and (in_state := _script_pricing(evidence)).is_named_by_url else pricing


def _add_price(fields: _Fields, evidence: Evidence, pricings: list[Pricing]) -> PriceTag | None:
    """Returns the tag that shows the price, if there is one."""
    shown, pricing = evidence.shown, _claimed_pricing(evidence, pricings)
    if pricing is None:
        tag = shown.best
    elif price := pricing.offer.price:
        tag = correction(price, pricing.source, shown)
    else:
        tag = None
    if tag is not None:
        in_tiers = tag.value in {tier.price for tier in shown.tiers}
        fields.offer(Source.HTML, price=shown.tiers[0].price if in_tiers else tag.value)
        fields.offer(Source.HTML, price_range=None if in_tiers else shown.price_range(tag))
    elif pricing is not None:
        _add_pricing(fields, pricing, pricings)
        tags = shown.showing(pricing.offer.price) if pricing.offer.price else []
        tag = max((tag for tag in tags if tag in shown.candidates), key=shown.score, default=None)
    return tag


def _add_pricing(fields: _Fields, pricing: Pricing, others: list[Pricing]) -> None:
    price = pricing.offer.price
    if pricing.is_named_by_url:
        fields.offer(
            pricing.source, sku=meaningful(pricing.offer.sku), availability=pricing.offer.availability
        )
    fields.offer(
        pricing.source,
        price=price,
        currency=pricing.offer.currency,
        price_range=pricing.price_range,
        tiers=pricing.tiers,
    )
    for other in [pricing, *others]:
        old = other.offer.list_price
        if price and other.offer.price == price:
            fields.offer(
                other.source,
                list_price=old if old and old > price else None,
                unit_price=other.offer.unit_price,
            )


def _add_shown_prices(fields: _Fields, evidence: Evidence, tag: PriceTag | None) -> None:
    shown, price = evidence.shown, fields.values.get("price")
    if tag is not None:
        fields.seek("list_price", lambda: shown.list_price(tag))
        fields.seek("price_range", lambda: None if shown.tiers else shown.price_range(tag))
        if fields.sources["price"] == Source.HTML:
            fields.seek("currency", lambda: currency_code(tag.sign))
    if price in {tier.price for tier in shown.tiers}:
        fields.seek("tiers", lambda: shown.tiers)
    # A unit price on the page belongs to the price on the page.
    if price and (tag or shown.best is None) and (unit_price := shown.unit_price(tag)):
        claimed = fields.values.get("unit_price")
        # Systems disagree on what a reference quantity means, while the law says what the shown price means.
        if claimed and abs(claimed.price / unit_price.price - 1) > Decimal("0.02"):
            fields.drop("unit_price")
        fields.offer(Source.HTML, unit_price=unit_price)


def _add_shown_details(fields: _Fields, evidence: Evidence, tag: PriceTag | None) -> None:
    details, page = evidence.details, evidence.page
    fields.offer(Source.HTML, name=evidence.title)
    for name in ("gtin", "mpn", "brand"):
        fields.seek(name, partial(details.after_label, name))
    fields.seek("sku", details.named_sku)
    fields.seek("availability", lambda: details.availability(tag.run if tag else None))
    if tag is not None:
        fields.seek("currency", lambda: currency_code(tag.sign, page.country))
    has_range = "price_range" in fields.values and "variants" not in fields.values
    if has_range or not {"price", "sku", "availability"} <= fields.values.keys():
        _add_claim(fields, evidence.scripted, _script_pricing(evidence))
    fields.seek("sku", details.posted_sku, details.quoted_sku, partial(details.after_label, "code"))
    for claim in evidence.marked_up:
        fields.offer(claim.source, sku=claim.product_id)
    fields.seek("image", lambda: details.image(evidence.title))
    fields.seek("description", details.summary)
