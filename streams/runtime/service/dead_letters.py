"""Events that an agent could not handle, on either runtime. A later entry in the log settles them."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple, cast

import msgspec
from msgspec.structs import replace

from streams.events import DeadLetter, Event
from streams.runtime.installation import Installation
from streams.topology import DEAD_LETTER, TOPICS, Retention


class Pending(NamedTuple):
    id: str
    letter: DeadLetter
    """The latest failure."""
    failures: int


def pending(installation: Installation) -> list[Pending]:
    """One entry for each event, however often it has failed."""
    found: dict[str, Pending] = {}
    settled: dict[str, int] = {}
    for letter in cast("Sequence[DeadLetter]", installation.read(DEAD_LETTER)):
        name = _id(letter)
        if letter.settles:
            settled[name] = max(letter.settles, settled.get(name, 0))
        else:
            found[name] = Pending(name, letter, found[name].failures + 1 if name in found else 1)
    # Counted, not ordered: a retry can fail again before the entry that settles the first failure is written.
    still_open = (entry for entry in found.values() if entry.failures > settled.get(entry.id, 0))
    return sorted(still_open, key=lambda entry: (entry.letter.agent, entry.letter.key, entry.id))


def retry(installation: Installation, entries: Sequence[Pending]) -> list[Pending]:
    """Publishes the events again. Returns the entries that are no events, which stay pending."""
    events = {entry.id: event for entry in entries if (event := _event_in(entry.letter))}
    retried = [entry for entry in entries if entry.id in events]
    again: list[Event] = []
    for name in {entry.letter.topic for entry in retried}:
        topic = TOPICS[name]
        failed = [events[entry.id] for entry in retried if entry.letter.topic == name]
        if topic.retention is Retention.LATEST_PER_KEY:
            # Compaction keeps what was written last, so an old event must not be put behind a newer one.
            latest = {topic.key(event): event for event in failed}
            latest |= {
                key: event for event in installation.read(topic) if (key := topic.key(event)) in latest
            }
            failed = list(latest.values())
        again += failed
    installation.publish(again)
    discard(installation, retried)
    return [entry for entry in entries if entry.id not in events]


def discard(installation: Installation, entries: Sequence[Pending]) -> None:
    installation.publish([replace(entry.letter, settles=entry.failures) for entry in entries])


def _id(letter: DeadLetter) -> str:
    identity = msgspec.msgpack.encode((letter.agent, letter.topic, letter.key, letter.value))
    return hashlib.blake2b(identity, digest_size=6).hexdigest()


def _event_in(letter: DeadLetter) -> Event | None:
    try:
        return TOPICS[letter.topic].decode(letter.value)
    except (KeyError, msgspec.DecodeError):
        return None
