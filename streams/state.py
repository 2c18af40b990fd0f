"""Agent state: typed rows over a store that the runtime provides.

Each row has an owner, which is the key (shop or URL) of the events that may change it. So on Kafka a row
lives in the partition of its events.
"""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import msgspec

Row = TypeVar("Row")

_SHARED_ROWS = 4096


class Slot(NamedTuple):
    """A row's place in its owner's queue. Lower lanes go first; within a lane, what is due earlier."""

    lane: int
    due_at: datetime


class Change(NamedTuple):
    table: str
    owner: str
    key: str
    value: bytes | None
    """JSON, or None to delete the row."""
    slot: Slot | None = None


class Store(Protocol):
    """Committed state, for reading. Only a runtime writes, by applying a batch's changes all or none."""

    def get(self, table: str, owner: str, key: str) -> bytes | None: ...

    def scan(self, table: str, owner: str, prefix: str = "") -> Iterator[tuple[str, bytes]]:
        """The owner's keys that start with the prefix, and their values."""

    def rows(self, table: str) -> Iterator[tuple[str, str, bytes]]:
        """The owner, key and value of every row, in any order."""

    def owners(self, table: str) -> Iterator[str]: ...

    def queue_heads(self, table: str, owner: str) -> list[tuple[str, Slot]]:
        """The key that is due first in each of the owner's lanes, lowest lane first."""


class Table(Generic[Row]):
    def __init__(
        self, name: str, row_type: type[Row], slot: Callable[[Row], Slot | None] = lambda _: None
    ) -> None:
        self.name = name
        self.row_type = row_type
        self.slot = slot
        self.decode = msgspec.json.Decoder(row_type).decode
        self.decode_shared = lru_cache(_SHARED_ROWS)(self.decode)


class State:
    """One batch's view of the store. It reads its own writes, and hands them over as changes.

    Rows may be mutable; a row counts as changed only once it is `put`.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._seen: dict[tuple[Table[Any], str, str], Any] = {}
        self._written: dict[tuple[Table[Any], str], dict[str, Any]] = {}

    def get(self, table: Table[Row], owner: str, key: str = "") -> Row | None:
        place = (table, owner, key)
        if place not in self._seen:
            value = self._store.get(table.name, owner, key)
            self._seen[place] = None if value is None else table.decode(value)
        row: Row | None = self._seen[place]
        return row

    def peek(self, table: Table[Row], owner: str, key: str = "") -> Row | None:
        """Quicker than `get` for a row that every batch reads. The caller must not change the row."""
        if (table, owner, key) in self._seen:
            return self.get(table, owner, key)
        value = self._store.get(table.name, owner, key)
        return None if value is None else table.decode_shared(value)

    def put(self, table: Table[Row], owner: str, key: str, row: Row | None) -> None:
        self._seen[table, owner, key] = row
        self._written.setdefault((table, owner), {})[key] = row

    def delete(self, table: Table[Any], owner: str, key: str = "") -> None:
        self.put(table, owner, key, None)

    def clear(self, table: Table[Any], owner: str) -> None:
        for key in [key for key, _ in self.scan(table, owner)]:
            self.delete(table, owner, key)

    def scan(self, table: Table[Row], owner: str, prefix: str = "") -> Iterator[tuple[str, Row]]:
        written = dict(self._written.get((table, owner), {}))
        for key, value in self._store.scan(table.name, owner, prefix):
            if key not in written:
                yield key, table.decode(value)
        yield from ((key, row) for key, row in written.items() if row is not None and key.startswith(prefix))

    def changes(self) -> list[Change]:
        return [
            Change(table.name, owner, key, None)
            if row is None
            else Change(table.name, owner, key, msgspec.json.encode(row), table.slot(row))
            for (table, owner), rows in self._written.items()
            for key, row in rows.items()
        ]
