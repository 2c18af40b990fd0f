"""The frontier owns a shop's URLs: which are known, what became of each, and when each is due.

It reads no clock. Every time in its state comes from an event, so handling events again gives the same state.
"""

from collections.abc import Sequence

from streams.agents.frontier import configuration, discoveries, edits, offers, sources, visits, watched
from streams.agents.frontier.rows import SHOPS
from streams.agents.frontier.shop_frontier import ShopFrontier
from streams.events import (
    Event,
    OffersDecided,
    ShopChanged,
    ShopEdited,
    SourceRead,
    UrlsDiscovered,
    UrlVisited,
)
from streams.state import State

_News = UrlVisited | UrlsDiscovered | SourceRead | OffersDecided


def handle(events: Sequence[ShopEdited | ShopChanged | _News], state: State) -> list[Event]:
    outbox: list[Event] = []
    frontiers: dict[str, ShopFrontier] = {}
    for event in events:
        shop = state.get(SHOPS, event.shop)
        watched_pages = event.watched if isinstance(event, ShopEdited) else None
        if isinstance(event, ShopEdited):
            if (config := edits.next_config(state, shop.config if shop else None, event)) is None:
                continue
            outbox.append(event := config)
        if isinstance(event, ShopChanged):
            frontier = ShopFrontier(state, shop or configuration.new_shop(event), outbox)
            old = shop.config if shop else None
            configuration.apply(frontier, event)
            if watched_pages is not None and not event.removed:
                watched.replace_all(frontier, watched_pages, event.changed_at)
            sources.note_config(frontier, old)
            offers.report_edited_pages(frontier, event.changed_at)
        elif shop:
            frontier = ShopFrontier(state, shop, outbox)
            _apply(frontier, event)
        else:
            continue
        frontiers[event.shop] = frontier
        state.put(SHOPS, event.shop, "", frontier.shop)
    for frontier in frontiers.values():
        offers.report_progress(frontier)
    return outbox


def _apply(frontier: ShopFrontier, event: _News) -> None:
    match event:
        case UrlVisited():
            watched.note_visit(frontier, event)
            visits.apply(frontier, event)
            watched.decide_on_suspects(frontier)
            offers.report_edited_pages(frontier, event.finished_at)
        case UrlsDiscovered():
            discoveries.apply(frontier, event)
            watched.decide_on_suspects(frontier)
            offers.report_edited_pages(frontier, event.fetched_at)
        case SourceRead():
            sources.note_entries(frontier, event)
            offers.report_edited_pages(frontier, event.fetched_at)
        case OffersDecided():
            offers.apply(frontier, event)
