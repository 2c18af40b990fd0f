"""Writes records and removals to the search index, which keeps the highest version of each URL."""

from collections.abc import Sequence

from streams.events import Event, PageExtracted, PageGone
from streams.search.index import SearchIndex
from streams.state import State


def handle(index: SearchIndex, events: Sequence[PageExtracted | PageGone], _: State) -> list[Event]:
    index.write(events)
    return []
