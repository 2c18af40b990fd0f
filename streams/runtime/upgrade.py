"""Brings stored data from format 1 up to date. Each runtime hands in its rows and publishes the events."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from more_itertools import chunked

from streams.agents.frontier.rows import PAGES
from streams.agents.history import migration
from streams.events import (
    Checkpoint,
    Event,
    PageExtracted,
    PageGone,
    Progress,
    ShopObserved,
    StateImported,
    StoredRow,
)
from streams.runtime.scratch import Scratch

_AT_ONCE = 2000

Row = tuple[str, str, str, bytes]
"""A table's name, an owner, a key and a value."""


class HistoryUpgrade:
    """Gathers the old history in a temporary file, so that memory stays flat."""

    TABLES = (*(table.name for table in migration.TABLES), PAGES.name)
    """Those whose rows it needs."""

    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch

    def take_rows(self, rows: Iterable[Row]) -> None:
        for some in chunked(rows, _AT_ONCE):
            with self._scratch.batch() as state:
                migration.take_rows(state, some)

    def take_events(self, events: Iterable[Event]) -> None:
        for some in chunked(events, _AT_ONCE):
            with self._scratch.batch() as state:
                migration.take_events(state, [e for e in some if isinstance(e, PageExtracted | PageGone)])

    def batches(self) -> Iterator[list[Event]]:
        """To be published in this order, before any agent runs."""
        return chunked(self._events(), _AT_ONCE)

    def _events(self) -> Iterator[Event]:
        latest: dict[str, tuple[int, datetime]] = {}
        for page in self._scratch.rows(migration.OLD_PAGES):
            for event in migration.events_for(page):
                if event.page:
                    epoch, at = latest.get(event.shop, (event.epoch, event.page.standing.since))
                    latest[event.shop] = max(epoch, event.epoch), max(at, event.page.standing.since)
                yield event
        for shop, (epoch, at) in latest.items():
            yield ShopObserved(
                shop=shop, epoch=epoch, checkpoint=Checkpoint(at=at, progress=Progress.COMPLETE)
            )
        # The old rows go last: as long as one of them is needed, all are there for another try.
        for page in self._scratch.rows(migration.OLD_PAGES):
            if page.baseline:
                prices = (StoredRow(migration.OLD_PRICES.name, key, None) for key in page.prices)
                yield StateImported(
                    key=page.url, rows=(StoredRow(migration.BASELINES.name, "", None), *prices)
                )
