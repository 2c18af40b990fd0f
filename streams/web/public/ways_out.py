"""What a search that finds nothing offers instead."""

import math

from msgspec import Struct
from msgspec.structs import replace

from streams.search import finder, suggestions
from streams.search.clauses import Field
from streams.search.facets import Count, node_counts
from streams.search.index import MAX_HITS
from streams.search.places import MAX_RADIUS_KM, NearestStore
from streams.search.query.filters import clause_of
from streams.search.query.request import Query
from streams.values.categories import SEPARATOR
from streams.web.parameters import SearchParameters
from streams.web.site import Site

_MAX_NODES = 12


class Farther(Struct, frozen=True):
    """The nearest store that has results, and a radius that takes it in."""

    shop: str
    nearest: NearestStore
    radius: int


class WaysOut(Struct, frozen=True):
    shorter: list[str] = []
    farther: Farther | None = None
    unfiltered: int = 0
    """How many results the words find without any filter."""
    nodes: list[Count] = []


def ways_out(site: Site, asked: SearchParameters, query: Query) -> WaysOut:
    words_only = Query(
        text=query.text, kinds=query.kinds, synonyms=query.synonyms, grouped=query.grouped, limit=1
    )
    shorter = suggestions.shorter_queries(site.index, query)
    unfiltered = finder.search(site.index, words_only).total if query.text.strip() else 0
    return WaysOut(
        shorter,
        _farther(site, asked.near, query) if asked.near else None,
        unfiltered,
        _nodes(site, words_only, [query.text] if unfiltered else shorter),
    )


def _farther(site: Site, place: str, query: Query) -> Farther | None:
    anywhere = clause_of(replace(query, nearby_shops=None))
    selling = site.index.counts(anywhere, {Field.SHOP: MAX_HITS}, query.grouping)[Field.SHOP]
    stores = site.shops().stores.near(place, MAX_RADIUS_KM)
    shop = min(stores.keys() & selling.keys(), key=lambda shop: (stores[shop].km, shop), default=None)
    return Farther(shop, stores[shop], math.ceil(stores[shop].km)) if shop else None


def _nodes(site: Site, words_only: Query, texts: list[str]) -> list[Count]:
    """The deepest categories in which similar queries find something, or else the top of the tree."""
    found = {
        entry.value: entry
        for text in texts
        for entry in node_counts(site.index, replace(words_only, text=text))
    }
    parents = {node.rpartition(SEPARATOR)[0] for node in found}
    deepest = [entry for node, entry in found.items() if node not in parents]
    everywhere = site.overview().counts.node
    return (deepest or [entry for entry in everywhere if SEPARATOR not in entry.value])[:_MAX_NODES]
