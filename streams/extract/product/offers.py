"""Offers in markup, and the one price, range or list of variants that they amount to."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from urllib.parse import parse_qsl, unquote

from streams.extract import wording
from streams.extract.gtin import gtin_from
from streams.extract.layout import AMONG_OTHERS, Layout, Zone
from streams.extract.markup import Shown, Source, Thing
from streams.extract.markup.thing import term
from streams.extract.markup.vocabulary import AVAILABILITIES
from streams.extract.money import currency_code, machine_number, shown_number
from streams.extract.page import Page, address, attribute
from streams.extract.text import folded
from streams.extract.units import unit_price
from streams.extract.wordlists import listed
from streams.records import System, Tier, UnitPrice

MAX_OFFERS = 250
GTIN_PROPERTIES = ("gtin13", "gtin", "gtin14", "gtin12", "gtin8", "ean", "isbn")

_MAX_SPECIFICATIONS = 20
_OLD_PRICE_TYPES = listed("listprice strikethroughprice msrp srp regularprice")
_SIDE_SPECIFICATIONS = listed("deliverychargespecification paymentchargespecification")
_NOT_NEW = listed("usedcondition refurbishedcondition damagedcondition")
_IDLE_PARAMETERS = ("utm_", "page", "qty", "quantity", "currency", "lang")


@dataclass(kw_only=True)
class Offer:
    price: Decimal | None = None
    high_price: Decimal | None = None
    """Set where the offer stands for a range, of which `price` is the low end."""
    list_price: Decimal | None = None
    currency: str | None = None
    unit_price: UnitPrice | None = None
    availability: str | None = None
    tiers: list[Tier] = field(default_factory=list)
    min_quantity: int | None = None
    is_net: bool = False
    is_used: bool = False
    name: str | None = None
    sku: str | None = None
    gtin: str | None = None
    url: str | None = None
    keys: tuple[str, ...] = ()
    """Further values by which a URL or a form may name this variant."""
    variant: Thing | None = None


def availability_from(text: str) -> str | None:
    """For schema.org's names in any spelling, and for free text."""
    if name := AVAILABILITIES.get(folded(term(text))):
        return name
    words = text[:200].lower()
    return next((name for name, phrases in wording.AVAILABILITY.items() if phrases.search(words)), None)


def gtin_of(thing: Thing) -> str | None:
    return next(filter(None, map(gtin_from, thing.values(*GTIN_PROPERTIES))), None)


def has_invalid_gtin(product: Thing) -> bool:
    things = [product, product.thing("offers")]
    return not all(gtin_from(code) for thing in things for code in thing.values(*GTIN_PROPERTIES))


class OfferReader:
    def __init__(self, layout: Layout, mark: str | None, system: System | None) -> None:
        self._layout = layout
        self.page = layout.page
        self._mark = mark
        self.system = system

    def offers_of(self, product: Thing, *, as_variant: bool = False) -> list[Offer]:
        variants = [v for v in product.things("hasvariant", "model")[:MAX_OFFERS] if v.has("offers")]
        offers = [offer for v in variants for offer in self._own_offers(v, as_variant=True)[:5]]
        return offers[:MAX_OFFERS] or self._own_offers(product, as_variant=as_variant)

    def _own_offers(self, product: Thing, *, as_variant: bool) -> list[Offer]:
        things = product.things("offers", "offer", "offerdetails")[: 5 if as_variant else MAX_OFFERS]
        things = [thing for thing in things if not self._is_in_a_slider(thing)]
        if not things and product.role == "itemoffered" and product.holder:
            things = [product.holder]
        if not things and product.has("price", "lowprice", "haspricespecification"):
            things = [product]
        members = [
            member
            for thing in things[:5]
            for member in thing.things("offers")[: 5 if as_variant else MAX_OFFERS]
        ]
        offers = [self._offer(thing) for thing in members if thing.has("price", "pricespecification")]
        for offer in offers:
            offer.currency = offer.currency or self._currency(things[0])
            offer.availability = offer.availability or self._availability(things[0])
        offers = offers or [self._offer(thing) for thing in things]
        if as_variant:
            for offer in offers:
                offer.variant = product
                offer.name = product.text("name") or offer.name
                offer.sku = product.text("sku") or offer.sku
                offer.gtin = gtin_of(product) or offer.gtin
                offer.url = offer.url or self.page.resolve(product.value("url"))
        return offers

    def _is_in_a_slider(self, offer: Thing) -> bool:
        """Where the product's scope wraps the page, the offers of other products fall into it."""
        zone = self._layout.place_of(offer.element).zone
        return bool(zone & (AMONG_OTHERS | Zone.RECOMMENDED))

    def _offer(self, thing: Thing) -> Offer:
        item = thing.thing("itemoffered")
        offer = Offer(
            price=self._amount(thing, "price"),
            currency=self._currency(thing),
            availability=self._availability(thing),
            min_quantity=self._min_quantity(thing),
            is_used=term(thing.value("itemcondition")) in _NOT_NEW,
            name=thing.text("name") or item.text("name") or None,
            sku=thing.text("sku") or item.text("sku") or None,
            gtin=gtin_of(thing) or gtin_of(item),
            url=self.page.resolve(thing.value("url") or item.value("url")),
        )
        if offer.price is None:
            offer.price, offer.high_price = self._amount(thing, "lowprice"), self._amount(thing, "highprice")
        self._add_specifications(offer, list(_specifications(thing)))
        if offer.high_price and (offer.price is None or offer.high_price <= offer.price):
            offer.high_price = None
        return offer

    def _add_specifications(self, offer: Offer, specifications: list[Thing]) -> None:
        current: list[tuple[Thing, Decimal]] = []
        for specification in specifications:
            offer.currency = offer.currency or self._currency(specification)
            price = self._amount(specification, "price", "hascurrencyvalue")
            if price is None:
                low, high = self._amount(specification, "minprice"), self._amount(specification, "maxprice")
                if low and high and offer.price in {None, low}:
                    offer.price, offer.high_price = low, high
            elif term(specification.value("pricetype")) in _OLD_PRICE_TYPES:
                offer.list_price = price
            elif least := self._min_quantity(specification):
                offer.tiers.append(Tier(least, price))
            else:
                reference = specification.thing("referencequantity")
                offer.unit_price = offer.unit_price or self._unit_price(price, reference)
                current.append((specification, price))
        self._settle_price(offer, current)

    def _settle_price(self, offer: Offer, current: list[tuple[Thing, Decimal]]) -> None:
        # With a reference quantity the price is the pack's, as Google defines it, but JTL's is the unit's.
        whole = [(s, price) for s, price in current if not s.has("referencequantity")]
        if not whole and offer.price is None and self.system is not System.JTL:
            whole = current
        gross = [price for s, price in whole if s.value("valueaddedtaxincluded").lower() == "true"]
        net = [price for s, price in whole if s.value("valueaddedtaxincluded").lower() == "false"]
        prices = gross + [price for _, price in whole]
        if prices and (offer.price in {None, offer.list_price} or (gross and offer.price in net)):
            offer.price = prices[0]
        offer.is_net = offer.price in net and offer.price not in gross
        if offer.price is None:
            offer.price = min(offer.tiers, key=lambda tier: tier.min_quantity).price if offer.tiers else None

    def _unit_price(self, price: Decimal, reference: Thing) -> UnitPrice | None:
        quantity = self._amount(reference, "value")
        units = (unit_price(price, quantity, name) for name in reference.values("unitcode", "unittext"))
        found = next(filter(None, units), None)
        return None if found and found.unit == "piece" and quantity == 1 else found

    def _amount(self, thing: Thing, *names: str) -> Decimal | None:
        numbers = (
            shown_number(text, self._mark) if isinstance(text, Shown) else machine_number(text, self._mark)
            for text in thing.values(*names)
        )
        return next(filter(None, numbers), None)

    def _min_quantity(self, thing: Thing) -> int | None:
        least = self._amount(thing.thing("eligiblequantity"), "minvalue", "value")
        return int(least) if least else None

    def _currency(self, thing: Thing) -> str | None:
        return currency_code(thing.text("pricecurrency", "currency", "hascurrency"), self.page.country)

    def _availability(self, thing: Thing) -> str | None:
        availability = next(filter(None, map(availability_from, thing.values("availability"))), None)
        # Shopware's word for an article that cannot be ordered.
        is_shopware = self.system is System.SHOPWARE_5 or (
            self.system is System.SHOPWARE_6 and thing.source is Source.JSON_LD
        )
        return "OutOfStock" if is_shopware and availability == "LimitedAvailability" else availability


def _specifications(offer: Thing) -> Iterator[Thing]:
    for specification in offer.things("pricespecification", "haspricespecification")[:_MAX_SPECIFICATIONS]:
        is_conditional = specification.has("validformembertier", "billingduration", "pricecomponenttype")
        if not (is_conditional or specification.is_a(_SIDE_SPECIFICATIONS)):
            yield specification


def named_by_url(offers: list[Offer], page: Page) -> Offer | None:
    url = page.url or ""
    path, _, fragment = url.partition("#")
    path, _, query = path.partition("?")
    values = {
        value for name, value in parse_qsl(f"{query}&{fragment}") if not name.startswith(_IDLE_PARAMETERS)
    }
    values |= {unquote(fragment), unquote(path.rstrip("/").rpartition("/")[2])}
    have_addresses = all(offer.url for offer in offers)
    by_address = [offer for offer in offers if have_addresses and _same_address(offer.url or "", url)]
    return _only(by_address) or _only([offer for offer in offers if _is_named(offer, values)])


def named_by_form(offers: list[Offer], page: Page) -> Offer | None:
    values = {text for option in page.selected_options for text in option if len(text) > 2}
    values |= {
        attribute(field, "value")
        for field in page.elements["input"][:500]
        if "checked" in field.attrs or field.attrs.get("name") in {"id", "variation_id"}
    }
    return _only([offer for offer in offers if _is_named(offer, values)])


def _only(offers: list[Offer]) -> Offer | None:
    return offers[0] if len({(offer.sku, offer.price) for offer in offers}) == 1 else None


def _same_address(one: str, other: str) -> bool:
    return address(one) == address(other) and one.partition("#")[2] == other.partition("#")[2]


def _is_named(offer: Offer, values: set[str]) -> bool:
    query = (offer.url or "").partition("#")[0].partition("?")[2]
    keys = {
        *offer.keys,
        *(value for name, value in parse_qsl(query) if not name.startswith(_IDLE_PARAMETERS)),
    }
    return bool(keys and keys <= values) or any(
        key in values for key in (offer.sku, offer.gtin, offer.name) if key
    )
