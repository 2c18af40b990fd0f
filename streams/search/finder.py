"""Answers a query on any back end: rewrites it, ranks the hits, and groups the offers of each product."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from streams.match.products import Member, Products
from streams.records import Kind, Record
from streams.search import rewriting
from streams.search.clauses import AnyTerm, Every, Field, Number
from streams.search.document import numbers_of
from streams.search.filters import clause_of, currencies, filter_test, with_currency
from streams.search.index import MAX_HITS, SearchIndex
from streams.search.offers import best_first, cheapest_first, currency_of, offer_of
from streams.search.query import Query, Sort
from streams.search.ranking import match_main_results

MAX_GROUPED_AT_ONCE = 500
"""Up to this many matches are all grouped, to count the products and to sort them exactly."""

_ORDERS = {
    Sort.PRICE: Number.CHEAPEST,
    Sort.PRICE_DESCENDING: Number.DEAREST,
    Sort.UNIT_PRICE: Number.CHEAPEST_PER_UNIT,
}


class Section(NamedTuple):
    """A run of results that is sorted by price within itself."""

    is_related: bool = False
    """Whether these are accessories and other weak matches, which follow the things that were asked for."""
    other_currency: str = ""
    """Set where the prices are not in the query's currency."""


class Results(Struct, frozen=True, kw_only=True):
    total: int
    """Pages that match, before grouping."""
    members: list[list[Member]]
    """A group for each result, best first: one page, or the offers of one product, cheapest first."""
    sections: list[Section]
    """That of each group."""
    has_more: bool
    query: Query
    """The query as it was run."""
    corrected: str | None = None
    """What was searched for instead, if the words as typed find nothing."""
    left_out: tuple[str, ...] = ()
    suggestion: str | None = None
    """A similar query that finds something, if this one finds nothing."""

    @property
    def groups(self) -> list[list[Record]]:
        return [[member.record for member in group] for group in self.members]


_Place = tuple[Section, int]


class _Group(NamedTuple):
    members: list[Member]
    first_hit: _Place
    shown: _Place
    """The place of the offer whose price is shown, which need not be the one that matched first."""


def search(
    index: SearchIndex, query: Query, products: Products | None = None, *, keep_words: bool = False
) -> Results:
    """Give `products` for the operator's decisions on matches to count.

    With `keep_words`, a word that no page has is neither corrected nor left out, so it finds nothing.
    """
    products = products or Products(index)
    typed = rewriting.first_try(index, query)
    results = replace(_run(index, typed.query, products), left_out=typed.left_out)
    second = None if results.total else rewriting.second_try(index, typed)
    if second is None or (keep_words and second.query.text != typed.query.text):
        return results
    if second.is_a_guess:
        return replace(results, suggestion=second.query.text if count(index, second.query) else None)
    return replace(_run(index, second.query, products), corrected=second.corrected, left_out=second.left_out)


def count(index: SearchIndex, query: Query) -> int:
    """How many pages match the words as they are typed."""
    return index.top(clause_of(with_currency(index, query)), 0).total


def shop_records(index: SearchIndex, shops: Iterable[str] | None = None) -> dict[str, Record]:
    """The root pages of some or all shops."""
    required = [AnyTerm(Field.KIND, (Kind.SHOP,))]
    if shops is not None:
        required.append(AnyTerm(Field.SHOP, tuple(shops)))
    found = index.top(Every(tuple(required)), MAX_HITS, Number.CHEAPEST).records
    return {record.shop: record for record in found if record.shop}


def _run(index: SearchIndex, query: Query, products: Products) -> Results:
    """Reads down the ranking until it has one group more than was asked for."""
    order = _ORDERS.get(query.sort)
    codes = currencies(index, query) if order else []
    query = replace(query, currency=codes[0]) if codes else with_currency(index, query)
    sections = _sections(query, codes[1:]) if order else {Section(): clause_of(query)}
    end = query.offset + query.limit
    depth = (end + 1) * 3 // 2 if query.grouped else end + 1
    while True:
        total, hits = _hits(index, sections, min(depth, MAX_HITS), order)
        is_complete = len(hits) >= min(total, MAX_HITS)
        if order and query.grouped and not is_complete and total <= MAX_GROUPED_AT_ONCE:
            depth = total
            continue
        groups = _groups(hits, query, products)
        if order and total <= MAX_GROUPED_AT_ONCE:
            groups.sort(key=lambda group: group.shown)
        elif order:
            # A cheaper offer under another name would move a group to an earlier page, where it is not yet
            # known. So that paging shows each group once, groups only move back, and are sorted on the page.
            groups.sort(key=lambda group: max(group.first_hit, group.shown))
            groups = [group for group in groups if is_complete or group.shown <= hits[-1][0]]
        if is_complete or len(groups) > end:
            break
        depth *= 3
    page = sorted(groups[query.offset : end], key=lambda group: group.shown)
    return Results(
        total=total,
        members=[group.members for group in page],
        sections=[group.shown[0] for group in page],
        has_more=len(groups) > end,
        query=query,
    )


def _sections(query: Query, other_currencies: Sequence[str]) -> dict[Section, Every]:
    matches = clause_of(query).required
    tiers = {False: Every(matches)}
    if query.text.strip():
        main = match_main_results(query.text, query.synonyms)
        tiers = {False: Every((*matches, main)), True: Every(matches, excluded=(main,))}
    others = {code: AnyTerm(Field.CURRENCY, (code,)) for code in sorted(other_currencies)}
    sections: dict[Section, Every] = {}
    for is_related, tier in tiers.items():
        sections[Section(is_related)] = Every((tier,), excluded=tuple(others.values()))
        sections |= {Section(is_related, code): Every((tier, only)) for code, only in others.items()}
    return sections


def _hits(
    index: SearchIndex, sections: dict[Section, Every], limit: int, order: Number | None
) -> tuple[int, list[tuple[_Place, Record]]]:
    """The number of all matches, and the first of them, section by section."""
    total, hits = 0, list[tuple[_Place, Record]]()
    for section, clause in sections.items():
        found = index.top(clause, limit - len(hits), order)
        total += found.total
        for record in found.records:
            hits.append(((section, numbers_of(record)[order] if order else len(hits)), record))
    return total, hits


def _groups(hits: Sequence[tuple[_Place, Record]], query: Query, products: Products) -> list[_Group]:
    if not query.grouped:
        return [_Group([Member(record)], place, place) for place, record in hits]
    order = _ORDERS.get(query.sort)
    groups: dict[str, _Group] = {}
    passes = filter_test(query)
    for (place, record), product in zip(hits, products.groups([hit for _, hit in hits]), strict=True):
        if product.id in groups:
            continue
        # Another shop may call the product something else, so its offer need only pass the filters.
        passing = [member for member in product.members if passes(offer_of(member))]
        members = cheapest_first(passing or [Member(record)], query.currency)
        shown = place
        if order:
            best = offer_of(best_first(members)[0])
            other_currency = "" if currency_of(best) == query.currency else currency_of(best) or ""
            shown = Section(place[0].is_related, other_currency), numbers_of(best)[order]
        groups[product.id] = _Group(members, place, shown)
    return list(groups.values())
