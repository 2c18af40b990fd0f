"""Step 2 of reading a price: which of the amounts on the page is the price of its product.

Amounts that cannot be the price are ruled out, and `SIGNALS` score the rest. To use a new kind of evidence,
add a signal: a reason that holds for shops in general, its weight, and a test that gives 0 to 1.
"""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from propcache.api import cached_property

from streams.extract import wording
from streams.extract.page.layout import AMONG_OTHERS, ELSEWHERE, Layout
from streams.extract.product.price.amounts import PRICE_NAMES
from streams.extract.product.price.cards import Cards
from streams.extract.product.price.tags import PriceTag, PriceTags, is_plain_text
from streams.extract.product.price.tiers import ShownTiers, tiers_among
from streams.records import PriceRange, UnitPrice
from streams.values.money import adds_vat
from streams.values.unit_prices import PIECE

MIN_SCORE = 2.5
SURE_SCORE = 5.5

_MAX_CANDIDATES = 30
_NEIGHBOURHOOD = 12
_CURRENT_NAMES = re.compile(
    r"(?<![a-z])(?:sales?|special|final|current|new|now|our|main|actual|offer|reduced)(?:price|(?![a-z]))"
)
_SIDE_NAMES = re.compile(
    r"shipping|versand|deliver|saving|saved?(?![a-z])|install?ment|financ|deposit|pfand|bonus|subtotal"
)
_UNIT_NAMES = re.compile(
    r"(?:unit|base|basis|ref(?:erence)?)[_-]*price|price[_-]*(?:unit|per|base)|grundpreis|ppu|vpe|per[_-]?kg"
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
    Signal("per kilo, litre or metre", -2, lambda _, tag: tag.is_per_measure),
    Signal("qualified, beside a plain price", -3, lambda page, tag: page.has_plain_price_beside(tag)),
    Signal("named a unit price", -2, lambda _, tag: bool(_UNIT_NAMES.search(tag.names))),
    Signal("in brackets", -2, lambda _, tag: tag.is_in_brackets),
    Signal("on the button of a variant", -3, lambda _, tag: "swatch" in tag.names),
    Signal("part of the name", -6, lambda page, tag: tag.run == tag.layout.start and bool(tag.layout.title)),
    Signal("under the title of another page", -3, lambda page, tag: page.cards.is_in_teaser(tag)),
    Signal("hidden", -2.5, lambda _, tag: not tag.is_visible),
    Signal("in a carousel or list", -2, lambda _, tag: bool(tag.place.zone & AMONG_OTHERS)),
    Signal(
        "after other products were announced", -4, lambda _, tag: tag.run > tag.layout.recommendations_start
    ),
    Signal("after the price was withheld", -7, lambda page, tag: tag.run > page.price_withheld_at),
)


class ShownPrices:
    def __init__(self, layout: Layout, tags: PriceTags, cards: Cards, claimed: set[Decimal]) -> None:
        """`claimed` are the prices in the page's markup."""
        self._layout = layout
        self._scores: dict[PriceTag, float] = {}
        self._tags = tags
        self.cards: Cards = cards
        self.claimed: set[Decimal] = claimed
        nearest = sorted(tags.all, key=self.distance_to_heading)[:_MAX_CANDIDATES]
        self.own = sorted(
            (t for t in nearest if not t.place.zone & ELSEWHERE and not cards.is_for_another_product(t)),
            key=lambda tag: tag.span,
        )
        """The amounts that are not another product's, in the page's order."""
        self._prices = [tag for tag in self.own if not (tag.is_side_amount or tag.continues_range)]
        self._ordinary = {tag: other for tag in self._prices if (other := self._ordinary_price_for(tag))}
        self.candidates = [tag for tag in self._prices if self._may_be_the_price(tag)]
        self.first: PriceTag | None = next((tag for tag in self.candidates if tag.run >= layout.start), None)

    def _may_be_the_price(self, tag: PriceTag) -> bool:
        is_former = tag.is_old and tag not in self._ordinary.values()
        return not (is_former or tag in self._ordinary or self._is_unit_price_of_a_pack(tag))

    def _ordinary_price_for(self, tag: PriceTag) -> PriceTag | None:
        """For a price for members, subscribers or a used item, the higher one that everybody else pays."""
        higher = [
            t for t in self.beside(tag) if t.value > tag.value and t.is_visible and not t.is_per_measure
        ]
        if not higher or tag.is_old or not tag.condition:
            return None
        # "Normalpreis" is otherwise a former price.
        valid = (t for t in higher if not t.is_old or wording.REGULAR_PRICE.search(t.before))
        return next((t for t in valid if t in self._prices), None)

    def _is_unit_price_of_a_pack(self, tag: PriceTag) -> bool:
        if tag.unit_price is None:
            return False
        packs = [t for t in self.beside(tag, 4) if t in self._prices and not (t.unit_price or t.is_old)]
        if tag.is_per_measure or "=" in tag.before or "(" in tag.before:
            return any(pack.is_visible for pack in packs)
        # A price per piece is the price, unless the name says how many pieces are sold together.
        counts = re.findall(r"\d+", self._layout.title)
        return any(pack.value > tag.value and str(round(pack.value / tag.value)) in counts for pack in packs)

    def distance_to_heading(self, tag: PriceTag) -> int:
        distance = tag.run - self._layout.start
        return distance if distance >= 0 else 5 - 3 * distance

    def distance_to_button(self, tag: PriceTag) -> int:
        button = self._layout.buy_button
        return abs(tag.run - button[0]) if button else 1000

    def has_plain_price_beside(self, tag: PriceTag) -> bool:
        """Whether an amount with unknown words, as in "44 € mit Goldstatus", has a twin without any.

        The twin must be styled alike or be the only one named a price, or else it may be struck through.
        """
        is_unit = _UNIT_NAMES.search(tag.names)
        for other in self.beside(tag, 5) if tag.is_qualified or tag.heading or is_unit else ():
            is_plain = other in self.candidates and other.is_visible and not other.unit_price
            is_named = PRICE_NAMES.search(other.names) and not _UNIT_NAMES.search(other.names)
            is_alike = other.style == tag.style or is_unit or not PRICE_NAMES.search(tag.names)
            if not (is_plain and is_named and is_alike) or other.place.line == tag.place.line:
                continue
            if tag.is_instalment_of(other):
                return True
            # A line above may be a mere subtitle, unless the twin has one too.
            has_words = tag.is_qualified or is_unit or (other.heading and not is_plain_text(tag.heading))
            is_about_another = self.cards.around(tag) and not self.cards.around(other)
            is_lesser = other.value > tag.value or other.sign != tag.sign or is_unit or is_about_another
            if has_words and is_lesser and not other.is_qualified and is_plain_text(other.heading):
                return True
        return False

    @cached_property
    def price_withheld_at(self) -> int:
        """The run that says "price on request" or shows a price of zero, or else the end of the page."""
        layout = self._layout
        notes = [run for run in layout.own_runs(0, 30) if wording.NO_PRICE.match(layout.runs[run].lower())]
        first = next((t for t in self._tags.with_zeros if t.run > layout.start and t.is_visible), None)
        if first and not (first.value or first.is_side_amount or first.is_qualified):
            is_named = PRICE_NAMES.search(first.names) and not _SIDE_NAMES.search(first.names)
            notes += [first.run] if is_named and "total" not in first.names else []
        return min((run for run in notes if not layout.place(run).zone), default=len(layout.runs))

    def score(self, tag: PriceTag) -> float:
        if tag not in self._scores:
            self._scores[tag] = sum(signal.weight * signal.test(self, tag) for signal in SIGNALS)
        return self._scores[tag]

    @cached_property
    def best(self) -> PriceTag | None:
        best = max(self.candidates, key=self.score, default=None)
        if best is None or self.score(best) < MIN_SCORE:
            return None
        best = self._lower_twin(best) or best
        return self.gross_of(best) or best

    @property
    def is_sure(self) -> bool:
        return self.best is not None and any(self.score(tag) >= SURE_SCORE for tag in self.candidates)

    @cached_property
    def clear(self) -> PriceTag | None:
        """The best amount, if the page clearly presents it as the product's price."""
        tag = self.best
        if tag is None or tag.is_per_measure or self.cards.is_in_teaser(tag):
            return None
        stands_alone = not any(map(str.isalpha, tag.before + tag.after))
        is_named = PRICE_NAMES.search(f"{tag.names} {tag.before}") or wording.GROSS.search(tag.after)
        is_plain = stands_alone or is_named or tag.value in self.claimed
        return tag if is_plain and tag.is_visible and self.is_sure else None

    @cached_property
    def rivals(self) -> list[PriceTag]:
        """The other amounts that look almost as much like the price as the best one does."""
        best = self.best
        if best is None:
            return []
        explained = {best.value, self.list_price(best), *self.tiers.prices}
        close = (tag for tag in self.candidates if self.score(tag) > self.score(best) - 2 and tag.is_visible)
        return [
            t for t in close if not (t.value in explained or t.unit_price or adds_vat(t.value, best.value))
        ]

    def _lower_twin(self, tag: PriceTag) -> PriceTag | None:
        """Of two prices side by side without a word, or one called regular, the higher is a former one."""
        is_regular = "regular" in tag.names or wording.REGULAR_PRICE.search(tag.before)
        for other in () if tag.continues_range else self.beside(tag, 3 if is_regular else 2):
            between = self._layout.text[min(tag.span[1], other.span[1]) : max(tag.span[0], other.span[0])]
            is_bare = not any(map(str.isalpha, between + other.before + other.after)) and "(" not in between
            is_plausible = tag.value / 4 < other.value < tag.value and self.score(other) > self.score(tag) - 2
            is_alike = (other.place.zone, other.sign) == (tag.place.zone, tag.sign)
            is_own = other in self.candidates and self.cards.around(other) is self.cards.around(tag)
            is_twin = is_plausible and is_alike and is_own and not other.is_net
            if is_twin and (is_bare or (is_regular and not other.is_qualified)):
                return other
        return None

    def showing(self, value: Decimal) -> list[PriceTag]:
        return [tag for tag in self.own if tag.value == value]

    def beside(self, tag: PriceTag, reach: int = _NEIGHBOURHOOD) -> list[PriceTag]:
        """The other amounts near a tag, nearest first."""
        near = [other for other in self.own if other is not tag and abs(other.run - tag.run) <= reach]
        return sorted(near, key=lambda other: (not other.is_visible, abs(other.span[0] - tag.span[0])))

    def gross_of(self, tag: PriceTag) -> PriceTag | None:
        """The price beside a net one that is higher by a rate of VAT."""
        for other in self.beside(tag, 6):
            if other in self.candidates and adds_vat(tag.value, other.value):
                start, end = min(tag.span + other.span), max(tag.span + other.span)
                words = self._layout.text[max(start - 30, 0) : end + 30].replace("\n", " ").lower()
                if wording.NET.search(words) or tag.is_net:
                    return other
        return None

    def list_price(self, tag: PriceTag) -> Decimal | None:
        higher = (other for other in self.beside(tag, 8) if tag.value < other.value < tag.value * 20)
        plain = (other for other in higher if not (other.unit_price or other.is_side_amount))
        old = (o for o in plain if o.is_old or tag is self._lower_twin(o))
        visible = (other for other in old if other.is_visible)
        own = (other for other in visible if not (self.cards.is_in_teaser(other) or other.continues_range))
        return next((other.value for other in own), None)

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
                if not is_price_again and other.is_visible:
                    return found
        return None

    @cached_property
    def tiers(self) -> ShownTiers:
        return tiers_among([tag for tag in self.candidates if tag.run < self._layout.recommendations_start])
