"""What the index holds about a record, besides the record itself."""

import re
import zlib
from bisect import bisect_right
from collections.abc import Iterable
from decimal import Decimal
from enum import StrEnum
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple
from urllib.parse import urlsplit

from streams.events import Offer
from streams.records import Kind, Product, Record, UnitPrice
from streams.search.clauses import Field, Number
from streams.search.compounds import is_listed, parts, split_points
from streams.search.words import STOP_WORDS, fold, stem, stem_set, word_set, words

INDEX_FORMAT = 2
"""Goes up when fields or terms change. An older index is then built again from the records that it holds."""

PRICE_BANDS = (0, 10, 25, 50, 100, 250, 500, 1000)
MAX_CENTS = 10**13

_MAX_NAME_LENGTH = 500
_MAX_TEXT_LENGTH = 3000
_MAX_LABEL_LENGTH = 120
_TIE_BITS = 16

_HYPHENATED = re.compile(r"\b\w++(?:[-‐‑]\w++)++")
_AFTER_SUBJECT = re.compile(
    r"(?<=\S)\W+(?:für|fuer|f\.|passend|kompatibel|mit|inkl|inklusive|ohne|for|fits|compatible|with|incl)(?!\w)",
    re.IGNORECASE,
)
_FEATURES = re.compile(r", |[|(+]")
_LIST = re.compile(r"[&,/+]| und | and ")
_ACCESSORY_HEADS = stem_set("""
    abdeckung adapter aufsatz bezug dichtung displayschutz entkalker etui filter folie halter halterung huelle
    kabel ladegeraet netzteil panzerglas pflegeset reinigungstabletten schutzglas senkel staender tasche
    zubehoer
""")
# Whole words only: a suitcase is no case.
_ACCESSORY_WORDS = stem_set("accessory cable case charger cover holder mount protector reiniger sleeve strap")
_NO_CATEGORIES = word_set("""
    home homepage start startseite hauptseite shop store katalog catalog produkte products alleprodukte
    allproducts allekategorien allcategories
""")


class Stock(StrEnum):
    IN_STOCK = "in-stock"
    ON_ORDER = "on-order"
    SOLD_OUT = "sold-out"
    UNKNOWN = "unknown"


_STOCK = (
    dict.fromkeys(("InStock", "InStoreOnly", "OnlineOnly", "LimitedAvailability"), Stock.IN_STOCK)
    | dict.fromkeys(("PreOrder", "PreSale", "BackOrder", "MadeToOrder"), Stock.ON_ORDER)
    | dict.fromkeys(("OutOfStock", "SoldOut", "Discontinued", "Reserved"), Stock.SOLD_OUT)
)
_STOCK_WEIGHT = {Stock.IN_STOCK: 1.0, Stock.UNKNOWN: 0.97, Stock.ON_ORDER: 0.9, Stock.SOLD_OUT: 0.7}
_KIND_WEIGHT = {Kind.SHOP: 1.25, Kind.CATEGORY: 0.95, Kind.PAGE: 0.5}


class Document(NamedTuple):
    terms: dict[Field, list[str]]
    numbers: dict[Number, int]
    weight: float
    """A match's score is multiplied by the logarithm of 2 + this, which both back ends can do natively."""


def stock_of(offer: Product | Offer) -> Stock:
    return _STOCK.get(offer.availability or "", Stock.UNKNOWN)


def lowest_price(product: Product) -> Decimal | None:
    """What filters and sorting go by. A product whose variants differ in price has only a range."""
    return product.price_range.low if product.price is None and product.price_range else product.price


def code_key(code: str) -> str:
    """A GTIN is the same with any number of leading zeros, and a SKU with any punctuation."""
    return fold(code).lstrip("0")[:_MAX_LABEL_LENGTH]


def label_key(label: str) -> str:
    return fold(label[:_MAX_LABEL_LENGTH]) or label[:_MAX_LABEL_LENGTH]


def cents(price: Decimal) -> int:
    return int(min(max(price, Decimal(0)), Decimal(MAX_CENTS // 100)) * 100)


def categories_of(record: Record) -> list[str]:
    """The breadcrumbs between the home page and the page itself."""
    return [
        crumb.name
        for crumb in record.breadcrumbs
        if label_key(crumb.name) not in _NO_CATEGORIES
        and crumb.name != record.heading
        and not (crumb.url and (crumb.url == record.url or urlsplit(crumb.url)[2:4] == ("/", "")))
    ]


def document_of(record: Record) -> Document:
    product = record.product or Product()
    categories = [name[:_MAX_LABEL_LENGTH] for name in categories_of(record)]
    terms = _word_terms(record, product, categories)
    terms[Field.KIND] = [record.kind.value]
    terms[Field.SHOP] = [record.shop or ""]
    # One spelling a key, so that a page counts once.
    spellings = {label_key(name): name for name in categories}
    terms[Field.CATEGORY_KEY], terms[Field.CATEGORY] = list(spellings), list(spellings.values())
    if record.product:
        terms |= _product_terms(product)
    # Pages that are otherwise equal have the same order in every index.
    tie = zlib.crc32((record.url or "").encode()) % 2**_TIE_BITS
    return Document(
        {field: found for field, values in terms.items() if (found := sorted(set(values) - {""}))},
        _numbers(product, tie),
        2 ** (4 * _importance(record, tie)) - 2,
    )


def _word_terms(record: Record, product: Product, categories: list[str]) -> dict[Field, list[str]]:
    titles = {title[:_MAX_NAME_LENGTH] for title in (record.heading, product.name, *record.keywords) if title}
    name = [word for title in titles for word in _words_and_pairs(title)]
    brand = words((product.brand or "")[:_MAX_LABEL_LENGTH])
    path = [word for category in categories for word in _words_and_pairs(category)]
    subject, category_words = (
        _subject_and_category(titles, categories[-1] if categories else "") if record.product else (name, [])
    )
    return {
        Field.SUBJECT: [stem(word) for word in subject],
        Field.SUBJECT_HEAD: [head for word in subject for head in parts(word).heads],
        Field.BRAND_WORD: [*map(stem, brand), stem("".join(brand))],
        Field.OWN_CATEGORY: _with_heads(category_words),
        Field.NAME: _with_heads(name),
        Field.MODIFIER: [modifier for word in name for modifier in parts(word).modifiers],
        Field.PATH: _with_heads(path) + [modifier for word in path for modifier in parts(word).modifiers],
        Field.TEXT: _with_heads(set(words(_other_text(record, product))) - STOP_WORDS),
        Field.SPELLING: name + brand,
    }


def _subject_and_category(titles: Iterable[str], category: str) -> tuple[list[str], list[str]]:
    """The words of a product's name, and of its category, that say what it is."""
    cores = [_AFTER_SUBJECT.split(title)[0] for title in titles]
    # What stands among "Töpfe & Pfannen" may be either.
    category_words = [] if _LIST.search(category) else _words_and_pairs(category)
    named = [word for core in cores for word in _words_and_pairs(_FEATURES.split(core)[0])]
    # An "iPhone 15 Hülle" is a Hülle, also where it stands among the phones.
    accessories = list(filter(_is_accessory, named))
    if accessories or stem("zubehoer") in _with_heads(category_words):
        category_words = list(filter(_is_accessory, category_words))
    return accessories or [word for core in cores for word in _without_modifiers(core)], category_words


def _without_modifiers(text: str) -> list[str]:
    """A "Kaffee-Maschine" is no more Kaffee than a "Kaffeemaschine" is."""
    runs = map(words, _HYPHENATED.findall(text))
    modifiers = {word for run in runs if run and is_listed(run[-1]) for word in run[:-1]}
    return [word for word in _words_and_pairs(text) if word not in modifiers]


def _words_and_pairs(text: str) -> list[str]:
    """A "T-Shirt" is also a "TShirt"."""
    pairs = (pair for joined in _HYPHENATED.findall(text) for pair in pairwise(words(joined)))
    return words(text) + ["".join(pair) for pair in pairs if "".join(pair).isalpha()]


def _with_heads(some_words: Iterable[str]) -> list[str]:
    return list(chain.from_iterable(map(_stem_and_heads, some_words)))


@lru_cache(maxsize=100_000)
def _stem_and_heads(word: str) -> tuple[str, ...]:
    return stem(word), *(stem(word[cut:]) for cut in split_points(word))


def _is_accessory(word: str) -> bool:
    return (
        word.startswith("ersatz")
        or stem(word) in _ACCESSORY_WORDS
        or not _ACCESSORY_HEADS.isdisjoint(_with_heads([word]))
    )


def _other_text(record: Record, product: Product) -> str:
    businesses = [business for business in (record.business, *record.stores) if business]
    pieces = [
        (product.description or "")[:_MAX_TEXT_LENGTH],
        *(product.sku, product.mpn, product.gtin),
        *(variant.name for variant in product.variants),
        *(piece for business in businesses for piece in (business.name, business.postal_code, business.city)),
        record.shop if record.kind is Kind.SHOP else None,
    ]
    return " ".join(filter(None, pieces))[: 2 * _MAX_TEXT_LENGTH]


def _product_terms(product: Product) -> dict[Field, list[str]]:
    codes = [product.gtin, product.sku, product.mpn]
    codes += [code for variant in product.variants for code in (variant.gtin, variant.sku)]
    brand = (product.brand or "")[:_MAX_LABEL_LENGTH]
    terms = {
        Field.CODE: [code_key(code) for code in codes if code],
        Field.GTIN: [code_key(product.gtin or "")],
        Field.BRAND: [brand],
        Field.BRAND_KEY: [label_key(brand)],
        Field.AVAILABILITY: [stock_of(product).value],
    }
    if (price := lowest_price(product)) is not None:
        terms[Field.PRICE_BAND] = [str(PRICE_BANDS[bisect_right(PRICE_BANDS, cents(price) // 100) - 1])]
    return terms


def _numbers(product: Product, tie: int) -> dict[Number, int]:
    lowest = lowest_price(product)
    price = None if lowest is None else cents(lowest)
    ranks = {
        Number.CHEAPEST: price,
        Number.DEAREST: None if price is None else MAX_CENTS - price,
        Number.CHEAPEST_PER_UNIT: _cents_per_unit(product.unit_price),
    }
    keys = {
        number: (MAX_CENTS + 1 if rank is None else rank) << _TIE_BITS | tie for number, rank in ranks.items()
    }
    return keys if price is None else keys | {Number.CENTS: price}


def _cents_per_unit(unit_price: UnitPrice | None) -> int | None:
    """Extraction has brought the units down to kilogram, litre, metre, square metre and piece."""
    if unit_price is None or unit_price.quantity <= 0:
        return None
    return cents(unit_price.price / unit_price.quantity)


def _importance(record: Record, tie: int) -> float:
    """Of two names that match, the shorter has less in it that was not asked for."""
    brevity = 1 - 0.004 * min(len(record.heading.split()), 15) - 0.003 * tie / (1 << _TIE_BITS)
    if record.kind is Kind.PRODUCT:
        return brevity * _STOCK_WEIGHT[stock_of(record.product or Product())]
    return brevity * _KIND_WEIGHT[record.kind]
