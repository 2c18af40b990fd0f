"""Brings a namespace of format 1 up to date. Whichever command or worker comes first does it."""

from contextlib import aclosing, suppress

import msgspec

from streams.events import Event
from streams.runtime.kafka.changelog import change_in
from streams.runtime.kafka.cluster import Cluster
from streams.runtime.kafka.connection import producing, send
from streams.runtime.scratch import Scratch
from streams.topology import FRONTIER, HISTORY, INDEXER


async def upgrade(cluster: Cluster) -> bool:
    """Returns whether there was anything to do. If it is interrupted, the next process starts it again."""
    if not cluster.is_outdated:
        return False
    # Imported late: a search needs no agent.
    from streams.runtime.upgrade import HistoryUpgrade

    with Scratch() as scratch:
        history = HistoryUpgrade(scratch)
        for agent in (HISTORY, FRONTIER):
            async with aclosing(cluster.read_all(cluster.names.changelog(agent))) as chunks:
                async for records in chunks:
                    changes = filter(None, map(change_in, records))
                    history.take_rows((c.table, c.owner, c.key, c.value) for c in changes if c.value)
        for topic in INDEXER.reads:
            async with aclosing(cluster.read_all(cluster.names.topic(topic))) as chunks:
                async for records in chunks:
                    events: list[Event] = []
                    for record in records:
                        with suppress(msgspec.DecodeError):
                            events.append(topic.decode(record.value or b""))
                    history.take_events(events)
        async with producing(cluster.options) as producer:
            for events in history.batches():
                await send(producer, cluster.entries(events))
    await cluster.mark_up_to_date()
    return True
