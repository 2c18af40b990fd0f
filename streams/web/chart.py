"""Lays out a price history as a step chart."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from streams.web.site import OfferWithHistory, last_seen

WIDTH, HEIGHT = 1000, 100
"""The plot's own units. The page stretches it to any size, and sets the labels around it."""

_MAX_LINES = 6
_MIN_SPAN = timedelta(days=1)
_GRID_LINES = 4


class Line(NamedTuple):
    shop: str
    path: str
    end: str
    """A path of no length at the last price, which shows as a dot."""


class Chart(NamedTuple):
    lines: list[Line]
    prices: list[Decimal]
    """Evenly spaced, from the top of the plot to its bottom."""
    times: tuple[datetime, datetime, datetime]
    currency: str | None
    lowest: Decimal
    is_flat: bool


def chart_of(offers: Sequence[OfferWithHistory]) -> Chart | None:
    """Only prices in the cheapest offer's currency are drawn."""
    priced = [seen for offer in offers for seen in offer.history if seen.price is not None]
    if not priced:
        return None
    currency = priced[0].currency
    series = [(offer.record.shop or "", _steps(offer, currency)) for offer in offers]
    series = [(shop, steps) for shop, steps in series if any(price is not None for _, price in steps)]
    series = series[:_MAX_LINES]
    amounts = [price for _, steps in series for _, price in steps if price is not None]
    moments = [moment for _, steps in series for moment, _ in steps]
    end = max(moments)
    start = min(*moments, end - _MIN_SPAN)
    prices = _grid(min(amounts), max(amounts))

    def line(shop: str, steps: list[tuple[datetime, Decimal | None]]) -> Line:
        pieces, drawing, dot = [], False, ""
        for moment, price in steps:
            x = (moment - start) / (end - start) * WIDTH
            if drawing:
                pieces.append(f"H{x:.1f}")
            if price is not None:
                y = (prices[0] - price) / (prices[0] - prices[-1]) * HEIGHT
                pieces.append(f"V{y:.1f}" if drawing else f"M{x:.1f} {y:.1f}")
                dot = f"M{x:.1f} {y:.1f}h0.01"
            drawing = price is not None
        return Line(shop, "".join(pieces), dot)

    return Chart(
        [line(shop, steps) for shop, steps in series],
        prices,
        (start, start + (end - start) / 2, end),
        currency,
        min(amounts),
        is_flat=all(len({price for _, price in steps}) == 1 for _, steps in series),
    )


def _steps(offer: OfferWithHistory, currency: str | None) -> list[tuple[datetime, Decimal | None]]:
    """A line ends where its price was last seen, and has a gap where the price was unknown."""
    steps = [(seen.observed_at, seen.price if seen.currency == currency else None) for seen in offer.history]
    if steps:
        steps.append((max(last_seen(offer.record) or steps[-1][0], steps[-1][0]), steps[-1][1]))
    return steps


def _grid(lowest: Decimal, highest: Decimal) -> list[Decimal]:
    rough = max((highest - lowest) / (_GRID_LINES - 1), highest / 25, Decimal("0.01"))
    power = Decimal(10) ** rough.adjusted()
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    bottom, top = max(math.ceil(lowest / step) - 1, 0), math.floor(highest / step) + 1
    return [step * level for level in range(top, bottom - 1, -1)]
