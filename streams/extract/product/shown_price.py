"""Which of the amounts on a page is the price of its product.

Each amount is scored by `SIGNALS`. To use a new kind of evidence, add a signal: a reason that holds for
shops in general, its weight, and a test that gives 0 to 1. The best amount wins if it reaches `ENOUGH`.
"""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from streams.extract import wording
from streams.extract.layout import AMONG_OTHERS, ELSEWHERE, Layout, Zone
from streams.extract.product.cards import Cards
from streams.extract.product.price_tags import PRICE_NAMES, PriceTag
from streams.extract.units import PIECE
from streams.records import PriceRange, Tier, UnitPrice

ENOUGH = 2.5
SURE = 5.5

_MAX_CANDIDATES = 30
_NEIGHBOURHOOD = 12
_CURRENT_NAMES = re.compile(
    r"(?<![a-z])(?:sales?|special|final|current|new|now|our|main|actual|offer|reduced)(?:price|(?![a-z]))"
)
_REGULAR_NAMES = re.compile(r"regular|normal|standard")
_SIDE_NAMES = re.compile(
    r"shipping|versand|deliver|saving|saved?(?![a-z])|install?ment|financ|deposit|pfand|bonus|subtotal"
)
_UNIT_NAMES = re.compile(
    r"(?:unit|base|basis|ref(?:erence)?)[_-]*price|price[_-]*(?:unit|per|base)|grundpreis|ppu|vpe|per[_-]?kg"
)
_NET_NAMES = re.compile(
    r"excl(?:uding)?[_-]*(?:tax|vat)|no[_-]?tax|(?<![a-z])net(?:to)?(?![a-z])|without[_-]*tax"
)
_VAT_RATES = [
    Decimal(rate) / 100 for rate in (*range(4, 28), "2.1", "2.5", "2.6", "5.5", "7.7", "8.1", "25.5")
]
_PIECES = r"(?:stück|stk|st|x|pcs|pieces|units|items|or more|flaschen|pack\w*)"
_TIER = re.compile(
    r"(?:^|\W)(?:(?:bis|up to|to) (?:zu )?(?P<most>\d{1,6})"
    r"|(?:ab|from|buy|kaufen? sie|kaufe) (?P<least>\d{1,6})"
    r"|(?P<first>\d{1,6}) ?(?:\+|[-–] ?\d{1,6}))"
    rf"(?: ?{_PIECES})?\W*(?:(?:jeweils|je|für|for|nur|à)\W*)*$"
)


class Signal(NamedTuple):
    reason: str
    weight: float
    test: Callable[["ShownPrices", PriceTag], float]


def _fading(distance: int, half: int) -> float:
    return half / (half + distance)


SIGNALS = (
    Signal("near the heading", 4, lambda page, tag: _fading(page.distance_to_heading(tag), 15)),
    Signal("near the buy button", 3, lambda page, tag: _fading(page.distance_to_button(tag), 8)),
    Signal("the first price after the heading", 1, lambda page, tag: tag is page.first),
    Signal("named a price", 1.5, lambda _, tag: bool(PRICE_NAMES.search(f"{tag.names} {tag.before}"))),
    Signal("named the current price", 1, lambda _, tag: bool(_CURRENT_NAMES.search(tag.names))),
    Signal("labelled as the price", 1.5, lambda _, tag: bool(wording.PRICE_LABEL.match(tag.before))),
    Signal("with a note on VAT", 1, lambda _, tag: bool(wording.GROSS.search(tag.after))),
    Signal("also in the markup", 2, lambda page, tag: tag.value in page.claimed),
    Signal("in a sentence", -2.5, lambda _, tag: len(tag.before) > 40 or len(tag.layout.runs[tag.run]) > 90),
    Signal("named a side amount", -3, lambda _, tag: bool(_SIDE_NAMES.search(tag.names))),
    Signal(
        "per kilo, litre or metre", -2, lambda _, tag: bool(tag.unit_price and tag.unit_price.unit != PIECE)
    ),
    Signal("and beside a price for the pack", -3, lambda page, tag: page.has_pack_price_beside(tag)),
    Signal("named a unit price", -2, lambda _, tag: bool(_UNIT_NAMES.search(tag.names))),
    Signal("in brackets", -2, lambda _, tag: "(" in tag.before and ")" not in tag.before),
    Signal("on the button of a variant", -3, lambda _, tag: "swatch" in tag.names),
    Signal("part of the name", -6, lambda page, tag: tag.run == tag.layout.start and bool(tag.layout.title)),
    Signal("under the title of another page", -3, lambda page, tag: page.cards.is_in_teaser(tag)),
    Signal("hidden", -2.5, lambda _, tag: Zone.HIDDEN in tag.place.zone),
    Signal("in a carousel or list", -2, lambda _, tag: bool(tag.place.zone & AMONG_OTHERS)),
    Signal(
        "after other products were announced", -4, lambda _, tag: tag.run > tag.layout.recommendations_start
    ),
    Signal("after the price was withheld", -7, lambda page, tag: tag.run > page.refusal),
    Signal("without a currency", -1, lambda _, tag: not tag.sign),
)


class ShownPrices:
    def __init__(self, layout: Layout, tags: list[PriceTag], cards: Cards, claimed: set[Decimal]) -> None:
        """`claimed` are the prices that the page states for machines."""
        self._layout = layout
        self._scores: dict[PriceTag, float] = {}
        self.cards: Cards = cards
        self.claimed: set[Decimal] = claimed
        nearest = sorted(tags, key=self.distance_to_heading)[:_MAX_CANDIDATES]
        self.own = sorted(
            (tag for tag in nearest if not tag.place.zone & ELSEWHERE and cards.of(tag) is None),
            key=lambda tag: tag.span,
        )
        """The amounts that are not another product's, in the page's order."""
        self.candidates = [tag for tag in self.own if self._may_be_the_price(tag)]
        self.first: PriceTag | None = next((tag for tag in self.candidates if tag.run >= layout.start), None)

    def _may_be_the_price(self, tag: PriceTag) -> bool:
        is_unit_price = wording.UNIT_PRICE_LABEL.search(tag.before) and (tag.unit_price or ":" in tag.before)
        return not (tag.is_old or tag.is_side_amount or tag.continues_range or is_unit_price)

    def distance_to_heading(self, tag: PriceTag) -> int:
        distance = tag.run - self._layout.start
        return distance if distance >= 0 else 5 - 3 * distance

    def distance_to_button(self, tag: PriceTag) -> int:
        button = self._layout.buy_button
        return abs(tag.run - button[0]) if button else 1000

    def has_pack_price_beside(self, tag: PriceTag) -> bool:
        if tag.unit_price is None or tag.unit_price.unit == PIECE:
            return False
        others = (other for other in self.beside(tag, 4) if other in self.candidates)
        return any(not other.unit_price and Zone.HIDDEN not in other.place.zone for other in others)

    @cached_property
    def refusal(self) -> int:
        """The run that says "price on request", or else the end."""
        layout = self._layout
        said = (run for run in layout.own_runs(0, 30) if wording.NO_PRICE.match(layout.runs[run].lower()))
        return next((run for run in said if not layout.place(run).zone), len(layout.runs))

    def score(self, tag: PriceTag) -> float:
        if tag not in self._scores:
            self._scores[tag] = sum(signal.weight * signal.test(self, tag) for signal in SIGNALS)
        return self._scores[tag]

    @cached_property
    def best(self) -> PriceTag | None:
        best = max(self.candidates, key=self.score, default=None)
        if best is None or self.score(best) < ENOUGH:
            return None
        best = self.sale_of(best) or self._lower_twin(best) or best
        return self.gross_of(best) or best

    @property
    def is_sure(self) -> bool:
        return any(self.score(tag) >= SURE for tag in self.candidates) and self.best is not None

    def _lower_twin(self, tag: PriceTag) -> PriceTag | None:
        """Of two prices side by side without a word, the higher is struck through by the style sheet."""
        for other in self.beside(tag, 2):
            between = self._layout.text[min(tag.span[1], other.span[1]) : max(tag.span[0], other.span[0])]
            is_bare = not any(map(str.isalpha, between + other.before + other.after)) and "(" not in between
            is_plausible = tag.value / 4 < other.value < tag.value and self.score(other) > self.score(tag) - 2
            is_equal = (
                other in self.candidates and other.place.zone == tag.place.zone and other.sign == tag.sign
            )
            if is_bare and is_plausible and is_equal and not _NET_NAMES.search(other.names):
                return other
        return None

    def showing(self, value: Decimal) -> list[PriceTag]:
        return [tag for tag in self.own if tag.value == value]

    def beside(self, tag: PriceTag, reach: int = _NEIGHBOURHOOD) -> list[PriceTag]:
        """The other amounts near a tag, nearest first."""
        near = [other for other in self.own if other is not tag and abs(other.run - tag.run) <= reach]
        return sorted(
            near, key=lambda other: (Zone.HIDDEN in other.place.zone, abs(other.span[0] - tag.span[0]))
        )

    def sale_of(self, tag: PriceTag) -> PriceTag | None:
        """The lower price beside an old or regular one."""
        if not (tag.is_old or _is_regular(tag)):
            return None
        lower = (
            other for other in self.beside(tag, 6) if other in self.candidates and other.value < tag.value
        )
        return next(
            (
                other
                for other in lower
                if not (
                    Zone.HIDDEN in other.place.zone or other.unit_price or _SIDE_NAMES.search(other.names)
                )
                and (
                    tag.is_old
                    or _CURRENT_NAMES.search(f"{other.names} {other.before}")
                    or wording.SALE.search(other.before)
                )
            ),
            None,
        )

    def gross_of(self, tag: PriceTag) -> PriceTag | None:
        """The price beside a net one that is higher by a rate of VAT."""
        for other in self.beside(tag, 6):
            if other in self.candidates and adds_vat(tag.value, other.value):
                start, end = min(tag.span + other.span), max(tag.span + other.span)
                words = self._layout.text[max(start - 30, 0) : end + 30].replace("\n", " ").lower()
                if wording.NET.search(words) or _NET_NAMES.search(tag.names):
                    return other
        return None

    def is_gross_of(self, tag: PriceTag, net: Decimal) -> bool:
        """Whether the tag says that it includes VAT, and is higher than `net` by a rate of it."""
        words = self._layout.text[max(tag.span[0] - 30, 0) : tag.span[1] + 120].replace("\n", " ").lower()
        return adds_vat(net, tag.value) and wording.GROSS.search(words) is not None

    def list_price(self, tag: PriceTag) -> Decimal | None:
        higher = (other for other in self.beside(tag, 8) if tag.value < other.value < tag.value * 20)
        old = (
            o
            for o in higher
            if (o.is_old or tag in (self.sale_of(o), self._lower_twin(o))) and not o.unit_price
        )
        visible = (other for other in old if Zone.HIDDEN not in other.place.zone)
        return next((other.value for other in visible if not self.cards.is_in_teaser(other)), None)

    def price_range(self, tag: PriceTag) -> PriceRange | None:
        following = tag.following
        if following and following.continues_range and following.value > tag.value:
            return PriceRange(tag.value, following.value)
        return PriceRange(tag.value) if tag.is_from else None

    def unit_price(self, tag: PriceTag | None) -> UnitPrice | None:
        """The unit price beside the price, or else the first near the heading."""
        near = [*self.beside(tag), tag] if tag else []
        near += [other for other in self.own if self.distance_to_heading(other) < 100]
        for other in near:
            is_current = not other.is_old and other.run < self._layout.recommendations_start
            if is_current and (found := other.unit_price) and not other.is_side_amount:
                is_price_again = found.unit == PIECE and tag is not None and found.price == tag.value
                if not is_price_again and Zone.HIDDEN not in other.place.zone:
                    return found
        return None

    @cached_property
    def tiers(self) -> tuple[Tier, ...]:
        """From rows such as `bis 9 … 4,90 €` and `ab 10 Stück … 4,50 €`."""
        prices: dict[int, Decimal] = {}
        says_from = False
        limit, after_heading = 0, self._layout.starts[min(self._layout.start + 1, len(self._layout.runs))]
        for tag in self.own:
            start = max(tag.bounds[0], tag.span[0] - 40, after_heading)
            found = _TIER.search(self._layout.text[start : tag.span[0]].replace("\n", " ").lower())
            if found and tag in self.candidates and tag.run < self._layout.recommendations_start:
                # "bis 9", "bis 49": each row starts after the limit of the one before.
                prices.setdefault(int(found["least"] or found["first"] or limit + 1), tag.value)
                limit = int(found["most"] or 0)
                says_from |= bool(found["least"])
        # Without a row for one piece, "36-38" and "40-42" are sizes.
        if says_from and self.first and self.first.value > max(prices.values()):
            prices.setdefault(1, self.first.value)
        tiers = tuple(Tier(*row) for row in sorted(prices.items()))
        values = [tier.price for tier in tiers]
        is_falling = values == sorted(set(values), reverse=True)
        return tiers if is_falling and len(tiers) > 1 and (says_from or 1 in prices) else ()


def _is_regular(tag: PriceTag) -> bool:
    return bool(_REGULAR_NAMES.search(tag.names) or wording.REGULAR_PRICE.search(tag.before))


def adds_vat(net: Decimal, gross: Decimal) -> bool:
    return net < gross and any(abs(net * (1 + rate) - gross) <= Decimal("0.012") for rate in _VAT_RATES)
