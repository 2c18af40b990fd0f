"""Counts what each value of each filter would find."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal

from more_itertools import map_reduce
from msgspec import Struct

from streams.search.analysis.document import PRICE_BANDS
from streams.search.analysis.features import attribute_key, size_order
from streams.search.clauses import BY_PRODUCT, COUNTED_FIELDS, Clause, Every, Field
from streams.search.index import SearchIndex
from streams.search.query.filters import (
    Facet,
    attribute_facet,
    by_frequency,
    clause_of,
    filters_of,
    in_currency,
    with_currency,
)
from streams.search.query.request import Query
from streams.values.categories import label_key, lineage

_MAX_VALUES = 30
_MAX_ATTRIBUTES = 5
_COMMON_SHARE = 0.2
"""Of the results, so many must state an attribute for it to be offered as a filter."""
_LIMITS: dict[Field, int] = {
    field: _MAX_VALUES for field in COUNTED_FIELDS if field not in {Field.KIND, Field.UNIT}
} | {Field.NODE: 10_000, Field.ATTRIBUTE: 200}

_Counts = dict[Field, dict[str, int]]


class Count(Struct, frozen=True):
    value: str
    count: int


class PriceCount(Struct, frozen=True):
    min_price: Decimal
    max_price: Decimal | None
    count: int


class Facets(Struct, frozen=True, kw_only=True):
    """How many results each value would find, with the other filters as they are."""

    shop: list[Count] = []
    brand: list[Count] = []
    category: list[Count] = []
    node: list[Count] = []
    """All nodes of the category tree that have results, each with those of its descendants."""
    availability: list[Count] = []
    condition: list[Count] = []
    colour: list[Count] = []
    size: list[Count] = []
    """From small to large."""
    attribute: list[Count] = []
    """As "Name: Value", for the names that are common in the results, or filtered by."""
    price: list[PriceCount] = []
    currencies: list[str] = []
    """Those of the matches. The prices above are in the first."""


def facets(index: SearchIndex, query: Query) -> Facets:
    query = with_currency(index, query)
    filtered = {field for field, _ in filters_of(query)}
    # Each count is a pass over all matches, so the fields that are counted among the same ones share it.
    together: dict[Field | None, list[Field]] = defaultdict(list)
    for field in _LIMITS:
        own_filter = Field.PRICE_BAND if field is Field.CURRENCY else field
        together[own_filter if own_filter in filtered else None].append(field)
    counts: _Counts = {}
    for ignored, fields in together.items():
        counts |= _count(index, query, fields, ignoring=ignored)
    codes = list(dict.fromkeys(filter(None, (query.currency, *by_frequency(counts[Field.CURRENCY])))))
    if len(codes) > 1:
        at_any_price = clause_of(query, ignoring=Field.PRICE_BAND)
        in_the_first = Every((at_any_price, in_currency(codes[0])))
        counts |= index.counts(in_the_first, {Field.PRICE_BAND: _MAX_VALUES}, query.grouping)
    return Facets(
        shop=_by_count(counts[Field.SHOP]),
        brand=_by_count(_merge_spellings(counts[Field.BRAND])),
        category=_by_count(_merge_spellings(counts[Field.CATEGORY])),
        node=_with_ancestors(counts[Field.NODE]),
        availability=_by_count(counts[Field.AVAILABILITY]),
        condition=_by_count(counts[Field.CONDITION]),
        colour=_by_count(counts[Field.COLOUR]),
        size=sorted(_by_count(counts[Field.SIZE]), key=lambda entry: size_order(entry.value)),
        attribute=_attribute_counts(index, query, counts),
        price=[
            PriceCount(Decimal(lowest), above - Decimal("0.01") if above else None, found)
            for lowest, above in zip(PRICE_BANDS, (*PRICE_BANDS[1:], None), strict=True)
            if (found := counts[Field.PRICE_BAND].get(str(lowest)))
        ],
        currencies=codes,
    )


def node_counts(index: SearchIndex, query: Query) -> list[Count]:
    return _with_ancestors(_count(index, query, [Field.NODE], ignoring=Field.NODE)[Field.NODE])


def brand_counts(index: SearchIndex, clause: Clause, limit: int) -> list[Count]:
    """Of products, each brand in its most frequent spelling."""
    merged = _merge_spellings(index.counts(clause, {Field.BRAND: limit}, BY_PRODUCT)[Field.BRAND])
    return [Count(*entry) for entry in merged.most_common()]


def _count(index: SearchIndex, query: Query, fields: Iterable[Field], *, ignoring: Facet | None) -> _Counts:
    limits = {field: _LIMITS[field] for field in fields}
    return index.counts(clause_of(query, ignoring=ignoring), limits, query.grouping)


def _with_ancestors(by_node: Mapping[str, int]) -> list[Count]:
    """A product has one node, so an ancestor's count is a sum."""
    totals = Counter[str]()
    for node, count in by_node.items():
        totals.update(dict.fromkeys(lineage(node), count))
    return [Count(*entry) for entry in sorted(totals.items(), key=lambda entry: (-entry[1], entry[0]))]


def _attribute_counts(index: SearchIndex, query: Query, counts: _Counts) -> list[Count]:
    def by_name(found: _Counts) -> dict[str, list[Count]]:
        merged = _merge_spellings(found[Field.ATTRIBUTE], attribute_key)
        return map_reduce(
            merged, attribute_facet, None, lambda names: _by_count({n: merged[n] for n in names})
        )

    chosen = sorted(set(map(attribute_facet, query.attributes)))[:_MAX_ATTRIBUTES]
    values, total = by_name(counts), sum(counts[Field.CONDITION].values())
    for name in chosen:
        values[name] = by_name(_count(index, query, [Field.ATTRIBUTE], ignoring=name)).get(name, [])
    stated = {name: sum(entry.count for entry in entries) for name, entries in values.items()}
    common = (name for name in values if len(values[name]) > 1 and stated[name] >= _COMMON_SHARE * total)
    offered = {*chosen, *sorted(common, key=lambda name: (-stated[name], name))[:_MAX_ATTRIBUTES]}
    return [entry for name in sorted(offered) for entry in values[name]]


def _merge_spellings(counts: Mapping[str, int], key: Callable[[str], str] = label_key) -> Counter[str]:
    """Counts "BOSCH" with "Bosch", under the more frequent spelling."""
    spellings: dict[str, str] = {}
    merged: Counter[str] = Counter()
    for value in sorted(counts, key=lambda value: (-counts[value], value)):
        merged[spellings.setdefault(key(value), value)] += counts[value]
    return merged


def _by_count(counts: Mapping[str, int]) -> list[Count]:
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return [Count(value, count) for value, count in ranked[:_MAX_VALUES]]
