"""Agent state in SQLite, for both runtimes."""

import sqlite3
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby

from streams.state import Change, Slot

SCHEMA = """
CREATE TABLE IF NOT EXISTS state (
    "table" TEXT NOT NULL, owner TEXT NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL,
    lane INTEGER, due_us INTEGER,
    PRIMARY KEY ("table", owner, key)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS queue ON state ("table", owner, lane, due_us) WHERE lane IS NOT NULL;
"""

_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_LAST_CHARACTER = "\U0010ffff"
_BYTES_AN_ENTRY = 300
_UNKNOWN = b"no row has this value"


class RowCache(dict[tuple[str, str, str], bytes | None]):
    """The rows that were read lately, for the only writer of their tables. It is emptied when it is full."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = self._room = most_bytes

    def keep(self, place: tuple[str, str, str], value: bytes | None) -> None:
        self._room -= _BYTES_AN_ENTRY + len(value or b"")
        if self._room < 0:
            self._room = self._most_bytes
            self.clear()
        self[place] = value


class SqliteStore:
    """A `Store` on a connection that has `SCHEMA`.

    Transactions are the caller's, who must drop the cache if one fails.
    """

    def __init__(self, connection: sqlite3.Connection, cache: RowCache | None = None) -> None:
        self._db = connection
        self._cache = cache

    def get(self, table: str, owner: str, key: str) -> bytes | None:
        place = (table, owner, key)
        if self._cache is not None and (kept := self._cache.get(place, _UNKNOWN)) is not _UNKNOWN:
            return kept
        query = 'SELECT value FROM state WHERE "table" = ? AND owner = ? AND key = ?'
        found = self._db.execute(query, place).fetchone()
        value: bytes | None = found[0] if found else None
        if self._cache is not None:
            self._cache.keep(place, value)
        return value

    def scan(self, table: str, owner: str, prefix: str = "") -> Iterator[tuple[str, bytes]]:
        return self._db.execute(
            'SELECT key, value FROM state WHERE "table" = ? AND owner = ? AND key BETWEEN ? AND ?',
            (table, owner, prefix, prefix + _LAST_CHARACTER),
        )

    def rows(self, table: str) -> Iterator[tuple[str, str, bytes]]:
        return self._db.execute('SELECT owner, key, value FROM state WHERE "table" = ?', (table,))

    def owners(self, table: str) -> Iterator[str]:
        found = self._db.execute('SELECT DISTINCT owner FROM state WHERE "table" = ?', (table,)).fetchall()
        return (owner for (owner,) in found)

    def queue_heads(self, table: str, owner: str) -> list[tuple[str, Slot]]:
        # One probe of the index a lane, however many rows wait.
        heads = []
        lane = -1
        while head := self._db.execute(
            "SELECT key, lane, due_us FROM state INDEXED BY queue"
            ' WHERE "table" = ? AND owner = ? AND lane > ? ORDER BY lane, due_us LIMIT 1',
            (table, owner, lane),
        ).fetchone():
            key, lane, due_us = head
            heads.append((key, Slot(lane, _UNIX_EPOCH + due_us * _MICROSECOND)))
        return heads

    def apply(self, changes: Sequence[Change]) -> None:
        if self._cache is not None:
            for change in changes:
                if change[:3] in self._cache:
                    self._cache.keep(change[:3], change.value)
        for is_deletion, run in groupby(changes, lambda change: change.value is None):
            if is_deletion:
                places = [change[:3] for change in run]
                self._db.executemany('DELETE FROM state WHERE "table" = ? AND owner = ? AND key = ?', places)
            else:
                self._db.executemany("REPLACE INTO state VALUES (?, ?, ?, ?, ?, ?)", map(_columns, run))


def _columns(change: Change) -> tuple[object, ...]:
    table, owner, key, value, slot = change
    if slot is None:
        return table, owner, key, value, None, None
    return table, owner, key, value, slot.lane, (slot.due_at - _UNIX_EPOCH) // _MICROSECOND
