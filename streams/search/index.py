"""The interface of a search back end. `streams.search.finder` builds the search on it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from streams.events import OfferPlaced, PageExtracted, PageGone, Placement
from streams.records import Record
from streams.search.clauses import Clause, Field, Grouping, Number

MAX_HITS = 10_000
"""The largest number of hits that one query can return."""

UPGRADE_NOTICE = "Upgrading the search index %s to this release's format. This happens once."


IndexEvent = PageExtracted | PageGone | OfferPlaced


class Entry(NamedTuple):
    """What the index holds for a URL. Without a record, it is a hidden tombstone."""

    version: int = 0
    record: Record | None = None
    placements: tuple[Placement, ...] = ()


class Hits(NamedTuple):
    total: int
    records: list[Record]
    placements: list[tuple[Placement, ...]]
    """Those of each record."""


class SearchIndex(Protocol):
    """Safe for threads. A back end that cannot be reached or opened raises `KraulError`.

    The first write creates the index; until then it reads as empty. An index in an older format is upgraded
    by the first call that uses it.
    """

    def write(self, events: Sequence[IndexEvent]) -> None:
        """Stores the `updated_entries`. Durable on return."""

    def refresh(self) -> None:
        """Makes all that was written visible to every reader."""

    def get(self, url: str) -> Record | None:
        """The live record of a URL."""

    def records(self) -> Iterator[Record]:
        """Every live record, in the order of the URLs."""

    def top(self, clause: Clause, limit: int, order: Number | None = None) -> Hits:
        """The first pages, by weighted score unless an order is given. A limit of 0 only counts."""

    def ranked(self, clause: Clause, limit: int, order: Number | None, by: Grouping) -> list[tuple[int, int]]:
        """For each of the first matching variants, its result's number and sort key. It reads no record."""

    def counts(
        self, clause: Clause, limits: Mapping[Field, int], by: Grouping | None = None
    ) -> dict[Field, dict[str, int]]:
        """Each field's most frequent terms up to its limit, with the number of pages, or of results.

        Among hundreds of results with several offers or variants, that is an estimate within about 2%.
        """

    def frequencies(self, field: Field, terms: Sequence[str], exact_above: int = 0) -> dict[str, int]:
        """The number of live pages with each term. A number up to `exact_above` may be too high."""

    def rebuild(self) -> AbstractContextManager["FreshIndex"]:
        """An empty index beside this one, which may be missing or damaged. Dropped unless published."""

    def close(self) -> None: ...


class FreshIndex(SearchIndex, Protocol):
    def publish(self, catch_up: Callable[[], None] = lambda: None) -> None:
        """Calls `catch_up`, then replaces the live index atomically, for all processes.

        `catch_up` writes the latest events to this index. Whatever anyone starts to write to the live index
        from then on ends up in this one too.
        """


def updated_entries(stored: Mapping[str, Entry], events: Sequence[IndexEvent]) -> dict[str, Entry]:
    """Those that the events change. A URL keeps its highest version, and its latest placements."""
    entries: dict[str, Entry] = {}
    for event in events:
        entry = entries.get(event.url) or stored.get(event.url) or Entry()
        if isinstance(event, OfferPlaced):
            entries[event.url] = entry._replace(placements=event.placements)
        elif event.version.number > entry.version:
            record = event.record if isinstance(event, PageExtracted) else None
            entries[event.url] = entry._replace(version=event.version.number, record=record)
    return {url: entry for url, entry in entries.items() if entry != stored.get(url, Entry())}


def result_aggregations(by: Grouping, path_of: Callable[[Number], str]) -> dict[str, Any]:
    """What a bucket needs for `count_in`. Both back ends take this form."""
    shared, alone = ({"field": path_of(number)} for number in (by.shared, by.alone))
    return {"shared": {"cardinality": shared}, "alone": {"sum": alone}}


def count_in(bucket: Mapping[str, Any]) -> int:
    """Of results if the bucket has `result_aggregations`, and else of pages."""
    if not bucket.get("shared", {}).get("value"):
        return int(bucket["doc_count"])
    alone = bucket["alone"]["value"]
    # The documents that are alone have one value of `Grouping.shared` between them.
    return int(min(bucket["doc_count"], round(alone + bucket["shared"]["value"]) - bool(alone)))
