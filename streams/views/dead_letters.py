"""The events that an agent could not handle, and that nobody has retried or discarded yet."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple, cast

import msgspec

from streams.events import DeadLetter
from streams.runtime.installation import Installation
from streams.topology import DEAD_LETTER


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


def _id(letter: DeadLetter) -> str:
    identity = msgspec.msgpack.encode((letter.agent, letter.topic, letter.key, letter.value))
    return hashlib.blake2b(identity, digest_size=6).hexdigest()
