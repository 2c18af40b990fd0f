import asyncio
import base64
import shutil
import string

import pytest
from aiohttp.test_utils import TestClient, TestServer

from streams.records import Finding
from streams.runtime.backends import open_installation
from streams.settings import Secret, Settings
from streams.views import findings
from streams.web import app
from streams.web.language import texts
from streams.web.operators import is_open_without_token
from streams.web.site import Site
from tests.support.shop import PROBE, page, product
from tests.web.serving import FLASK, HOSTILE, Server


def test_a_result_shows_all_that_is_needed_to_choose(server, shops):
    answer = server.get("/", q="Sencha")
    assert answer.texts(".card") == [
        "Tee Sencha Bio Grüntee 100 g Blattwerk 8,90 € statt 9,90 € 89,00 €/kg Bohne & Blatt Lieferbar"
    ]
    assert answer.select(".card img")[0].attributes["src"] == f"{shops[0]}media/sencha.svg"


def test_shops_and_categories_are_results_too(server):
    assert server.get("/", q="Haushaltswaren").texts(".signposts a") == ["Herd & Heim"]
    assert server.get("/", q="Tee").texts(".signposts a").count("Tee") == 1


def test_an_empty_result_offers_a_way_on(server):
    assert server.get("/", q="Toaster Fahrrad").texts(".empty li") == ["toaster 1", "fahrrad 5"]
    wrong_place = server.get("/", q="Tee", near="Atlantis")
    assert wrong_place.status == 400
    assert "nicht bekannt" in wrong_place.texts("[role=alert]")[0]
    assert wrong_place.select(".near [name=near]")[0].attributes["value"] == "Atlantis"


def test_the_language_follows_the_browser_until_one_is_chosen(server):
    english = server.get("/", {"Accept-Language": "fr, en-GB;q=0.8, de;q=0.5"}, q="Sencha")
    assert english.texts(".card .price strong") == ["€8.90"]
    chosen = server.get("/", {"Accept-Language": "en"}, q="Sencha", lang="de")
    assert chosen.texts(".card .price strong") == ["8,90 €"]
    assert all("lang=de" in link.attributes["href"] for link in chosen.select("main a"))


def shape(text):
    if isinstance(text, dict):
        return {key: shape(value) for key, value in text.items()}
    last = text[-1] if isinstance(text, list) else text
    return {name for _, name, _, _ in string.Formatter().parse(last) if name}


def test_both_languages_have_every_text_and_advice_for_every_flaw():
    assert shape(texts("de")) == shape(texts("en"))
    of_the_shop = {findings.NO_SITEMAP, findings.UNENCODED_SITEMAP_URLS, findings.SOFT_404}
    assert set(texts("en")["flaws"]) == {*Finding, *of_the_shop}


def test_the_product_page_compares_offers_and_draws_their_history(server):
    answer = server.get(server.get("/", q=FLASK).select(".card a")[0].attributes["href"])
    assert answer.texts(".offers .who strong") == ["Rad & Pfad", "Herd & Heim", "Bohne & Blatt"]
    assert len(answer.select(".offers time")) == 3
    assert answer.texts(".chart .prices span") == ["35 €", "30 €", "25 €", "20 €"]
    assert (
        answer.select("svg .series-2 path")[0].attributes["d"]
        == "M0.0 33.4H500.0V66.7H1000.0V20.1H1000.0V20.1"
    )
    assert "Tiefster Preis bisher: 24,99" in answer.text


def test_crawled_and_typed_text_stays_text(server, shops):
    answers = [
        server.get("/"),
        server.get("/", q="Falle", brand=HOSTILE),
        server.get("/", q=HOSTILE, near=HOSTILE, min_price=HOSTILE),
        server.get("/product", url="javascript:alert(1)"),
        server.get("/operator/explain", url=shops[1] + HOSTILE),
    ]
    for answer in answers:
        assert "&lt;script&gt;" in answer.text
        assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
        assert len(answer.select("script")) == 1
        assert not answer.select("[onerror]")
        assert "\u202e" not in answer.text
        for node in answer.select("[href], [src]"):
            assert (node.attributes.get("href") or node.attributes["src"]).startswith(("/", "#", "http://"))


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


def test_operators_see_each_shop_and_can_ask_about_a_url(server, shops):
    overview = server.get("/operator", lang="en")
    assert overview.texts("tbody .phase") == ["done"] * 3
    assert "indexer" in overview.texts(".figures dt")
    assert "cart" in server.get("/operator/explain", url=f"{shops[0]}?add-to-cart=1").texts(".panel h2")[0]


@pytest.mark.parametrize("headers", [{"Host": "suche.example"}, {"X-Forwarded-For": "192.0.2.1"}])
@pytest.mark.parametrize("path", ["/operator", "/operator/explain"])
def test_the_operators_pages_are_off_behind_a_proxy(server, path, headers):
    assert server.get(path, headers).status == 404
    assert server.get("/", headers).status == 200


def test_the_operators_pages_are_open_only_on_loopback_and_without_a_token():
    assert is_open_without_token(Settings())
    assert is_open_without_token(Settings(host="::1"))
    assert not is_open_without_token(Settings(host="0.0.0.0"))
    assert not is_open_without_token(Settings(operator_token=Secret("x")))


def test_a_token_guards_the_operators_pages(serve):
    server = serve(KRAUL_OPERATOR_TOKEN="geheim-ü")
    basic = base64.b64encode("anyone:geheim-ü".encode()).decode()
    assert server.get("/operator", {"Authorization": f"Basic {basic}", "Host": "suche.example"}).status == 200
    assert server.get("/operator", {"Authorization": "Bearer geheim-ü".encode()}).status == 200
    for wrong in ("", "Bearer geheim", "Basic ???", "Bearer \xff"):
        refused = server.get("/operator/explain", {"Authorization": wrong})
        assert refused.status == 401
        assert refused.headers["WWW-Authenticate"].startswith("Basic")


def test_a_damaged_index_is_a_503_that_names_its_cause_only_in_the_log(crawled, kraul):
    shutil.copytree(crawled.data, kraul.data)
    server = Server(kraul)
    assert server.get("/readyz").status == 200
    (kraul.data / "index" / "current.json").write_text("{")
    assert [server.get(path).status for path in ("/healthz", "/readyz", "/api/search")] == [200, 503, 503]
    assert "kraul-data" not in server.get("/", q="Tee").text
    assert "kraul replay" in server.process.stderr.readline()


def test_a_port_in_use_is_named(server, crawled):
    port = server.url.rpartition(":")[2]
    assert f"Cannot listen on 127.0.0.1:{port}" in crawled("serve", "--port", port, fails=True).stderr


@pytest.mark.both_runtimes
def test_every_page_answers_on_either_runtime(kraul, shop):
    shop.pages |= {"/": page("/sencha"), "/sencha": product("Sencha", "8.90")}
    kraul.crawl(shop)
    server, url = Server(kraul), f"{shop.url}/sencha"
    assert server.get("/", q="Sencha").texts(".card .price strong") == ["8,90 €"]
    assert server.get("/product", url=url).texts("tbody .number") == ["8,90 €"]
    assert server.get("/report", shop=shop.name).texts(".figures dd") == ["2", "1", "1"]
    assert "Kein Standort bekannt" in server.get("/operator").text
    assert server.get("/operator/explain", url=url).texts(".panel h2") == ["In the index."]


def test_too_many_waiting_requests_are_refused_at_once(crawled, monkeypatch):
    async def statuses(site):
        async with TestClient(TestServer(app.make_app(site))) as client:
            return [(await client.get(path)).status for path in ("/api/search", "/healthz")]

    monkeypatch.setattr(app, "_MOST_WAITING", 0)
    settings = Settings(data=crawled.data)
    with open_installation(settings) as installation:
        assert asyncio.run(statuses(Site(installation, settings))) == [503, 200]
