"""Keeps the evidence on each shop's categories, and the node of the tree that each is mapped to.

The evidence is counts, to which each offer adds while it is there. A category is mapped in three steps, each
of which reads only earlier steps of other categories. So the result depends on no order of arrival:

1. `guess`, from its path and its products' names.
2. `own`, also from its siblings' guesses.
3. `node`, also from the `own` nodes of other shops' categories that hold the same products.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from heapq import heappop, heappush

from more_itertools import chunked
from propcache.api import cached_property

from streams.agents.matcher.graph import Graph
from streams.agents.matcher.rows import (
    CATEGORIES,
    CATEGORY_OFFERS,
    CORRECTIONS,
    TREE,
    Category,
    Filing,
    category_id,
)
from streams.categories.mapping import (
    Evidence,
    Mapper,
    is_brand_list,
    mapper_for,
    named_node,
    node_of_product,
    voted_node,
)
from streams.categories.tree import Tree, majority, tree_of
from streams.events import SOLE_KEY, CategoryCorrected, CategoryTree, MatchInput
from streams.records import Product
from streams.state import State
from streams.values.categories import MAX_LABEL_LENGTH, label_key

_MAX_DEPTH = 10
_OFFERS_AT_ONCE = 500


def stored_tree(state: State) -> Tree:
    return tree_of((state.peek(TREE, SOLE_KEY) or CategoryTree()).outline)


class Categories:
    """One batch's view."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._state = graph, graph.state
        self._stale: set[str] = set()
        self._remapped: set[str] = set()
        """Prefixes in `CATEGORY_OFFERS` of the offers whose product may now have another node."""

    @cached_property
    def _mapper(self) -> Mapper:
        return mapper_for(stored_tree(self._state))

    def take_tree(self, tree: CategoryTree) -> None:
        if tree != (self._state.get(TREE, SOLE_KEY) or CategoryTree()):
            self._state.put(TREE, SOLE_KEY, "", tree)
            self._remapped.add("")

    def take_correction(self, new: CategoryCorrected) -> None:
        key = category_id(new.shop, new.path)
        old = self._state.get(CORRECTIONS, SOLE_KEY, key)
        if old is None or (old != new and old.corrected_at <= new.corrected_at):
            self._state.put(CORRECTIONS, SOLE_KEY, key, new)
            self._stale.add(key)

    def file(self, node: str, same_product: Iterable[str]) -> None:
        """Replaces what an offer adds to the evidence."""
        own = self._graph.editing(node)
        old, own.filing = own.filing, None
        if record := own.record:
            others = (other for other in same_product if self._graph[other].source != own.source)
            product = record.product or Product()
            own.filing = Filing(
                category=self._category_of(node),
                brand=label_key(product.brand or ""),
                node_of_name=self._mapper.node_of_name(product.name or "", product.brand or "") or "",
                partners=tuple(sorted(set(map(self._category_of, others)))),
            )
            self._count(own.filing, 1)
        if old:
            self._count(old, -1)
        before, after = (each and each.category for each in (old, own.filing))
        if before and before != after:
            self._state.delete(CATEGORY_OFFERS, SOLE_KEY, f"{before}/{node}")
        if after and before != after:
            self._state.put(CATEGORY_OFFERS, SOLE_KEY, f"{after}/{node}", True)

    def remap(self) -> None:
        """Maps the categories whose evidence has changed, and those that depend on them."""
        guessed = self._guess_downwards(self._stale)
        voted_on = set(guessed)
        for key in guessed:
            category = self._editing(key)
            own = self._decide(category, Evidence(siblings=self._siblings_node(category)))
            if own != category.own:
                category.own = own
                partners = filter(None, map(self._find, category.partners))
                voted_on.update(each for partner in partners for each in partner.lineage())
        for key in voted_on:
            category = self._editing(key)
            evidence = Evidence(siblings=self._siblings_node(category), votes=self._voted_node(category))
            if (node := self._decide(category, evidence)) != category.node:
                category.node = node
                self._remapped.add(f"{key}/")

    def node_of(self, offers: Iterable[str]) -> str | None:
        """That of the product with these offers."""
        filings = [filing for node in offers if (filing := self._graph[node].filing)]
        categories = [each for filing in filings if (each := self._find(filing.category))]
        mapped = [each for each in categories if each.node]
        if not mapped and any(each.within == "" for each in categories):
            return None
        corrected = [each for each in mapped if each.within]
        return node_of_product(
            [each.node or "" for each in corrected or mapped], [filing.node_of_name for filing in filings]
        )

    def follow_up(self, done: set[str]) -> Iterator[MatchInput]:
        """A category may have any number of offers, so later batches place them anew, a few at a time."""
        prefixes = [""] if "" in self._remapped else sorted(self._remapped)
        rows = (row for prefix in prefixes for row in self._state.scan(CATEGORY_OFFERS, SOLE_KEY, prefix))
        offers = (node for key, _ in rows if (node := key.partition("/")[2]) not in done)
        return (MatchInput(key=SOLE_KEY, regroup=tuple(some)) for some in chunked(offers, _OFFERS_AT_ONCE))

    def _find(self, key: str) -> Category | None:
        return self._state.get(CATEGORIES, SOLE_KEY, key)

    def _editing(self, key: str) -> Category:
        if (category := self._find(key)) is None:
            raise KeyError(key)
        self._state.put(CATEGORIES, SOLE_KEY, key, category)
        return category

    def _category_of(self, node: str) -> str:
        """The id of an offer's category. That and its ancestors get a row, if they have none."""
        offer = self._graph[node]
        crumbs = offer.record.breadcrumbs[:_MAX_DEPTH] if offer.record else ()
        path = tuple(crumb.name[:MAX_LABEL_LENGTH] for crumb in crumbs)
        for depth in range(len(path) + 1):
            if self._find(key := category_id(offer.source, path[:depth])) is None:
                self._state.put(CATEGORIES, SOLE_KEY, key, Category(shop=offer.source, path=path[:depth]))
        return key

    def _count(self, filing: Filing, step: int) -> None:
        for key in self._editing(filing.category).lineage():
            category = self._editing(key)
            category.offers += step
            self._stale.add(key)
            if category.path:
                category.of_its_brand += step * (filing.brand == label_key(category.path[-1]))
                _add(category.names, [filing.node_of_name], step)
                _add(category.partners, filing.partners, step)

    def _guess_downwards(self, stale: Iterable[str]) -> set[str]:
        """Parents go first, since a category inherits from its own. Returns all whose `own` may change."""
        waiting = sorted((len(category.path), key) for key in stale if (category := self._find(key)))
        done: set[str] = set()
        siblings_before: dict[str, str | None] = {}
        while waiting:
            if (key := heappop(waiting)[1]) in done:
                continue
            done.add(key)
            category = self._editing(key)
            if not category.offers:
                self._state.delete(CATEGORIES, SOLE_KEY, key)
            if not category.path or not self._find(above := category.lineage()[-2]):
                continue
            parent = self._editing(above)
            siblings_before.setdefault(above, parent.node_of_children)
            if self._inherit(key, category, parent):
                self._remapped.add(f"{key}/")
                for child in category.children:
                    heappush(waiting, (len(category.path) + 1, child))
            parent.children[key] = self._decide(category, Evidence()) or ""
            if not category.offers:
                del parent.children[key]
        for key, before in siblings_before.items():
            parent = self._editing(key)
            guesses = Counter(filter(None, parent.children.values()))
            parent.node_of_children = majority(guesses) if guesses.total() > 1 else None
            if parent.node_of_children != before:
                done.update(parent.children)
        return set(filter(self._find, done))

    def _inherit(self, key: str, category: Category, parent: Category) -> bool:
        """Returns whether anything has changed that its children inherit in turn."""
        before, name = (category.labels, category.within), category.path[-1]
        is_brand = 2 * category.of_its_brand > category.offers or any(map(is_brand_list, parent.path[-1:]))
        category.labels = parent.labels + (() if is_brand or self._mapper.is_list(name) else (name,))
        correction = self._state.get(CORRECTIONS, SOLE_KEY, key)
        wanted = correction.node if correction else None
        # One that names a node of another tree waits until that tree is back.
        category.is_corrected = wanted == "" or wanted in self._mapper.tree.nodes
        category.within = wanted if category.is_corrected else parent.within
        return before != (category.labels, category.within)

    def _decide(self, category: Category, evidence: Evidence) -> str | None:
        if category.is_corrected or category.within == "" or not category.labels:
            return category.within or None
        names = named_node(category.names)
        return self._mapper.node_of_path(
            category.labels, evidence._replace(names=names, within=category.within)
        )

    def _siblings_node(self, category: Category) -> str | None:
        parent = self._find(category.lineage()[-2]) if category.path else None
        return parent.node_of_children if parent else None

    def _voted_node(self, category: Category) -> str | None:
        votes: Counter[str] = Counter()
        for key, count in category.partners.items():
            if (partner := self._find(key)) and partner.own:
                votes[partner.own] += count
        return voted_node(votes, category.names)


def _add(counts: dict[str, int], keys: Iterable[str], step: int) -> None:
    for key in keys:
        counts[key] = counts.get(key, 0) + step
        if not counts[key]:
            del counts[key]
