"""A shop's bad night, through the command and on both runtimes. tests/agents has what takes hours."""

import asyncio
from datetime import timedelta
from itertools import count

import pytest

from streams.agents import fetcher
from streams.agents.fetcher.http import AiohttpClient
from streams.settings import Settings
from tests.support.shop import Reply, page, product, redirect, urlset
from tests.support.simulation import Simulation

NAMES = ("assam", "bancha", "ceylon", "darjeeling", "earl", "formosa")


def stock(price):
    return {"/": page(*NAMES)} | {f"/{name}": product(name.title(), price) for name in NAMES}


def prices(kraul, shop):
    return {path: r["product"]["price"] for path, r in kraul.records(shop).items() if r["product"]}


def removals(kraul):
    return [entry["url"] for entry in kraul.lines("changes", "--json") if entry["change"] == "removed"]


@pytest.mark.both_runtimes
def test_five_shops_have_a_bad_night_and_lose_nothing(kraul, open_shop):
    shops = broken, limited, overloaded, emptied, redirecting = [open_shop(stock("8.90")) for _ in range(5)]
    kraul.crawl(*shops)
    broken.pages |= {
        "/assam": page(h1="Error establishing a database connection"),
        "/bancha": "",
        "/ceylon": product("Ceylon")[:70],
        "/darjeeling": Reply("SQLSTATE[HY000] [2002]", headers={"Content-Type": "text/plain"}),
        "/earl": page("/", h1="Hetkinen, palaamme pian"),
    }
    numbers, answers = count(1), stock("8.90")
    limited.pages = {}
    limited.otherwise = lambda path: (
        answers.get(path, Reply(status=404)) if next(numbers) % 3 else Reply(status=403)
    )
    overloaded.pages |= {
        "/assam": [Reply(status=430), answers["/assam"]],
        "/earl": [Reply(status=503), answers["/earl"]],
    }
    emptied.pages = {"/": page()}
    redirecting.pages["/assam"] = redirect("/", 302)
    kraul.crawl(*shops, "--refresh")
    assert len([record for record in kraul.records().values() if record["product"]]) == 5 * len(NAMES)
    assert removals(kraul) == []
    assert min(overloaded.gaps[overloaded.paths.index("/earl", 10) :]) > 0.2
    # The stored bodies are still those of the products.
    assert kraul.lines("replay", "--dry-run", "--json")[0]["pages"] == 5 * (len(NAMES) + 1)

    for shop in (broken, emptied):
        shop.pages = stock("9.90")
    kraul.crawl(broken, redirecting)
    kraul.crawl(emptied, "--refresh")
    assert list(prices(kraul, broken).values()).count("9.90") == 5
    assert set(prices(kraul, emptied).values()) == {"9.90"}
    assert removals(kraul) == [f"{redirecting.url}/assam"]


@pytest.mark.both_runtimes
def test_the_next_crawl_brings_back_what_an_accidental_disallow_took(kraul, shop):
    shop.pages = stock("8.90")
    kraul.crawl(shop)
    shop.pages["/robots.txt"] = "User-agent: *\nDisallow: /"
    kraul.crawl(shop, "--refresh", fails=True)
    del shop.pages["/robots.txt"]
    kraul.crawl(shop)
    assert len(prices(kraul, shop)) == len(NAMES)


def test_a_sitemap_is_read_from_another_host_and_with_status_404(kraul, shop, open_shop):
    files = open_shop({"/karte.xml": Reply(urlset(f"{shop.url}/tee"), 404)})
    shop.pages = {"/robots.txt": f"Sitemap: {files.url}/karte.xml", "/": page(), "/tee": product("Tee")}
    kraul.crawl(shop)
    assert (set(kraul.records(shop)), files.paths) == ({"/", "/tee"}, ["/robots.txt", "/karte.xml"])


@pytest.mark.parametrize("lost", [1, 2], ids=["the-visit", "its-substitute-too"])
def test_a_visit_that_the_frontier_never_applies_does_not_hang_the_crawl(shop, monkeypatch, lost):
    monkeypatch.setattr(fetcher, "_FRONTIER_TIMEOUT", timedelta(seconds=0.05))
    shop.pages = stock("8.90")
    crawl, poisoned = Simulation(None), count()
    crawl.add(shop.url, delay=0)

    async def run():
        async def emit(events):
            visit = events[-1]
            if not (visit.url.endswith("/assam") and next(poisoned) < lost):
                crawl.publish(events)
            fetching.wake([shop.name])

        async with (
            AiohttpClient(Settings(allow_private=True)) as http,
            fetcher.Fetcher(crawl.store, emit, http, follow=False) as fetching,
        ):
            fetching.wake([shop.name])
            while not fetching.idle:  # noqa: ASYNC110
                await asyncio.sleep(0.01)

    asyncio.run(run())
    assert shop.paths.count("/assam") == 1
    if lost == 1:
        assert len(crawl.index.live()) == len(NAMES)
        assert crawl.page(shop.name, f"{shop.url}/assam").answer == "dead-letter"
