"""The shops of `catalogue.toml`."""

import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

POSTCODES = Path(__file__).with_name("postcodes.txt")
"""A few town centres, roughly, in the format of GeoNames' table."""
OWN_ARTICLES = Path(__file__).with_name("meine-artikel.csv")
"""The catalogue of a made-up fourth shop, to compare with the three."""


class Article(Struct, frozen=True, array_like=True):
    name: str
    brand: str
    drawing: str
    colour: str
    content: str
    description: str


class Offer(Struct, frozen=True):
    key: str
    number: int
    article: Article
    gtin: str | None
    price: Decimal
    old_price: Decimal | None
    sold_out: bool
    variants: dict[str, Decimal]
    """The surcharge for each."""

    @property
    def unit_price(self) -> tuple[Decimal, str] | None:
        if not self.article.content:
            return None
        amount, unit = self.article.content.split()
        return round(self.price * 1000 / int(amount), 2), {"g": "kg", "ml": "l"}[unit]


class Store(Struct, frozen=True):
    street: str
    postcode: str
    city: str
    latitude: float | None = None
    longitude: float | None = None


class Shop(Struct, frozen=True):
    name: str
    slogan: str
    system: str
    colour: str
    keywords: list[str]
    shipping_cost: Decimal
    stores: list[Store]
    shelves: dict[str, list[Offer]]


def load_shops() -> list[Shop]:
    written = tomllib.loads(Path(__file__).with_name("catalogue.toml").read_text(encoding="utf-8"))
    articles = msgspec.convert(written["articles"], dict[str, Article])

    def with_offers(shop: dict[str, Any]) -> dict[str, Any]:
        shelves = {
            name: [_offer(line, articles, shop) for line in lines] for name, lines in shop["shelves"].items()
        }
        return shop | {"shelves": shelves}

    return [msgspec.convert(with_offers(shop), Shop) for shop in written["shops"]]


def _offer(line: str, articles: dict[str, Article], shop: dict[str, Any]) -> Offer:
    key, price, *rest = line.split()
    number = 1001 + list(articles).index(key)
    own_title = shop.get("own_titles", {}).get(key)
    return Offer(
        key=key,
        number=number,
        article=replace(articles[key], name=own_title or articles[key].name),
        gtin=None if own_title else _gtin(number),
        price=Decimal(price),
        old_price=Decimal(rest[1]) if "was" in rest else None,
        sold_out="sold-out" in rest,
        variants={name: Decimal(more) for name, more in shop.get("variants", {}).get(key, {}).items()},
    )


def _gtin(number: int) -> str:
    digits = f"952{number:09}"
    weighted = sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(digits))
    return f"{digits}{-weighted % 10}"
