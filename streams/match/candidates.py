"""Takes the offers that are worth comparing from the index, and remembers them."""

import math
from collections.abc import Iterable

from more_itertools import constrained_batches

from streams.match.features import Features
from streams.match.offers import Offer
from streams.match.terms import word_terms
from streams.records import Record
from streams.search.clauses import AnyTerm, Best, Every, Field
from streams.search.index import SearchIndex

MAX_HOLDERS = 500
"""A key that more offers have is a placeholder or a common word, and identifies nothing."""

_RECORDS_AT_ONCE = 5_000
_SIMILAR_OFFERS = 12
_POSTINGS = 3_000
"""A search for similar offers starts from the rarest words, as far as this many offers have them."""
_COMMON = 1_000_000


class Candidates:
    def __init__(self, index: SearchIndex) -> None:
        self._index = index
        self._offers: dict[str, Offer] = {}
        self._holders: dict[str, list[Offer]] = {}
        self._frequencies: dict[str, int] = {}

    def offer(self, record: Record) -> Offer:
        """The same object for each URL."""
        url = record.url or ""
        if url not in self._offers:
            self._offers[url] = Offer(record)
        return self._offers[url]

    def load(self, keys: Iterable[str]) -> None:
        """Fetches the holders of many keys at once."""
        wanted = sorted(set(keys) - self._holders.keys())
        counts = self._index.frequencies(Field.MATCH, wanted) if wanted else {}
        self._holders |= {key: [] for key in wanted}
        usable = (key for key in wanted if 0 < counts.get(key, 0) <= MAX_HOLDERS)
        for batch in constrained_batches(usable, _RECORDS_AT_ONCE, get_len=counts.__getitem__):
            asked = set(batch)
            # With room for offers that have arrived since they were counted.
            limit = sum(map(counts.__getitem__, batch)) + 100
            for offer in map(self.offer, self._index.top(AnyTerm(Field.MATCH, batch), limit).records):
                for key in asked.intersection(offer.keys):
                    self._holders[key].append(offer)

    def holders(self, keys: Iterable[str]) -> set[Offer]:
        """Of keys that were loaded."""
        return {offer for key in keys for offer in self._holders[key]}

    def count_words(self, many: Iterable[Features]) -> None:
        """Prepares `similar` for all of them with one request."""
        if wanted := sorted({term for each in many for term in word_terms(each)} - self._frequencies.keys()):
            self._frequencies |= dict.fromkeys(wanted, 0) | self._index.frequencies(Field.MATCH, wanted)

    def similar(self, features: Features, shops: tuple[str, ...] = ()) -> list[Offer]:
        """The offers, of these shops or any, that share the most and the rarest words."""
        self.count_words([features])
        counts = sorted((self._frequencies[term], term) for term in word_terms(features))
        words = [
            (count, AnyTerm(Field.MATCH, (term,), math.log(_COMMON / count + 1)))
            for count, term in counts
            if count
        ]
        if not words:
            return []
        rare: list[str] = []
        postings = 0
        for count, word in words:
            postings += count
            if postings > _POSTINGS and rare:
                break
            rare.append(word.terms[0])
        required = [Best(tuple(AnyTerm(Field.MATCH, (term,)) for term in rare))]
        in_shops = [AnyTerm(Field.SHOP, shops)] if shops else []
        clause = Every((*required, *in_shops), tuple(word for _, word in words))
        return [self.offer(record) for record in self._index.top(clause, _SIMILAR_OFFERS).records]
