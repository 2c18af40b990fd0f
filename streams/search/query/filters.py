"""Turns a query's text and filters into a clause."""

from collections.abc import Iterable, Mapping
from decimal import Decimal

from more_itertools import map_reduce
from msgspec.structs import replace

from streams.search.analysis.document import MAX_CENTS, NO_CURRENCY, cents
from streams.search.analysis.features import attribute_key, colour_of, size_of
from streams.search.clauses import BY_PAGE, AnyTerm, Between, Clause, Every, Field, Number
from streams.search.index import SearchIndex
from streams.search.query.ranking import match_text
from streams.search.query.request import Query
from streams.values.categories import label_key

_MAX_CURRENCIES = 10

Filter = AnyTerm | Between
Facet = Field | str
"""A field whose terms are counted, or the key of an attribute's name."""


def filters_of(query: Query) -> list[tuple[Facet | None, Filter]]:
    """Each filter, with the facet whose counts it does not narrow."""
    wanted: dict[Facet, tuple[Field, Iterable[str]]] = {
        Field.KIND: (Field.KIND, query.kinds),
        Field.SHOP: (Field.SHOP, query.shops),
        Field.BRAND: (Field.BRAND_KEY, map(label_key, query.brands)),
        Field.CATEGORY: (Field.CATEGORY_KEY, map(label_key, query.categories)),
        Field.NODE: (Field.LINEAGE, query.nodes),
        Field.AVAILABILITY: (Field.AVAILABILITY, query.availability),
        Field.PRICE_BAND: (Field.PRICE_BAND, map(str, query.price_bands)),
        Field.CONDITION: (Field.CONDITION, query.conditions),
        Field.COLOUR: (Field.COLOUR, map(colour_of, query.colours)),
        Field.SIZE: (Field.SIZE, map(size_of, query.sizes)),
    }
    for facet, keys in map_reduce(map(attribute_key, query.attributes), attribute_facet).items():
        wanted[facet] = Field.ATTRIBUTE_KEY, keys
    filters: list[tuple[Facet | None, Filter]] = [
        (facet, AnyTerm(field, terms))
        for facet, (field, values) in wanted.items()
        if (terms := tuple(values))
    ]
    if query.min_price is not None or query.max_price is not None:
        highest = MAX_CENTS if query.max_price is None else cents(query.max_price)
        filters.append(
            (Field.PRICE_BAND, Between(Number.CENTS, cents(query.min_price or Decimal(0)), highest))
        )
    if query.currency and query.limits_prices:
        filters.append((Field.PRICE_BAND, in_currency(query.currency)))
    if query.nearby_shops is not None:
        filters.append((None, AnyTerm(Field.SHOP, query.nearby_shops)))
    return filters


def attribute_facet(attribute: str) -> str:
    return attribute_key(attribute).partition(":")[0] + ":"


def in_currency(currency: str) -> AnyTerm:
    """A price that names no currency is taken to be in the one that was asked for."""
    return AnyTerm(Field.CURRENCY, (currency, NO_CURRENCY))


def clause_of(query: Query, *, ignoring: Facet | None = None) -> Every:
    """The text and the filters, or all filters but that of a facet."""
    filters: list[Clause] = [clause for facet, clause in filters_of(query) if not facet or facet != ignoring]
    if filters and not query.text.strip():
        return Every(tuple(filters))
    return Every((match_text(query.text, query.synonyms, loose=query.loose), *filters))


def currencies(index: SearchIndex, query: Query) -> list[str]:
    """The query's own currency, then those of its matches at any price, the most frequent first."""
    at_any_price = clause_of(query, ignoring=Field.PRICE_BAND)
    counts = index.counts(at_any_price, {Field.CURRENCY: _MAX_CURRENCIES}, BY_PAGE)
    return list(dict.fromkeys(filter(None, (query.currency, *by_frequency(counts[Field.CURRENCY])))))


def by_frequency(counts: Mapping[str, int]) -> list[str]:
    """Currencies, the most frequent first, and the euro first among equals."""
    return sorted(counts.keys() - {NO_CURRENCY}, key=lambda code: (-counts[code], code != "EUR", code))


def with_currency(index: SearchIndex, query: Query) -> Query:
    """Gives price limits that name no currency the one of most matches."""
    if query.currency or not query.limits_prices:
        return query
    return replace(query, currency=next(iter(currencies(index, query)), None))
