"""No known page crashes or hangs the extractor, so these tests plant the fault, which a fork inherits."""

import os
import signal
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from threading import Event, Thread, current_thread

import pytest
from msgspec.structs import replace

from streams.agents.bodies import NO_BODY, pack
from streams.agents.extractor import page_result as extraction
from streams.agents.extractor.page_result import FailedPage, page_result
from streams.errors import KraulError
from streams.events import PageFetched, PriceSource, SourceRecord
from streams.extract.page import parsed
from streams.records import Product
from streams.runtime.extraction_pool import ExtractionPool
from tests.support.command import wait_until
from tests.support.shop import page, product

FAULTY_KRAUL = """
import ctypes, os, pathlib, re, sys
from streams.agents.extractor import page_result as extraction
from streams.cli.main import main
from streams.runtime import extraction_pool

def extract(body, url, *rest, real=extraction.extract, **options):
    if url.endswith("/crash"):
        ctypes.string_at(0)
    if url.endswith("/hang"):
        pathlib.Path("pid.new").write_text(str(os.getpid()))
        os.rename("pid.new", "hanging.pid")
        re.fullmatch("(a*)*b", "a" * 100)
    if url.endswith("/raise"):
        raise ValueError("no good")
    return real(body, url, *rest, **options)

extraction.extract = extract
extraction_pool.ExtractionPool.__init__.__defaults__ = (None, float(sys.argv.pop(1)))
main()
"""


def fetched(path, body=None):
    return PageFetched(
        shop="tee.example",
        epoch=1,
        url=f"https://tee.example{path}",
        fetched_at=datetime(2026, 1, 1, tzinfo=UTC),
        body=pack((body or product(f"Tee {path}", "8.90", ("/gruen", "Grüner Tee"))).encode()),
    )


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.fixture
def report_pids(monkeypatch):
    """Each page's answer is the id of the process that read it."""
    monkeypatch.setattr(extraction, "page_result", lambda *_, **__: FailedPage(str(os.getpid())))


def pids_of(pool, pages):
    return {int(answer.cause) for _, answer in pool.extract(fetched(f"/{n}") for n in range(pages))}


@pytest.fixture
def faulty_crawl(kraul):
    started = []

    def start(shop, cpu_seconds):
        arguments = [str(cpu_seconds), "crawl", "--allow-private", "--delay", "0", shop.url]
        command = [sys.executable, "-c", FAULTY_KRAUL, *arguments]
        started.append(subprocess.Popen(command, cwd=kraul.folder, env=kraul.env))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_results_come_in_order_and_equal_those_made_in_place():
    pages = [fetched(f"/{n}") for n in range(100)] + [
        fetched("/noindex", '<meta name="robots" content="none">')
    ]
    with ExtractionPool(3) as pool:
        assert list(pool.extract(pages)) == [(each, page_result(each)) for each in pages]
        [(_, without_links)] = pool.extract(pages[:1], links=False)
    assert page_result(pages[0]).batch.links
    assert not without_links.batch.links


def test_a_stream_is_read_only_a_little_ahead():
    pages = iter([fetched("/tee")] * 1000)
    with ExtractionPool(2) as pool:
        next(pool.extract(pages))
    assert len(list(pages)) > 900


def test_a_few_pages_take_one_process_and_many_take_all(report_pids):
    with ExtractionPool(3) as pool:
        assert len(pids_of(pool, 5)) == 1
        pids = pids_of(pool, 2000)
    assert len(pids - {os.getpid()}) == 3
    assert not any(map(is_running, pids))


def test_a_record_from_a_feed_needs_no_process_but_a_shops_empty_answer_does(report_pids):
    empty = replace(fetched("/tee"), body=NO_BODY)
    from_a_feed = replace(empty, record=SourceRecord(source=PriceSource.FEED, product=Product(name="Tee")))
    with ExtractionPool() as pool:
        [(_, answer), (_, to_the_empty)] = pool.extract([from_a_feed, empty])
    assert int(answer.cause) == os.getpid()
    assert int(to_the_empty.cause) != os.getpid()


@pytest.mark.timeout(30)
def test_a_process_that_starts_while_the_console_reads_a_page_does_not_hang(monkeypatch):
    is_reading, may_go_on, real = Event(), Event(), parsed.opengraph_properties

    def slow_in_the_console(html):
        if current_thread().name == "console":
            is_reading.set()
            may_go_on.wait()
        return real(html)

    monkeypatch.setattr(parsed, "opengraph_properties", slow_in_the_console)
    console = Thread(target=page_result, args=[fetched("/tee")], name="console", daemon=True)
    console.start()
    is_reading.wait()
    with ExtractionPool(1) as pool:
        [(_, answer)] = pool.extract([fetched("/kaffee")])
    may_go_on.set()
    console.join()
    assert answer.outcome.record.product.name == "Tee /kaffee"


def test_a_process_killed_from_outside_costs_no_page(report_pids):
    with ExtractionPool(1) as pool:
        [first] = pids_of(pool, 1)
        os.kill(first, signal.SIGKILL)
        [second] = pids_of(pool, 3)
    assert second != first


def test_no_page_is_blamed_for_a_closed_pool():
    pool = ExtractionPool()
    pool.close()
    with pytest.raises(KraulError, match="stopped"):
        list(pool.extract([fetched("/tee")]))


def test_a_page_that_crashes_hangs_or_raises_becomes_a_dead_letter(kraul, shop, faulty_crawl):
    paths = ["/a", "/crash", "/b", "/hang", "/c", "/raise", "/d"]
    shop.pages = {"/": page(*paths)} | {path: product(f"Tee {path}") for path in paths}
    assert faulty_crawl(shop, cpu_seconds=1).wait() == 0
    assert kraul.records(shop).keys() == {"/", "/a", "/b", "/c", "/d"}
    letters = kraul.lines("dead-letters", "--json")
    assert {letter["key"].removeprefix(shop.url): letter["error"] for letter in letters} == {
        "/crash": "The page ended its extraction process (Segmentation fault).",
        "/hang": "Extraction took more than 1 s of CPU time.",
        "/raise": "ValueError: no good",
    }


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_hanging_process_ends_with_its_parent_and_the_page_is_kept(kraul, shop, faulty_crawl, ending):
    shop.pages = {"/": page("/hang"), "/hang": product("Sencha")}
    crawl = faulty_crawl(shop, cpu_seconds=1000)
    note = kraul.folder / "hanging.pid"
    wait_until(note.exists)
    pid = int(note.read_text())
    assert is_running(pid)
    crawl.send_signal(ending)
    crawl.wait()
    wait_until(lambda: not is_running(pid))
    kraul.crawl(shop)
    assert kraul.records(shop)["/hang"]["heading"] == "Sencha"
