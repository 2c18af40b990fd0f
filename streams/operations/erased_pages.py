"""Keeps the bodies of hidden pages and removed shops out of a backup."""

from collections.abc import Iterator
from typing import cast

from streams.events import PageFetched
from streams.runtime.installation import Installation
from streams.topology import PAGE_FETCHED


def fetches_without_erased_bodies(installation: Installation) -> Iterator[PageFetched]:
    """The events of `page-fetched`, without the bodies that are erased and only await compaction."""
    erased: set[str] = set()
    for page in _fetches(installation):
        if page.erased:
            erased.add(page.url)
        else:
            erased.discard(page.url)
    return (page for page in _fetches(installation) if page.erased or page.url not in erased)


def _fetches(installation: Installation) -> Iterator[PageFetched]:
    return cast("Iterator[PageFetched]", installation.read(PAGE_FETCHED))
