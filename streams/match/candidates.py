"""Takes the offers that are worth comparing from the index, and remembers them."""

import math
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import accumulate

from more_itertools import constrained_batches

from streams.match.decisions import Decisions
from streams.match.features import Features
from streams.match.grouping import samples
from streams.match.offers import Offer
from streams.match.terms import max_holders, reference_key, references, word_terms
from streams.records import Record
from streams.search.clauses import AnyTerm, Best, Clause, Every, Field
from streams.search.index import SearchIndex

_RECORDS_AT_ONCE = 5_000
_REQUESTS_AT_ONCE = 4
_SIMILAR_OFFERS = 10
_POSTINGS = 3_000
"""A search for similar offers starts from the rarest words, as far as this many offers have them."""
_COMMON = 1_000_000
"""A word that so many offers have counts next to nothing."""


class Candidates:
    def __init__(self, index: SearchIndex, decisions: Decisions) -> None:
        self._index = index
        self._decisions = decisions
        self._samples: dict[str, list[Offer]] = {}
        self._offers: dict[str, Offer] = {}
        self._holders: dict[str, list[Offer]] = {}
        self._frequencies: dict[str, int] = {}

    def offer(self, record: Record) -> Offer:
        """The same object for each URL."""
        url = record.url or ""
        if url not in self._offers:
            self._offers[url] = Offer(record, is_decided=self._decisions.mention(references(record)))
        return self._offers[url]

    def load(self, keys: Iterable[str]) -> None:
        """Fetches the holders of many keys at once."""
        wanted = sorted({key for key in keys if key not in self._holders})
        counts = self._index.frequencies(Field.MATCH, wanted) if wanted else {}
        self._holders |= {key: [] for key in wanted}
        usable = (key for key in wanted if 0 < counts.get(key, 0) <= max_holders(key))
        for batch in constrained_batches(usable, _RECORDS_AT_ONCE, get_len=counts.__getitem__):
            asked = set(batch)
            # With room for offers that have arrived since they were counted.
            limit = sum(map(counts.__getitem__, batch)) + 100
            for offer in map(self.offer, self._index.top(AnyTerm(Field.MATCH, batch), limit).records):
                for key in asked.intersection((*offer.keys, *map(reference_key, offer.references))):
                    self._holders[key].append(offer)

    def holders(self, keys: Iterable[str]) -> set[Offer]:
        """Of keys that were loaded."""
        return {offer for key in keys for offer in self._holders[key]}

    def partners(self, offer: Offer, keys: Iterable[str]) -> set[Offer]:
        """Of the holders of each key, a sample is compared with all, and any other with the samples."""
        found: set[Offer] = set()
        for key in keys:
            holders = self._holders[key]
            if key not in self._samples:
                self._samples[key] = samples(holders)
            found.update(holders if offer in self._samples[key] else self._samples[key])
        return found - {offer}

    def similar(self, many: Sequence[Features], shop: str | None = None) -> list[list[Offer]]:
        """For each, the offers of this shop, or of any, that share the most and the rarest words with it."""
        terms = list(map(word_terms, many))
        if wanted := sorted({term for each in terms for term in each if term not in self._frequencies}):
            self._frequencies |= self._index.frequencies(Field.MATCH, wanted)
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as threads:
            each = threads.map if len(many) > 1 else map
            found = list(each(partial(self._search, shop=shop), terms))
        return [list(map(self.offer, records)) for records in found]

    def _search(self, terms: set[str], shop: str | None) -> list[Record]:
        counts = sorted((count, term) for term in terms if (count := self._frequencies.get(term, 0)))
        if not counts:
            return []
        postings = accumulate(count for count, _ in counts)
        rare = counts[: max(1, sum(total <= _POSTINGS for total in postings))]
        required: list[Clause] = [Best(tuple(AnyTerm(Field.MATCH, (term,)) for _, term in rare))]
        if shop:
            required.append(AnyTerm(Field.SHOP, (shop,)))
        scored = (AnyTerm(Field.MATCH, (term,), math.log(_COMMON / count + 1)) for count, term in counts)
        return self._index.top(Every(tuple(required), tuple(scored)), _SIMILAR_OFFERS).records
