import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from streams.events import DeadLetter, PageFetched, UrlsDiscovered
from streams.runtime.batch import Message, Outcome, run_batch
from streams.runtime.embedded.log import Log
from streams.state import Change, State, Table
from streams.topology import EXTRACTOR, FRONTIER, PAGE_FETCHED, URL_DISCOVERED

NOW = datetime(2026, 1, 1, tzinfo=UTC)
SEEN = Table("seen", bool)


@pytest.fixture
def log(tmp_path):
    with closing(Log(tmp_path / "log.sqlite", index_name="test")) as opened:
        yield opened


def fetched(url, body=b""):
    return PageFetched(shop="s", epoch=1, url=url, fetched_at=NOW, body=body)


def bodies(log):
    return [PAGE_FETCHED.decode(message.value).body for _, message in log.read(PAGE_FETCHED)]


def consume(log, agent):
    offset, messages = log.next_batch(agent, 10**6)
    log.commit(agent, offset, Outcome([], []))
    return messages


def test_compaction_keeps_the_latest_of_each_key_and_all_that_an_agent_has_yet_to_read(log):
    log.append([fetched("a", b"1"), fetched("b", b"2"), fetched("a", b"3")])
    log.append([UrlsDiscovered(shop="s", epoch=1, source="a", fetched_at=NOW)])
    log.compact()
    assert (bodies(log), log.lag(FRONTIER)) == ([b"1", b"2", b"3"], 1)
    consume(log, EXTRACTOR)
    consume(log, FRONTIER)
    log.append([fetched("b", b"4")])
    log.compact()
    assert (bodies(log), list(log.read(URL_DISCOVERED))) == ([b"2", b"3", b"4"], [])


def test_a_commit_that_fails_leaves_neither_outputs_nor_a_new_position(log):
    log.append([fetched("a", b"1")])
    offset, _ = log.next_batch(EXTRACTOR, 1)
    with pytest.raises(sqlite3.IntegrityError):
        log.commit(EXTRACTOR, offset, Outcome([fetched("b", b"2")], [Change("parts", None, "", b"{}")]))
    assert (bodies(log), log.lag(EXTRACTOR)) == ([b"1"], 1)


def note_and_echo(events, state):
    for event in events:
        state.put(SEEN, event.url, "", True)
        if event.body:
            raise ValueError(event.body.decode())
    return list(events)


def test_an_event_that_cannot_be_handled_becomes_a_dead_letter_and_leaves_no_other_trace(log):
    log.append([fetched("a"), fetched("b", b"poison"), fetched("c")])
    messages = [*log.next_batch(EXTRACTOR, 10**6)[1], Message(PAGE_FETCHED, "d", b"no event")]
    outcome = run_batch(EXTRACTOR, note_and_echo, messages, log.store)
    letters = {event.key: event.error for event in outcome.events if isinstance(event, DeadLetter)}
    assert (set(letters), letters["b"]) == ({"b", "d"}, "ValueError: poison")
    assert [change.owner for change in outcome.changes] == ["a", "c"]
    assert State(log.store).get(SEEN, "a") is None


def test_a_fault_of_the_machine_makes_no_dead_letter(log):
    def disk_is_full(events, state):
        raise OSError("No space left on device")

    log.append([fetched("a")])
    with pytest.raises(OSError, match="No space"):
        run_batch(EXTRACTOR, disk_is_full, consume(log, EXTRACTOR), log.store)
