"""What two offers have in common, and what only one of them has. Each part is worked out on first use."""

import math
from decimal import Decimal
from itertools import pairwise

from propcache.api import cached_property

from streams.match.codes import Code, CodeComparison, compare_codes, is_model, whole_code, with_colours
from streams.match.features import Features
from streams.match.names import Name
from streams.values.measures import Measure
from streams.values.words import stem

_SHORTEST_PART = 3
_ROUNDING = Decimal("0.03")
"""55 inches are sold as 138 cm and as 140 cm."""


class Pair:
    """No answer depends on which of the two is `a`."""

    def __init__(self, a: Features, b: Features) -> None:
        self.a, self.b = a, b
        self.both_ways = ((a, b), (b, a))
        self.gtin = min(a.gtins & b.gtins, default="")

    @cached_property
    def codes(self) -> CodeComparison:
        a, b = self.a, self.b
        return compare_codes(_codes(a, b), _codes(b, a))

    @cached_property
    def part_number(self) -> str:
        """One that both state under one brand. A shop's SKU counts if it is the other's part number."""
        if not ((self.a.part_number or self.b.part_number) and self.same_brand):
            return ""
        shared = (one.part_number for one, other in self.both_ways if one.part_number in _stated(other))
        return max(shared, default="")

    @cached_property
    def same_brand(self) -> bool:
        """A name's first word stands in for a brand that is not stated."""
        if self.a.brand or self.b.brand:
            return any(_has_brand_of(other, one) for one, other in self.both_ways if one.brand)
        return any(
            len(first) > 1 and first.isalpha() and first not in unshared
            for (one, _), unshared in zip(self.both_ways, self.unshared_words, strict=True)
            for first in one.name.words[:1]
        )

    @cached_property
    def other_brand(self) -> bool:
        a, b = self.a, self.b
        return bool(a.brand and b.brand) and not self.same_brand and a.brand_words.isdisjoint(b.brand_words)

    @cached_property
    def unshared_words(self) -> tuple[frozenset[str], frozenset[str]]:
        """Those of `a` and those of `b`. A word is shared if the other has it in a compound or in parts."""
        return _lacking(self.a.name, self.b), _lacking(self.b.name, self.a)

    @cached_property
    def shared_words(self) -> frozenset[str]:
        """Without the brand's."""
        a, b = self.a, self.b
        return (a.name.word_set & b.name.word_set) - a.brand_words - b.brand_words

    @cached_property
    def has_same_order(self) -> bool:
        a, b = (
            [word for word in one.name.words if word in other.name.word_set] for one, other in self.both_ways
        )
        return a == b

    @cached_property
    def has_word_replaced(self) -> bool:
        """Whether the names go on differently after one word, as those of two flavours do."""
        a, b = (
            {
                before
                for before, word in pairwise(("", *one.name.words))
                if word in only and before not in only
            }
            for (one, _), only in zip(self.both_ways, self.unshared_words, strict=True)
        )
        return not a.isdisjoint(b)

    @cached_property
    def letter_similarity(self) -> float:
        """The cosine of the two names' sets of three letters."""
        a, b = self.a.name.trigrams, self.b.name.trigrams
        return len(a & b) / math.sqrt(len(a) * len(b))

    @cached_property
    def unshared_measures(self) -> tuple[list[Measure], list[Measure]]:
        """Those of `a` and those of `b`, allowing for rounding."""
        if not (self.a.name.measures or self.b.name.measures):
            return [], []
        only_a, only_b = (
            [each for each in one.name.measures if not _has_measure(other.name, each)]
            for one, other in self.both_ways
        )
        return only_a, only_b

    @property
    def shares_amount(self) -> bool:
        """Whether both state one weight, volume, number of washes or count."""
        a, b = self.a.name, self.b.name
        shared = {each.unit for each in a.measures if each not in self.unshared_measures[0]}
        return bool(shared & {"g", "ml", "wl"}) or (a.pieces == b.pieces and (a.pieces or 1) > 1)

    @cached_property
    def differing_units(self) -> set[str]:
        """The units in which each states an amount that the other does not."""
        if not all(self.unshared_measures):
            return set()
        only_a, only_b = (
            {(each.unit, len(each.amounts)) for each in side} for side in self.unshared_measures
        )
        sizes_without_unit = {
            ("", length)
            for unit, length in only_a
            for other, same in only_b
            if length == same and not (unit and other)
        }
        return {unit for unit, _ in only_a & only_b | sizes_without_unit}


def _lacking(name: Name, other: Features) -> frozenset[str]:
    letters, unshared = other.name.letters, name.word_set - other.name.word_set - other.brand_words
    return frozenset(
        word
        for word, written in zip(name.words, name.written, strict=True)
        if word in unshared
        and not (
            len(word) >= _SHORTEST_PART
            and word.isalpha()
            and (written in letters or stem(written) in letters)
        )
    )


def _stated(features: Features) -> set[str]:
    return {features.part_number, features.sku} - {""}


def _codes(one: Features, other: Features) -> tuple[Code, ...]:
    named = {spelling for code in other.name.codes for spelling in code.spellings}
    codes = one.name.coloured_codes
    if one.name.purpose and other.name.purpose:
        # "Backpack for laptops CVR617" does not say where its purpose ends.
        codes += tuple(code for code in one.name.purpose_codes if code.spellings & named)
    # Some shops fill the field for the maker's part number with their own SKU.
    if is_model(one.part_number) and (one.part_number != one.sku or one.sku in {*named, other.part_number}):
        return *codes, with_colours(whole_code(one.part_number), one.name.colours)
    return codes


def _has_brand_of(one: Features, other: Features) -> bool:
    """As its own brand, or in its name. "Bosch" and "Bosch Professional" are one brand."""
    if one.brand.startswith(other.brand) and (len(other.brand) > 3 or one.brand == other.brand):
        return True
    name = one.name
    if not one.brand and name.words and name.words[0] in other.brand_words:
        return True
    return other.brand_words <= name.word_set or (len(other.brand) > 5 and other.brand in name.letters)


def _has_measure(name: Name, measure: Measure) -> bool:
    return any(_is_about(measure, other) for other in name.measures)


def _is_about(a: Measure, b: Measure) -> bool:
    if len(a.amounts) != len(b.amounts) or (a.unit and b.unit and a.unit != b.unit):
        return False
    if not (a.unit and b.unit):
        return sorted(a.numbers) == sorted(b.numbers)
    if a.amounts == b.amounts or len(a.amounts) > 1:
        return sorted(a.amounts) == sorted(b.amounts)
    # Ten bars of 21 g are a pack of 210 g.
    return any(
        abs(x - y) <= (_ROUNDING * x.max(y) if a.unit in {"mm", "in", "gb", "mp"} else 0)
        for x, y in ((a.amounts[0], b.amounts[0]), (a.amounts[0] * a.packs, b.amounts[0] * b.packs))
    )
