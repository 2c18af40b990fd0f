"""Every amount of money that a page shows, with the words and elements around it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from streams.extract import wording
from streams.extract.layout import Layout, Place, Zone
from streams.extract.money import CURRENCY_SIGNS, NUMBER, decimal_mark, shown_number
from streams.extract.page import ancestors, names_of
from streams.extract.units import shown_unit_price
from streams.records import UnitPrice

MAX_TAGS = 80

_TAGS_BEFORE_HEADING = 20
_MAX_NUMBERS = 20_000
_CONTEXT = 60
_SIGN = "|".join(map(re.escape, sorted(CURRENCY_SIGNS, key=lambda sign: (-len(sign), sign))))
_AMOUNT = re.compile(
    rf"(?=\d)(?<![\d.,])(?P<number>{NUMBER})"
    r"(?:(?P<dash>\n?[.,]\n?[-–—]{1,2})"
    r"|(?P<joint>\n[.,]\n?|[.,]\n|\n| ?\n?€\n?)(?P<cents>\d\d)(?![.,]?\d| ?%))?"
)
_SIGN_AFTER = re.compile(rf"(?: ?\*)?(\s?)({_SIGN})(?![^\W\d])")
_SIGN_BEFORE = re.compile(rf"(?<![a-zA-Zäöüа-я])({_SIGN})\.?(\s?)\Z")
_LAST_LETTERS = frozenset(sign[-1] for sign in CURRENCY_SIGNS) | {"."}
_LAST, _FIRST = (re.escape("".join(sorted(set_))) for set_ in (_LAST_LETTERS, {s[0] for s in CURRENCY_SIGNS}))
# Passes over the many whole numbers with no sign beside them and no cents after them.
_START_OF_AMOUNT = re.compile(
    rf"\d(?<![\d.,]\d)(?:(?<=[{_LAST}]\d)|(?<=[{_LAST}]\s\d)|(?=\d*+\s?[\d.,'’*{_FIRST}]))"
)
_CENTS_NAMES = re.compile(r"cent(?!er)|decimal|fraction|sup|small|minor")
_EQUATION = re.compile(r"(?:\b10* ?(?:kg|g|l|ml) ?=|(?:€|EUR) ?/ ?\w{1,5}\)?:)\s?\Z")
PRICE_NAMES = re.compile(r"pri[cjxs]|preis|pre[cçz]|cena|amount|money")


class _Amount(NamedTuple):
    number: str
    sign: str
    start: int
    end: int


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
    following: "PriceTag | None" = None

    @cached_property
    def place(self) -> Place:
        return self.layout.place(self.run)

    @cached_property
    def names(self) -> str:
        """The classes and ids of the nearest elements around it."""
        return " ".join(map(names_of, ancestors(self.layout.nodes[self.run], 3)))

    @cached_property
    def before(self) -> str:
        """The words that lead up to it in its line, or else its label in the line above."""
        layout, first = self.layout, self.run
        floor = max(self.bounds[0], self.span[0] - _CONTEXT)
        if layout.title and first > layout.start:
            floor = max(floor, layout.starts[layout.start + 1])
        while layout.starts[first] > floor and not layout.starts_line(first):
            first -= 1
        if layout.starts[first] == self.span[0] and first and layout.starts[first - 1] >= floor:
            label = layout.runs[first - 1].lower()
            if label.endswith(":") or wording.OLD_PRICE.match(label) or wording.FROM.match(label):
                return label
            holders = ancestors(layout.nodes[first], 3) if wording.SIDE_LABEL.fullmatch(label) else []
            if any(layout.run_of(holder) == first - 1 for holder in holders):
                return label
        return _one_line(layout.text[max(floor, layout.starts[first]) : self.span[0]])

    @cached_property
    def after(self) -> str:
        # The hidden prices of other variants may stand between a price and the words that they all share.
        twin = self.following
        is_adjacent = twin and twin.span[0] - self.span[1] <= 1
        if twin and is_adjacent and Zone.HIDDEN in twin.place.zone and twin.place.path == self.place.path:
            return twin.after
        layout, last = self.layout, self.layout.run_at(self.span[1] - 1) + 1
        ceiling = min(self.bounds[1], self.span[1] + _CONTEXT)
        while layout.starts[last] < ceiling and (not layout.starts_line(last) or layout.runs[last][0] == "/"):
            last += 1
        return _one_line(layout.text[self.span[1] : min(ceiling, layout.starts[last])])

    @cached_property
    def unit_price(self) -> UnitPrice | None:
        # In "4,99 € / 100 g 49,90 € / kg" the words between the amounts belong to the first.
        before = "" if self.before.startswith("/") and "=" not in self.before else self.before
        return shown_unit_price(self.value, before, self.after, self.mark)

    @cached_property
    def is_old(self) -> bool:
        return Zone.STRUCK in self.place.zone or wording.OLD_PRICE.search(self.before) is not None

    @cached_property
    def is_side_amount(self) -> bool:
        """Shipping, a saving, a deposit, an instalment or a threshold."""
        if self.continues_range:
            return False
        is_labelled = wording.SIDE_AMOUNT_BEFORE.search(self.before) and not wording.INCLUDED.search(
            self.before
        )
        return bool(is_labelled or wording.SIDE_AMOUNT_AFTER.match(self.after))

    @property
    def is_from(self) -> bool:
        return wording.FROM.search(self.before) is not None

    @property
    def continues_range(self) -> bool:
        gap = self.layout.text[self.bounds[0] : self.span[0]] if self.span[0] - self.bounds[0] < 6 else ""
        return (
            self.bounds[0] > 0
            and gap.strip(" \n*") in {"-", "–", "—", "bis", "to"}
            and gap[-1].isspace() == gap[0].isspace()
        )


class PriceTags:
    """The tags from shortly before the heading on, in the page's order."""

    def __init__(self, layout: Layout, most: int = MAX_TAGS) -> None:
        self._layout = layout
        start = layout.starts[max(layout.start - 100, 0)]
        amounts = list(islice(_amounts(layout, start), most + 2 * _TAGS_BEFORE_HEADING))
        skipped = max(sum(a.start < layout.starts[layout.start] for a in amounts) - _TAGS_BEFORE_HEADING, 0)
        amounts = amounts[skipped : skipped + most]
        self.mark = decimal_mark(
            (amount.number for amount in amounts), layout.page.locale[0], layout.page.country
        )
        ends = [0, *(amount.end for amount in amounts)]
        starts = [*(amount.start for amount in amounts[1:]), len(layout.text)]
        self.all = [
            PriceTag(layout, value, sign, self.mark, layout.run_at(start), (start, end), (floor, ceiling))
            for (number, sign, start, end), floor, ceiling in zip(amounts, ends, starts, strict=False)
            if (value := shown_number(number, self.mark))
        ]
        for tag, following in pairwise(self.all):
            tag.following = following


def _amounts(layout: Layout, position: int) -> Iterator[_Amount]:
    text, taken = layout.text, 0
    for _ in range(_MAX_NUMBERS):
        digit = _START_OF_AMOUNT.search(text, position)
        if digit is None:
            return
        found = _AMOUNT.match(text, digit.start())
        if found is None:
            position = digit.end()
            continue
        number, sign, start, end = _with_cents(layout, found)
        position = end
        before = after = None
        if not sign:
            after = _SIGN_AFTER.match(text, end)
            if text[max(start - 2, 0) : start].rstrip()[-1:] in _LAST_LETTERS:
                before = _SIGN_BEFORE.search(text, max(start - 10, taken), start)
        if after and not (before and not before[2]) and not _belongs_to_next(text, after, number):
            sign, end = after[2], after.end()
        elif before and (before[2] != "\n" or text[before.start() - 1] in "\n " or not before.start()):
            sign, start = before[1], before.start()
        elif not (
            sign or found["dash"] or _is_bare_price(layout, start, end) or _ends_equation(text, start, end)
        ):
            continue
        position = taken = end
        yield _Amount(number, sign, start, end)


def _with_cents(layout: Layout, found: re.Match[str]) -> _Amount:
    """Joins cents that stand in an element of their own, as in `12<sup>99</sup>`, or after the sign."""
    number, joint = found["number"], found["joint"]
    if joint is None:
        return _Amount(number, "", *found.span())
    is_whole = not re.search(r"[.,]\d\d?$", number)
    if is_whole and (joint.strip("\n") in {".", ","} or joint == "€" or _is_raised(layout, found)):
        mark = "." if "." in joint or "," in number else ","
        return _Amount(re.sub(r"\D", "", number) + mark + found["cents"], "€" * ("€" in joint), *found.span())
    return _Amount(number, "", *found.span("number"))


def _is_raised(layout: Layout, found: re.Match[str]) -> bool:
    """Whether two digits are set apart as cents: by their element's name, or by ending a price element."""
    run = layout.run_at(found.start("cents"))
    own, *outer = [*ancestors(layout.nodes[run], 2), None]
    if own is None or _CENTS_NAMES.search(f"{own.tag} {names_of(own)}"):
        return own is not None
    holders = {element.mem_id for element in ancestors(layout.nodes[run - 1], 2)}
    holder = outer[0]
    is_shared = holder is not None and holder.mem_id in holders and PRICE_NAMES.search(names_of(holder))
    return bool(is_shared) and len(layout.runs[run]) == 2 and "€" not in found["joint"]


def _belongs_to_next(text: str, sign: re.Match[str], number: str) -> bool:
    """Whether, as in `Size 4 $24.99`, the sign after a number is really the start of a price."""
    following = text[sign.end() : sign.end() + 2]
    if not following.strip()[:1].isdigit():
        return False
    if following[0].isdigit() or (sign[1] == "\n" and following[0] == " "):
        return bool(sign[1])
    later = _AMOUNT.match(text, sign.end() + 1)
    return (
        number.isdigit()
        and later is not None
        and not _SIGN_AFTER.match(text, later.end("number"))
        and (sign[2] in "$£" or (sign[1] == following[0] and not later["number"].isdigit()))
    )


def _is_bare_price(layout: Layout, start: int, end: int) -> bool:
    """A number with cents, alone in an element that is named a price: the style sheet draws its sign."""
    text = layout.text
    if (
        end - start < 4
        or text[end - 3] not in ".,\n"
        or text[start - 1 : start].strip()
        or text[end : end + 1].strip("\n*")
    ):
        return False
    run = layout.run_at(start)
    return layout.starts[run] == start and any(
        PRICE_NAMES.search(names_of(e)) for e in ancestors(layout.nodes[run], 2)
    )


def _ends_equation(text: str, start: int, end: int) -> bool:
    """A unit price may go without a sign: `1 kg = 35,60` or `€/kg: 35,60`."""
    return (
        text[end - 3 : end - 2] in {".", ","}
        and _EQUATION.search(text, max(start - 16, 0), start) is not None
    )


def _one_line(text: str) -> str:
    return text.replace("\n", " ").strip().lower()
