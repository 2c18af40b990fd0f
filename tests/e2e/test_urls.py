from itertools import count
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from tests.support.shop import Reply, canonical, page, product, redirect, urlset


@pytest.mark.both_runtimes
def test_a_shop_with_a_session_id_on_every_link_is_crawled_without_one(kraul, shop):
    sessions = (f"geheim{number}" for number in count())

    def answer(path):
        forms = ("/a?SessID=", "/b;jsessionid=", "/c?x=1&FORCE_SID=", "/d?PHPSESSID=", "/e/XTCsid/")
        if path == "/f":
            return redirect(f"/g?MODsid={next(sessions)}", 302)
        return page("/f", *(form + next(sessions) for form in forms))

    shop.pages = {"/sitemap.xml": urlset(f"{shop.url}/h?sid=geheim")}
    shop.otherwise = answer
    kraul.crawl(shop.url + "/?PHPSESSID=geheim")
    assert sorted(shop.page_paths) == ["/", "/a", "/b", "/c?x=1", "/d", "/e", "/f", "/g", "/h"]
    assert "geheim" not in kraul("export").stdout


def test_actions_are_never_requested_however_they_are_found(kraul, shop):
    actions = (
        "/?add-to-cart=7",
        "/warenkorb/",
        "/wishlist/add/7",
        "/index.php?fnc=tocomparelist",
        "/mein-konto",
    )
    shop.pages = {
        "/robots.txt": "User-agent: *\nAllow: /",
        "/sitemap.xml": urlset(shop.url + "/cart/"),
        "/": page(*actions, "/kaufen", "/cartridges"),
        "/kaufen": redirect("/checkout/confirm", 302),
        "/cartridges": page(head=canonical("/account")),
    }
    kraul.crawl(shop)
    assert sorted(shop.page_paths) == ["/", "/cartridges", "/kaufen"]


def test_variants_do_not_multiply_the_crawl_and_pagination_works(kraul, shop):
    choices = {"sort": "abc", "view": ("grid", "list"), "filter_color": "rgb", "ernte": "xyz", "blatt": "uvw"}

    def listing(path):
        if not path.startswith("/tee"):
            return product(path) if path.startswith("/p") else Reply(status=404)
        chosen = dict(parse_qsl(urlsplit(path).query))
        variants = [
            chosen | {name: value} for name, values in (choices | {"p": "123"}).items() for value in values
        ]
        return page(f"/p{chosen.get('p', 1)}", *(f"/tee?{urlencode(variant)}" for variant in variants))

    shop.pages, shop.otherwise = {"/": page("/tee")}, listing
    kraul.crawl(shop)
    # Each value of the two filters with unknown names costs one request; no combination costs any.
    unknown = [f"/tee?{name}={value}" for name in ("ernte", "blatt") for value in choices[name]]
    assert sorted(shop.page_paths) == sorted(
        ["/", "/tee", "/tee?p=2", "/tee?p=3", "/p1", "/p2", "/p3", *unknown]
    )


def test_a_shop_that_routes_by_query_is_crawled_whole(kraul, shop):
    shop.pages = {
        "/": page("/index.php?rubrik=1", "/index.php?s=4", "/index.php?seite=2"),
        "/index.php?s=4": page(),
        "/index.php?seite=2": page(),
        "/index.php?rubrik=1": page("/index.php?rubrik=1&ware=5", "/index.php?rubrik=1&seite=2"),
        "/index.php?rubrik=1&seite=2": page("/index.php?a=6"),
        "/index.php?rubrik=1&ware=5": product("Sencha"),
        "/index.php?a=6": product("Assam"),
    }
    kraul.crawl(shop)
    assert set(kraul.records(shop)) == set(shop.pages)


@pytest.mark.both_runtimes
def test_a_canonical_replaces_its_source_only_when_it_can_stand_in(kraul, shop, open_shop):
    other = open_shop()
    targets = {
        "/aktion/sencha": "/sencha",
        "/ping": "/pong",
        "/pong": "/ping",
        "/to-the-root": "/",
        "/to-nowhere": "/missing",
        "/to-another-shop": other.url + "/sencha",
    }
    shop.pages = {path: product(path, head=canonical(target)) for path, target in targets.items()}
    shop.pages |= {"/": page(*targets), "/sencha": product("Sencha", head=canonical("/sencha"))}
    kraul.crawl(shop)
    assert set(kraul.records(shop)) == set(shop.pages) - {"/aktion/sencha"}
    assert other.requests == []
    del shop.pages["/sencha"]
    kraul.crawl(shop, "--refresh")
    assert set(kraul.records(shop)) == set(shop.pages)


def test_a_non_ascii_url_is_one_page_and_is_requested_encoded(kraul, shop):
    shop.pages = {
        "/sitemap.xml": urlset(f"{shop.url}/grüner tee?größe2=groß"),
        "/": page("/grüner tee?größe2=groß", "/gr%c3%bcner%20%74ee?gr%C3%B6%C3%9Fe2=gro%C3%9F#oben"),
    }
    shop.otherwise = lambda _: page()
    kraul.crawl(shop)
    assert shop.page_paths == ["/", "/gr%C3%BCner%20tee?gr%C3%B6%C3%9Fe2=gro%C3%9F"]


def test_files_and_other_content_are_not_indexed(kraul, shop):
    shop.pages = {
        "/": page("/katalog.pdf", "/download", "/riesig", "mailto:info@tee.example"),
        "/download": Reply(b"%PDF", headers={"Content-Type": "application/pdf"}),
        "/riesig": page(body="x" * 11 * 2**20),
    }
    kraul.crawl(shop)
    assert sorted(shop.page_paths) == ["/", "/download", "/riesig"]
    assert set(kraul.records(shop)) == {"/"}
    assert kraul.explain(shop.url + "/riesig")["answer"] == "too-large"
