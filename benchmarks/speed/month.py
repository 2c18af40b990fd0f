"""What it takes to keep 100,000 offers current for a month, worked out from a recording of one shop."""

import json
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed.installations import new_kraul
from benchmarks.speed.peers import SCRIPTS
from benchmarks.speed.processes import BenchmarkError, run
from benchmarks.speed.recordings import RecordedShops, replaying
from streams.cli.output import note, print_table

OFFERS, DAYS = 100_000, 30
# Every page is visited each sixth day, and read in full after two weeks. The other days have a price check.
_KRAULS_DAYS = (
    ("First crawl", 2, 1, ()),
    ("Price check", 25, 2, ("--prices",)),
    ("Visit of every page", 3, 2, ("--refresh",)),
)


class _Month(NamedTuple):
    cpu_seconds: float
    requests: int
    megabytes: float


def month(python: Path, recording: Path, shops: int) -> None:
    with replaying(recording, shops) as served:
        ours, offers = _kraul(served)
        theirs = _scrapy(python, served, offers)
    times = OFFERS / len(offers)
    rows = (
        (name, round(times * cpu / 3600, 1), int(round(times * requests, -4)), round(times * mb / 1024, 2))
        for name, (cpu, requests, mb) in (("Kraul", ours), ("Scrapy", theirs))
    )
    title = f"{OFFERS:,} offers for {DAYS} days, from {len(offers)}"
    print_table((title, "CPU hours", "Requests", "GB on disk"), rows)


def _kraul(served: RecordedShops) -> tuple[_Month, list[str]]:
    """Also gives the offers' URLs."""
    cpu_seconds, requests = 0.0, 0
    with new_kraul() as kraul:
        for job, days, recorded_day, options in _KRAULS_DAYS:
            served.turn_to(recorded_day)
            shops = () if options else served.urls
            cost = kraul.start_crawl(shops, *options).finish()
            note(f"{job}: {len(served.requests)} requests, {cost.cpu_seconds:.1f} s of CPU")
            cpu_seconds += days * cost.cpu_seconds
            requests += days * len(served.requests)
        offers = [record.url for record in kraul.installation.index.records() if record.product]
        return _Month(cpu_seconds, requests, kraul.megabytes_on_disk()), offers


def _scrapy(python: Path, served: RecordedShops, offers: list[str]) -> _Month:
    """It is given the URLs, follows no link, and keeps only the last day's markup."""
    served.turn_to(2)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "pages.jsonl")
        cost = run([python, SCRIPTS / "with_scrapy.py", "none", output, *offers], Path(folder))
        with output.open(encoding="utf-8") as lines:
            if (read := len({json.loads(line)["url"] for line in lines})) != len(offers):
                raise BenchmarkError(f"Scrapy has read {read} offers of {len(offers)}.")
        note(f"Scrapy: {len(served.requests)} requests, {cost.cpu_seconds:.1f} s of CPU")
        return _Month(DAYS * cost.cpu_seconds, DAYS * len(served.requests), output.stat().st_size / 2**20)
