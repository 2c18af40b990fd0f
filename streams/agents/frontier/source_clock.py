"""Takes the future out of the sources' rows, after the machine's clock was ahead and has been put right."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from streams.agents.frontier import source_rounds
from streams.agents.frontier.shop_frontier import ShopFrontier
from streams.agents.frontier.source_queue import sources_of
from streams.agents.frontier.source_rows import LAST_ENTRIES, LISTS, SOURCES


def rewind(frontier: ShopFrontier, now: datetime) -> None:
    state, name, just_before = frontier.state, frontier.name, now - timedelta(seconds=1)
    if state.get(SOURCES, name) is None:
        return
    for url, page in [(url, page) for url, page in state.scan(LISTS, name) if page.read_at > just_before]:
        state.put(LISTS, name, url, replace(page, read_at=just_before))
    for url, entries in list(state.scan(LAST_ENTRIES, name)):
        entries.confirmed_at = entries.confirmed_at and min(entries.confirmed_at, just_before)
        for last in entries.by_source.values():
            last.read_at = min(last.read_at, just_before)
        state.put(LAST_ENTRIES, name, url, entries)
    sources = sources_of(frontier)
    for file in filter(None, (sources.feed, sources.api)):
        file.retry_at = file.complete_since = file.last_batch = file.held_since = None
    source_rounds.start(frontier, now)
