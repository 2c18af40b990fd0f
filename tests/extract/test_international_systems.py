# ruff: noqa: E501 - a line of HTML reads best unbroken
"""A small page in the manner of each international shop system, with the quirks of its markup."""

import json
from html import escape

import pytest

from streams.records import System
from tests.extract.pages import (
    BUY,
    GTIN,
    OFFER,
    PRODUCT,
    URL,
    assert_product,
    html,
    json_ld,
    marked_up,
    metas,
    offer,
    product,
    read,
    record_of,
)


def woocommerce(data, summary=""):
    return html(
        f'<div class="summary"><h1 class="product_title">Sencha Bio</h1>{summary}{BUY}</div>{json_ld(data)}',
        body_class="single-product postid-412 woocommerce",
    )


def test_woocommerce():
    specifications = [
        {"@type": "UnitPriceSpecification", "price": "8.90", "priceCurrency": "EUR"},
        {"@type": "UnitPriceSpecification", "price": "9.90", "priceType": "https://schema.org/ListPrice"},
    ]
    tea = product(
        "Sencha Bio &amp;amp; fein",
        sku=412,
        description="Mild &amp; frisch &#8211; &lt;b&gt;neu&lt;/b&gt;",
        offers=[{"@type": "Offer", "priceSpecification": specifications, "priceValidUntil": "2027-12-31"}],
    )
    page = woocommerce({"@graph": [{"@type": "BreadcrumbList"}, tea]})
    assert read(page).system is System.WOOCOMMERCE
    assert_product(
        page,
        name="Sencha Bio & fein",
        description="Mild & frisch – neu",
        price="8.90",
        list_price="9.90",
        currency="EUR",
        sku=None,
    )


def test_woocommerce_net_markup_under_a_gross_price():
    page = woocommerce(product(offers=offer("10.00")), '<p class="price">11,90 €</p><p>inkl. 19 % MwSt.</p>')
    assert_product(page, price="11.90")


VARIATIONS = [
    {
        "attributes": {"attribute_pa_menge": size},
        "display_price": price,
        "sku": f"T-{size}",
        "is_in_stock": True,
    }
    for size, price in [("100g", 8.9), ("500g", 39)]
]
VARIABLE = woocommerce(
    product(
        sku="T", offers={"@type": "AggregateOffer", "lowPrice": "8.90", "highPrice": "39.00", "offerCount": 2}
    ),
    '<p class="price">8,90 € – 39,00 €</p>'
    f'<form class="variations_form" data-product_variations="{escape(json.dumps(VARIATIONS))}"></form>',
)


def test_woocommerce_aggregate_offer_is_the_range_of_variants():
    assert_product(
        VARIABLE,
        price="8.90",
        price_range="8.90..39.00",
        tiers={},
        variants={"T-100g": "8.9", "T-500g": "39"},
    )


def test_woocommerce_url_selects_a_variation():
    assert_product(VARIABLE, f"{URL}?attribute_pa_menge=500g", price="39", sku="T-500g")


def test_woocommerce_selected_variant():
    page = woocommerce(product(sku="T-500g", inProductGroupWithID="T", offers=offer("39.00")))
    assert_product(page, price="39.00", sku="T-500g", price_range=None)


def test_yoast_graph_is_linked_by_id():
    graph = [
        {
            "@type": ["WebPage", "ItemPage"],
            "@id": URL,
            "mainEntity": {"@id": "#p"},
            "breadcrumb": {"@id": "#b"},
        },
        {"@type": "ImageObject", "@id": "#i", "contentUrl": "/sencha.jpg"},
        {
            "@type": "BreadcrumbList",
            "@id": "#b",
            "itemListElement": [{"@type": "ListItem", "name": "Tee", "item": "/tee"}],
        },
        product(offers={"@id": "#o"}, image={"@id": "#i"}, brand={"@id": "#m"})
        | {"@id": "#p", "@type": ["Product", "Thing"]},
        offer() | {"@id": "#o"},
        {"@type": "Brand", "@id": "#m", "name": "Uji"},
    ]
    page = woocommerce({"@graph": graph})
    assert_product(page, price="8.90", brand="Uji", image="https://tee.example/sencha.jpg")
    assert [(step.name, step.url) for step in record_of(page).breadcrumbs] == [
        ("Tee", "https://tee.example/tee")
    ]


@pytest.mark.parametrize("data", [product(gtin=GTIN, mpn="U-1"), {}])
@pytest.mark.parametrize(
    ("unit", "expected"), [('<span class="amount">35,60 €</span> / <span>kg</span>', "35.60/kg"), ("", None)]
)
def test_germanized_unit_price_shares_the_class_of_the_price(data, unit, expected):
    summary = (
        f'<p class="price price-unit smaller">{unit}</p><p class="price"><bdi>8,90 <span>€</span></bdi></p>'
    )
    assert_product(
        woocommerce(data, summary),
        price="8.90",
        unit_price=expected,
        gtin=data.get("gtin"),
        mpn=data.get("mpn"),
    )


@pytest.mark.parametrize(
    "price",
    [
        '<span data-price-amount="1299" itemprop="price"><span class="price">1.299,00 €</span></span>',
        f'<span data-price-amount="1299"><span class="price">1.299,00 €</span></span>{metas(price="1299.00")}',
    ],
)
def test_magento_2(price):
    page = f"""<html lang="de"><meta charset="utf-8"><body class="catalog-product-view" {PRODUCT}>
        <h1><span itemprop="name">Teekanne</span></h1><div {OFFER}>{price}{metas(priceCurrency="EUR")}</div>
        <div itemprop="sku">M-1</div><div class="block related"><a href="/sieb">Sieb</a> 4,00 €</div></body></html>"""
    assert read(page).system is System.MAGENTO
    assert_product(page, name="Teekanne", price="1299.00", currency="EUR", sku="M-1")


def test_prestashop():
    templated = """{"@context": "https://schema.org/", "@type": "Product", "name": "Sencha Bio",
        "description": "Erste Zeile
        zweite Zeile", "sku": "17", "mpn": "17", "gtin13": "042100005264",
        "brand": {"@type": "Brand", "name": "Teehaus"},
        "offers": {"@type": "Offer", "priceCurrency": "EUR", "price": "8.9", "sku": "17", "gtin13": "0042100005264",
        "priceValidUntil": "2027-01-09", "availability": "https://schema.org/InStock",},}"""
    head = """<meta property="og:site_name" content="Teehaus"><script>var prestashop = {"cart": {}};</script>
        <meta property="product:pretax_price:amount" content="8.317757"><meta property="product:price:amount" content="8.9">"""
    body = '<span class="current-price-value">8,90 €</span><p class="product-unit-price sub">(35,60 € pro kg)</p>'
    page = marked_up(templated, body, head, body_class="page-product product-id-17")
    assert read(page).system is System.PRESTASHOP
    assert_product(
        page, price="8.9", sku=None, mpn=None, brand=None, gtin="042100005264", unit_price="35.60/kg"
    )
    assert record_of(page) == record_of(page.replace("2027-01-09", "2027-01-10"))


def test_prestashop_listing():
    items = [
        {"@type": "ListItem", "position": i, "name": f"Tee {i}", "url": f"/{i}-tee.html"} for i in (1, 2)
    ]
    page = html(
        "<h1>Tee</h1>", json_ld({"@type": "ItemList", "itemListElement": items}), body_class="page-category"
    )
    assert record_of(page).kind == "category"


SHOPIFY = '<script>var Shopify = Shopify || {}; Shopify.shop = "tee.myshopify.example";</script>'


def test_shopify_variant_in_the_url():
    variants = [
        product(
            f"Sencha Bio - {size}", sku=size, offers=offer(price, url=f"/products/sencha?variant={number}")
        )
        for size, price, number in [("100g", "8.90", 41), ("500g", "39.00", 42)]
    ]
    page = marked_up({"@type": "ProductGroup", "name": "Sencha Bio", "hasVariant": variants}, head=SHOPIFY)
    assert read(page).system is System.SHOPIFY
    assert_product(
        page,
        "https://tee.example/collections/tee/products/sencha?variant=42",
        price="39.00",
        sku="500g",
        name="Sencha Bio",
    )


def test_shopify_featured_product_is_not_the_page():
    featured = json_ld(product("Matcha", url="https://tee.example/products/matcha"))
    body = f'<h1>Über uns</h1><p>Seit 1990.</p><section class="featured-product"><h2>Matcha</h2><span class="price">8,90 €</span>{BUY}{featured}</section>'
    record = record_of(html(body, SHOPIFY, title="Über uns"), "https://tee.example/pages/ueber-uns")
    assert (record.kind, record.product) == ("page", None)


@pytest.mark.parametrize(
    ("amount", "price"), [("1.299,00", "1299.00"), ("1,299.00", "1299.00"), ("8,90", "8.90")]
)
def test_shopify_opengraph_price_is_in_the_money_format(amount, price):
    head = f'<meta property="og:type" content="product"><meta property="og:price:amount" content="{amount}">'
    assert_product(html("<h1>Sencha Bio</h1>", head + SHOPIFY), price=price)


def test_shopify_dawn_price_snippet():
    body = """<div class="price price--on-sale"><div class="price__regular"><span class="visually-hidden">Normaler Preis</span>
        <span class="price-item price-item--regular">€8,90 EUR</span></div><div class="price__sale">
        <span class="visually-hidden">Normaler Preis</span><s class="price-item price-item--regular">€9,90 EUR</s>
        <span class="visually-hidden">Verkaufspreis</span><span class="price-item price-item--sale">€8,90 EUR</span></div>
        <small class="unit-price caption"><span class="visually-hidden">Grundpreis</span><span class="price-item">
        <span>€3,56</span><span aria-hidden="true">/</span><span class="visually-hidden">&nbsp;pro&nbsp;</span>
        <span>100g</span></span></small><span class="badge price__badge-sold-out">Ausverkauft</span></div>"""
    page = html(f"<h1>Sencha Bio</h1>{body}{BUY}", SHOPIFY)
    assert_product(page, price="8.90", list_price="9.90", unit_price="35.60/kg", availability=None)


def test_a_cookie_names_the_system():
    assert read(html(""), headers=[("set-cookie", "JTLSHOP=abc; path=/")]).system is System.JTL


@pytest.mark.parametrize(
    "page",
    [
        html(
            '<p>Wir ziehen von Magento zu <a href="https://shopify.example/cdn/shop/t/">Shopify</a> um.</p>'
        ),
        html("", '<meta name="generator" content="Gambio">' + SHOPIFY),
    ],
)
def test_prose_and_conflicting_signs_name_no_system(page):
    assert read(page).system is None
