"""Search, counts, groups and suggestions, on any back end."""

from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal

from msgspec import Struct

from streams.records import Kind, Record
from streams.search import typos
from streams.search.clauses import AnyTerm, Between, Clause, Every, Field, Number
from streams.search.document import MAX_CENTS, PRICE_BANDS, categories_of, cents, code_key, label_key
from streams.search.index import MAX_HITS, Hits, SearchIndex
from streams.search.query import Query, Sort
from streams.search.ranking import match_beginning, match_text, match_words, query_words
from streams.search.words import spell_out, stem, typed_words

_ORDERS = {
    Sort.PRICE: Number.CHEAPEST,
    Sort.PRICE_DESCENDING: Number.DEAREST,
    Sort.UNIT_PRICE: Number.CHEAPEST_PER_UNIT,
}
_FACETS = (Field.SHOP, Field.BRAND, Field.CATEGORY, Field.PRICE_BAND, Field.AVAILABILITY)
_FACET_VALUES = 30
_MAX_OFFERS = 200


class Results(Struct, frozen=True, kw_only=True):
    total: int
    """Pages that match, before grouping."""
    groups: list[list[Record]]
    """Best first. Each holds one page, or the offers of one GTIN, cheapest first."""
    has_more: bool
    corrected: str | None
    """What was searched for instead, if the words as typed find nothing."""


class Count(Struct, frozen=True):
    value: str
    count: int


class PriceCount(Struct, frozen=True):
    min_price: Decimal
    max_price: Decimal | None
    count: int


class Facets(Struct, frozen=True, kw_only=True):
    """How many pages each value would find, with the other filters as they are."""

    shop: list[Count]
    brand: list[Count]
    category: list[Count]
    availability: list[Count]
    price: list[PriceCount]


def search(index: SearchIndex, query: Query) -> Results:
    hits, groups = _ranked(index, query, query.text)
    corrected = None if hits.total else typos.corrected(index, query.text)
    if corrected:
        hits, groups = _ranked(index, query, corrected)
    end = query.offset + query.limit
    shown = groups[query.offset : end]
    return Results(
        total=hits.total,
        groups=_with_other_offers(index, query, shown) if query.grouped else shown,
        has_more=len(groups) > end,
        corrected=corrected,
    )


def count(index: SearchIndex, query: Query) -> int:
    """How many pages match the words as they are typed."""
    return index.top(Every((match_text(query.text), *_filters(query).values())), 0).total


def facets(index: SearchIndex, query: Query) -> Facets:
    text, filters = match_text(query.text), _filters(query)
    unfiltered = [field for field in _FACETS if field not in filters]
    counts = index.counts(Every((text, *filters.values())), unfiltered, _FACET_VALUES) if unfiltered else {}
    for field in set(_FACETS) - set(unfiltered):
        others = (clause for other, clause in filters.items() if other is not field)
        counts |= index.counts(Every((text, *others)), [field], _FACET_VALUES)
    return Facets(
        shop=_by_count(counts[Field.SHOP]),
        brand=_by_count(_merge_spellings(counts[Field.BRAND])),
        category=_by_count(_merge_spellings(counts[Field.CATEGORY])),
        availability=_by_count(counts[Field.AVAILABILITY]),
        price=[
            PriceCount(Decimal(lowest), above - Decimal("0.01") if above else None, count)
            for lowest, above in zip(PRICE_BANDS, (*PRICE_BANDS[1:], None), strict=True)
            if (count := counts[Field.PRICE_BAND].get(str(lowest)))
        ],
    )


def offers(index: SearchIndex, record: Record) -> list[Record]:
    """Every shop's offer of this product, cheapest first."""
    if not (gtin := _gtin(record)):
        return [record]
    found = index.top(AnyTerm(Field.GTIN, (gtin,)), _MAX_OFFERS, Number.CHEAPEST).records
    return found if any(offer.url == record.url for offer in found) else [*found, record]


def shop_records(index: SearchIndex, shops: Iterable[str] | None = None) -> dict[str, Record]:
    """The root pages of some or all shops."""
    required = [AnyTerm(Field.KIND, (Kind.SHOP,))]
    if shops is not None:
        required.append(AnyTerm(Field.SHOP, tuple(shops)))
    found = index.top(Every(tuple(required)), MAX_HITS, Number.CHEAPEST).records
    return {record.shop: record for record in found if record.shop}


def suggest(index: SearchIndex, text: str, limit: int = 8) -> list[str]:
    """Queries that begin like this one and find something: its last word completed, then whole names."""
    *before, last = query_words(text) or [""]
    start = spell_out(last)
    if len(start) < 2 and not before:
        return []
    begun = match_beginning(start)
    found = index.top(Every((begun, match_words(before)) if before else (begun,)), 40).records
    names = map(_names, found)
    completions = Counter(
        word
        for name in names
        for word in dict.fromkeys(typed_words(name))
        if spell_out(word).startswith(start)
    )
    one_per_stem = {stem(spell_out(word)): word for word, _ in reversed(completions.most_common())}
    best_words = sorted(one_per_stem.values(), key=lambda word: (-completions[word], word))[: limit // 2]
    suggestions = [" ".join((*before, word)) for word in best_words] + [record.heading for record in found]
    return list({label_key(suggestion): suggestion for suggestion in suggestions}.values())[:limit]


def _names(record: Record) -> str:
    brand = record.product.brand if record.product else None
    return " ".join((record.heading, brand or "", *categories_of(record)))


def _ranked(index: SearchIndex, query: Query, text: str) -> tuple[Hits, list[list[Record]]]:
    """Reads down the ranking until it has one group more than was asked for."""
    clause = Every((match_text(text), *_filters(query).values()))
    wanted = query.offset + query.limit + 1
    depth = wanted * 2 if query.grouped else wanted
    while True:
        hits = index.top(clause, min(depth, MAX_HITS), _ORDERS.get(query.sort))
        groups: dict[str | None, list[Record]] = {}
        for record in hits.records:
            groups.setdefault((query.grouped and _gtin(record)) or record.url, []).append(record)
        if len(groups) >= wanted or depth >= min(hits.total, MAX_HITS):
            return hits, list(groups.values())
        depth *= 4


def _with_other_offers(index: SearchIndex, query: Query, groups: list[list[Record]]) -> list[list[Record]]:
    """Another shop may call the product something else, so its offer need only pass the filters."""
    gtins = tuple(filter(None, (_gtin(group[0]) for group in groups)))
    if not gtins:
        return groups
    clause = Every((AnyTerm(Field.GTIN, gtins), *_filters(query).values()))
    by_gtin: dict[str, list[Record]] = {}
    for record in index.top(clause, min(len(gtins) * _MAX_OFFERS, MAX_HITS), Number.CHEAPEST).records:
        by_gtin.setdefault(_gtin(record), []).append(record)
    return [by_gtin.get(_gtin(group[0]), group) for group in groups]


def _gtin(record: Record) -> str:
    return code_key(record.product.gtin or "") if record.product else ""


def _filters(query: Query) -> dict[object, Clause]:
    """By the field whose counts each must be left out of."""
    wanted: dict[Field, tuple[Field, Iterable[str]]] = {
        Field.KIND: (Field.KIND, query.kinds),
        Field.SHOP: (Field.SHOP, query.shops),
        Field.BRAND: (Field.BRAND_KEY, map(label_key, query.brands)),
        Field.CATEGORY: (Field.CATEGORY_KEY, map(label_key, query.categories)),
        Field.AVAILABILITY: (Field.AVAILABILITY, query.availability),
    }
    filters: dict[object, Clause] = {
        facet: AnyTerm(field, terms) for facet, (field, values) in wanted.items() if (terms := tuple(values))
    }
    if query.min_price is not None or query.max_price is not None:
        highest = MAX_CENTS if query.max_price is None else cents(query.max_price)
        filters[Field.PRICE_BAND] = Between(Number.CENTS, cents(query.min_price or Decimal(0)), highest)
    if query.nearby_shops is not None:
        filters["nearby"] = AnyTerm(Field.SHOP, query.nearby_shops)
    return filters


def _merge_spellings(counts: Mapping[str, int]) -> Counter[str]:
    """Counts "BOSCH" with "Bosch", under the commoner of the two."""
    spellings: dict[str, str] = {}
    merged: Counter[str] = Counter()
    for entry in _by_count(counts):
        merged[spellings.setdefault(label_key(entry.value), entry.value)] += entry.count
    return merged


def _by_count(counts: Mapping[str, int]) -> list[Count]:
    return [
        Count(value, count) for value, count in sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    ]
