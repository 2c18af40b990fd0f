"""Compares the CPU time of extraction, links included, with that of a bare selectolax parse.

    python benchmarks/extraction_speed.py CORPUS

The two take turns, and see each page once.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from extraction import read_cases, read_page
from selectolax.lexbor import LexborHTMLParser

from streams.extract import extract

# The pages were saved as UTF-8, and a shop's response would say so.
HEADERS = [("content-type", "text/html; charset=utf-8")]


def cpu_time(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus
    cases = read_cases(corpus / "cases.jsonl")
    if not cases:
        parser.error(f"{corpus} has no cases.jsonl")
    parsing = extracting = 0.0
    for case in cases:
        body = read_page(corpus, case)
        parsing += cpu_time(partial(LexborHTMLParser, body))
        extracting += cpu_time(partial(extract, body, case["url"], HEADERS))
    print(f"bare parse  {1000 * parsing / len(cases):6.2f} ms a page")
    print(f"extraction  {1000 * extracting / len(cases):6.2f} ms a page, {extracting / parsing:.1f} times")


if __name__ == "__main__":
    main()
