# ruff: noqa: E501 - a line of HTML reads best unbroken
"""Builders for small pages, and a compact way to state what should be found in them."""

import json

import msgspec

from streams.extract import extract

URL = "https://tee.example/sencha"
GTIN = "4006381333931"
BUY = "<button>In den Warenkorb</button>"


def html(body, head="", *, lang="de", title="Sencha Bio | Teehaus", body_class=""):
    return (
        f'<!doctype html><html lang="{lang}"><head><meta charset="utf-8"><title>{title}</title>{head}</head>'
        f'<body class="{body_class}">{body}</body></html>'
    )


def json_ld(data):
    text = data if isinstance(data, str) else json.dumps(data).replace("</", r"<\/")
    return f'<script type="application/ld+json">{text}</script>'


def offer(price="8.90", **properties):
    return {"@type": "Offer", "price": price, "priceCurrency": "EUR", **properties}


def product(name="Sencha Bio", **properties):
    return {
        "@context": "https://schema.org",
        "@type": "Product",
        "name": name,
        "offers": offer(),
        **properties,
    }


def marked_up(data, body="", head="", **options):
    return html(f"<h1>Sencha Bio</h1>{body}", json_ld(data) + head, **options)


def bare(body, head="", **options):
    return html(f"<main><h1>Sencha Bio</h1>{body}{BUY}</main>", head, **options)


def tiles(*prices, wrapper="", button=""):
    items = "".join(
        f'<li><a href="/tee-{i}"><img src="/{i}.jpg">Tee Nr. {i}</a><span class="price">{price}</span>{button}</li>'
        for i, price in enumerate(prices)
    )
    return f'<ul class="{wrapper}">{items}</ul>'


def read(page, url=URL, headers=(), **options):
    return extract(page.encode(), url, headers, **options)


def record_of(page, url=URL, **options):
    return read(page, url, **options).draft.record


def product_of(page, url=URL):
    """The product as JSON has it, with prices in a few words."""
    record = record_of(page, url)
    assert record.kind == "product", f"found a {record.kind}"
    found = msgspec.to_builtins(record.product)
    if unit := record.product.unit_price:
        assert unit.quantity == 1
        found["unit_price"] = f"{unit.price}/{unit.unit}"
    if span := record.product.price_range:
        found["price_range"] = f"{span.low}..{span.high or ''}"
    if days := record.product.delivery_days:
        found["delivery_days"] = (days.low, days.high)
    found["tiers"] = {tier.min_quantity: str(tier.price) for tier in record.product.tiers}
    found["variants"] = {v.sku or v.name: v.price and str(v.price) for v in record.product.variants}
    return found


def assert_product(page, url=URL, **expected):
    found = product_of(page, url)
    differences = {field: found[field] for field in expected if found[field] != expected[field]}
    assert not differences, f"found {differences}"


PRODUCT = 'itemscope itemtype="https://schema.org/Product"'
OFFER = 'itemprop="offers" itemscope itemtype="http://schema.org/Offer"'
AGGREGATE = 'itemprop="offers" itemscope itemtype="https://schema.org/AggregateOffer"'


def metas(**properties):
    return "".join(f'<meta itemprop="{name}" content="{value}">' for name, value in properties.items())
