"""A copy of the agents' state in the search server, where any command can read it.

It is fed from the changelogs, not by the agents, so that a search server that is away stops no crawl.
"""

import asyncio
import hashlib
import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial

import msgspec
from aiokafka import AIOKafkaConsumer, ConsumerRecord
from aiokafka.errors import CommitFailedError, IllegalStateError

from streams.errors import KraulError
from streams.runtime.kafka.changelog import change_in
from streams.runtime.kafka.cluster import HEARTBEAT_SECONDS, SESSION_SECONDS, Cluster
from streams.runtime.kafka.connection import KAFKA_FAULTS, describe
from streams.runtime.service.monitor import STARTING, Monitor
from streams.runtime.tasks import in_thread
from streams.search.elastic_client import Json, SearchServer, index_name
from streams.settings import Settings
from streams.state import Change, Slot
from streams.topology import CONSUMERS

log = logging.getLogger(__name__)

PART = "state-copy"

_PAGE = 1000
_RECORDS_AT_ONCE = 2000
_LAST_CHARACTER = "\U0010ffff"
_MEMBERSHIP = {
    "session_timeout_ms": SESSION_SECONDS * 1000,
    "rebalance_timeout_ms": SESSION_SECONDS * 1000,
    "heartbeat_interval_ms": HEARTBEAT_SECONDS * 1000,
}
_KEYWORD = {"type": "keyword"}
_MAPPING = {
    "dynamic": False,
    "properties": {
        "table": _KEYWORD,
        "owner": _KEYWORD,
        "key": _KEYWORD,
        "lane": {"type": "integer"},
        "due": {"type": "double"},
    },
}


class SideIndex:
    """A `Store`. `get` sees a change at once, the other methods after a second or a `refresh`."""

    def __init__(self, settings: Settings) -> None:
        self._server = SearchServer(settings)
        self._alias = index_name(settings, "state")
        self._index = f"{self._alias}-1"

    def get(self, table: str, owner: str, key: str) -> bytes | None:
        reply = self._server.request("GET", f"/{self._alias}/_doc/{_id(table, owner, key)}", tolerate={404})
        return None if reply.status == 404 else str(reply.body["_source"]["value"]).encode()

    def scan(self, table: str, owner: str, prefix: str = "") -> Iterator[tuple[str, bytes]]:
        keys = {"range": {"key": {"gte": prefix, "lte": prefix + _LAST_CHARACTER}}}
        rows = self._all_rows(_rows_of(table, owner, keys), "key")
        return ((row["key"], row["value"].encode()) for row in rows)

    def rows(self, table: str) -> Iterator[tuple[str, str, bytes]]:
        rows = self._all_rows({"term": {"table": table}}, "owner", "key")
        return ((row["owner"], row["key"], row["value"].encode()) for row in rows)

    def owners(self, table: str) -> Iterator[str]:
        pages: Json = {"size": _PAGE, "sources": [{"owner": {"terms": {"field": "owner"}}}]}
        body = {"query": {"term": {"table": table}}, "size": 0, "aggs": {"owners": {"composite": pages}}}
        while (found := self._search(body)) and (buckets := found["aggregations"]["owners"]["buckets"]):
            yield from (bucket["key"]["owner"] for bucket in buckets)
            pages["after"] = buckets[-1]["key"]

    def queue_heads(self, table: str, owner: str) -> list[tuple[str, Slot]]:
        query = _rows_of(table, owner, {"exists": {"field": "lane"}})
        body = {"query": query, "sort": ["lane", "due", "key"], "collapse": {"field": "lane"}, "size": _PAGE}
        return [
            (row["key"], Slot(row["lane"], datetime.fromisoformat(row["due_at"]))) for row in self._rows(body)
        ]

    def refresh(self) -> None:
        self._server.request("POST", f"/{self._alias}/_refresh", tolerate={404})

    def identity(self) -> str:
        """Creates the index if it is missing. One that was deleted comes back with another identity."""
        while (
            reply := self._server.request("GET", f"/{self._alias}/_settings", tolerate={404})
        ).status == 404:
            settings = {"number_of_shards": 1, "auto_expand_replicas": "0-1", "refresh_interval": "1s"}
            body = {"settings": settings, "mappings": _MAPPING, "aliases": {self._alias: {}}}
            made = self._server.request("PUT", f"/{self._index}", body, tolerate={400})
            if made.status == 400:
                if "already_exists" not in made.error:
                    raise self._server.refusal(made)
                self._server.request("PUT", f"/{self._index}/_alias/{self._alias}")
        (index,) = reply.body.values()
        return str(index["settings"]["index"]["uuid"])

    def drop_unless_empty(self) -> None:
        self.refresh()
        if self._rows({"size": 1}):
            self._server.request("DELETE", f"/{self._index}", tolerate={404})

    def write(self, records: Sequence[ConsumerRecord]) -> None:
        """The offset is the version, so a worker that has lost its partition overwrites nothing."""
        latest = {record.key: record for record in records}.values()
        changes = [(change, record.offset) for record in latest if (change := change_in(record))]
        if not changes:
            return
        lines = [
            msgspec.json.encode(line) for change, offset in changes for line in _bulk_lines(change, offset)
        ]
        reply = self._server.request("POST", f"/{self._alias}/_bulk", lines, params={"require_alias": "true"})
        for (change, _), item in zip(changes, reply.body["items"], strict=True):
            (result,) = item.values()
            if result["status"] == 400:
                log.warning("The search server refuses a row of %s: %s", change.owner, result["error"])
            elif "error" in result and result["status"] != 409:
                raise KraulError(f"The search server cannot take the state now: {result['error']['type']}")

    def close(self) -> None:
        self._server.close()

    def _all_rows(self, query: Json, *order: str) -> Iterator[Json]:
        body: Json = {"query": query, "sort": order, "size": _PAGE, "track_total_hits": False}
        while True:
            rows = self._rows(body)
            yield from rows
            if len(rows) < _PAGE:
                return
            body["search_after"] = [rows[-1][field] for field in order]

    def _rows(self, body: Json) -> list[Json]:
        found = self._search(body)
        return [hit["_source"] for hit in found["hits"]["hits"]] if found else []

    def _search(self, body: Json) -> Json | None:
        whole = {"allow_partial_search_results": "false"}
        reply = self._server.request("POST", f"/{self._alias}/_search", body, params=whole, tolerate={404})
        return None if reply.status == 404 else reply.body


def _id(table: str, owner: str, key: str) -> str:
    """A URL can be longer than an id may be."""
    return hashlib.blake2b(msgspec.json.encode((table, owner, key)), digest_size=16).hexdigest()


def _rows_of(table: str, owner: str, condition: Json) -> Json:
    return {"bool": {"filter": [{"term": {"table": table}}, {"term": {"owner": owner}}, condition]}}


def _bulk_lines(change: Change, offset: int) -> list[Json]:
    table, owner, key, value, slot = change
    target = {"_id": _id(table, owner, key), "version": offset + 1, "version_type": "external"}
    if value is None:
        return [{"delete": target}]
    row: Json = {"table": table, "owner": owner, "key": key, "value": value.decode()}
    if slot:
        row |= {"lane": slot.lane, "due": slot.due_at.timestamp(), "due_at": slot.due_at}
    return [{"index": target}, row]


def copied_changelogs(cluster: Cluster) -> list[str]:
    agents = (agent for agent in CONSUMERS.values() if agent.keeps_state)
    return [cluster.names.changelog(agent) for agent in agents if not agent.state_is_private]


async def feeding_group(cluster: Cluster, side: SideIndex) -> str:
    """Named after the index's identity, so that an index that was deleted is filled from the start."""
    return cluster.names.group(f"{PART}-{await in_thread(side.identity)}")


async def feed(cluster: Cluster, side: SideIndex, monitor: Monitor) -> None:
    """Runs until cancelled."""
    report = partial(monitor.trouble, PART)
    report(STARTING)
    while True:
        try:
            group = await feeding_group(cluster, side)
            if not await cluster.committed(group):
                # Rows that these changelogs never fed are left from topics that were deleted since.
                await in_thread(side.drop_unless_empty)
            async with cluster.consuming(group_id=group, **_MEMBERSHIP) as consumer:
                consumer.subscribe(copied_changelogs(cluster))
                while group == await feeding_group(cluster, side):
                    report(None)
                    await _feed_for_a_second(consumer, side)
        except (*KAFKA_FAULTS, KraulError) as fault:
            report(describe(fault))
            await asyncio.sleep(1)


async def _feed_for_a_second(consumer: AIOKafkaConsumer, side: SideIndex) -> None:
    until = time.monotonic() + 1
    is_first = True
    while time.monotonic() < until:
        # A poll waits without limit while the group has no coordinator.
        async with asyncio.timeout(30):
            fetched = await consumer.getmany(timeout_ms=200, max_records=_RECORDS_AT_ONCE)
        if records := [record for some in fetched.values() for record in some]:
            await in_thread(partial(side.write, records))
        # Also without records, since the marker of a transaction takes up an offset.
        if records or is_first:
            with suppress(CommitFailedError, IllegalStateError):
                await consumer.commit()
        # The frontier changes a shop's row with every request; a short wait makes many of these one.
        if 0 < len(records) < _RECORDS_AT_ONCE:
            await asyncio.sleep(0.25)
        is_first = False
