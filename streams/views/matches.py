"""Products across shops, the matches that wait for the operator's word, and that word."""

import threading
from itertools import islice
from typing import NamedTuple, cast
from weakref import WeakKeyDictionary

from more_itertools import chunked

from streams.events import MatchDecided
from streams.match.decisions import Decisions
from streams.match.products import Products
from streams.records import Record
from streams.runtime.installation import Bookmark, Installation
from streams.topology import MATCH_DECIDED

_OFFERS_PER_CALL = 300
"""So many are looked at for one page of suggestions, which bounds its time."""


class Suggestion(NamedTuple):
    left: Record
    right: Record
    score: float


class Suggestions(NamedTuple):
    pairs: list[Suggestion]
    next: str | None
    """Where the next page starts, or None after the last offer."""


class _DecisionLog:
    """Reads only what is new, since every search asks for the decisions."""

    def __init__(self) -> None:
        self.events: dict[str, MatchDecided] = {}
        self.decisions = Decisions()
        self._bookmark: Bookmark = {}
        self._reading = threading.Lock()

    def catch_up(self, installation: Installation) -> None:
        with self._reading:
            bookmark = dict(self._bookmark)
            if new := cast("list[MatchDecided]", list(installation.read(MATCH_DECIDED, bookmark))):
                self.events = self.events | {event.key: event for event in new}
                self.decisions = Decisions(self.events.values())
            self._bookmark = bookmark


_LOGS: WeakKeyDictionary[Installation, _DecisionLog] = WeakKeyDictionary()


def _log(installation: Installation) -> _DecisionLog:
    log = _LOGS.setdefault(installation, _DecisionLog())
    log.catch_up(installation)
    return log


def products(installation: Installation) -> Products:
    """For one request or command."""
    return Products(installation.index, _log(installation).decisions)


def decisions(installation: Installation) -> list[MatchDecided]:
    """Those that stand, the latest first."""
    standing = (event for event in _log(installation).events.values() if event.same is not None)
    return sorted(standing, key=lambda event: event.decided_at, reverse=True)


def suggestions(installation: Installation, after: str = "", limit: int = 20) -> Suggestions:
    """The likely matches of the offers whose URLs follow `after`. A page may be empty and not the last."""
    matcher = products(installation)
    pairs: list[Suggestion] = []
    records = (
        record for record in installation.index.records() if record.product and (record.url or "") > after
    )
    for some in chunked(islice(records, _OFFERS_PER_CALL), 50):
        matcher.groups(some)
        for record in some:
            after = record.url or ""
            # Each pair once, and once for each product.
            if matcher.of(record).members[0].record.url == after:
                pairs += (
                    Suggestion(record, other.record, other.score)
                    for other in matcher.likely(record)
                    if (other.record.url or "") > after
                )
            if len(pairs) >= limit:
                return Suggestions(pairs, after)
    return Suggestions(pairs, after if next(records, None) else None)
