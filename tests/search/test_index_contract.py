"""What every back end promises to the indexer and to replay."""

import random
import threading
from contextlib import closing, suppress

import pytest
from msgspec.structs import replace

from streams.search import finder
from streams.search.backends.opening import open_index
from streams.search.clauses import Field
from streams.search.facets import facets
from streams.search.query.request import Query
from tests.search.samples import extracted, fill, gone, product

TEA = product(
    "Sencha Bio", "8.90", gtin="4006381333931", unit=("89.00", "1", "kg"), sources={"price": "html"}
)
DEARER_TEA = product("Sencha Bio", "9.90")
COFFEE = product("Espresso")


def listed(index):
    index.refresh()
    found = [offers[0] for offers in finder.search(index, Query(limit=100)).groups]
    assert sorted(found, key=lambda record: record.url) == list(index.records())
    return list(index.records())


def test_an_index_that_was_never_written_reads_as_empty(index):
    assert listed(index) == []
    assert index.get(TEA.url) is None
    assert facets(index, Query()).shop == []


def test_the_highest_version_wins_and_a_tombstone_is_hidden(index):
    index.write([extracted(DEARER_TEA, minute=2), extracted(TEA, minute=1)])
    index.write([extracted(TEA, minute=1)])
    assert listed(index) == [DEARER_TEA]

    index.write([gone(TEA, minute=3)])
    index.write([extracted(TEA, minute=3, generation=5)])
    assert listed(index) == []
    assert index.get(TEA.url) is None
    assert facets(index, Query()).shop == []

    index.write([extracted(TEA, minute=4)])
    assert index.get(TEA.url) == TEA
    assert str(index.get(TEA.url).product.unit_price.price) == "89.00"

    index.write([extracted(DEARER_TEA, minute=4, generation=1)])
    assert listed(index) == [DEARER_TEA]


def test_any_order_and_any_repetition_give_the_same_index(index):
    things = [product(f"Ding {number:02}") for number in range(20)]
    events = [extracted(thing, minute=1) for thing in things]
    events += [gone(thing, minute=2) for thing in things[:10]]
    events += [extracted(thing, minute=3) for thing in things[:5]]
    shuffled = random.Random(1).sample(events * 2, len(events) * 2)
    for start in range(0, len(shuffled), 9):
        index.write(shuffled[start : start + 9])
    assert listed(index) == things[:5] + things[10:]


def test_records_come_in_the_order_of_their_urls_however_many_there_are(index):
    things = [product(f"Ding {number}") for number in range(1100)]
    fill(index, things)
    assert list(index.records()) == sorted(things, key=lambda thing: thing.url)


def test_extreme_records_are_kept_whole(index):
    extremes = [
        replace(product("Lange Adresse"), url="https://a.example/" + "x" * 4000),
        product(
            "W" * 50_000, brand="B" * 50_000, sku="S" * 50_000, path=["K" * 50_000], description="d " * 50_000
        ),
        product("Teuer", "1E+400", unit=("1E+400", "0", "kg")),
        product("\x00 🫖 <b>", None, availability=None),
    ]
    fill(index, extremes)
    assert [index.get(record.url) for record in extremes] == extremes


def test_a_rebuild_replaces_the_index_for_other_readers_and_writers(index, index_settings):
    fill(index, [TEA])
    with closing(open_index(index_settings)) as replay, replay.rebuild() as fresh:
        fill(fresh, [DEARER_TEA])
        assert listed(fresh) == [DEARER_TEA]
        assert listed(index) == [TEA]
        fresh.publish()
        assert listed(index) == [DEARER_TEA]
    fill(index, [COFFEE])
    with closing(open_index(index_settings)) as reader:
        assert listed(reader) == [COFFEE, DEARER_TEA]


@pytest.mark.parametrize("is_published", [True, False])
def test_a_write_during_the_catch_up_is_not_lost(index, index_settings, is_published):
    writer = threading.Thread(target=fill, args=(index, [COFFEE]))

    def catch_up():
        writer.start()
        # One back end lets the write through at once, the other holds it back until the swap.
        writer.join(0.3)
        fill(fresh, [DEARER_TEA])
        if not is_published:
            raise InterruptedError

    fill(index, [TEA])
    with closing(open_index(index_settings)) as replay, suppress(InterruptedError), replay.rebuild() as fresh:
        fresh.publish(catch_up)
    writer.join()
    assert listed(index) == [COFFEE, DEARER_TEA if is_published else TEA]


def test_an_abandoned_rebuild_harms_nothing(index):
    def fail_halfway():
        with index.rebuild() as fresh:
            fill(fresh, [COFFEE])
            raise KeyboardInterrupt

    fill(index, [TEA])
    with pytest.raises(KeyboardInterrupt):
        fail_halfway()
    assert listed(index) == [TEA]


def test_a_rebuild_needs_no_old_index(index):
    with index.rebuild() as fresh:
        fill(fresh, [TEA])
        fresh.publish()
        fill(fresh, [COFFEE])
    assert listed(index) == [COFFEE, TEA]


def test_frequencies_count_live_pages_only(index):
    assert index.frequencies(Field.SHOP, ["a.example"]) == {"a.example": 0}
    tea, coffee, cocoa = product("Tee"), product("Kaffee"), product("Kakao", shop="b.example")
    fill(index, [tea, coffee, cocoa])
    index.write([extracted(tea, minute=1), gone(cocoa, minute=1)])
    index.refresh()
    shops = ["b.example", *(f"{number}.example" for number in range(1200)), "a.example"]
    assert index.frequencies(Field.SHOP, shops) == dict.fromkeys(shops, 0) | {"a.example": 2}
