"""Reads the value that a rule points to in a page."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

from propcache.api import cached_property
from selectolax.lexbor import LexborNode

from streams.extract.page.layout import AMONG_OTHERS, ELSEWHERE, Zone
from streams.extract.page.parsed import attribute
from streams.extract.page.text import MAX_NAME, folded, lines_of, tidy
from streams.extract.product.evidence import Evidence
from streams.extract.product.stock import availability_from
from streams.extract.rules.state_paths import StatePaths
from streams.extract.state.prices import written_amount
from streams.records import Kind, Rule, RuleField, UnitPrice
from streams.values.gtin import gtin_from
from streams.values.numbers import NUMBER, machine_number, shown_number

PRICE_FIELDS = (RuleField.PRICE, RuleField.LIST_PRICE)
OWN_TEXT = "::text"

_MAX_ELEMENTS = 300
_MAX_NODES = 3000
_MAX_LINES = 50
_MAX_SKU = 60
_LABEL_REACH = 80
_OUT_OF_THE_WAY = ELSEWHERE | AMONG_OTHERS | Zone.HIDDEN
_PART = re.compile(r"(?:::text|::attr\((?P<attribute>[\w:-]+)\))\Z")
_ATTRIBUTE_OF_TAG = {"meta": "content", "input": "value", "link": "href"}
# Texts of neighbouring elements are joined by line breaks, so `7<sup>50</sup>` is "7\n50".
_BARE_AMOUNT = re.compile(rf"(?<![\d.,])(?P<whole>{NUMBER})(?:(?:\n?[.,]\n|\n[.,]?)(?P<cents>\d\d)(?!\d))?")
_HAS_CENTS = re.compile(r"[.,]\d\d\Z")

Value = Decimal | str


class Amount(NamedTuple):
    """A sum of money in the page's text."""

    value: Decimal
    start: int
    end: int
    sign: str = ""
    is_struck: bool = False
    is_secondary: bool = False
    """A unit price, a shipping cost or the like."""
    unit_price: UnitPrice | None = None


class Found(NamedTuple):
    value: Value
    sign: str = ""
    """The currency sign beside an amount."""
    distance: int = 0
    """How many elements up from the heading lies the first that holds the value too."""


class RulePage:
    """A page as rules see it. `kind` is what Kraul takes it for without rules."""

    def __init__(self, evidence: Evidence, kind: Kind) -> None:
        self.evidence = evidence
        self.kind = kind
        self.layout = evidence.layout
        self.url = evidence.page.url or ""
        self.state = StatePaths(evidence)
        self._selected: dict[str, list[LexborNode]] = {}

    def select(self, selector: str) -> list[LexborNode]:
        css = css_of(selector)
        if css not in self._selected:
            self._selected[css] = self.evidence.page.tree.css(css)[:_MAX_ELEMENTS]
        return self._selected[css]

    def value(self, rule: Rule) -> Found | None:
        """None if the rule finds nothing, or several different values."""
        found = self.values(rule)
        return (
            max(found, key=lambda each: each.distance) if len({each.value for each in found}) == 1 else None
        )

    def values(self, rule: Rule) -> list[Found]:
        if rule.state:
            return [
                Found(value) for raw in self.state.values(rule.state) if (value := state_value(raw, rule))
            ]
        elements = (e for e in self.select(rule.selector) if rule.anywhere or self.is_in_plain_view(e))
        return [
            found._replace(distance=self.layout.place_of(element).level)
            for element in elements
            for found in self.values_in(element, rule)
        ]

    def is_in_plain_view(self, element: LexborNode) -> bool:
        """Whether it is visible, and outside menus, teasers and lists of other products."""
        return not self.layout.place_of(element).zone & _OUT_OF_THE_WAY

    def values_in(self, element: LexborNode, rule: Rule) -> list[Found]:
        if rule.field not in PRICE_FIELDS:
            value = _text_value(self._labelled_text(element, rule), rule)
            return [Found(value)] if value else []
        if name := attribute_to_read(element, rule.selector):
            number = machine_number(attribute(element, name), self.evidence.tags.mark)
            return [Found(number)] if number else []
        amounts = [
            amount
            for amount in self.amounts_in(element)
            if amount.is_struck == rule.struck
            and (rule.secondary or not amount.is_secondary)
            and (rule.anywhere or self.is_in_plain_view(self.element_of(amount)))
            and self.text_before(amount.start).endswith(rule.label)
            and (not rule.selector.endswith(OWN_TEXT) or self.element_of(amount).mem_id == element.mem_id)
        ]
        main = [amount for amount in amounts if not amount.is_secondary]
        return [Found(amount.value, amount.sign) for amount in main or amounts]

    def text(self, element: LexborNode, selector: str) -> str:
        """With a line break wherever a browser makes one."""
        if name := attribute_to_read(element, selector):
            return tidy(attribute(element, name))
        if selector.endswith(OWN_TEXT):
            own = (tidy(node.text_content) for node in element.iter(include_text=True))
            return "\n".join(filter(None, own))
        return "\n".join(islice(lines_of(element), _MAX_LINES))

    def text_before(self, offset: int) -> str:
        return tidy(self.layout.text[max(offset - _LABEL_REACH, 0) : offset])

    def element_of(self, amount: Amount) -> LexborNode:
        """The element in whose own text the amount starts."""
        node = self.layout.nodes[self.layout.run_at(amount.start)]
        return node.parent or node

    def span_of(self, element: LexborNode) -> tuple[int, int]:
        """Where the element's text lies in the page's text."""
        nodes = islice(element.traverse(include_text=True, skip_empty=True), _MAX_NODES)
        runs = [run for node in nodes if (run := self.layout.run_of_node.get(node.mem_id)) is not None]
        return (self.layout.starts[runs[0]], self.layout.starts[runs[-1] + 1] - 1) if runs else (0, 0)

    def amounts_in(self, element: LexborNode) -> list[Amount]:
        """Where the element has no amount with a currency sign, a bare number may be one."""
        start, end = self.span_of(element)
        signed = [amount for amount in self.signed_amounts if amount.start < end and start < amount.end]
        return signed or list(self.bare_amounts(start, end))

    @cached_property
    def signed_amounts(self) -> list[Amount]:
        return [
            Amount(
                tag.value,
                *tag.span,
                sign=tag.sign,
                is_struck=tag.is_old,
                is_secondary=bool(tag.unit_price) or tag.is_side_amount,
                unit_price=tag.unit_price,
            )
            for tag in self.evidence.tags.all
        ]

    def bare_amounts(self, start: int, end: int) -> Iterator[Amount]:
        """Numbers with cents, and whole numbers that stand alone, so not the 3 of "in 3 days"."""
        layout = self.layout
        for found in _BARE_AMOUNT.finditer(layout.text, start, end):
            whole, cents, run = found["whole"], found["cents"], layout.run_at(found.start())
            is_split = cents and not _HAS_CENTS.search(whole)
            number = re.sub(r"\D", "", whole) + "." + cents if is_split else whole
            is_alone = layout.runs[run].strip(" *,.-–€$£") == whole
            value = shown_number(number, self.evidence.tags.mark)
            if value and (is_alone or _HAS_CENTS.search(number)):
                span = found.span() if is_split else found.span("whole")
                yield Amount(value, *span, is_struck=Zone.STRUCK in layout.place(run).zone)

    def _labelled_text(self, element: LexborNode, rule: Rule) -> str:
        """The line after the rule's label, which stands in the element or just before it."""
        text = self.text(element, rule.selector)
        if rule.label and not self.text_before(self.span_of(element)[0]).endswith(rule.label):
            text = text[len(text.replace("\n", " ").partition(rule.label)[0] + rule.label) :]
        text = text.lstrip().partition("\n")[0] if rule.label else text
        return (text.partition(rule.until)[0] if rule.until else text).strip()


def css_of(selector: str) -> str:
    """The selector without a closing `::text` or `::attr(name)`, which are not CSS."""
    return _PART.sub("", selector)


def attribute_to_read(element: LexborNode, selector: str) -> str | None:
    """The one that the selector names with `::attr(name)`, or the usual one of an element without text."""
    part = _PART.search(selector)
    return (part and part["attribute"]) or _ATTRIBUTE_OF_TAG.get(element.tag or "")


def state_value(raw: object, rule: Rule) -> Value | None:
    if isinstance(raw, bool):
        return ("InStock" if raw else "OutOfStock") if rule.field is RuleField.AVAILABILITY else None
    text = tidy(str(raw), MAX_NAME + 1)
    if rule.field not in PRICE_FIELDS:
        return _text_value(text, rule)
    number = written_amount(text)
    return number and number.scaleb(-2 * rule.in_cents)


def _text_value(text: str, rule: Rule) -> str | None:
    match rule.field:
        case RuleField.GTIN:
            return gtin_from(text)
        case RuleField.AVAILABILITY:
            taught = (meaning for phrase, meaning in rule.meanings if folded(phrase) in folded(text))
            return (next(taught, None) or availability_from(text)) if len(text) <= MAX_NAME else None
        case RuleField.SKU:
            return text if len(text) <= _MAX_SKU and "\n" not in text else None
        case _:
            return tidy(text) if len(text) <= MAX_NAME else None
