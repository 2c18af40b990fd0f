"""Counts and ranks results by their numbers alone, without reading a record."""

from collections.abc import Mapping
from typing import NamedTuple

from streams.records import Kind
from streams.search.analysis.document import dearest_key, key_step
from streams.search.clauses import AnyTerm, Clause, Every, Field, Grouping, Number
from streams.search.index import MAX_HITS, SearchIndex
from streams.search.query.request import Query
from streams.search.sections import Run, Section

_COUNTED_ONE_BY_ONE = 2000
"""Among up to so many offers and variants, the results are counted exactly."""


class Total(NamedTuple):
    results: int
    is_exact: bool


def count(index: SearchIndex, clause: Clause, by: Grouping) -> Total:
    hits = index.ranked(clause, _COUNTED_ONE_BY_ONE + 1, Number.MOST_IMPORTANT, by)
    if len(hits) <= _COUNTED_ONE_BY_ONE:
        return Total(len(dict(hits)), is_exact=True)
    return Total(sum(index.counts(clause, {Field.KIND: len(Kind)}, by)[Field.KIND].values()), is_exact=False)


def first(
    index: SearchIndex,
    sections: Mapping[Section, list[Run]],
    order: Number | None,
    query: Query,
    total: Total,
    at_least: int = 0,
) -> dict[int, Section]:
    """The results up to the end of the query's page, and one more. Each stands where its best offer does."""
    wanted, ranking = max(query.offset + query.limit + 1, at_least), dict[int, Section]()
    for section, runs in sections.items():
        if len(ranking) >= (min(wanted, total.results) if total.is_exact else wanted):
            break
        hits = [
            (number, key + key_step(surcharge))
            for clause, surcharge in runs
            for number, key in _first_of_run(index, clause, order, query.grouping, wanted).items()
        ]
        for number, _ in sorted(hits, key=lambda hit: hit[1]) if order else hits:
            ranking.setdefault(number, section)
    return dict(list(ranking.items())[:wanted])


def _first_of_run(
    index: SearchIndex, clause: Clause, order: Number | None, by: Grouping, wanted: int
) -> dict[int, int]:
    """At least so many results, or all, each with its sort key."""
    found, depth, unseen = dict[int, int](), 2 * wanted, clause
    while True:
        hits = index.ranked(unseen, depth := min(depth, MAX_HITS), order, by)
        # In the order of the hits, each with the key of its first.
        new = dict(hits) | dict(reversed(hits))
        if order is Number.DEAREST and new:
            # These are their dearest offers. A result is settled once the hits have passed its cheapest.
            cheapest = index.ranked(Every((clause, _numbered(by, new))), MAX_HITS, Number.CHEAPEST, by)
            new |= ((number, dearest_key(key)) for number, key in reversed(cheapest))
        found |= new
        if len(hits) < depth or len(found) > 3 * MAX_HITS:
            return found
        settled = {number: key for number, key in found.items() if not order or key <= hits[-1][1]}
        if len(settled) >= wanted:
            return settled
        depth, unseen = 3 * depth, Every((clause,), excluded=(_numbered(by, found),))


def _numbered(by: Grouping, numbers: Mapping[int, int]) -> AnyTerm:
    return AnyTerm(by.field, tuple(map(str, numbers)))
