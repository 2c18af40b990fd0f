import asyncio

from streams.agents.fetcher.outbox import Outbox
from streams.events import PageConfirmed, Purpose, UrlVisited
from tests.support.simulation import START

NEVER = 3600


def visit_to(shop):
    about = {"shop": shop, "epoch": 1, "url": f"https://{shop}/"}
    return [
        PageConfirmed(**about, fetched_at=START, seen_at=START),
        UrlVisited(**about, serial=1, purpose=Purpose.PAGE, started_at=START, finished_at=START),
    ]


def writes_of(scenario):
    writes = []

    async def emit(events):
        await asyncio.sleep(0)
        writes.append([(type(event), event.shop) for event in events])

    asyncio.run(scenario(Outbox(emit), writes))
    return writes


def test_an_urgent_visit_takes_the_waiting_ones_along_with_their_contents_first():
    async def scenario(outbox, writes):
        waiting = asyncio.create_task(outbox.send(visit_to("a.example"), within=NEVER))
        await asyncio.sleep(0.01)
        assert not writes
        await outbox.send(visit_to("b.example"), within=0)
        assert writes
        await waiting

    kinds, shops = (PageConfirmed, UrlVisited), ("a.example", "b.example")
    assert writes_of(scenario) == [[(kind, shop) for kind in kinds for shop in shops]]


def test_a_flush_writes_what_waits_once():
    async def scenario(outbox, _):
        waiting = asyncio.create_task(outbox.send(visit_to("a.example"), within=NEVER))
        await asyncio.sleep(0)
        await outbox.flush()
        await waiting

    assert writes_of(scenario) == [[(PageConfirmed, "a.example"), (UrlVisited, "a.example")]]
