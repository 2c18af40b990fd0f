from email.utils import formatdate
from time import time

import pytest

from tests.support.command import wait_until
from tests.support.shop import PROBE, Reply, page, product, redirect

# Clocks of different threads and processes agree only so far.
SLACK = 0.01


def catalogue(count, **reply):
    paths = [f"/p{number}" for number in range(count)]
    return {"/": page(*paths)} | {path: Reply(product(f"Tee {path}"), **reply) for path in paths}


@pytest.mark.both_runtimes
def test_one_request_at_a_time_with_a_pause_after_each(kraul, shop):
    shop.pages = catalogue(3, takes=0.05) | {"/p2": redirect("/p0"), "/p1": Reply(status=404)}
    kraul.crawl(shop, delay=0.2)
    assert sorted(shop.paths) == ["/", PROBE, "/p0", "/p1", "/p2", "/robots.txt", "/sitemap.xml"]
    assert min(shop.gaps) >= 0.2 - SLACK


def test_the_default_pause_is_one_second(kraul, shop):
    shop.pages = {"/": page()}
    kraul.crawl(shop, delay=None)
    assert len(shop.gaps) == 2
    assert min(shop.gaps) >= 1 - SLACK


def test_a_slow_shop_gets_a_longer_pause(kraul, shop):
    shop.pages = {"/": Reply(page(), takes=0.6)}
    kraul.crawl(shop)
    assert shop.gap_after("/") >= 1.2 - SLACK


def test_a_hanging_shop_holds_up_no_other(kraul, open_shop):
    hanging = open_shop({"/robots.txt": Reply(takes=120)})
    healthy = open_shop(catalogue(5))
    kraul.start_crawl(hanging, healthy)
    wait_until(lambda: len(healthy.page_paths) == 6 and hanging.requests)
    assert [request.answered for request in hanging.requests] == [None]


def test_shops_on_one_address_share_a_cap(kraul, open_shop):
    kraul.env["KRAUL_REQUESTS_PER_ADDRESS"] = "2"
    shared = [open_shop(catalogue(2, takes=0.3)) for _ in range(5)]
    kraul.crawl(*shared)
    requests = [request for shop in shared for request in shop.requests]
    at_once = [sum(other.started <= one.started < other.answered for other in requests) for one in requests]
    assert max(at_once) == 2


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_obeyed(kraul, shop, status, as_date):
    def busy_once(path):
        if path != "/p" or shop.paths.count(path) > 1:
            return product("Sencha") if path == "/p" else Reply(status=404)
        return Reply(
            status=status, headers={"Retry-After": formatdate(time() + 3, usegmt=True) if as_date else 2}
        )

    shop.pages, shop.otherwise = {"/": page("/p")}, busy_once
    kraul.crawl(shop)
    assert shop.gap_after("/p") >= 1.9
    assert "/p" in kraul.records(shop)


@pytest.mark.both_runtimes
def test_a_long_retry_after_defers_the_shop_across_runs(kraul, shop):
    shop.pages = {"/": page("/a", "/b"), "/a": Reply(status=429, headers={"Retry-After": 3600}), "/b": page()}
    assert "deferred until" in kraul.crawl(shop).stdout
    kraul.crawl(shop, "--refresh")
    assert shop.page_paths == ["/", "/a"]


@pytest.mark.parametrize(
    "failure",
    [Reply(status=500), Reply(status=429), Reply(hangs_up=True), Reply(takes=3)],
    ids=["500", "429", "dropped", "time-out"],
)
def test_a_failure_is_tried_again_after_a_growing_pause(kraul, shop, failure):
    kraul.env["KRAUL_TIMEOUT"] = "1"
    shop.pages = {"/": page("/p"), "/p": [failure, failure, product("Sencha")]}
    kraul.crawl(shop)
    first, second, third = [request.started for request in shop.requests if request.path == "/p"]
    assert second - first >= 0.5 - SLACK
    assert third - second >= 1 - SLACK
    assert "/p" in kraul.records(shop)


def test_a_page_that_keeps_failing_is_deferred_and_tried_by_the_next_crawl(kraul, shop):
    shop.pages = catalogue(2) | {"/p0": Reply(status=500)}
    assert "deferred" in kraul.crawl(shop).stdout
    assert shop.paths.count("/p0") == 4
    assert kraul.explain(shop.url + "/p0")["reason"] == "failing"
    shop.pages["/p0"] = product("Sencha")
    kraul.crawl(shop)
    assert set(kraul.records(shop)) == {"/", "/p0", "/p1"}


def test_the_user_agent_names_the_bot_and_the_contact(kraul, shop):
    shop.pages = {"/": page()}
    kraul.crawl(shop, "--contact-url", "https://suche.example/bot")
    assert {request.headers["user-agent"] for request in shop.requests} == {
        "Kraul/0.1.0 (product search bot; +https://suche.example/bot)"
    }


def test_no_cookie_is_sent_or_stored(kraul, shop):
    shop.otherwise = lambda _: Reply(page("/a", "/b"), headers={"Set-Cookie": "visitor=geheim4711; Path=/"})
    # By name, since a default cookie jar ignores IP addresses anyway.
    kraul.crawl(shop.url.replace("127.0.0.1", "localhost"))
    assert len(shop.page_paths) == 3
    assert not any("cookie" in request.headers for request in shop.requests)
    assert not any(b"geheim4711" in file.read_bytes() for file in kraul.data.rglob("*") if file.is_file())


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
def test_a_private_address_is_refused_with_the_flag_named(kraul, shop, host):
    result = kraul("crawl", shop.url.replace("127.0.0.1", host), fails=True)
    assert "--allow-private" in result.stderr
    assert shop.requests == []
