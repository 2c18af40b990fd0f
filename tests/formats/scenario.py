"""The shops behind the samples `format-N.tar.gz`. Their addresses are fixed, so a later crawl finds them."""

import json

from tests.support.shop import Reply, page, product, redirect, urlset

PORT = 18471
TEA_HOST, CLOSED_HOST = "127.71.0.1", "127.71.0.2"
TEA, CLOSED = (f"http://{host}:{PORT}" for host in (TEA_HOST, CLOSED_HOST))
PARTITIONS = 2
QUESTIONS = {
    "export": "export",
    "search": "search Bancha --json",
    "shops": "shops list --json",
    "changes": "changes --json",
    "history": f"history {TEA}/assam --json",
    "hidden": f"explain {TEA}/privat --json",
}


def with_sku(html, sku):
    return html.replace('"@type": "Product"', f'"@type": "Product", "sku": {json.dumps(sku)}')


def first_day():
    return {
        "/": page(("/glas", "Kannen aus Glas"), "/weg", "/privat", "/alt", "/tee/sencha", "/angebote/sencha"),
        "/sitemap.xml": urlset(f"{TEA}/assam", f"{TEA}/bancha"),
        "/glas": page(h1=None),
        "/assam": product("Assam"),
        "/bancha": Reply(product("Bancha"), headers={"ETag": '"b"'}),
        "/weg": product("Weg"),
        "/privat": product("Privat"),
        "/alt": product("Matcha", "19.00"),
        "/tee/sencha": with_sku(product("Sencha", "12.00"), "S1"),
        "/angebote/sencha": with_sku(product("Sencha", "12.00"), "S1"),
    }


def second_day():
    return first_day() | {
        "/assam": product("Assam", "7.90"),
        "/weg": Reply(status=404),
        "/alt": redirect("/neu"),
        "/neu": product("Matcha Bio", "17.00"),
    }


def closed_shop():
    return {"/": page("/kanne"), "/kanne": product("Kanne", "29.00")}
