"""How often a shop's cheap sources are read."""

import math
from datetime import timedelta

from streams.crawl.intervals import Rate

SHORTEST_INTERVAL = timedelta(hours=2)
SHORTEST_INTERVAL_WITH_A_FEED = timedelta(hours=6)
LONGEST_INTERVAL = timedelta(days=1)

_USUAL_DAYS_BETWEEN_CHANGES = 7.0
_WEIGHT_OF_A_PAGE = 2.0
"""A list or a page of an API costs a shop about as much as so many product pages."""


def round_interval(moves: Rate, offers_a_request: float, *, has_feed: bool) -> timedelta:
    """The square-root rule of `crawl/intervals.py`, for a request that checks many offers at once."""
    changes_a_day = offers_a_request * (moves.hits + 1) / (moves.among + _USUAL_DAYS_BETWEEN_CHANGES)
    days = math.sqrt(_WEIGHT_OF_A_PAGE / (changes_a_day * _USUAL_DAYS_BETWEEN_CHANGES))
    shortest = SHORTEST_INTERVAL_WITH_A_FEED if has_feed else SHORTEST_INTERVAL
    return min(max(timedelta(days=days), shortest), LONGEST_INTERVAL)
