"""Copies the topics of a namespace to bytes, and back into another namespace."""

from contextlib import AsyncExitStack

import msgspec
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from tests.formats.scenario import PARTITIONS

_KEPT_SETTINGS = {
    "cleanup.policy",
    "retention.ms",
    "retention.bytes",
    "max.message.bytes",
    "delete.retention.ms",
}
# The indexer has no offsets in a copy, so that it fills the new namespace's index.
_GROUPS = ("frontier", "sitemap", "extractor", "history")


async def _started(stack, client):
    await client.start()
    stack.push_async_callback(client.close if isinstance(client, AIOKafkaAdminClient) else client.stop)
    return client


async def dump(server, namespace):
    """The agents must have handled all events."""
    prefix = f"{namespace}-"
    async with AsyncExitStack() as stack:
        admin = await _started(stack, AIOKafkaAdminClient(bootstrap_servers=server))
        reader = await _started(
            stack, AIOKafkaConsumer(bootstrap_servers=server, isolation_level="read_committed")
        )
        topics = {}
        for name in sorted(name for name in await admin.list_topics() if name.startswith(prefix)):
            [answer] = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name)])
            settings = {entry[0]: entry[1] for entry in answer.resources[0][4] if entry[0] in _KEPT_SETTINGS}
            records = []
            for place in (TopicPartition(name, number) for number in range(PARTITIONS)):
                reader.assign([place])
                reader.seek(place, 0)
                end = (await reader.end_offsets([place]))[place]
                while await reader.position(place) < end:
                    some = (await reader.getmany(timeout_ms=100)).get(place, ())
                    records += [(each.partition, each.key, each.value, each.timestamp) for each in some]
            topics[name.removeprefix(prefix)] = {"settings": settings, "records": records}
        groups = {
            group: sorted(
                {
                    place.topic.removeprefix(prefix)
                    for place in await admin.list_consumer_group_offsets(prefix + group)
                }
            )
            for group in _GROUPS
        }
    return msgspec.msgpack.encode({"topics": topics, "groups": groups})


async def load(server, namespace, dumped):
    stored, prefix = msgspec.msgpack.decode(dumped), f"{namespace}-"
    async with AsyncExitStack() as stack:
        admin = await _started(stack, AIOKafkaAdminClient(bootstrap_servers=server))
        await admin.create_topics(
            [
                NewTopic(prefix + name, PARTITIONS, 1, topic_configs=topic["settings"])
                for name, topic in stored["topics"].items()
            ]
        )
        producer = await _started(stack, AIOKafkaProducer(bootstrap_servers=server, enable_idempotence=True))
        for name, topic in stored["topics"].items():
            for partition, key, value, timestamp in topic["records"]:
                await producer.send_and_wait(prefix + name, value, key, partition, timestamp)
        for group, names in stored["groups"].items():
            member = await _started(
                stack,
                AIOKafkaConsumer(bootstrap_servers=server, group_id=prefix + group, enable_auto_commit=False),
            )
            places = [TopicPartition(prefix + name, number) for name in names for number in range(PARTITIONS)]
            member.assign(places)
            await member.commit(await member.end_offsets(places))
