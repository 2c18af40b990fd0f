"""Agent state in SQLite, for both runtimes."""

import sqlite3
from collections.abc import Iterable, Iterator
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


class SqliteStore:
    """A `Store` on a connection that has `SCHEMA`. Transactions are the caller's."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def get(self, table: str, owner: str, key: str) -> bytes | None:
        found = self._db.execute(
            'SELECT value FROM state WHERE "table" = ? AND owner = ? AND key = ?', (table, owner, key)
        ).fetchone()
        return found[0] if found else None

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

    def apply(self, changes: Iterable[Change]) -> None:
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
