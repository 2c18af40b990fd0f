"""Crawls saved pages from loopback, looks for each by search, and then watches the disk over ten passes.

python -m benchmarks.real_pages CORPUS
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.corpus import write_shop
from benchmarks.speed.shops import serving
from streams import api

PASSES = 10
COPIES = 5
_QUERY_WORDS = 4
# Without validators, every pass stores every body anew.
_NEVER_304 = "etag off; if_modified_since off;"


def crawl(url, data):
    options = ["--allow-private", "--delay", "0", "--refresh", "--data", data]
    subprocess.run([sys.executable, "-m", "streams", "crawl", url, *options], check=True, capture_output=True)


def find_each(corpus, data):
    with serving(1) as shops:
        paths = write_shop(corpus, shops.site, copies=1)[1:]
        crawl(shops.urls[0], data)
    records = {record.url: record for record in api.search("", limit=10_000, data=data)}
    indexed = found = 0
    for url in (shops.urls[0] + path[1:] for path in paths):
        if url not in records:
            print(f"not in the index: {url}")
            continue
        indexed += 1
        query = " ".join(records[url].heading.split()[:_QUERY_WORDS])
        if url in [record.url for record in api.search(query, limit=3, data=data)]:
            found += 1
        else:
            print(f"not found by {query!r}: {url}")
    print(
        f"Of {len(paths)} pages, {indexed} are indexed, and {found} among the first 3 for their first words."
    )


def watch_the_disk(corpus, data):
    sizes = []
    with serving(1, _NEVER_304) as shops:
        paths = write_shop(corpus, shops.site, COPIES)
        for _ in range(PASSES):
            crawl(shops.urls[0], data)
            sizes.append(sum(file.stat().st_size for file in data.rglob("*") if file.is_file()) / 1e6)
        bodies = sum(request.status == 200 and request.path in paths for request in shops.requests())
    print(
        f"{bodies} bodies of {len(paths)} pages. MB after each pass: {' '.join(f'{mb:.1f}' for mb in sizes)}"
    )
    print(f"The last is {sizes[-1] / sizes[0]:.2f} times the first.")


if __name__ == "__main__":
    for measure in (find_each, watch_the_disk):
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(sys.argv[1]), Path(folder))
