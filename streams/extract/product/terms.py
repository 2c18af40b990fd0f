"""Reads tax, shipping cost, delivery time and condition from the words around a price."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from math import ceil

from propcache.api import cached_property

from streams.extract import delivery_wording, wording
from streams.extract.page.layout import NOWHERE, Layout, Zone
from streams.extract.product.offers import condition_from
from streams.extract.product.price.shown import ShownPrices
from streams.extract.product.price.tags import PriceTag
from streams.records import Condition, DeliveryDays
from streams.values.money import adds_vat
from streams.values.wordlists import listed

_RUNS_AFTER_THE_PRICE = 60
_LONGEST_NOTE = 160
_FOOTER = 4000
_TAX_HINTS = listed("mw ust steuer vat tax tto net ht h.t ttc t.t.c iva btw gst moms tva dph ндс")
_FREE_HINTS = listed("frei free grat kostenlos keine offert 0,00 0.00 versand shipping darmow zdarma")
_DURATION_HINTS = {"4 h", "8 h"} | listed(
    "tag wt day jour dagen giorni días woche week semaine weken stunden std hour hrs 4h 8h"
)
_FOOTNOTE = re.compile(r"preis(?:e\b|angaben)|prices\b|[eo]s prix|\*\s?(?=in[ck]l|zzgl|ex[ck]l|plus)")
_LIMITS_THE_OFFER = re.compile(
    r"\b(?:ab|über|over|above|from|dès|vanaf|orders?|bei|wenn|if|when|with|mit|nicht|not|kein)\b"
)
_DELIVERY_THEN_DISPATCH = (
    (delivery_wording.DELIVERY_BEFORE, delivery_wording.DELIVERY_AFTER),
    (delivery_wording.DISPATCH_BEFORE, delivery_wording.DISPATCH_AFTER),
)
_NOTE_END = re.compile(r"[;|]|\((?!$)|, |(?<=[^\W\d]{5})\. ")


def tax_note(words: str) -> bool | None:
    """Whether the first note on tax in a lower-case text says that tax is included."""
    if not any(map(words.__contains__, _TAX_HINTS)):
        return None
    gross, net = wording.GROSS.search(words), wording.NET.search(words)
    if gross and net:
        return gross.start() < net.start()
    return bool(gross) if gross or net else None


class ShownTerms:
    def __init__(self, layout: Layout, shown: ShownPrices, tag: PriceTag | None) -> None:
        """`tag` shows the product's price."""
        self._layout = layout
        self._shown = shown
        self._tag = tag
        anchors = [layout.start, *([tag.run] if tag else []), *(layout.buy_button or ())[:1]]
        self._end = min(
            max(anchors) + _RUNS_AFTER_THE_PRICE, layout.start + 200, layout.recommendations_start
        )

    @cached_property
    def _notes(self) -> list[tuple[int, str]]:
        """The short runs around the price and the buy button, in lower case."""
        runs = enumerate(self._layout.runs[self._layout.start + 1 : self._end], self._layout.start + 1)
        return [(run, text.lower()) for run, text in runs if len(text) <= _LONGEST_NOTE]

    def _lines_with(self, hints: Iterable[str]) -> Iterator[tuple[int, str]]:
        """The lines of the notes that contain one of these strings."""
        layout = self._layout
        area = "\n".join(text for _, text in self._notes)
        present = [hint for hint in hints if hint in area]
        for run, text in self._notes if present else ():
            # Notes on shipping are often links to the shop's terms.
            if any(map(text.__contains__, present)) and layout.place(run).zone in {NOWHERE, Zone.LINKED}:
                yield run, layout.line_around(run)

    def tax_included(self) -> bool | None:
        """By the note at the price, or by a net price beside it."""
        tag, layout = self._tag, self._layout
        if tag is None:
            return None
        near = [other for other in self._shown.beside(tag, 6) if other in self._shown.candidates]
        nets = [o for o in near if o.value <= tag.value and wording.NET.search(f"{o.before} {o.after}")]
        if any(adds_vat(net.value, tag.value) for net in nets):
            return True
        for words in (tag.after, tag.before):
            if (note := tax_note(words)) is not None:
                return note
        if any(wording.NET.search(net.before) for net in nets):
            return True
        others = (o for o in near if o.run > tag.run and o.value != tag.value and not o.unit_price)
        end = min((other.span[0] - len(other.before) for other in others), default=len(layout.text))
        below = layout.text[tag.span[1] : min(end, layout.starts[min(tag.run + 12, len(layout.runs))])]
        return tax_note(below[:250].replace("\n", " ").lower())

    def tax_included_in_all_prices(self) -> bool | None:
        """By a footnote such as "* Alle Preise inkl. MwSt."."""
        footer = self._layout.text[-_FOOTER:].lower()
        starts = [found.start() for found in _FOOTNOTE.finditer(footer)]
        notes = {tax_note(footer[start : start + 100].replace("\n", " ")) for start in starts[-5:]} - {None}
        return notes.pop() if len(notes) == 1 else None

    def shipping_cost(self, price: Decimal) -> Decimal | None:
        """Zero if shipping is free for everybody, or from an order value that this price reaches."""
        amounts = [t for t in self._shown.own if t.is_side_amount and t.is_visible and t.run < self._end]
        for tag in amounts:
            line = f"{_NOTE_END.split(tag.before)[-1]} {_NOTE_END.split(tag.after)[0]}"
            if (
                tag.is_threshold
                and price >= tag.value
                and _is_about_shipping(line)
                and self._is_standard(line)
            ):
                return Decimal(0)
        for tag in amounts:
            label, after = _NOTE_END.split(tag.before)[-1], _NOTE_END.split(tag.after)[0]
            is_cost = wording.SHIPPING.search(label) or (
                wording.SIDE_AMOUNT_AFTER.match(after) and wording.SHIPPING.search(after[:25])
            )
            is_exact = not (tag.is_from or tag.is_threshold or tag.unit_price or tag.is_old)
            is_other = wording.FREE.search(label) or wording.SURCHARGE.search(f"{label} {after}")
            if is_cost and is_exact and not is_other and self._is_standard(f"{label} {after}"):
                return tag.value
        for run, line in self._lines_with(_FREE_HINTS):
            words = f"{self._label_above(run)} {line}"
            free = delivery_wording.FREE_SHIPPING.search(words)
            if free and self._is_standard(words) and not _LIMITS_THE_OFFER.search(words):
                return Decimal(0)
        return None

    def _label_above(self, run: int) -> str:
        above = self._layout.runs[run - 1].lower()
        return above if wording.SHIPPING.fullmatch(above.rstrip(": ")) else ""

    def _is_standard(self, words: str) -> bool:
        """Whether the words are about ordinary shipping within the shop's country."""
        named = {code for code, name in delivery_wording.COUNTRIES.items() if name.search(words)}
        is_abroad = named and (self._layout.page.country or "DE") not in named
        return not (
            is_abroad
            or delivery_wording.SPECIAL_SHIPPING.search(words)
            or wording.PRICE_CONDITION.search(words)
        )

    def delivery_days(self) -> DeliveryDays | None:
        """The time until delivery, or else the time until dispatch."""
        durations: list[re.Match[str]] = []
        for run, line in self._lines_with(_DURATION_HINTS):
            above = self._layout.runs[run - 1].lower()
            is_label = above.endswith(":") or delivery_wording.DELIVERY_BEFORE.match(above)
            above = above[-40:] if is_label and self._layout.starts_line(run) else ""
            durations += delivery_wording.DURATION.finditer(f"{above} {line}")
        for before, after in _DELIVERY_THEN_DISPATCH:
            for found in durations:
                lead = found.string[max(found.start() - 60, 0) : found.start()]
                is_labelled = before.search(lead) or after.match(found.string, found.end())
                if is_labelled and self._is_standard(_NOTE_END.split(lead)[-1][-40:]):
                    return _in_days(found)
        return None

    def condition(self) -> Condition | None:
        """After a label such as "Zustand", or as a word in the product's name."""
        layout = self._layout
        for run, text in self._notes:
            if (label := wording.CONDITION_LABEL.match(text)) and layout.is_own(run):
                value = text[label.end() :] or " ".join(layout.runs[run + 1 : run + 2])
                if condition := condition_from(value.lstrip(": ")):
                    return condition
        in_name = condition_from(layout.title)
        return None if in_name is Condition.NEW else in_name


def _in_days(duration: re.Match[str]) -> DeliveryDays:
    hours = 168 if duration["weeks"] else 1 if duration["hours"] else 24
    numbers = (duration["low"], duration["high"] or duration["low"])
    return DeliveryDays(*sorted(ceil(int(number) * hours / 24) for number in numbers))


def _is_about_shipping(words: str) -> bool:
    return bool(wording.SHIPPING.search(words) or "liefer" in words or "ship" in words)
