"""When to look at a page again.

For changes that come at random, a given number of requests keeps most prices true if each page's interval
goes with the inverse square root of its rate of change.
"""

import math
from datetime import timedelta

from msgspec import Struct

from streams.records import Kind

MIN_INTERVAL = timedelta(hours=1)
MEMORY_DAYS = 60.0

_USUAL_DAYS_BETWEEN_CHANGES = 7.0
"""Assumed until a shop shows otherwise. Such an offer is checked daily."""
_WEIGHT_OF_THE_SHOP = 0.5
"""In changes: how soon a page's own record outweighs that of its shop."""
_DAYS_BY_KIND = {Kind.SHOP: 1.0, Kind.CATEGORY: 2.0, Kind.PAGE: 7.0}
# Mild, since most shops write the same value for every page.
_RATE_BY_CHANGEFREQ = {
    "always": 4.0,
    "hourly": 4.0,
    "daily": 1.5,
    "monthly": 0.5,
    "yearly": 0.25,
    "never": 0.25,
}

_ANNOUNCEMENTS_FOR_A_VERDICT = 20
_ANNOUNCEMENTS_REMEMBERED = 200
_LEAST_TRUE_SHARE = 0.2
_HITS_FOR_A_PROOF = 2.5
_PROVING_SHARE = 0.8


class Rate(Struct, frozen=True, array_like=True):
    """How often something happened in how much of something else. Old observations fade."""

    hits: float = 0.0
    among: float = 0.0

    def observe(self, hit: bool, among: float, memory: float) -> "Rate":
        kept = math.exp(-among / memory)
        return Rate(round(self.hits * kept + hit, 4), round(self.among * kept + among, 4))


def interval(kind: Kind, page: Rate, shop: Rate, priority: float, changefreq: str | None) -> timedelta:
    """The tallies are of changes to offers among days watched."""
    days = _DAYS_BY_KIND.get(kind)
    hint = _RATE_BY_CHANGEFREQ.get(changefreq or "", 1.0)
    if days is None:
        expected = hint * (shop.hits + 1) / (shop.among + _USUAL_DAYS_BETWEEN_CHANGES)
        rate = (page.hits + _WEIGHT_OF_THE_SHOP) / (page.among + _WEIGHT_OF_THE_SHOP / expected)
        days = 1 / math.sqrt(rate * _USUAL_DAYS_BETWEEN_CHANGES)
    else:
        days /= math.sqrt(hint)
    return max(timedelta(days=days * 2 ** (0.5 - priority)), MIN_INTERVAL)


def judge_lastmod(record: Rate, announcements: int, *, came_true: bool) -> Rate:
    return record.observe(came_true, announcements, _ANNOUNCEMENTS_REMEMBERED)


def lastmod_is_trusted(record: Rate) -> bool:
    """Many shops write the time at which the sitemap was made."""
    return record.among < _ANNOUNCEMENTS_FOR_A_VERDICT or record.hits >= _LEAST_TRUE_SHARE * record.among


def lastmod_is_proven(record: Rate) -> bool:
    """Where prices change fast, even a meaningless lastmod is often right. So this asks for more."""
    return record.hits >= _HITS_FOR_A_PROOF and record.hits >= _PROVING_SHARE * record.among


def sitemap_interval(record: Rate) -> timedelta:
    """A sitemap that has shown that it tells of changes is the cheapest way to learn of them."""
    return timedelta(hours=4 if lastmod_is_proven(record) else 24)
