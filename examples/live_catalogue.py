"""Prints the live records, from Kafka alone. It needs nothing of Kraul: any client and JSON parser will do.

python examples/live_catalogue.py HOST:PORT [NAMESPACE]
"""

import asyncio
import json
import sys

from aiokafka import AIOKafkaConsumer


def merge(latest, event):
    """The two topics have no order between them, and may repeat an event. The highest version wins.

    Keep an event of `page-gone` too, or an older record that arrives later would bring the page back.
    """
    known = latest.get(event["url"])
    if known is None or event["version"] > known["version"]:
        latest[event["url"]] = event


async def main(broker, namespace=None):
    topics = [f"{namespace}-{name}" if namespace else name for name in ("page-extracted", "page-gone")]
    latest = {}
    async with AIOKafkaConsumer(*topics, bootstrap_servers=broker, auto_offset_reset="earliest") as consumer:
        ends = await consumer.end_offsets(list(consumer.assignment()))
        while any([await consumer.position(partition) < end for partition, end in ends.items()]):
            for messages in (await consumer.getmany(timeout_ms=1000)).values():
                for message in messages:
                    if message.value is not None:
                        merge(latest, json.loads(message.value))
    for _, event in sorted(latest.items()):
        if "record" in event:
            print(json.dumps(event["record"], ensure_ascii=False))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
