"""What gets matched: a shop's offer, or an article of the user's catalogue."""

from collections.abc import Hashable, Iterable
from functools import cached_property

from streams.match.decisions import Decisions
from streams.match.differences import Difference
from streams.match.features import Features, gtin_set, record_features, stated_gtins
from streams.match.terms import has_one_gtin, keys, references
from streams.match.verdicts import Confidence, Reason, Verdict, judge
from streams.records import Record, Variant

_MAX_VARIANTS = 100


class Offer:
    def __init__(self, record: Record, stored_keys: Iterable[str] = (), *, is_decided: bool = False) -> None:
        self.record = record
        self.is_decided = is_decided
        """Whether the operator has said anything about it."""
        self.url = record.url or ""
        self.shop = record.shop or ""
        self.references = references(record)
        self.variants = record.product.variants if record.product else ()
        self.gtins = gtin_set(stated_gtins(record.product) if record.product else ())
        self.has_one_gtin = has_one_gtin(record)
        self._stored_keys = set(stored_keys)

    @cached_property
    def features(self) -> Features:
        return record_features(self.record)

    @cached_property
    def keys(self) -> set[str]:
        return self._stored_keys or keys(self.features)

    @cached_property
    def kind(self) -> Hashable:
        """Offers of one kind agree in most of what could contradict another offer."""
        name = self.features.name
        amounts = tuple(name.amount_digits)
        return (
            self.gtins,
            self.features.condition,
            amounts,
            name.pieces,
            name.colours,
            name.sizes,
            name.is_accessory,
        )

    def has_other_gtin(self, other: "Offer") -> bool:
        """The quickest way to rule out most holders of a common code."""
        is_other = bool(self.gtins and other.gtins) and self.gtins.isdisjoint(other.gtins)
        return is_other and not (self.is_decided and other.is_decided)

    def variant_for(self, other: Features) -> Variant | None:
        """The one variant that the other is: by its GTIN, or else by a name that adds to the offer's."""
        if not self.variants:
            return None
        if other.gtins and any(variant.gtin for variant in self.variants):
            found = [each for each in self.variants if each.gtin and each.gtin.lstrip("0") in other.gtins]
        else:
            found = [variant for variant, own in self._named_variants if self._is_named(own, other)]
        return found[0] if len(found) == 1 else None

    @cached_property
    def _named_variants(self) -> list[tuple[Variant, Features]]:
        return [(each, record_features(self.record, each)) for each in self.variants[:_MAX_VARIANTS]]

    def _is_named(self, variant: Features, other: Features) -> bool:
        added, whole, stated = (_details(each) for each in (variant, self.features, other))
        return bool(variant.sku and variant.sku == other.part_number) or set() < added - whole <= stated


def _details(features: Features) -> set[str]:
    return {*features.name.word_set, *(measure.term for measure in features.name.measures)}


def judge_offers(a: Offer, b: Offer, decisions: Decisions) -> Verdict:
    """The operator's word outranks all else. Of an offer with variants, the fitting one is judged."""
    if (same := decisions.same(a.references, b.references)) is not None:
        return Verdict(Confidence.SURE if same else None, Reason.OPERATOR, score=same)
    if a.has_one_gtin and b.has_one_gtin and a.gtins != b.gtins:
        # Settled without reading the names, which takes longer than judging them.
        return Verdict(difference=Difference.GTIN)
    return judge(_fitting(a, b), _fitting(b, a))


def _fitting(offer: Offer, other: Offer) -> Features:
    variant = offer.variant_for(other.features) if offer.variants and not other.variants else None
    return record_features(offer.record, variant) if variant else offer.features
