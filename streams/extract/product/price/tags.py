"""Step 1 of reading a price: every amount on the page, with the words and elements around it."""

import re
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice, pairwise

from propcache.api import cached_property
from selectolax.lexbor import LexborNode

from streams.extract import wording
from streams.extract.page.layout import Layout, Place, Zone
from streams.extract.page.parsed import ancestors, names_of
from streams.extract.page.text import text_of
from streams.extract.product.price.amounts import amounts_in
from streams.records import UnitPrice
from streams.values.numbers import decimal_mark, shown_number
from streams.values.unit_prices import PIECE, shown_unit_price

MAX_TAGS = 80

_TAGS_BEFORE_HEADING = 20
_TEXT_PER_TAG = 150
_CONTEXT = 60
_LONGEST_HEADING = 40
_MAX_COLUMNS = 10
_NET_NAMES = re.compile(
    r"excl(?:uding)?[_-]*(?:tax|vat)|no[_-]?tax|(?<![a-z])net(?:to)?(?![a-z])|without[_-]*tax"
)
_CONDITION_NAMES = re.compile(r"(?<![a-z])(?<!non-)(?:member|club|loyalty|subscri|abo(?![a-z])|used|refurb)")
_OLD_IN_DATA = re.compile(
    r"(?:strike|struck|crossed|line-?through)[\w-]*=(?!false|0)|=[\w-]*(?:strike|(?:old|was|previous)[_-]?price)"
)
_LONG_WORD = re.compile(r"[^\W\d]{3,}")
_CONTINUES_LINE = re.compile(r"/|(?:pro|per|im|par) \w|monatlich|mtl")
_HEADLINES = {"h2", "h3", "h4", "h5", "h6", "dt", "legend"}
_RANGE_WORDS = {"-", "–", "—", "~", "bis", "to", "à", "tot", "through"}


@dataclass(eq=False)
class PriceTag:
    layout: Layout
    value: Decimal
    sign: str
    mark: str | None
    run: int
    span: tuple[int, int]
    bounds: tuple[int, int]
    """Where the tag before it ends and the tag after it starts."""
    previous: "PriceTag | None" = None
    following: "PriceTag | None" = None

    @cached_property
    def place(self) -> Place:
        return self.layout.place(self.run)

    @property
    def is_visible(self) -> bool:
        return Zone.HIDDEN not in self.place.zone

    @cached_property
    def elements(self) -> list[LexborNode]:
        """The nearest elements around it, innermost first."""
        return ancestors(self.layout.nodes[self.run], 5)

    @cached_property
    def names(self) -> str:
        """The classes and ids of the nearest elements around it."""
        return " ".join(map(names_of, self.elements[:3]))

    @property
    def style(self) -> list[str]:
        return list(map(names_of, self.elements[:1]))

    @cached_property
    def _line(self) -> tuple[int, int]:
        """The first run of its line, and the offset before which no word is its own."""
        layout, first = self.layout, self.run
        floor = max(self.bounds[0], self.span[0] - _CONTEXT)
        if layout.title and first > layout.start:
            floor = max(floor, layout.starts[layout.start + 1])
        while layout.starts[first] > floor and not layout.starts_line(first):
            first -= 1
        return first, floor

    @cached_property
    def heading(self) -> str:
        """The head of its column, or the short line above if that is a headline, a label or opens a box."""
        layout, (first, floor) = self.layout, self._line
        if head := _column_head(self.elements):
            return head
        if not first or layout.starts[first - 1] < floor or len(layout.runs[first - 1]) > _LONGEST_HEADING:
            return ""
        above = layout.runs[first - 1].lower()
        is_headline = any(e.tag in _HEADLINES for e in ancestors(layout.nodes[first - 1], 2))
        opens_a_box = any(layout.run_of(box) == first - 1 for box in ancestors(layout.nodes[first], 3))
        return above if is_headline or opens_a_box or above.endswith(":") else ""

    @cached_property
    def before(self) -> str:
        """The words that lead up to it in its line, or else its label in the line above."""
        layout, (first, floor) = self.layout, self._line
        if layout.starts[first] == self.span[0] and first and layout.starts[first - 1] >= floor:
            label = layout.runs[first - 1].lower()
            is_known = wording.OLD_PRICE.match(label) or wording.FROM.match(label)
            near = (tag for tag in (self.previous, self.following) if tag and abs(tag.run - self.run) <= 3)
            is_small = any(tag.value > 4 * self.value for tag in near) and not layout.place(first - 1).zone
            is_side = wording.SIDE_LABEL.fullmatch(label) and (self.heading or is_small)
            if is_known or is_side or label.endswith(":"):
                return label
        return _one_line(layout.text[max(floor, layout.starts[first]) : self.span[0]])

    @cached_property
    def after(self) -> str:
        # The hidden prices of other variants may stand between a price and the words that they all share.
        twin = self.following
        if (
            twin
            and twin.span[0] - self.span[1] <= 1
            and not twin.is_visible
            and twin.place.path == self.place.path
        ):
            return twin.after
        layout, last = self.layout, self.layout.run_at(self.span[1] - 1) + 1
        ceiling = min(self.bounds[1], self.span[1] + _CONTEXT)
        while layout.starts[last] < ceiling and (
            not layout.starts_line(last) or _CONTINUES_LINE.match(layout.runs[last])
        ):
            last += 1
        return _one_line(layout.text[self.span[1] : min(ceiling, layout.starts[last])])

    @cached_property
    def condition(self) -> str | None:
        """The word that limits it to members, subscribers or a used item, unless the name has it too."""
        words = f"{self.heading} {self.before} {self.after}"
        found = wording.PRICE_CONDITION.search(words) or _CONDITION_NAMES.search(self.names)
        is_own = found and not wording.FREE.search(words) and found[0] not in self.layout.title.lower()
        return found[0] if found and is_own else None

    @property
    def is_net(self) -> bool:
        words = f"{self.before} {self.after}"
        return bool(
            _NET_NAMES.search(self.names) or (wording.NET.search(words) and not wording.GROSS.search(words))
        )

    @cached_property
    def unit_price(self) -> UnitPrice | None:
        # In "4,99 € / 100 g 49,90 € / kg" the words between the amounts belong to the first.
        before = "" if self.before.startswith("/") and "=" not in self.before else self.before
        return shown_unit_price(self.value, before, self.after, self.mark)

    @cached_property
    def is_old(self) -> bool:
        """Struck through, or labelled as a former or recommended price."""
        if Zone.STRUCK in self.place.zone or wording.OLD_PRICE.search(self.before):
            return True
        ends_line = self.bounds[1] - self.span[1] > len(self.after) + 2 or "(" in self.after
        if ends_line and wording.RECOMMENDED_PRICE.fullmatch(self.after.strip("()* ")):
            return True
        attributes = (item for element in self.elements[:3] for item in element.attributes.items())
        data = " ".join(f"{name}={(value or '')[:60]}" for name, value in attributes if name[:5] == "data-")
        return bool(data and _OLD_IN_DATA.search(data.lower()))

    @property
    def is_per_measure(self) -> bool:
        """Per kilo, litre or metre."""
        return self.unit_price is not None and self.unit_price.unit != PIECE

    @cached_property
    def is_side_amount(self) -> bool:
        """Shipping, a saving, a deposit, an instalment or a threshold."""
        if self.continues_range:
            return False
        is_labelled = wording.SIDE_AMOUNT_BEFORE.search(self.before) and not self._follows_a_note()
        return bool(is_labelled or self.is_threshold or wording.SIDE_AMOUNT_AFTER.match(self.after)) or (
            self._is_small_beside_a_price() and bool(wording.SIDE_HEADING.search(self.heading))
        )

    def _is_small_beside_a_price(self) -> bool:
        near = (tag for tag in (self.previous, self.following) if tag and abs(tag.run - self.run) <= 5)
        return any(tag.value > 2 * self.value and not (tag.is_old or tag.unit_price) for tag in near)

    def _follows_a_note(self) -> bool:
        """Whether the words before it are a note that ends there, as in "zzgl. 3,30 € Pfand 0,61 € / l"."""
        previous = self.previous
        closes_previous = (
            previous is not None
            and previous.after == self.before
            and wording.SIDE_LABEL.fullmatch(self.before.strip(" .,()|"))
            and wording.SIDE_AMOUNT_BEFORE.search(previous.before)
        )
        follows_deposit = wording.SURCHARGE.search(self.before) and self.is_per_measure
        return bool(closes_previous or follows_deposit or wording.INCLUDED.search(self.before))

    @cached_property
    def is_threshold(self) -> bool:
        """The order value from which something is free. "ab 8,90 € versandkostenfrei" is a price."""
        if not wording.THRESHOLD_BEFORE.search(self.before):
            return False
        is_free_after = self.value % 1 == 0 and wording.FREE.search(self.after)
        return bool(wording.FREE.search(self.before) or is_free_after or wording.WE_SHIP.search(self.after))

    @cached_property
    def is_qualified(self) -> bool:
        """Whether its line has unknown words, which may limit who pays it or for what."""
        return "(" in self.before or not is_plain_text(f"{self.before} {self.after}")

    def is_instalment_of(self, whole: "PriceTag") -> bool:
        """Whether its words name a number of times that it goes into the other amount, with any interest."""
        counts = map(int, re.findall(r"\b\d\d?\b", f"{self.heading} {self.before} {self.after}"))
        return any(count > 2 and 0.99 < count * self.value / whole.value < 1.3 for count in counts)

    @property
    def is_in_brackets(self) -> bool:
        return "(" in self.before and ")" not in self.before

    @property
    def is_from(self) -> bool:
        return wording.FROM.search(self.before) is not None

    @property
    def continues_range(self) -> bool:
        gap = self.layout.text[self.bounds[0] : self.span[0]] if self.span[0] - self.bounds[0] < 10 else ""
        return (
            self.bounds[0] > 0 and gap.strip(" \n*") in _RANGE_WORDS and gap[-1].isspace() == gap[0].isspace()
        )


class PriceTags:
    """The tags from shortly before the heading on, in the page's order."""

    def __init__(self, layout: Layout, most: int = MAX_TAGS, *, from_the_top: bool = False) -> None:
        self._layout = layout
        heading = 0 if from_the_top else layout.start
        start = layout.starts[max(heading - 100, 0)]
        # Reviews and long descriptions are full of numbers, and slow to search.
        last = min(layout.run_at(layout.starts[layout.start] + most * _TEXT_PER_TAG) + 1, len(layout.runs))
        end = layout.starts[last]
        amounts = list(islice(amounts_in(layout, start, end), most + 2 * _TAGS_BEFORE_HEADING))
        skipped = max(sum(a.start < layout.starts[heading] for a in amounts) - _TAGS_BEFORE_HEADING, 0)
        amounts = amounts[skipped : skipped + most]
        self.mark = decimal_mark(
            (amount.number for amount in amounts), layout.page.locale[0], layout.page.country
        )
        ends = [0, *(amount.end for amount in amounts)]
        starts = [*(amount.start for amount in amounts[1:]), len(layout.text)]
        bounds = zip(ends, starts, strict=False)
        values = (shown_number(amount.number, self.mark) or Decimal(0) for amount in amounts)
        self.with_zeros = [
            PriceTag(layout, value, sign, self.mark, layout.run_at(start), (start, end), around)
            for value, (_, sign, start, end), around in zip(values, amounts, bounds, strict=False)
        ]
        """A zero is no price, but stands in the place of one."""
        self.all = [tag for tag in self.with_zeros if tag.value]
        for tag, following in pairwise(self.all):
            tag.following, following.previous = following, tag


def _column_head(elements: list[LexborNode]) -> str:
    cell = next((element for element in elements if element.tag == "td"), None)
    around = ancestors(cell, 3) if cell else []
    if cell is None or len(around) < 3 or (header := around[2].css_first("tr")) is None:
        return ""
    heads = list(islice(header.iter(), _MAX_COLUMNS))
    columns = zip(heads, around[0].iter(), strict=False) if all(e.tag == "th" for e in heads) else ()
    own = (head for head, other in columns if other.mem_id == cell.mem_id)
    return next((text_of(head, _LONGEST_HEADING).lower() for head in own), "")


def is_plain_text(words: str) -> bool:
    return all(map(wording.PLAIN_WORDS.fullmatch, _LONG_WORD.findall(words)))


def _one_line(text: str) -> str:
    return text.replace("\n", " ").strip().lower()
