"""Retries or discards dead letters. Either writes an entry to the log that settles them."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from streams.events import DeadLetter, Event
from streams.runtime.installation import Installation
from streams.topology import TOPICS, Retention
from streams.views.dead_letters import Pending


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


def _event_in(letter: DeadLetter) -> Event | None:
    try:
        return TOPICS[letter.topic].decode(letter.value)
    except (KeyError, msgspec.DecodeError):
        return None
