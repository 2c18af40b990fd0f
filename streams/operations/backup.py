"""A whole installation as gzipped JSON Lines: a header, then one event a line."""

import gzip
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO, cast

import msgspec
from more_itertools import chunked, constrained_batches
from msgspec import Raw, Struct
from msgspec.structs import replace

from streams.agents.frontier import rows
from streams.agents.history import migration
from streams.agents.history import rows as history
from streams.errors import KraulError
from streams.events import Event, FeedChecked, PageExtracted, PageGone, StateImported, StoredRow, Version
from streams.operations.erased_pages import fetches_without_erased_bodies
from streams.runtime.installation import Installation
from streams.runtime.scratch import Scratch
from streams.runtime.upgrade import HistoryUpgrade
from streams.state import Table
from streams.topology import (
    PAGE_EXTRACTED,
    PAGE_FETCHED,
    PAGE_GONE,
    SHOP_CHANGED,
    STATE_IMPORTED,
    TOPICS,
    Retention,
    topic_of,
)

FORMAT = 2

_ROWS_AT_ONCE = 500
_BYTES_AT_ONCE = 8 * 1024 * 1024
_LONGEST_LINE = 128 * 1024 * 1024
_TABLES: tuple[Table[Any], ...] = (*history.TABLES, *rows.TABLES)
_OLD_TABLES = {table.name for table in migration.TABLES}
# Records come before the bodies that are extracted anew, so that compaction keeps the new ones. Shops come
# last: until they are in, an import counts as unfinished and can be run again.
_TOPICS = sorted(
    (topic for topic in TOPICS.values() if topic.retention is not Retention.BRIEF),
    key=lambda topic: (topic is SHOP_CHANGED, topic not in {PAGE_EXTRACTED, PAGE_GONE}),
)


class _Header(Struct, frozen=True):
    kraul_backup: int


class _Line(Struct, frozen=True):
    topic: str
    event: Raw


def write_backup(installation: Installation, file: BinaryIO) -> Counter[str]:
    """Returns the number of events of each topic."""
    counts: Counter[str] = Counter()
    # Bodies are compressed already; the fastest level wins back what Base64 adds.
    with gzip.open(file, "wb", compresslevel=1) as lines, installation.snapshot():
        lines.write(msgspec.json.encode(_Header(FORMAT)) + b"\n")
        for event in _everything(installation):
            name = topic_of(event).name
            counts[name] += 1
            lines.write(msgspec.json.encode({"topic": name, "event": event}) + b"\n")
    return counts


def check_backup(path: Path) -> Counter[str]:
    """Reads all of it, so that a damaged one is refused before anything is stored."""
    return Counter(topic_of(event).name for event, _ in _read(path))


def restore(installation: Installation, path: Path) -> None:
    if installation.shops():
        raise KraulError("A backup goes into an empty installation only. Give another --data or namespace.")
    for topic, events in groupby(_read(path), key=lambda sized: topic_of(sized[0])):
        if topic is SHOP_CHANGED:
            installation.settle()
        for batch in constrained_batches(
            events, _BYTES_AT_ONCE, get_len=lambda sized: sized[1], strict=False
        ):
            installation.publish([_below_a_new_reading(event) for event, _ in batch])
        if topic is STATE_IMPORTED:
            # An agent that met the events before its state would take them for news.
            installation.settle()
            _upgrade_history(installation, path)
    installation.settle()


def _upgrade_history(installation: Installation, path: Path) -> None:
    """A backup of format 1 has history by URL."""
    with gzip.open(path) as file:
        if msgspec.json.decode(file.readline(), type=_Header).kraul_backup > 1:
            return
    with Scratch() as scratch:
        upgrade = HistoryUpgrade(scratch)
        for is_state, events in groupby(
            (event for event, _ in _read(path)), lambda e: isinstance(e, StateImported)
        ):
            if is_state:
                upgrade.take_rows(
                    (row.table, event.key, row.key, msgspec.json.encode(row.value))
                    for event in cast("Iterator[StateImported]", events)
                    for row in event.rows
                )
            else:
                upgrade.take_events(events)
        for batch in upgrade.batches():
            installation.publish(batch)
    installation.settle()


def _below_a_new_reading(event: Event) -> Event:
    """The extractor's state is not in a backup, so it counts replays and labels from the start again.

    Versions that kept the old counts would outrank what it says of the same fetch, a later replay included.
    """
    if isinstance(event, PageExtracted | PageGone):
        return replace(event, version=_uncounted(event.version))
    if isinstance(event, FeedChecked):
        # Offsets mean nothing in another log.
        return replace(event, bookmarks={}, restored_until=event.at)
    if isinstance(event, StateImported):
        return replace(event, rows=tuple(row for row in event.rows if row.table not in _OLD_TABLES))
    return event


def _uncounted(version: Version) -> Version:
    return version if version.is_verdict else version._replace(generation=0, label_revision=0)


def _everything(installation: Installation) -> Iterator[Event]:
    """State comes first. Where there is no snapshot, the topics are then newer than it, which is harmless."""
    for table in _TABLES:
        for owner, found in groupby(installation.store.rows(table.name), key=lambda row: row[0]):
            stored = (StoredRow(table.name, key, Raw(value)) for _, key, value in found)
            yield from (StateImported(key=owner, rows=tuple(some)) for some in chunked(stored, _ROWS_AT_ONCE))
    rules = {name: config.rules for name, config in installation.shops().items()}
    for topic in _TOPICS:
        if topic is not PAGE_FETCHED:
            yield from installation.read(topic)
            continue
        for page in fetches_without_erased_bodies(installation):
            # A restore extracts the bodies again, and must use the rules that were taught since the fetch.
            yield replace(page, rules=rules.get(page.shop, ()))


def _read(path: Path) -> Iterator[tuple[Event, int]]:
    """Each event with its size."""
    try:
        with gzip.open(path) as file:
            yield from _events(iter(lambda: file.readline(_LONGEST_LINE), b""))
    except (OSError, EOFError, zlib.error, msgspec.DecodeError) as error:
        raise KraulError(f"{path} is damaged, or no backup from `kraul log export`: {error}") from None


def _events(lines: Iterable[bytes]) -> Iterator[tuple[Event, int]]:
    lines = iter(lines)
    found = msgspec.json.decode(next(lines, b""), type=_Header).kraul_backup
    if found > FORMAT:
        raise KraulError(
            f"The backup has format {found}, from a newer Kraul. This one reads format {FORMAT}."
        )
    for text in lines:
        line = msgspec.json.decode(text, type=_Line)
        if line.topic not in TOPICS:
            raise KraulError(f"The backup has a topic {line.topic!r}, perhaps from a newer Kraul.")
        topic = TOPICS[line.topic]
        yield topic.readable(msgspec.json.decode(line.event, type=topic.event_type)), len(text)
