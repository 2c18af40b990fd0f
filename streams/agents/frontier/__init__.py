"""The frontier owns a shop's URLs: which are known, what became of each, and when each is due.

It reads no clock. Every time in its state comes from an event, so handling events again gives the same state.
"""

from collections.abc import Sequence

from streams.agents.frontier import configuration, discoveries, edits, sources, visits
from streams.agents.frontier.rows import SHOPS
from streams.agents.frontier.shop_frontier import ShopFrontier
from streams.events import Event, ShopChanged, ShopEdited, SourceRead, UrlsDiscovered, UrlVisited
from streams.state import State


def handle(
    events: Sequence[ShopEdited | ShopChanged | UrlVisited | UrlsDiscovered | SourceRead], state: State
) -> list[Event]:
    outbox: list[Event] = []
    for event in events:
        shop = state.get(SHOPS, event.shop)
        if isinstance(event, ShopEdited):
            if (config := edits.next_config(state, shop.config if shop else None, event)) is None:
                continue
            outbox.append(event := config)
        if isinstance(event, ShopChanged):
            frontier = ShopFrontier(state, shop or configuration.new_shop(event), outbox)
            old = shop.config if shop else None
            configuration.apply(frontier, event)
            sources.note_config(frontier, old)
        elif shop is None:
            continue
        elif isinstance(event, UrlVisited):
            frontier = ShopFrontier(state, shop, outbox)
            visits.apply(frontier, event)
        elif isinstance(event, SourceRead):
            frontier = ShopFrontier(state, shop, outbox)
            sources.note_entries(frontier, event)
        else:
            frontier = ShopFrontier(state, shop, outbox)
            discoveries.apply(frontier, event)
        state.put(SHOPS, event.shop, "", frontier.shop)
    return outbox
