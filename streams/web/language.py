"""Texts, numbers and dates in the visitor's language."""

import re
import tomllib
from datetime import datetime
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

from streams.records import UnitPrice
from streams.search.query import QueryError

LANGUAGES = ("de", "en")

_SYMBOLS = {"EUR": "€", "GBP": "£", "USD": "$"}
_GERMAN_DIGITS = str.maketrans(",.", ".,")
_ACCEPTED = re.compile(r"(?:\A|,)\s*(de|en)\b", re.IGNORECASE)


@cache
def texts(code: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).with_name("texts") / f"{code}.toml").read_text(encoding="utf-8"))


class Language:
    def __init__(self, code: str) -> None:
        self.code = code
        self.texts = texts(code)

    @classmethod
    def choose(cls, asked: str | None, accept_language: str) -> "Language":
        accepted = _ACCEPTED.search(accept_language)
        return cls(asked if asked in LANGUAGES else accepted[1].lower() if accepted else LANGUAGES[0])

    def __call__(self, key: str, count: float | None = None, **values: object) -> str:
        """A text with a count has a singular and a plural."""
        text: str = self.texts[key] if count is None else self.texts[key][count != 1]
        return text.format(count=self.number(count or 0, None), **values)

    def problem(self, error: QueryError) -> str:
        text: str = self.texts["problems"].get(error.name, str(error))
        return text

    def number(self, value: float | Decimal, decimals: int | None = 0) -> str:
        """With None for the decimals, it has as many as it needs."""
        text = f"{Decimal(str(value)).normalize():,f}" if decimals is None else f"{value:,.{decimals}f}"
        return text.translate(_GERMAN_DIGITS) if self.code == "de" else text

    def money(self, amount: Decimal, currency: str | None, decimals: int = 2) -> str:
        digits = self.number(amount, decimals)
        if self.code == "en" and currency in _SYMBOLS:
            return f"{_SYMBOLS[currency]}{digits}"
        return f"{digits}\u00a0{_SYMBOLS.get(currency, currency)}" if currency else digits

    def unit_price(self, unit_price: UnitPrice, currency: str | None) -> str:
        quantity = "" if unit_price.quantity == 1 else f"{self.number(unit_price.quantity, None)}\u00a0"
        unit = self.texts["units"].get(unit_price.unit, unit_price.unit)
        return f"{self.money(unit_price.price, currency)}/{quantity}{unit}"

    def date(self, moment: datetime) -> str:
        return moment.strftime(self.texts["date_format"])

    def time(self, moment: datetime) -> str:
        return f"{self.date(moment)}, {moment:%H:%M}\u00a0UTC"
