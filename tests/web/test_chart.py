from datetime import timedelta
from decimal import Decimal

from streams.events import Offer
from streams.web.chart import chart_of
from streams.web.site import OfferWithHistory
from tests.search.samples import MORNING, product


def offered(shop, *prices, currency="EUR"):
    """A price a day, the last one the day before it was last seen."""
    history = [
        Offer(
            price=price and Decimal(price),
            currency=currency,
            availability=None,
            observed_at=MORNING - timedelta(days=days),
        )
        for days, price in zip(range(len(prices), 0, -1), prices, strict=True)
    ]
    return OfferWithHistory(product("Tee", shop=shop), history)


def test_a_line_has_a_gap_where_the_price_was_unknown():
    chart = chart_of([offered("a.example", "10", None, "20", "20")])
    assert chart.prices == [25, 20, 15, 10, 5]
    assert chart.lines[0].path == "M0.0 75.0H250.0M500.0 25.0H750.0V25.0H1000.0V25.0"


def test_another_currency_is_not_drawn_on_the_same_axis():
    chart = chart_of([offered("a.example", "10"), offered("b.example", "900", currency="CZK")])
    assert [line.shop for line in chart.lines] == ["a.example"]
    assert chart.is_flat


def test_without_a_price_there_is_no_chart_but_zero_is_one():
    assert chart_of([offered("a.example", None), offered("b.example")]) is None
    assert chart_of([offered("a.example", "0")]).prices == [Decimal("0.01"), 0]
