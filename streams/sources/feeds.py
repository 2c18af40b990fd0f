"""What the rows of a Google Merchant, idealo or billiger.de feed mean."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from email.utils import parsedate_to_datetime
from typing import IO

from more_itertools import spy

from streams.crawl.urls import normalise
from streams.extract import wording
from streams.extract.gtin import gtin_from
from streams.extract.money import NUMBER, currency_code, decimal_mark, machine_number, shown_number
from streams.extract.text import plain, tidy
from streams.extract.units import shown_unit_price
from streams.records import Condition, Product, UnitPrice
from streams.sources.feed_file import FeedFile, Row
from streams.sources.items import MAX_DESCRIPTION, Item, SourceProblem, UnusableSourceError
from streams.sources.limits import MAX_FEED_AGE

_SAMPLE_ROWS = 500
_MAX_CATEGORIES = 8
_MONEY = re.compile(
    rf"['=\"\s]*(?P<before>[^\d\s+-]*)\s*\+?(?P<number>{NUMBER})(?:,-+)?\s*(?P<after>[^\d\s]*)"
)
_EXPONENT = re.compile(r"\d(?:[.,]\d{1,15})?[eE][+-]?0?\d", re.ASCII)
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_AVAILABILITY = {
    "instock": "InStock",
    "outofstock": "OutOfStock",
    "preorder": "PreOrder",
    "backorder": "BackOrder",
    "limitedavailability": "LimitedAvailability",
    "availablefororder": "BackOrder",
}
_CONDITIONS = {condition.value: condition for condition in Condition} | {
    "neu": Condition.NEW,
    "gebraucht": Condition.USED,
    "generalüberholt": Condition.REFURBISHED,
}
_PORTAL_FIELDS = {"delivery_time", "unit_price"}


class Feed:
    """The items of a feed as of `now`. `items` raises UnusableSourceError, at the latest after the last."""

    def __init__(self, body: IO[bytes], headers: dict[str, str], now: datetime) -> None:
        self.file = FeedFile(body, headers.get("content-type"))
        self.changes_at: datetime | None = None
        """When the next sale starts or ends."""
        self._last_modified = _moment(headers.get("last-modified", ""))
        self._now = now
        self._mark: str | None = None
        self._usual_currency: str | None = None

    def items(self) -> Iterator[Item]:
        sample, rows = spy(self.file.rows(), _SAMPLE_ROWS)
        if not sample:
            raise UnusableSourceError(SourceProblem.EMPTY)
        written = (_written_money(row.get("price", "")) for row in sample)
        # A spreadsheet writes 9.9 for 9.90, which shows the decimal mark just as well.
        numbers = (re.sub(r"(?<=[.,]\d)$", "0", money["number"]) for money in written if money)
        self._mark = decimal_mark(numbers, None, None)
        # The German portals' formats have no currency.
        self._usual_currency = "EUR" if any(row.keys() & _PORTAL_FIELDS for row in sample) else None
        has_prices = False
        for item in map(self._item, rows):
            has_prices = has_prices or item.product.price is not None
            yield item
        if not has_prices:
            raise UnusableSourceError(SourceProblem.NO_PRICES)
        built_at = max(filter(None, map(_moment, self.file.dates)), default=None)
        if any(made and self._now - made > MAX_FEED_AGE for made in (built_at, self._last_modified)):
            raise UnusableSourceError(SourceProblem.OUTDATED)

    def _item(self, row: Row) -> Item:
        price, former, currency = self._prices(row)
        image = re.split(r"[;,|]\s*(?=https?:)", row.get("image", ""))[0]
        product = Product(
            name=unicodedata.normalize("NFC", plain(row.get("name", ""))) or None,
            brand=plain(row.get("brand", "")) or None,
            sku=tidy(row.get("id")) or None,
            gtin=_gtin(row.get("gtin", "")),
            mpn=tidy(row.get("mpn")) or None,
            price=price,
            currency=currency if price else None,
            list_price=former if price and former and former > price else None,
            unit_price=self._unit_price(row.get("unit_price", "")),
            availability=_availability(row),
            image=normalise(image) if image else None,
            description=plain(row.get("description", ""), MAX_DESCRIPTION) or None,
            condition=_CONDITIONS.get(row.get("condition", "").lower()),
        )
        steps = re.split(r">|\s/\s", plain(row.get("category", "")))[:_MAX_CATEGORIES]
        options = " / ".join(filter(None, (tidy(row.get("colour")), tidy(row.get("size")))))
        return Item(row.get("link", ""), product, tuple(filter(None, map(str.strip, steps))), options)

    def _prices(self, row: Row) -> tuple[Decimal | None, Decimal | None, str | None]:
        """The price to pay, the price before a sale, and the currency."""
        regular, currency = self._money(row.get("price", ""))
        currency = currency or currency_code(row.get("currency", "")) or self._usual_currency
        sale, _ = self._money(row.get("sale_price", ""))
        is_on_sale = sale is not None and self._is_within(row.get("sale_dates"))
        if is_on_sale is None:
            # Either price may be the wrong one.
            return None, None, currency
        if is_on_sale:
            return sale, regular, currency
        return regular, self._money(row.get("former_price", ""))[0], currency

    def _money(self, text: str) -> tuple[Decimal | None, str | None]:
        found = _written_money(text) if text else None
        if found is None:
            return None, None
        number, sign = found["number"], found["before"] or found["after"]
        if _THOUSANDS_OR_DECIMALS.fullmatch(number) and self._mark is None:
            raise UnusableSourceError(SourceProblem.AMBIGUOUS_PRICES)
        amount = shown_number(number, self._mark)
        return (machine_number(f"{amount:f}") if amount else None), currency_code(sign)

    def _is_within(self, period: str | None) -> bool | None:
        """None if the period cannot be read. A day without a time counts whole."""
        if period is None:
            return True
        first, slash, last = (part.strip() for part in period.partition("/"))
        start, end = _moment(first), _moment(last)
        if not slash or (first and not start) or (last and not end):
            return None
        if end and len(last) <= len("2026-12-31"):
            end += timedelta(days=1)
        coming = (moment for moment in (start, end, self.changes_at) if moment and moment > self._now)
        self.changes_at = min(coming, default=None)
        return (start is None or start <= self._now) and (end is None or self._now < end)

    def _unit_price(self, text: str) -> UnitPrice | None:
        found = re.match(rf"({NUMBER}) ?(?:€|eur)?(.*)", tidy(text).lower()) if text else None
        price = shown_number(found[1], self._mark) if found else None
        return shown_unit_price(price, "", found[2], self._mark) if found and price else None


def _written_money(cell: str) -> re.Match[str] | None:
    text = unicodedata.normalize("NFKC", tidy(cell)).rstrip('"*')
    return _MONEY.fullmatch(f"{Decimal(text.replace(',', '.')):f}" if _EXPONENT.fullmatch(text) else text)


def _gtin(cell: str) -> str | None:
    """The first of several, or one that a spreadsheet has formatted as a number."""
    codes = (*re.split(r"[;,|]", cell), re.sub(r"[.,]0{1,2}$|[.,\s]", "", cell))
    return next(filter(None, map(gtin_from, codes)), None) if cell else None


def _availability(row: Row) -> str | None:
    stated = row.get("availability", "").lower()
    if known := _AVAILABILITY.get(re.sub(r"[\W_]", "", stated)):
        return known
    text = (stated or row.get("delivery_time", "").lower())[:100]
    return next((name for name, phrases in wording.AVAILABILITY.items() if phrases.search(text)), None)


def _moment(text: str) -> datetime | None:
    """Reads the date formats of Atom and of RSS and HTTP. Without a zone, the time is UTC."""
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            moment = parse(text)
            moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
            # Some feeds write the year 9999 for "never", to which nothing can be added.
            return moment.replace(year=min(max(moment.year, 1900), 9000))
    return None
