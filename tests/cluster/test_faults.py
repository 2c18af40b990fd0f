"""Two workers crawl six shops, and something breaks. The index must be the same, and no shop may notice."""

import shutil
import signal
import time
import uuid

import pytest
from msgspec.structs import replace

from deploy import servers
from streams.agents.frontier.rows import SHOPS
from streams.runtime.kafka.connection import partition_of
from streams.state import State
from streams.topology import DEAD_LETTER
from tests.cluster.support import Site, catalogue, eventually
from tests.servers import new_folder, start
from tests.support.shop import Reply, Shop, page, product, urlset

PARTITIONS = 6
PRODUCTS = 16
DELAY = 0.25
# A busy machine can make the shop's own thread note its answer late.
SLACK = 0.05


@pytest.fixture(scope="module")
def broker():
    server = start(servers.Kafka(new_folder()))
    yield server
    server.kill()


@pytest.fixture(scope="module")
def search_server():
    server = start(servers.OpenSearch(new_folder()))
    yield server
    server.kill()


@pytest.fixture(scope="module")
def shops():
    """One in each partition, so that every worker has shops to lose."""
    by_partition = {}
    while len(by_partition) < PARTITIONS:
        shop = Shop()
        if by_partition.setdefault(partition_of(shop.name, PARTITIONS), shop) is not shop:
            shop.close()
    for shop in by_partition.values():
        shop.pages = catalogue(PRODUCTS) | {
            "/sitemap.xml": urlset(f"{shop.url}/listed", f"{shop.url}/gone"),
            "/listed": product("Nur in der Sitemap"),
            "/p1": product("Tee p1", "8.90", ("/late", "Zubehör")),
            "/late": page(h1=None),
            "/p2": page(head='<meta name="robots" content="noindex">'),
        }
    yield list(by_partition.values())
    for shop in by_partition.values():
        shop.close()


def outcome(installation):
    """The index without its timestamps, and the tallies that half a batch would falsify."""
    installation.index.refresh()
    records = [replace(record, fetched_at=None) for record in installation.index.records()]
    state = State(installation.store)
    return records, {name: state.get(SHOPS, name).counts for name in installation.store.owners(SHOPS.name)}


@pytest.fixture(scope="module")
def undisturbed(broker, search_server, shops, tmp_path_factory):
    site = Site(
        tmp_path_factory.mktemp("undisturbed"), broker.address, search_server.address, "calm", PARTITIONS
    )
    site.crawl(*shops)
    with site.installation() as installation:
        records, counts = outcome(installation)
    assert len(records) == PARTITIONS * (PRODUCTS + 2)
    assert sum(record.heading == "Zubehör" for record in records) == PARTITIONS
    return records, counts


class Crawl:
    def __init__(self, site, shops, undisturbed):
        self.site, self._shops, self._undisturbed = site, shops, undisturbed

    def begin(self, delay=DELAY):
        self._delay = delay
        for shop in self._shops:
            shop.requests.clear()
        workers = [self.site.worker(), self.site.worker()]
        for worker in workers:
            worker.ready()
        self.site("shops", "add", "--delay", delay, *(shop.url for shop in self._shops))
        eventually(lambda: all(len(shop.requests) >= 5 for shop in self._shops))
        assert all(worker.metric("kraul_visits_total") for worker in workers)
        assert not self.is_fetched
        return workers

    @property
    def is_fetched(self):
        return all(shop.pages.keys() <= set(shop.paths) for shop in self._shops)

    def must_end_well(self):
        eventually(lambda: self.is_fetched, patience=150)
        with self.site.installation() as installation:
            deadline = time.monotonic() + 60
            while (result := outcome(installation)) != self._undisturbed and time.monotonic() < deadline:
                time.sleep(0.5)
            assert result == self._undisturbed
            eventually(lambda: not any(installation.lag().values()))
            assert outcome(installation) == self._undisturbed
            assert not list(installation.read(DEAD_LETTER))
        for shop in self._shops:
            assert min(shop.gaps) >= self._delay - SLACK
            # Only a request that was under way at a change of owner is made again.
            assert len(shop.paths) - len(set(shop.paths)) <= 3
        for worker in self.site.workers:
            if worker.process.returncode is None:
                worker.ready().terminate()


@pytest.fixture
def own_site(broker, search_server, open_site):
    for server in (broker, search_server):
        server.start()
    return open_site(broker.address, search_server.address, f"n{uuid.uuid4().hex[:8]}", partitions=PARTITIONS)


@pytest.fixture
def crawl(own_site, shops, undisturbed):
    return Crawl(own_site, shops, undisturbed)


@pytest.mark.parametrize("victim", [0, 1])
def test_a_worker_is_killed(crawl, victim):
    crawl.begin()[victim].kill()
    crawl.must_end_well()


def test_a_third_worker_joins_and_the_first_leaves(crawl):
    first, _ = crawl.begin(delay=0.6)
    third = crawl.site.worker()
    eventually(lambda: third.metric("kraul_visits_total"))
    first.terminate()
    crawl.must_end_well()


def test_the_broker_is_killed_and_restarted(crawl, broker):
    workers = crawl.begin()
    broker.kill()
    eventually(lambda: all("frontier" in worker.waiting for worker in workers))
    broker.start()
    crawl.must_end_well()


def test_the_search_server_is_away_for_30_seconds(crawl, search_server):
    workers = crawl.begin()
    search_server.stop()
    back_at = time.monotonic() + 30
    eventually(lambda: any("indexer" in worker.waiting for worker in workers))
    eventually(lambda: crawl.is_fetched)
    time.sleep(max(back_at - time.monotonic(), 0))
    search_server.start()
    crawl.must_end_well()


def test_local_state_is_wiped_under_a_running_worker_and_a_stopped_one(crawl):
    running, stopped = crawl.begin()
    shutil.rmtree(running.data, ignore_errors=True)
    eventually(lambda: "restored from Kafka" in running.log)
    stopped.terminate()
    shutil.rmtree(stopped.data)
    crawl.site.worker(name=stopped.data.parent.name)
    crawl.must_end_well()


def test_a_frozen_worker_that_thaws_leaves_its_former_shop_alone(own_site, shop):
    shop.pages = catalogue(20)
    frozen = own_site.worker("frontier").ready()
    own_site.worker("sitemap", "extractor", "indexer", "history").ready()
    own_site("shops", "add", "--delay", 2, shop.url)
    eventually(lambda: frozen.metric("kraul_events_handled_total") >= 2)
    frozen.process.send_signal(signal.SIGSTOP)
    seen = len(shop.requests)
    own_site.worker("frontier")
    eventually(lambda: len(shop.requests) > seen)
    frozen.process.send_signal(signal.SIGCONT)
    eventually(lambda: len(shop.requests) > seen + 1)
    assert min(shop.gaps) >= 2 - SLACK
    frozen.ready().terminate()


def test_retry_after_holds_across_a_change_of_owner(own_site, shop):
    shop.pages = {"/": [Reply(status=429, headers={"Retry-After": 6}), page()]}
    first = own_site.worker().ready()
    own_site("shops", "add", "--delay", 0, shop.url)
    eventually(lambda: first.metric("kraul_visits_total", outcome="4xx") >= 2)
    first.terminate()
    own_site.worker()
    eventually(lambda: shop.paths.count("/") == 2)
    assert shop.gap_after("/") >= 6 - SLACK


def test_sigterm_ends_a_worker_whose_servers_hang(own_site, shop, broker, search_server):
    shop.pages = catalogue(200)
    worker = own_site.worker().ready()
    own_site("shops", "add", "--delay", 0.05, shop.url)
    eventually(lambda: len(shop.requests) > 5)
    with search_server.frozen():
        time.sleep(0.5)
        with broker.frozen():
            time.sleep(0.5)
            worker.terminate()
