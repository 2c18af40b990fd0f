"""The rows about everyday running: the default pause, many shops, revisits, and waiting for work."""

import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import median

from benchmarks.speed.installations import Servers, new_kraul
from benchmarks.speed.processes import Process, wait_until
from benchmarks.speed.real_pages import Site, corpus_site
from benchmarks.speed.recordings import replaying
from benchmarks.speed.shops import ENDLESS, PAUSE, WITHOUT_VALIDATORS, broken_pauses, serving
from streams.cli.output import note, print_table

RECORDED_SHOPS = 30
FEW_SHOPS, MANY_SHOPS = 5, 200

_COPIES_FOR_A_FULL_MENU = 10
"""A page can link only to as many pages as its shop has."""
_SHORT_BACKLOG = 50
"""Keeps the fetcher close to the extractor, so that a request stands for a page's whole work."""
_WARM_UP_PAGES_A_SHOP = 5
_MEASURED_PAGES = 1500
_WARM_UP_SECONDS = 30


class _Costs:
    """The CPU time a request of several jobs, each run several times."""

    def __init__(self) -> None:
        self._runs: dict[str, list[tuple[int, float]]] = defaultdict(list)

    def add(self, job: str, requests: Iterable[object], cpu_seconds: float) -> None:
        count = len(list(requests))
        self._runs[job].append((count, 1000 * cpu_seconds / count))
        note(f"{job}: {count} requests, {cpu_seconds:.1f} s of CPU")

    def print(self, title: str) -> None:
        medians = {job: tuple(map(median, zip(*runs, strict=True))) for job, runs in self._runs.items()}
        _, first = next(iter(medians.values()))
        print_table(
            (title, "Requests", "CPU ms a request", "Times the first"),
            ((job, round(n), round(ms, 2), round(ms / first, 2)) for job, (n, ms) in medians.items()),
        )


def pace(recording: Path, pages: int, rounds: int, servers: Servers | None) -> None:
    costs, broken = _Costs(), 0
    with replaying(recording, RECORDED_SHOPS) as shops:
        for job, delay in [("No pause", 0), (f"{PAUSE:g} s pause", PAUSE)] * rounds:
            shops.turn_to(1)
            with new_kraul(servers) as kraul:
                cost = kraul.start_crawl(shops.urls, "--max-pages", pages, delay=delay).finish()
            costs.add(job, shops.requests, cost.cpu_seconds)
            broken += broken_pauses(shops.requests) if delay else 0
    costs.print(f"{RECORDED_SHOPS} shops, medians of {rounds}")
    print(f"Broken pauses: {broken}")


def many_shops(corpus: Path, rounds: int) -> None:
    """Among many shops, a menu has left the usual caches before the shop's next page comes."""
    costs = _Costs()
    with corpus_site(corpus, MANY_SHOPS, copies=_COPIES_FOR_A_FULL_MENU) as site:
        for count in (FEW_SHOPS, MANY_SHOPS) * rounds:
            site.shops.forget_requests()
            with new_kraul() as kraul:
                kraul.limit_backlog(_SHORT_BACKLOG)
                crawl = kraul.start_crawl(site.shops.urls[:count])
                warm_up = _WARM_UP_PAGES_A_SHOP * count + 2 * _SHORT_BACKLOG
                first, before = _reach(warm_up, site, crawl)
                last, after = _reach(first + _MEASURED_PAGES, site, crawl)
                crawl.stop()
            costs.add(f"{count} shops", range(first, last), after - before)
    costs.print(f"Medians of {rounds}")


def _reach(pages: int, site: Site, crawl: Process) -> tuple[int, float]:
    """Waits for so many requests for pages. Returns their number and the CPU time so far."""

    def requested() -> int:
        return sum(request.status == 200 and ".html" in request.path for request in site.shops.requests())

    wait_until(lambda: requested() >= pages, crawl, interval=0.5)
    return requested(), crawl.cpu_seconds()


def revisit(corpus: Path, shops: int, rounds: int) -> None:
    """The shops send no validator, so each revisit brings the whole page again."""
    costs = _Costs()
    # A copy of another page is always read in full, so each page is served once.
    with corpus_site(corpus, shops, WITHOUT_VALIDATORS, copies=1) as site:
        for _ in range(rounds):
            with new_kraul() as kraul:
                for job, options in (("First visit", ()), ("Revisit", ("--refresh",))):
                    site.shops.forget_requests()
                    cost = kraul.start_crawl(site.shops.urls, *options).finish()
                    costs.add(job, site.shops.requests(), cost.cpu_seconds)
    costs.print(f"{shops} shops, medians of {rounds}")


def recorded_revisit(recording: Path, shops: int, rounds: int) -> None:
    """On the second day, pages have other session ids and teasers, and a few products have changed."""
    costs = _Costs()
    jobs = (("First visit", 1, ()), ("Same bodies", 1, ("--refresh",)), ("Next day", 2, ("--refresh",)))
    with replaying(recording, shops) as served:
        for _ in range(rounds):
            with new_kraul() as kraul:
                for job, day, options in jobs:
                    served.turn_to(day)
                    cost = kraul.start_crawl(served.urls, *options).finish()
                    costs.add(job, served.requests, cost.cpu_seconds)
    costs.print(f"{shops} shops, medians of {rounds}")


def idle(seconds: float, servers: Servers | None) -> None:
    """All agents run in one process, which has a finished crawl of one shop."""
    with serving(1, ENDLESS) as shops, new_kraul(servers) as kraul:
        kraul.start_crawl(shops.urls, "--max-pages", 20).finish()
        service = kraul.start("worker") if servers else kraul.start("crawl", "--follow")
        wait_until(lambda: time.time() > service.started + _WARM_UP_SECONDS, service, interval=1)
        before, started = service.cpu_seconds(), time.time()
        wait_until(lambda: time.time() > started + seconds, service, interval=1)
        share = (service.cpu_seconds() - before) / (time.time() - started)
        service.stop()
    print(f"With nothing to do, it takes {share:.2%} of a core.")
