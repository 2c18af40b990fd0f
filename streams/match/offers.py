"""What gets matched: a shop's offer, or a row of the user's catalogue."""

import re
from collections.abc import Hashable, Sequence

from propcache.api import cached_property

from streams.events import Article, MatchDecided, Reason
from streams.match.decisions import article_references, offer_references, other_side
from streams.match.differences import Difference
from streams.match.features import Features, gtin_set, price_band, record_features, stated_gtins
from streams.match.names import tokens_of
from streams.match.verdicts import Confidence, Verdict, judge
from streams.records import Kind, Product, Record

_MAX_VARIANTS = 100
_BARE_SIZE = re.compile(r"[\d.,/]+|\d?[SMLX]+", re.IGNORECASE)


class Offer:
    """For a row, `shop` stands for its catalogue."""

    is_row = False

    def __init__(
        self, record: Record, references: Sequence[str] = (), decisions: Sequence[MatchDecided] = ()
    ) -> None:
        self.record = record
        self.references = tuple(references) or offer_references(record)
        self.decisions = decisions
        self.url = record.url or ""
        self.shop = record.shop or ""
        self.product = record.product or Product()
        self.variants = self.product.variants

    @classmethod
    def of_article(
        cls, key: str, catalogue: str, row: Article, decisions: Sequence[MatchDecided] = ()
    ) -> "Offer":
        # A bare number or letter is a size only after a label.
        size = row.size and (f"Gr. {row.size}" if _BARE_SIZE.fullmatch(row.size) else row.size)
        named = set(tokens_of(row.name or ""))
        details = (each for each in (row.colour, size) if each and not named.issuperset(tokens_of(each)))
        stated = ("brand", "sku", "gtin", "mpn", "price", "currency", "condition")
        name = row.name and " ".join((row.name, *details))
        product = Product(name=name, **{field: getattr(row, field) for field in stated})
        record = Record(url=key, shop=catalogue, kind=Kind.PRODUCT, heading="", product=product)
        offer = cls(record, article_references(row), decisions)
        offer.is_row = True
        return offer

    @cached_property
    def features(self) -> Features:
        return record_features(self.record)

    @cached_property
    def gtins(self) -> frozenset[str]:
        return gtin_set(stated_gtins(self.product))

    @property
    def identity(self) -> Hashable:
        """All that matching reads. While it stays the same, so do the matches."""
        product = self.product
        variants = [(each.name, each.sku, each.gtin, price_band(each.price)) for each in self.variants]
        codes = (product.brand, product.gtin, product.mpn, product.sku, product.condition)
        price = (price_band(product.price), product.currency)
        return (self.references, self.shop, product.name or self.record.heading, codes, price, *variants)

    @cached_property
    def kind(self) -> Hashable:
        """Offers of one kind agree in most of what could contradict another offer."""
        name = self.features.name
        amounts = tuple(name.amount_digits)
        details = (amounts, name.pieces, name.colours, name.flavours, name.sizes, bool(name.accessory_words))
        return self.gtins, self.features.condition, details

    def decision_on(self, other: "Offer") -> MatchDecided | None:
        """The latest on this pair, under any reference that the two have had."""
        about_both = (
            decision
            for decision in self.decisions
            if decision in other.decisions
            and not set(other_side(decision, self.references)).isdisjoint(other.references)
        )
        return max(about_both, key=lambda decision: decision.decided_at, default=None)

    def variant_for(self, other: "Offer") -> int | None:
        """The place of the one variant that the other is, by its GTIN or by what its name adds."""
        if other.variants or not self.variants:
            return None
        if other.gtins and any(variant.gtin for variant in self.variants):
            fits = [bool(each.gtin and each.gtin.lstrip("0") in other.gtins) for each in self.variants]
        else:
            fits = [self._is_named(own, other.features) for own in self._variant_features]
        return fits.index(True) if sum(fits) == 1 else None

    @cached_property
    def _variant_features(self) -> list[Features]:
        return [record_features(self.record, each) for each in self.variants[:_MAX_VARIANTS]]

    def _is_named(self, variant: Features, other: Features) -> bool:
        added, whole, stated = (_details(each) for each in (variant, self.features, other))
        return bool(variant.sku and variant.sku == other.part_number) or set() < added - whole <= stated


def _details(features: Features) -> set[str]:
    return {*features.name.word_set, *(measure.term for measure in features.name.measures)}


def judge_offers(a: Offer, b: Offer) -> Verdict:
    """A manual decision outranks all else. Of an offer with variants, the fitting one is judged."""
    if (decision := a.decision_on(b)) and decision.same is not None:
        return Verdict(
            Confidence.SURE if decision.same else None, Reason.OPERATOR, score=float(decision.same)
        )
    if a.gtins and b.gtins and a.gtins.isdisjoint(b.gtins):
        # Settled without reading the names, which takes longer than judging them.
        return Verdict(difference=Difference.GTIN)
    return judge(_fitting(a, b), _fitting(b, a), is_for_row=a.is_row or b.is_row)


def _fitting(offer: Offer, other: Offer) -> Features:
    place = offer.variant_for(other)
    return offer.features if place is None else record_features(offer.record, offer.variants[place])
