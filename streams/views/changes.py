"""The feed for price monitoring: changed offers, and products that are new or removed."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal, cast

from more_itertools import chunked
from msgspec import Struct, field

from streams.errors import KraulError
from streams.events import ListingChanged, Offer, OfferChanged
from streams.runtime.installation import Bookmark, Installation
from streams.runtime.scratch import Scratch
from streams.state import Table
from streams.topology import HISTORY, Topic

_EVENTS_AT_ONCE = 2000


class FeedEntry(Struct, frozen=True, kw_only=True):
    id: str
    """The same whenever one change is told again. Ids sort by time."""
    change: Literal["new", "changed", "removed"]
    observed_at: datetime
    url: str
    shop: str
    name: str | None
    old: Offer | None
    new: Offer | None
    reason: str | None = None


class _Place(Struct, frozen=True):
    """Around the last entry read. Finding it there again proves that this is the same log.

    Its id alone would not: a restored backup has the same entries, at other offsets.
    """

    before: Bookmark
    after: Bookmark
    last: str


class Cursor(Struct):
    places: dict[str, _Place] = field(default_factory=dict)


_ENTRIES = Table("entries", FeedEntry)


def changes_after(installation: Installation, cursor: Cursor) -> Iterator[FeedEntry]:
    """Oldest first, and each once. Moves the cursor to the end, so save that only after the last entry."""
    with Scratch() as scratch:
        for topic in HISTORY.writes:
            for entries in chunked(_read(installation, topic, cursor), _EVENTS_AT_ONCE):
                with scratch.batch() as state:
                    for entry in entries:
                        state.put(_ENTRIES, entry.id, "", entry)
        yield from scratch.rows(_ENTRIES)


def _read(installation: Installation, topic: Topic, cursor: Cursor) -> Iterator[FeedEntry]:
    start = cursor.places.get(topic.name)
    is_same_log = start is None
    before = start.before if start else {}
    bookmark = dict(before)
    for event in installation.read(topic, bookmark):
        entry = _entry(cast("OfferChanged | ListingChanged", event))
        if start and entry.id == start.last:
            is_same_log |= not (bookmark.items() - before.items()).isdisjoint(start.after.items())
        else:
            yield entry
        place = cursor.places[topic.name] = _Place(before, dict(bookmark), entry.id)
        before = place.after
    if not is_same_log:
        raise KraulError("The cursor is from another installation. Start a new one, with --since.")


def _entry(event: OfferChanged | ListingChanged) -> FeedEntry:
    change: Literal["new", "changed", "removed"]
    old: Offer | None
    new: Offer | None
    if isinstance(event, OfferChanged):
        change, at, old, new, reason = "changed", event.new.observed_at, event.old, event.new, None
    elif event.gone:
        change, at, old, new, reason = "removed", event.observed_at, event.offer, None, event.gone
    else:
        change, at, old, new, reason = "new", event.observed_at, None, event.offer, None
    return FeedEntry(
        id=f"{at.isoformat(timespec='milliseconds')} {change} {event.url}",
        change=change,
        observed_at=at,
        url=event.url,
        shop=event.shop,
        name=event.name,
        old=old,
        new=new,
        reason=reason,
    )
