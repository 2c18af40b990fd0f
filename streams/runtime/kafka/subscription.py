"""The one place that touches Faust: an app with one agent, which is one member of one consumer group.

Faust splits the partitions among the workers (stickily, and alike for all of an agent's topics) and streams
the events. It commits no offset and keeps no table here: it would acknowledge an event whose outputs are not
yet durable, and it cannot write a batch of changes all or none.
"""

import asyncio
import logging
from bisect import bisect
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from itertools import accumulate
from typing import Any, NamedTuple

import faust
from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError
from faust.app import base
from faust.tables import TableManager
from faust.transport.consumer import Consumer
from faust.types import TP, ConsumerMessage
from mode import CrashingSupervisor

from streams.runtime.kafka.cluster import MEMBERSHIP, Cluster
from streams.runtime.kafka.connection import closed
from streams.runtime.tasks import race

BATCH_EVENTS = 200
BATCH_BYTES = 8 * 2**20

# Faust's services log each start and stop under the module of their class.
logging.getLogger(__name__).setLevel(logging.CRITICAL)


class Delivery(NamedTuple):
    place: TopicPartition
    offset: int
    key: bytes | None
    value: bytes | None


class Assignment:
    """The partitions that this worker has from one rebalance to the next, and their events in order."""

    def __init__(self, client: AIOKafkaConsumer, partitions: Iterable[TopicPartition]) -> None:
        self.partitions = sorted(partitions)
        self.revoked = asyncio.Event()
        self.given_up = asyncio.Event()
        self.has_more = False
        """Whether the last batch was large, or left events behind."""
        self._client = client
        self._inbox: list[Delivery] = []
        self._inbox_bytes = 0
        self._has_room = asyncio.Event()
        self._has_room.set()
        self._news = asyncio.Event()
        self._under_way: dict[TopicPartition, deque[int]] = defaultdict(deque)

    @property
    def _is_full(self) -> bool:
        return len(self._inbox) >= BATCH_EVENTS or self._inbox_bytes >= BATCH_BYTES

    async def take(self, most_bytes: int) -> list[Delivery]:
        """What has arrived, as soon as there is any: at least one event. Nothing once revoked."""
        await self._news.wait()
        if self.revoked.is_set():
            return []
        sizes = list(accumulate(len(delivery.value or b"") for delivery in self._inbox))
        count = max(bisect(sizes, most_bytes), 1)
        batch, self._inbox = self._inbox[:count], self._inbox[count:]
        self._inbox_bytes -= sizes[count - 1]
        self.has_more = bool(self._inbox) or count >= BATCH_EVENTS // 2
        if not self._inbox:
            self._news.clear()
        if not self._is_full:
            self._has_room.set()
        return batch

    async def commit(self, offsets: Mapping[TopicPartition, int]) -> None:
        """Raises unless the group still counts this worker as the owner."""
        await self._client.commit(offsets)

    def revoke(self) -> None:
        for event in (self.revoked, self._news, self._has_room):
            event.set()

    async def _deliver(self, delivery: Delivery) -> None:
        await self._has_room.wait()
        # Offsets have gaps of their own, so only this comparison would show an event that Faust has dropped.
        under_way = self._under_way[delivery.place]
        if not under_way or under_way.popleft() != delivery.offset:
            raise KafkaError(f"An event before offset {delivery.offset} went astray.")
        self._inbox.append(delivery)
        self._inbox_bytes += len(delivery.value or b"")
        self._news.set()
        if self._is_full and not self.revoked.is_set():
            self._has_room.clear()


class Subscription(ConsumerRebalanceListener):  # type: ignore[misc]
    """Each assignment must be given up, once revoked, before the group can go on."""

    def __init__(self, app: faust.App, client: AIOKafkaConsumer) -> None:
        self.app = app
        self.client = client
        self.current: Assignment | None = None
        self._latest: Assignment | None = None
        self._assigned = asyncio.Event()

    async def next_assignment(self, stop: asyncio.Event) -> Assignment | None:
        await race(self._assigned.wait(), stop.wait())
        self._assigned.clear()
        return None if stop.is_set() else self._latest

    async def failure(self) -> None:
        """Raises what ends this subscription. Faust would not notice a group that refuses to let it join."""
        while not self.app.crashed:
            self.client._coordinator.check_errors()
            await asyncio.sleep(0.25)
        raise self.app.crash_reason or RuntimeError("Faust has crashed.")

    async def on_partitions_revoked(self, revoked: set[TopicPartition]) -> None:
        if assignment := self.current:
            self.current = None
            assignment.revoke()
            await assignment.given_up.wait()
        if not self.app.should_stop:
            self._stop_flow()
            await self.app.consumer.on_partitions_revoked({TP(*place) for place in revoked})  # type: ignore[attr-defined]

    async def on_partitions_assigned(self, assigned: set[TopicPartition]) -> None:
        if self.app.should_stop:
            return
        self._stop_flow()
        # Counted here, since Kafka's own generation can stay the same when a member rejoins.
        generation = self.app.consumer_generation_id = self.app.consumer_generation_id + 1
        self.current = self._latest = Assignment(self.client, assigned)
        self._assigned.set()
        await self.app.consumer.on_partitions_assigned({TP(*place) for place in assigned}, generation)  # type: ignore[attr-defined]

    def _stop_flow(self) -> None:
        self.app.on_rebalance_start()
        self.app.consumer.stop_flow()

    async def _receive(self, stream: faust.StreamT[bytes]) -> None:
        async for event in stream.events():
            message = event.message
            if self.current and message.generation_id == self.app.consumer_generation_id:
                place = TopicPartition(message.topic, message.partition)
                await self.current._deliver(Delivery(place, message.offset, message.key, message.value))


@asynccontextmanager
async def subscribe(cluster: Cluster, group: str, topics: Iterable[str]) -> AsyncIterator[Subscription]:
    app = _App(
        group,
        loop=asyncio.get_running_loop(),
        TableManager=_NoTables,
        agent_supervisor=CrashingSupervisor,
        stream_buffer_maxsize=32,
        stream_recovery_delay=0,
        stream_wait_empty=False,
        table_standby_replicas=0,
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,
    )
    async with cluster.consuming(
        group_id=group, partition_assignment_strategy=[app.assignor], **MEMBERSHIP
    ) as client:
        subscription = Subscription(app, client)
        app.consumer = _Driver(subscription)
        source = app.topic(
            *topics, key_serializer="raw", value_serializer="raw", acks=False, allow_empty=True
        )
        app.agent(source, name=group)(subscription._receive)
        try:
            await app.start()
            yield subscription
        finally:
            if subscription._latest:
                subscription._latest.revoke()
                subscription._latest.given_up.set()
            await closed(app.stop())


class _App(faust.App):
    class BootStrategy(base.BootStrategy):
        enable_kafka_producer = False

    async def on_first_start(self) -> None:
        """Makes no folders."""

    async def on_started(self) -> None:
        """Does not wait for the first assignment."""


class _NoTables(TableManager):
    async def on_start(self) -> None:
        """Without Faust's second of sleep, in which tables could still be declared."""
        await self._update_channels()
        await self.recovery.start()


def _unused(*_: object, **__: object) -> Any:
    raise NotImplementedError("Only Faust's tables and acknowledgements need this.")


class _Driver(Consumer):
    """Faust's own driver runs in a thread, which a broker that is away keeps from ever stopping."""

    def __init__(self, subscription: Subscription) -> None:
        app = subscription.app
        self._subscription = subscription
        self._client = subscription.client
        super().__init__(
            app.transport,
            callback=app.topics.on_message,
            on_partitions_revoked=app._on_partitions_revoked,
            on_partitions_assigned=app._on_partitions_assigned,
            beacon=app.beacon,
        )

    async def subscribe(self, topics: Iterable[str]) -> None:
        self._client.subscribe(list(topics), listener=self._subscription)

    async def _wait_next_records(self, timeout: float) -> Any:  # noqa: ASYNC109
        """Holds back what arrives during a rebalance. Faust would drop it and seek, but not to offset 0."""
        await self.can_resume_flow.wait()
        records = await self._client.getmany(timeout_ms=timeout * 1000, max_records=BATCH_EVENTS)
        assignment = self._subscription.current
        await self.can_resume_flow.wait()
        if assignment is None or assignment is not self._subscription.current:
            return None, None
        # Faust drops what lies below the last offset it has seen, also one from before a rebalance.
        self._read_offset.clear()
        for place, some in records.items():
            assignment._under_way[place].extend(record.offset for record in some)
        return {TP(*place): some for place, some in records.items()}, None

    def _to_message(self, tp: TP, record: ConsumerRecord) -> ConsumerMessage:
        return ConsumerMessage(
            record.topic,
            record.partition,
            record.offset,
            record.timestamp / 1000,
            record.timestamp_type,
            record.headers,
            record.key,
            record.value,
            record.checksum,
            tp=tp,
            generation_id=self.app.consumer_generation_id,
        )

    def assignment(self) -> set[TP]:
        return {TP(*place) for place in self._client.assignment()}

    def highwater(self, tp: TP) -> int:
        """Only for Faust's monitor, which nothing reads."""
        return 0

    async def seek_to_committed(self) -> Mapping[TP, int]:
        """A new assignment starts there by itself."""
        return {}

    _commit = _getmany = _new_topicpartition = _seek = create_topic = earliest_offsets = _unused
    highwaters = key_partition = position = seek_wait = topic_partitions = _unused
