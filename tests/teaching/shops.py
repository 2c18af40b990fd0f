"""Small shops whose pages mislead Kraul's own reading."""

import json

from tests.support.shop import page

PRODUCTS = {
    "honig": ("Waldhonig", "7,50"),
    "senf": ("Feigensenf", "3,20"),
    "tee": ("Kräutertee", "4,90"),
    "essig": ("Apfelessig", "12,00"),
    "salz": ("Meersalz", "2,45"),
    "oel": ("Rapsöl", "1.009,99"),
}


def product_page(name, box, *, marked_up_price=None):
    """A product by its markup, with any HTML in its buy box."""
    offer = {"@type": "Offer", "priceCurrency": "EUR"} | (
        {"price": marked_up_price} if marked_up_price else {}
    )
    markup = {"@context": "https://schema.org", "@type": "Product", "name": name, "offers": offer}
    return page(
        h1=name,
        head=f'<script type="application/ld+json">{json.dumps(markup)}</script>',
        body=f'<div class="box">{box}<button>In den Warenkorb</button></div>',
    )


def misread_page(name, price, css_class="ours"):
    """Every page shows 1,11 € as if it were the price, and marks it up."""
    box = f'<p class="price">1,11 €</p><p><span class="{css_class}">{price} €</span></p>'
    return product_page(name, box, marked_up_price="1.11")


def misread_shop(css_class="ours"):
    pages = {f"/{key}": misread_page(*product, css_class) for key, product in PRODUCTS.items()}
    return pages | {"/": page(*pages, h1="Hofladen")}
