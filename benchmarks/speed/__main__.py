"""Measures Kraul's speed beside Scrapy's and Crawlee's, and at size. Needs Linux and nginx.

    python -m benchmarks.speed CORPUS [ROW...]

The corpus has the format that benchmarks/extraction.py describes. All shops are served on loopback.
"""

import argparse
import os
import resource
import sys
from pathlib import Path

from benchmarks.speed import everyday, real_pages, scale
from benchmarks.speed.installations import Servers, new_kraul
from benchmarks.speed.month import month
from benchmarks.speed.peers import with_peers
from benchmarks.speed.processes import BenchmarkError

_USUAL_OPEN_FILES = 1024

ROWS = {
    "peers": lambda given: with_peers(given.peers, real_pages.peers, given.corpus, given.shops, given.rounds),
    "month": lambda given: with_peers(given.peers, month, given.recording, given.shops),
    "pace": lambda given: everyday.pace(given.recording, given.paced_pages, given.rounds, None),
    "many-shops": lambda given: everyday.many_shops(given.corpus, given.rounds),
    "revisit": lambda given: everyday.revisit(given.corpus, given.shops, given.rounds),
    "recorded-revisit": lambda given: everyday.recorded_revisit(given.recording, given.shops, given.rounds),
    "idle": lambda given: everyday.idle(given.seconds, None),
    "replay": lambda given: real_pages.replay(given.corpus, given.shops, given.rounds),
    "commands": lambda given: real_pages.commands(given.corpus, given.rounds),
    "sitemap": lambda given: scale.sitemap(given.rounds),
    "hanging": lambda given: scale.hanging_shops(given.paused_shops, given.seconds, given.rounds),
    "growth": lambda given: scale.growth(given.pages),
    "feed": lambda given: scale.feed(given.pages),
    "frontier": lambda given: scale.frontier(given.urls, None),
    "kafka": lambda given: real_pages.kafka(given.corpus, given.shops, given.rounds, given.servers),
    "kafka-pace": lambda given: everyday.pace(
        given.recording, given.paced_pages, given.rounds, given.servers
    ),
    "kafka-idle": lambda given: everyday.idle(given.seconds, given.servers),
    "kafka-frontier": lambda given: scale.frontier(given.urls, given.servers),
}
_ROWS_WITH_A_RECORDING = {"month", "pace", "kafka-pace", "recorded-revisit"}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("rows", nargs="*", metavar="row", help=f"{', '.join(ROWS)} (all)")
    for name, default, meaning in (
        ("--rounds", 3, "runs of which the median counts"),
        ("--shops", 10, "shops that serve the corpus"),
        ("--paused-shops", 2000, "shops of the row `hanging`"),
        ("--seconds", 60, "length of a run of the rows `hanging` and `idle`"),
        ("--paced-pages", 100, "pages a shop of the row `pace`"),
        ("--pages", 100_000, "size of the larger runs of `growth` and `feed`, in whole thousands"),
        ("--urls", 5_000_000, "URLs of the frontier rows"),
    ):
        parser.add_argument(name, type=int, default=default, metavar="N", help=f"{meaning} ({default})")
    parser.add_argument(
        "--peers", type=Path, default=Path(".peers"), metavar="DIR", help="the peers' environment (.peers)"
    )
    parser.add_argument("--recording", type=Path, metavar="DIR", help="a recorded shop; see recordings.py")
    parser.add_argument("--kafka", metavar="HOST:PORT", help="for the Kafka rows; see `make servers`")
    parser.add_argument("--elasticsearch", metavar="URL", help="likewise")
    given = parser.parse_intermixed_args()
    given.servers = Servers(given.kafka, given.elasticsearch) if given.kafka and given.elasticsearch else None
    if not (given.corpus / "cases.jsonl").exists():
        parser.error(f"{given.corpus} has no cases.jsonl")
    if unknown := set(given.rows) - ROWS.keys():
        parser.error(f"no row is named {min(unknown)}")
    return given


def main() -> None:
    given = parse_arguments()
    sys.stdout.reconfigure(line_buffering=True)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(_USUAL_OPEN_FILES, most_files), most_files))
    with new_kraul() as kraul:
        # So that no measured run compiles a module.
        kraul.run("demo")
    for row in given.rows or ROWS:
        print(f"\n== {row}: {len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}")
        if row.startswith("kafka") and not given.servers:
            print("Left out: it needs --kafka and --elasticsearch.")
        elif row in _ROWS_WITH_A_RECORDING and not given.recording:
            print("Left out: it needs --recording.")
        else:
            ROWS[row](given)


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
