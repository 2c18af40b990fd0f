"""A product's offers over time."""

from streams.agents.history import OFFERS
from streams.events import Offer
from streams.state import State, Store


def offers(store: Store, url: str) -> list[Offer]:
    """Each distinct offer with the time when it was first seen, oldest first. The URL is a record's."""
    return [offer for _, offer in sorted(State(store).scan(OFFERS, url), key=lambda row: row[0])]
