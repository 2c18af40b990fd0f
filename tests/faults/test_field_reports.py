"""Courses of events that made other crawlers lose or invent data."""

from datetime import timedelta

import pytest

from streams.events import OfferChanged
from tests.support.shop import Reply, page, product, redirect
from tests.support.simulation import START, Simulation

SHOP, ORIGIN = "tee.example", "https://tee.example"


@pytest.fixture
def pages():
    return {"/": page("/alt"), "/alt": product("Sencha")}


@pytest.fixture
def crawl(pages):
    simulation = Simulation(lambda url, _: pages.get(url.removeprefix(ORIGIN), Reply(status=404)))
    simulation.add(ORIGIN)
    return simulation


@pytest.mark.parametrize("status", [301, 302])
def test_a_page_that_only_a_redirect_leads_to_is_no_orphan(crawl, pages, status):
    pages |= {"/alt": redirect("/neu", status), "/neu": product("Sencha")}
    crawl.run(hours=1)
    pages["/"] = page()
    for _ in range(40):
        crawl.run(days=1)
        assert set(crawl.index.live()) == {f"{ORIGIN}/", f"{ORIGIN}/neu"}


def test_a_blocked_shop_is_not_sold_out_and_its_prices_show_their_age(crawl, pages):
    crawl.run(hours=1)
    pages |= dict.fromkeys(pages, Reply(product("Sencha", availability="OutOfStock"), status=403))
    crawl.run(days=10)
    record = crawl.index.live()[f"{ORIGIN}/alt"]
    assert crawl.visits[-1].status == 403
    assert record.product.availability == "InStock"
    assert record.last_seen_at < START + timedelta(hours=1)
    assert crawl.events(OfferChanged) == []
