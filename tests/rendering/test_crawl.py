"""The `kraul` command on a shop that is an empty page and an API."""

import json

import pytest

from tests.support.shop import Reply

pytestmark = pytest.mark.browser

SHELL = '<!doctype html><title>Tee</title><div id="app"></div><script src="/app.js"></script>'
APP = """
fetch("/api/products").then((answer) => answer.json()).then((prices) => {
  const price = prices[location.pathname];
  const links = Object.keys(prices).map((path) => `<a href="${path}">${path.slice(9)}</a>`).join(" ");
  document.querySelector("#app").innerHTML = price
    ? `<h1>${location.pathname.slice(9)}</h1><p class="price">${price} €</p><button>In den Warenkorb</button>`
    : location.pathname === "/" ? `<h1>Teehaus</h1>${links}` : "<h1>Produkt nicht gefunden</h1>";
});
"""


def prices(kraul, shop):
    return {
        path: found["product"]["price"] for path, found in kraul.records(shop).items() if found["product"]
    }


@pytest.mark.both_runtimes
def test_a_client_only_shop_is_crawled_followed_and_replayed(chromium, kraul, shop):
    shop.otherwise = lambda _: Reply(SHELL, headers={"ETag": '"1"'})
    shop.pages["/app.js"] = Reply(APP, headers={"Content-Type": "text/javascript; charset=utf-8"})
    shop.pages["/api/products"] = json.dumps({"/produkt/Sencha": "8,90", "/produkt/Assam": "6,50"})
    kraul.env["KRAUL_BROWSER_SANDBOX"] = "false"
    kraul.crawl(shop)
    assert prices(kraul, shop) == {"/produkt/Sencha": "8.90", "/produkt/Assam": "6.50"}
    assert shop.paths.count("/app.js") == 1

    shop.pages["/api/products"] = json.dumps({"/produkt/Sencha": "7,90"})
    kraul.crawl("--refresh")
    changes = [(change["change"], change["name"]) for change in kraul.lines("changes", "--json")]
    assert sorted(change for change in changes if change[0] != "new") == [
        ("changed", "Sencha"),
        ("removed", "Assam"),
    ]

    kraul.env["PATH"] = ""
    requests = len(shop.requests)
    kraul("replay")
    assert (prices(kraul, shop), len(shop.requests)) == ({"/produkt/Sencha": "7.90"}, requests)


def test_the_status_says_how_to_get_a_browser(kraul, shop):
    shop.pages["/"], kraul.env["PATH"] = SHELL + "</html>", ""
    kraul.crawl(shop)
    assert "pip install -e '.[browser]'" in kraul("status").stdout
    assert shop.page_paths == ["/"]
    kraul("shops", "set", shop.name, "--render", "never")
    assert kraul.lines("shops", "list", "--json")[0]["render"] == "never"
