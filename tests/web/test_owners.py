from tests.support.shop import PROBE, page, product
from tests.web.serving import Server


def test_the_owners_page_is_true_to_the_settings(server, serve):
    assert server.get("/bot").select("a[href='mailto:daten@suche.example']")
    other = serve(
        KRAUL_DELAY="2.5",
        KRAUL_MAX_PAGES="12345",
        KRAUL_MAX_INTERVAL="1.5",
        KRAUL_CONTACT_URL="https://suche.example/bot",
    )
    german, english = (other.get("/bot", lang=code).texts("main")[0] for code in ("de", "en"))
    for fact in ("2,5 s", "12.345", "1,5 Tage", "30 Tage", PROBE, "+https://suche.example/bot", "kostenlos"):
        assert fact in german
    for fact in (
        "2.5 s",
        "12,345",
        "1.5 days",
        "30 days",
        PROBE,
        "+https://suche.example/bot",
        "Listing is free",
    ):
        assert fact in english


def test_the_report_gives_the_same_advice_as_a_page_and_as_a_command(kraul, shop):
    shop.pages |= {
        "/": page("/kahl", "/kaputt", head='<meta name="keywords" content="a1,b2,c3,d4,e5">'),
        "/kahl": page(h1=""),
        "/kaputt": product("Tee").replace('"name": "Tee"', '"name": "Tee", "gtin13": "4006381333932",,'),
    }
    shop.otherwise = lambda path: page(h1="Hoppla")
    kraul.crawl(shop)
    advice = kraul.lines("report", shop.url, "--json")
    assert {entry["flaw"]: entry["examples"] for entry in advice} == {
        "broken-json-ld": [f"{shop.url}/kaputt"],
        "soft-404": [shop.url + PROBE],
        "invalid-gtin": [f"{shop.url}/kaputt"],
        "no-sitemap": [f"{shop.url}/sitemap.xml"],
        "no-h1": [f"{shop.url}/kahl"],
        "too-many-keywords": [f"{shop.url}/"],
    }
    printed = " ".join(kraul("report", shop.url).stdout.split())
    shown = Server(kraul).get("/report", shop=f"{shop.url}/kahl", lang="en").texts("main")[0]
    for entry in advice:
        for piece in (entry["title"], entry["advice"], *entry["examples"]):
            assert piece in printed
            assert piece in shown
    assert "not one of the shops" in kraul("report", "other.example", fails=True).stderr
