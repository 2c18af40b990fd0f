"""The rows that crawl the corpus: against the peers, on Kafka, replayed, and how fast commands start."""

import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.speed.corpus import write_shop
from benchmarks.speed.installations import Kraul, Servers, new_kraul
from benchmarks.speed.peers import SCRIPTS
from benchmarks.speed.processes import BenchmarkError, Cost, run
from benchmarks.speed.shops import Shops, serving
from streams.cli.output import note, print_table
from streams.extract import extract
from streams.topology import PAGE_EXTRACTED

COPIES = 2
_HEADERS = [("content-type", "text/html; charset=utf-8")]


class Site:
    def __init__(self, shops: Shops, paths: list[str]) -> None:
        self.shops = shops
        self.paths = paths
        self.pages = len(paths) * len(shops.urls)

    def check(self, name: str, records: int) -> None:
        """That the last crawl asked for every page, and has a record of each."""
        wanted = {(address, path) for address in self.shops.addresses for path in self.paths}
        requests = (request for request in self.shops.requests() if request.status == 200)
        missed = wanted - {(request.address, request.path.removesuffix("index.html")) for request in requests}
        if missed or records != self.pages:
            raise BenchmarkError(
                f"{name} missed {len(missed)} of {self.pages} pages, with {records} records."
            )
        self.shops.forget_requests()

    def crawl(self, kraul: Kraul) -> Cost:
        cost = kraul.start_crawl(self.shops.urls).finish()
        # The index holds only one of a product's copies.
        extracted = {PAGE_EXTRACTED.key(event) for event in kraul.installation.read(PAGE_EXTRACTED)}
        self.check("Kraul", len(extracted))
        return cost

    def crawl_anew(self, servers: Servers | None = None) -> Cost:
        with new_kraul(servers) as kraul:
            return self.crawl(kraul)

    def crawl_with_peer(self, python: Path, script: str, links: str) -> Cost:
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "pages.jsonl")
            cost = run([python, SCRIPTS / script, links, output, *self.shops.urls], Path(folder))
            with output.open(encoding="utf-8") as lines:
                self.check(script, len({json.loads(line)["url"] for line in lines}))
        return cost


@contextmanager
def corpus_site(corpus: Path, shops: int, locations: str = "", copies: int = COPIES) -> Iterator[Site]:
    with serving(shops, locations) as served:
        yield Site(served, write_shop(corpus, served.site, copies))


def _in_turns(jobs: dict[str, Callable[[], Cost]], rounds: int, pages: int) -> dict[str, Cost]:
    """Prints and returns the medians."""
    costs = defaultdict(list)
    for _ in range(rounds):
        for name, job in jobs.items():
            costs[name].append(cost := job())
            note(f"{name}: {cost.seconds:.1f} s, {cost.cpu_seconds:.1f} s of CPU")
    medians = {name: Cost(*map(median, zip(*each, strict=True))) for name, each in costs.items()}
    print_table(
        (f"{pages} pages, medians of {rounds}", "CPU ms a page", "Pages/CPU-s", "Pages/s", "MB"),
        (
            (
                name,
                round(1000 * cpu / pages, 1),
                round(pages / cpu, 1),
                round(pages / seconds, 1),
                round(memory),
            )
            for name, (seconds, cpu, memory) in medians.items()
        ),
    )
    return medians


def peers(python: Path, corpus: Path, shops: int, rounds: int) -> None:
    kinds = {"own": "own link extractor", "plain": "hand-written links"}
    with corpus_site(corpus, shops) as site:
        jobs = {"Kraul": site.crawl_anew} | {
            f"{peer}, {kind}": partial(site.crawl_with_peer, python, f"with_{peer.lower()}.py", links)
            for links, kind in kinds.items()
            for peer in ("Scrapy", "Crawlee")
        }
        costs = _in_turns(jobs, rounds, site.pages)
    for kind in kinds.values():
        theirs = [cost for name, cost in costs.items() if name.endswith(kind)]
        by_cpu = min(cost.cpu_seconds for cost in theirs) / costs["Kraul"].cpu_seconds
        by_clock = min(cost.seconds for cost in theirs) / costs["Kraul"].seconds
        print(f"Against the faster peer, {kind}: {by_cpu:.2f} times a CPU-second, {by_clock:.2f} a second.")


def kafka(corpus: Path, shops: int, rounds: int, servers: Servers) -> None:
    with corpus_site(corpus, shops) as site:
        jobs = {"Embedded": site.crawl_anew, "On Kafka": partial(site.crawl_anew, servers)}
        costs = _in_turns(jobs, rounds, site.pages)
    share = costs["Embedded"].cpu_seconds / costs["On Kafka"].cpu_seconds
    print(f"On Kafka, {share:.0%} of the pages a CPU-second. The servers' own CPU time is not counted.")


def replay(corpus: Path, shops: int, rounds: int) -> None:
    with corpus_site(corpus, shops) as site, new_kraul() as kraul:
        site.crawl(kraul)
        print(f"On disk after the crawl: {1024 * kraul.megabytes_on_disk() / site.pages:.0f} KB a page.")
        jobs = {"Bare extraction": partial(_extract_all, site), "kraul replay": partial(kraul.run, "replay")}
        bare, replayed = _in_turns(jobs, rounds, site.pages).values()
    ratio, cores = replayed.cpu_seconds / bare.cpu_seconds, replayed.cpu_seconds / replayed.seconds
    print(
        f"Replay takes {ratio:.2f} times the CPU time of bare extraction, and keeps {cores:.1f} cores busy."
    )


def _extract_all(site: Site) -> Cost:
    bodies = {path[1:]: (site.shops.site / (path[1:] or "index.html")).read_bytes() for path in site.paths}
    started, cpu = time.time(), time.process_time()
    for shop in site.shops.urls:
        for path, body in bodies.items():
            extract(body, shop + path, _HEADERS, is_root=not path)
    return Cost(time.time() - started, time.process_time() - cpu, 0)


def commands(corpus: Path, rounds: int) -> None:
    with corpus_site(corpus, 1) as site, new_kraul() as kraul:
        site.crawl(kraul)
        for arguments in (["--help"], ["search", "Hochdruckreiniger"]):
            costs = [kraul.run(*arguments) for _ in range(3 * rounds)]
            print(f"kraul {' '.join(arguments)}: {median(cost.seconds for cost in costs):.2f} s")
