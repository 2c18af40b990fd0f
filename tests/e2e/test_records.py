import csv
import gzip
import io
import json

import pytest

from tests.support.shop import links, page, product, redirect, urlset

LOGO = '<header><h1><a href="/"><img src="/logo.png" alt="Teehaus"></a></h1></header>'
STORE = {
    "@context": "https://schema.org",
    "@type": "CafeOrCoffeeShop",
    "name": "Teehaus am Markt",
    "address": {"streetAddress": "Markt 1", "postalCode": "04109", "addressLocality": "Leipzig"},
}


def keywords(words):
    return f'<meta name="keywords" content="{words}">'


@pytest.mark.both_runtimes
@pytest.mark.parametrize("first", ["/ohne", "/menu"])
def test_headings_come_from_links_whatever_the_order_of_fetching(kraul, shop, first):
    title = "<title>Teehaus</title>"
    shop.pages = {
        "/sitemap.xml": urlset((shop.url + first, "<priority>1</priority>"), (shop.url + "/menu", "")),
        "/": page(("/ohne", "hier klicken"), ("/ohne", "Unsere Auswahl"), ("/alt", "Teekannen"), head=title),
        "/menu": page(body=f"<nav>{links(('/ohne', 'Grüner Tee'), ('/zwei', 'Versand'))}</nav>", head=title),
        "/ohne": page(h1=None, head=title),
        "/zwei": page(h1="Newsletter", body="<h1>Versand</h1>", head=title),
        "/alt": redirect("/logo"),
        "/logo": f"<html><head>{title}</head><body>{LOGO}<p>Kannen aus Gusseisen</p></body></html>",
    }
    kraul.crawl(shop)
    headings = {path: record["heading"] for path, record in kraul.records(shop).items()}
    assert (headings["/ohne"], headings["/zwei"], headings["/logo"]) == ("Grüner Tee", "Versand", "Teekannen")
    assert len(shop.paths) == len(set(shop.paths))


@pytest.mark.both_runtimes
def test_the_roots_first_four_keywords_find_the_shop_and_its_store(kraul, shop):
    shop.pages = {
        "/": page("/tee", "/laden", head=keywords("Feinkost, Geschenke, Porzellan, Gewürze, Fahrräder")),
        "/tee": product("Sencha", head=keywords("Lampen")),
        "/laden": page(head=f'<script type="application/ld+json">{json.dumps(STORE)}</script>'),
    }
    kraul.crawl(shop)
    (found,) = kraul.search("Gewürze")
    assert (found["kind"], found["url"]) == ("shop", shop.url + "/")
    assert found["keywords"] == ["Feinkost", "Geschenke", "Porzellan", "Gewürze"]
    assert [store["city"] for store in found["stores"]] == ["Leipzig"]
    assert kraul.search("Fahrräder") == kraul.search("Lampen") == []


def test_a_shop_lists_columns_are_kept_and_override_the_pages(kraul, shop):
    shop.pages = {
        "/robots.txt": "User-agent: *\nDisallow: /",
        "/": page(h1="Willkommen", head=keywords("Tee")),
    }
    rows = "Händler 2026;;\r\n\r\nName;URL;PLZ;Tags;Delay;Robots\r\n"
    rows += f"Teehaus Süd;{shop.url};04109;Bio, Kräuter;0,1;Lenient"
    (kraul.folder / "shops.csv").write_bytes(rows.encode("cp1252"))
    kraul.crawl("--shops", "shops.csv", delay=None)
    root = kraul.records(shop)["/"]
    assert (root["heading"], root["keywords"]) == ("Teehaus Süd", ["Bio", "Kräuter"])
    assert root["business"]["postal_code"] == "04109"
    kraul.crawl(shop, delay=None)
    (listed,) = kraul.lines("shops", "list", "--json")
    assert (listed["name"], listed["delay"], listed["robots"]) == ("Teehaus Süd", 0.1, "lenient")
    requests = len(shop.requests)
    kraul("shops", "set", shop.name, "--name", "Teehaus Nord")
    assert kraul.records(shop)["/"]["heading"] == "Teehaus Nord"
    assert len(shop.requests) == requests


def test_a_shops_text_stays_text_in_a_spreadsheet_and_a_terminal(kraul, shop):
    shop.pages = {"/": page("/tee"), "/tee": product('=SUM(1;2) \x1b[31m"Grün", Tee')}
    kraul.crawl(shop)
    table = kraul("export", "--format", "csv").stdout
    _, row = csv.DictReader(io.StringIO(table))
    assert row["name"].startswith("'=SUM(1;2)")
    assert row["name"].endswith('"Grün", Tee')
    assert (row["price"], row["currency"]) == ("8.90", "EUR")
    assert "\x1b" not in table + kraul("explain", shop.url + "/tee").stdout + kraul("search", "Tee").stdout


def test_extract_reads_a_saved_page_whatever_its_robots_tags_say(kraul):
    saved = product("Sencha", head='<meta name="robots" content="none">').encode()
    (kraul.folder / "sencha.html.gz").write_bytes(gzip.compress(saved))
    (record,) = kraul.lines("extract", "sencha.html.gz", "--url", "www.tee.example/sencha")
    assert (record["shop"], record["kind"], record["product"]["price"]) == ("tee.example", "product", "8.90")
    assert not kraul.data.exists()
    (kraul.folder / "broken.gz").write_bytes(saved)
    assert "Cannot read broken.gz" in kraul("extract", "broken.gz", fails=True).stderr
