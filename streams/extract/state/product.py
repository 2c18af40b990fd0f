"""Reads the page's own product from its state and tracking data."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import islice

from propcache.api import cached_property

from streams.extract.markup import Source
from streams.extract.page.parsed import address, attribute
from streams.extract.page.text import MAX_DESCRIPTION, tidy
from streams.extract.product.claims import Claim
from streams.extract.product.offers import MAX_OFFERS, Offer, condition_from
from streams.extract.product.stock import availability_from
from streams.extract.state import prices
from streams.extract.state.embeddings import PageState
from streams.extract.state.identity import BRAND, NAME, SKU, Own, own_objects
from streams.extract.state.objects import Data, Node, fields_of, members_of, nodes_in, text_at, value_at
from streams.extract.state.prices import Amount, amount_in, currency_in
from streams.records import Attribute, System
from streams.values.gtin import gtin_from
from streams.values.wordlists import CachedPattern

_GTIN = ("gtin", "gtin13", "ean", "barcode", "upc")
_IMAGE = ("image", "imageurl", "featuredimage", "featuredasset", "cover.media", "images", "thumbnail")
_VARIANTS = ("mastervariant", "variants", "variations", "skus", "offers")
_STOCK = (
    *("available", "instock", "isinstock", "availableforsale", "isavailable", "lieferbar", "availability"),
    *("stockstatus", "stocklevel", "stock.stocklevelstatus", "stock.status", "stock.available"),
    *("stock.instock", "availability.isonstock", "quantityavailable", "availablestock", "stock"),
)
_END_OF_SALE = ("specialtodate", "dateonsaleto", "saleenddate", "saleend", "saleendsat")
_OPTIONS = ("selectedoptions", "options", "attributes")
_PROPERTIES = ("attributes", "properties", "specifications", "specs", "features")
_MARKS_A_PRODUCT = CachedPattern(r"(?i)pri[cs]|preis|sku|varia[nt]|offer|(?:product|article)_?number")


@dataclass(kw_only=True)
class StateClaim(Claim):
    has_the_address: bool = False
    """Whether the product bears the page's URL, slug or id, and not only its heading."""


def is_product(node: Node) -> bool:
    return _MARKS_A_PRODUCT.search(" ".join(node.data)[:2000]) is not None


class StateReader:
    def __init__(
        self,
        state: PageState,
        title: str,
        system: System | None,
        currency: str | None,
        shown: Collection[Decimal],
    ) -> None:
        """`shown` are the prices on the page. Of several currencies, `currency` is read."""
        self._page = page = state.page
        self._title, self._system, self._currency, self._shown = title, system, currency, shown
        is_shell = not page.elements["h1"]
        self.values = state.mentioning(title, address(page.url or "").rpartition("/")[2] * is_shell)

    def claim(self) -> StateClaim:
        claim = StateClaim(source=Source.HTML, offers=self._woocommerce_variations())
        found = own_objects(filter(is_product, nodes_in(self.values)), self._page, self._title)[:10]
        found = [own for own in found if own.name]
        offers = [self._offers(own) for own in found]
        priced = [(own, {o.price for o in each} - {None}) for own, each in zip(found, offers, strict=True)]
        if any(
            own.fit == found[0].fit and own.is_other_than(found[0]) and not amounts <= priced[0][1]
            for own, amounts in priced
        ):
            return claim
        for own, its_offers in zip(found, offers, strict=True):
            if own.is_other_than(found[0]):
                continue
            if not any(offer.price for offer in claim.offers):
                claim.offers = its_offers if any(o.price for o in its_offers) else claim.offers or its_offers
            fields = own.fields
            claim.has_the_address |= own.has_the_address
            claim.name = claim.name or own.name
            claim.sku = claim.sku or text_at(fields, SKU)
            claim.gtin = claim.gtin or gtin_from(text_at(fields, _GTIN) or "")
            claim.mpn = claim.mpn or text_at(fields, ("mpn", "manufacturernumber"))
            claim.brand = claim.brand or text_at(fields, BRAND)
            claim.image = claim.image or self._page.resolve(text_at(fields, _IMAGE, 2000))
            claim.description = claim.description or text_at(fields, ["description"], MAX_DESCRIPTION)
            claim.attributes = claim.attributes or _attributes(fields, _PROPERTIES)
        return claim

    def _offers(self, own: Own) -> list[Offer]:
        """Those of the variants or sellers, or else the product's own."""
        whole = self._offer(own.fields, own.fields)
        listed = (members_of(value) or [value] for value in map(own.fields.get, _VARIANTS) if value)
        members = filter(None, (fields_of(member) for members in listed for member in members))
        # Magento wraps each variant's product.
        unwrapped = (m if "sku" in m or "id" in m else fields_of(m.get("product")) | m for m in members)
        offers = [self._offer(member, own.fields) for member in islice(unwrapped, MAX_OFFERS)]
        if len(offers) == 1:
            offers[0].availability = offers[0].availability or whole.availability
        if priced := [offer.price for offer in offers if offer.price]:
            is_advertised = len(priced) > 1 and whole.price == min(priced)
            return offers + [replace(whole, is_aggregate=True)] * is_advertised
        return [whole] if whole.price or not any(offer.sku for offer in offers) else offers

    def _offer(self, fields: Data, product: Data, places: int | None = None) -> Offer:
        sale_end = text_at(fields, _END_OF_SALE) or ""
        if sale_end[4:5] == "-" and sale_end[:10] < self._page.date.isoformat():
            fields = fields | {"onsale": False}
        amount = amount_in(fields, prices.PRICE, self._currency)
        holders, way = (amount.holders, amount.keys) if amount else ((), ())

        def money(keys: tuple[str, ...]) -> Decimal | None:
            depths = reversed(range(len(holders)))
            others = (amount_in(holders[at], keys, self._currency, way[:at], holders[:at]) for at in depths)
            return self._settled(next(filter(None, others), None), places)

        price, highest = self._settled(amount, places), money(prices.HIGHEST)
        options = _attributes(fields, _OPTIONS) if fields is not product else ()
        identifier = text_at(fields, ("id", "variationid"))
        return Offer(
            price=price,
            high_price=highest if price and highest and highest > price else None,
            list_price=money(prices.OLD_PRICE),
            currency=currency_in([*reversed(holders), product], self._page.country),
            tax_included=False if amount and amount.is_net else None,
            availability=_availability(fields),
            condition=condition_from(text_at(fields, ["condition"]) or ""),
            seller=text_at(fields, ("seller", "sellername", "merchant")),
            name=text_at(fields, ("publictitle", *NAME)) or " / ".join(o.value for o in options[:3]) or None,
            sku=text_at(fields, SKU),
            gtin=gtin_from(text_at(fields, _GTIN) or ""),
            keys=(identifier.rpartition("/")[2],) if identifier else (),
            attributes=options,
        )

    def _settled(self, amount: Amount | None, places: int | None) -> Decimal | None:
        """A whole number may count cents or euros. Without a sign of which, it is no price."""
        if amount is None or amount.is_certain:
            return amount and amount.number
        places = self._decimal_places if places is None else places
        return None if places is None else amount.number.scaleb(-places)

    @cached_property
    def _decimal_places(self) -> int | None:
        if self._system is System.SHOPIFY:
            return 2
        products = islice(filter(is_product, nodes_in(self.values, with_others=True)), MAX_OFFERS)
        amounts = (amount_in(fields_of(node.data), prices.PRICE, self._currency) for node in products)
        return prices.decimal_places(list(filter(None, amounts)), self._shown)

    def _woocommerce_variations(self) -> list[Offer]:
        forms = (attribute(form, "data-product_variations") for form in self._page.elements["form"])
        offers = []
        with suppress(ValueError, ArithmeticError, RecursionError):
            variations = json.loads(next(filter(None, forms), "[]"), parse_float=Decimal)
            for fields in map(fields_of, members_of(variations)[:MAX_OFFERS]):
                offer = self._offer(fields, {}, places=0)
                offers.append(replace(offer, keys=tuple(option.value for option in offer.attributes)))
        return offers


def _availability(fields: Data) -> str | None:
    if any(fields.get(key) is True for key in ("soldout", "issoldout", "outofstock", "isoutofstock")):
        return "OutOfStock"
    for value in (value_at(fields, key) for key in _STOCK):
        if isinstance(value, str) and (availability := availability_from(value)):
            return availability
        # Many shops take orders for what they have none of.
        if isinstance(value, bool) or (isinstance(value, int) and value > 0):
            return "InStock" if value else "OutOfStock"
    return None


def _attributes(fields: Data, keys: tuple[str, ...]) -> tuple[Attribute, ...]:
    pairs = (pair for key in keys for pair in islice(_pairs(fields.get(key)), 100))
    return tuple(Attribute(name, value) for name, value in pairs if name and value)


def _pairs(value: object) -> Iterator[tuple[str | None, str | None]]:
    """From a list of names and values, or from an object whose keys are the names."""
    for fields in map(fields_of, members_of(value)):
        if "group" in fields and "value" not in fields:
            yield text_at(fields, ["group"]), text_at(fields, NAME)
        elif "code" in fields and "label" in fields and "value" not in fields:
            yield text_at(fields, ["code"]), text_at(fields, ["label"])
        else:
            yield text_at(fields, ("label", "name", "key", "attribute")), text_at(fields, ("value", "values"))
    for name, each in value.items() if isinstance(value, dict) else ():
        if isinstance(each, str | int) and not name.startswith("__"):
            yield (
                tidy(name).removeprefix("attribute_").removeprefix("pa_"),
                text_at({"value": each}, ["value"]),
            )
