"""Crawls that are killed at seeded moments end in the same export as an undisturbed one.

KILL_ROUNDS=50 pytest tests/faults/test_kills.py
"""

import os
import random
import time
from itertools import pairwise

import pytest

from streams.demo import serve_shops
from tests.support.command import Kraul, wait_until
from tests.support.shop import Reply, canonical, page, product, redirect, sitemap_index, urlset

ROUNDS = int(os.environ.get("KILL_ROUNDS", "2"))


@pytest.fixture(scope="module")
def shop(open_rogue):
    """With everything that takes more than one event to settle."""
    shop = open_rogue()
    shop.pages = {
        "/sitemap.xml": sitemap_index(f"{shop.url}/tees.xml"),
        "/tees.xml": urlset(*(f"{shop.url}/tee/{number}" for number in range(0, 20, 2))),
        "/": page(
            *((f"/sorte/{n}", f"Sorte {n}") for n in range(1, 20, 2)), "/alt", "/kopie", "/weg", "/intern"
        ),
        "/alt": redirect("/neu"),
        "/neu": product("Rooibos"),
        "/kopie": product("Tee 1", head=canonical(f"{shop.url}/tee/1")),
        "/weg": Reply(status=403),
        "/intern": page(head='<meta name="robots" content="noindex">'),
    }
    shop.pages |= {f"/sorte/{number}": page(f"/tee/{number}", h1=None) for number in range(1, 20, 2)}
    shop.pages |= {f"/tee/{number}": product(f"Tee {number}", f"{number}.50") for number in range(20)}
    return shop


@pytest.fixture(scope="module")
def addresses(shop):
    with serve_shops() as demo:
        yield [shop.url, *demo.addresses]


def export(kraul):
    return {
        url: record | {"fetched_at": None, "last_seen_at": None} for url, record in kraul.records().items()
    }


@pytest.fixture(scope="module")
def undisturbed(shop, addresses, tmp_path_factory):
    kraul = Kraul(tmp_path_factory.mktemp("undisturbed"))
    kraul.crawl(*addresses)
    return export(kraul), len(shop.requests)


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_kills_change_nothing(kraul, shop, addresses, undisturbed, seed):
    records, requests = undisturbed
    shop.requests.clear()
    chance = random.Random(seed)
    # Counted in requests, so that the moments spread over the crawl on a machine of any speed. Some fall
    # into the making of the data folder, and some into the closing work on the index.
    third = requests // 3
    moments = [chance.randint(low, high) for low, high in pairwise((-3, third, 2 * third, requests + 5))]
    kills = 0
    for moment in moments:
        crawl = kraul.start_crawl(*addresses)
        wait_until(
            lambda crawl=crawl, moment=moment: (
                crawl.poll() is not None
                or (kraul.data.exists() and len(shop.requests) >= min(moment, requests))
            )
        )
        time.sleep(chance.expovariate(20))
        crawl.kill()
        assert "Error" not in crawl.communicate()[1]
        kills += crawl.returncode == -9
    kraul.crawl(*addresses)
    assert kills > 0
    assert export(kraul) == records
    assert sum(path.startswith("/tee/") for path in shop.paths) <= 20 + kills
