"""Divides a list that is sorted by price into sections, within each of which the prices can be compared."""

from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal
from itertools import product as combinations
from typing import Any, NamedTuple

from streams.match.members import Member
from streams.records import Product
from streams.search.analysis.document import MAX_CENTS, cents, is_unavailable, unit_of
from streams.search.clauses import BY_PAGE, AnyTerm, Best, Between, Clause, Every, Field, Number, Trait
from streams.search.index import SearchIndex
from streams.search.offers import currency_of, is_unknown_in
from streams.search.query.filters import clause_of
from streams.search.query.ranking import match_main_results
from streams.search.query.request import Query, Sort
from streams.texts import Text, entry
from streams.values.shipping import ShippingTerms

ORDERS = {
    Sort.PRICE: Number.CHEAPEST,
    Sort.TOTAL: Number.CHEAPEST_IN_TOTAL,
    Sort.PRICE_DESCENDING: Number.DEAREST,
    Sort.UNIT_PRICE: Number.CHEAPEST_PER_UNIT,
}
_NEED_MORE_THAN_A_PRICE = (Sort.TOTAL, Sort.UNIT_PRICE)
_MAX_UNITS = 8


class Section(NamedTuple):
    is_outdated: bool = False
    is_unavailable: bool = False
    is_related: bool = False
    """Whether these are accessories and other weak matches, which follow the things that were asked for."""
    other_currency: str = ""
    """Set where the prices are not in the query's currency."""
    is_unknown: bool = False
    """Whether the shipping or the unit price that the sort asks for is missing. These go by price."""
    unit: str = ""

    def headings(self, sort: Sort) -> list[Text]:
        """What sets it apart from the plain results."""
        holds = {
            "outdated": self.is_outdated,
            "unavailable": self.is_unavailable,
            "related": self.is_related,
            "currency": self.other_currency,
            "no_shipping" if sort is Sort.TOTAL else "no_unit_price": self.is_unknown,
            "unit": self.unit,
        }
        is_named = self.unit in entry("en", "shopping.units")
        unit = Text(f"shopping.units.{self.unit}") if is_named else self.unit
        return [
            Text(f"shopping.sections.{name}", currency=self.other_currency, unit=unit)
            for name in holds
            if holds[name]
        ]


class Run(NamedTuple):
    """Offers whose sort keys all lack the same amount: the rate of their shops."""

    clause: Clause
    surcharge: Decimal = Decimal(0)


def offer_order(sort: Sort) -> Number:
    """By what the best of a product's offers is chosen."""
    return ORDERS[sort] if sort in _NEED_MORE_THAN_A_PRICE else Number.CHEAPEST


def sections_of(
    index: SearchIndex,
    query: Query,
    other_currencies: list[str],
    outdated: Clause,
    rates: Mapping[str, ShippingTerms],
) -> dict[Section, list[Run]]:
    """In their order."""
    matches = clause_of(query)
    others = {code: AnyTerm(Field.CURRENCY, (code,)) for code in sorted(other_currencies)}
    main = match_main_results(query.text, query.synonyms)
    divisions = (
        _apart({True: outdated}, rest=False),
        _apart({True: AnyTerm(Field.TRAIT, (Trait.UNAVAILABLE,))}, rest=False),
        _apart({False: main}, rest=True)[::-1] if query.text.strip() else _apart({}, rest=False),
        _apart(others, rest=""),
    )
    known, sections = _comparable(index, query, rates), {}
    unknown = Every((matches,), excluded=tuple(run.clause for runs in known.values() for run in runs))
    for parts in combinations(*divisions):
        required = tuple(clause for _, part in parts for clause in part.required)
        excluded = tuple(clause for _, part in parts for clause in part.excluded)
        section = Section(*(name for name, _ in parts))
        for unit, runs in known.items():
            sections[section._replace(unit=unit)] = [
                Run(Every((matches, *required, clause), excluded=excluded), surcharge)
                for clause, surcharge in runs
            ]
        rest = section._replace(is_unknown=query.sort in _NEED_MORE_THAN_A_PRICE)
        sections[rest] = [Run(Every((unknown, *required), excluded=excluded))]
    return sections


def _apart(named: Mapping[Any, Clause], *, rest: object) -> list[tuple[Any, Every]]:
    """What none of the clauses matches, and then each of them."""
    others = Every((), excluded=tuple(named.values()))
    return [(rest, others), *((name, Every((clause,))) for name, clause in named.items())]


def section_of(shown: Member, query: Query, *, is_related: bool) -> Section:
    product, currency = shown.record.product or Product(), currency_of(shown.record)
    unit = unit_of(product) if query.sort is Sort.UNIT_PRICE else ""
    is_unknown = is_unknown_in(ORDERS[query.sort], product)
    other_currency = "" if currency == query.currency else currency or ""
    return Section(
        shown.check.is_outdated, is_unavailable(product), is_related, other_currency, is_unknown, unit
    )


def _comparable(index: SearchIndex, query: Query, rates: Mapping[str, ShippingTerms]) -> dict[str, list[Run]]:
    """By unit, the offers that have the total or the unit price that the sort asks for."""
    if query.sort is not Sort.UNIT_PRICE:
        return {"": _with_shipping(rates)} if query.sort is Sort.TOTAL else {}
    counts = index.counts(clause_of(query), {Field.UNIT: _MAX_UNITS}, BY_PAGE)[Field.UNIT]
    return {
        unit: [Run(AnyTerm(Field.UNIT, (unit,)))]
        for unit in sorted(counts, key=lambda unit: (-counts[unit], unit))
    }


def _with_shipping(rates: Mapping[str, ShippingTerms]) -> list[Run]:
    """A shop's rate is not in the index, so that a change holds at once. Each amount makes a run instead."""
    stated = AnyTerm(Field.TRAIT, (Trait.STATES_SHIPPING,))
    shops: dict[tuple[Decimal | None, Decimal | None], list[str]] = defaultdict(list)
    for shop, rate in rates.items():
        shops[rate.shipping, rate.free_shipping_from].append(shop)
    complete: list[Clause] = [stated]
    charged: dict[Decimal, list[Clause]] = defaultdict(list)
    for (shipping, threshold), names in shops.items():
        below: Clause = AnyTerm(Field.SHOP, tuple(names))
        if threshold is not None:
            complete.append(Every((below, Between(Number.CENTS, cents(threshold), MAX_CENTS))))
            below = Every((below, Between(Number.CENTS, 0, cents(threshold) - 1)))
        if shipping is not None:
            charged[shipping].append(below)
    paid = (Run(Every((Best(tuple(each)),), excluded=(stated,)), rate) for rate, each in charged.items())
    return [Run(Best(tuple(complete))), *paid]
