"""A product's offers over time."""

from itertools import groupby

from streams.agents.history import OFFERS
from streams.events import Offer
from streams.state import State, Store


def offers(store: Store, url: str) -> list[Offer]:
    """Each distinct offer with the time when it was first seen, oldest first. The URL is a record's."""
    seen = sorted((offer for _, offer in State(store).scan(OFFERS, url)), key=lambda offer: offer.observed_at)
    known = (offer for offer in seen if offer.price is not None or offer.availability)
    # A replay that corrects the latest offer may make it the same as the one before.
    return [next(same) for _, same in groupby(known, key=lambda o: (o.price, o.currency, o.availability))]
