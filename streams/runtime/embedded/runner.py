"""Runs the whole topology in one process."""

import asyncio
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import NamedTuple

from streams import topology
from streams.agents.fetcher import Fetcher, shops_to_fetch
from streams.agents.fetcher.browser import RenderingClient
from streams.agents.handlers import handler_for
from streams.errors import KraulError
from streams.events import Event, ShopEdited
from streams.memory import release_freed_memory
from streams.runtime.batch import Outcome, run_batch
from streams.runtime.embedded.log import Log
from streams.runtime.extraction_pool import ExtractionPool, usable_cores
from streams.runtime.service.endpoints import serving
from streams.runtime.service.monitor import Monitor
from streams.runtime.service.signals import stop_signals
from streams.runtime.store import SqliteStore
from streams.runtime.tasks import race
from streams.search.index import SearchIndex
from streams.settings import Settings
from streams.topology import CONSUMERS, Agent, topic_of

_POLL = 0.25
"""How soon an event that another process appended is noticed, and how often progress is shown."""
_POLL_NEAR_THE_END = 0.05
_COMPACTION_INTERVAL = 5.0
_RETRY_INTERVAL = 5.0
_REST = {topology.INDEXER: 4.0, topology.HISTORY: 1.0, topology.COLLECTOR: 1.0}
"""A commit costs far more than a record does, so after a small batch these rest for so many seconds."""
_BATCH_BYTES = {
    topology.FRONTIER: 128 * 1024,
    topology.MATCHER: 512 * 1024,
    # The pool's processes are idle at the end of each batch.
    topology.EXTRACTOR: 3 * 1024 * 1024 * usable_cores(),
}
_DEFAULT_BATCH_BYTES = 1024 * 1024
# A few kilobytes of sitemap can unpack to 50,000 links.
_BATCH_EVENTS = {topology.EXTRACTOR: 100 * usable_cores(), topology.SITEMAP: 1}
_IN_TURNS = {topology.HISTORY, topology.COLLECTOR, topology.MATCHER}
"""These only compute, so side by side they would fight for the interpreter and hold a batch each."""
_IN_A_SNAPSHOT = {topology.FRONTIER, *_IN_TURNS}
"""Outside a transaction, each read would lock the file. The turns leave gaps for SQLite's checkpoints."""
_SWITCH_INTERVAL = 0.0005
"""After each query or system call, the event loop may wait this long for an agent's thread to let it run."""


class _Handled(NamedTuple):
    last_offset: int
    events: int
    is_full: bool
    outcome: Outcome
    started: float


class Runner:
    def __init__(self, log: Log, index: SearchIndex, settings: Settings) -> None:
        self._log = log
        self._index = index
        self._settings = settings
        self._frontier_store = log.cached_store()
        self._monitor = Monitor()
        self._pool = ExtractionPool()
        self._handlers = {
            agent: handler_for(agent, lambda: index, self._pool.extract, log.find_fetch)
            for agent in CONSUMERS.values()
        }
        self._has_news = {agent: asyncio.Event() for agent in CONSUMERS.values()}
        self._is_ending = asyncio.Event()
        """Set while a crawl that is to end has nothing left to fetch."""
        self._turn = asyncio.Lock()
        self._commits = 0

    def settle(self) -> None:
        """Runs all agents but the fetcher until none has anything left."""
        with self._pool:
            while any(self._step(agent) for agent in CONSUMERS.values()):
                pass
        self._index.refresh()
        self._log.compact()
        self._log.shrink()

    def crawl(self, edits: Sequence[ShopEdited], *, follow: bool, on_progress: Callable[[], None]) -> None:
        """A signal is the normal end with `follow`. Without, it raises KeyboardInterrupt."""
        known_shops = shops_to_fetch(self._log.store)
        self._log.append(edits)
        # An unapplied pause, removal or Retry-After must count before the first request.
        while self._step(topology.FRONTIER):
            pass
        sys.setswitchinterval(_SWITCH_INTERVAL)
        with self._pool:
            was_stopped = asyncio.run(self._run(known_shops, follow=follow, on_progress=on_progress))
            if not was_stopped:
                self.settle()
            elif not follow:
                raise KeyboardInterrupt

    async def _run(self, known_shops: list[str], *, follow: bool, on_progress: Callable[[], None]) -> bool:
        async with (
            serving(self._monitor, self._settings) if follow else nullcontext(),
            RenderingClient(self._settings) as http,
            Fetcher(self._frontier_store, self._emit, http, follow=follow) as fetcher,
        ):
            fetcher.adopt(known_shops)
            fetcher.wake(shops_to_fetch(self._log.store))
            with stop_signals() as stop:
                await race(
                    *(self._consume(agent, fetcher, follow=follow) for agent in CONSUMERS.values()),
                    self._supervise(fetcher, follow=follow, on_progress=on_progress),
                    fetcher.failure(),
                    stop.wait(),
                )
            if stop.is_set():
                await fetcher.flush()
                # Or the end would wait for the batch in hand.
                self._pool.close()
            return stop.is_set()

    async def _supervise(self, fetcher: Fetcher, *, follow: bool, on_progress: Callable[[], None]) -> None:
        """Returns when the crawl is finished."""
        foreign_writes = commits = compacted_commits = None
        compacted_at = 0.0
        while follow or not fetcher.idle or any(map(self._log.has_lag, CONSUMERS.values())):
            if foreign_writes != (foreign_writes := self._log.foreign_writes()):
                commits = None
                for has_news in self._has_news.values():
                    has_news.set()
            if commits != (commits := self._commits):
                self._note_lag(fetcher)
            if compacted_commits != commits and time.monotonic() - compacted_at >= _COMPACTION_INTERVAL:
                compacted_commits, compacted_at = commits, time.monotonic()
                self._log.compact()
                release_freed_memory()
            on_progress()
            if not follow and fetcher.idle and not self._log.has_lag(topology.EXTRACTOR):
                self._is_ending.set()
            else:
                self._is_ending.clear()
            await asyncio.sleep(_POLL_NEAR_THE_END if fetcher.idle and not follow else _POLL)

    def _note_lag(self, fetcher: Fetcher) -> None:
        lag = {name: self._log.lag(agent) for name, agent in CONSUMERS.items()}
        is_held = lag[topology.EXTRACTOR.name] >= self._settings.max_backlog
        fetcher.hold(is_held)
        self._monitor.held(is_held)
        self._monitor.lag(lag)

    async def _consume(self, agent: Agent, fetcher: Fetcher, *, follow: bool) -> None:
        while True:
            self._has_news[agent].clear()
            try:
                async with self._turn if agent in _IN_TURNS else nullcontext():
                    events, is_full = await self._take_batch(agent, fetcher)
            except KraulError as error:
                if not follow:
                    raise
                self._monitor.trouble(agent.name, str(error))
                await asyncio.sleep(_RETRY_INTERVAL)
                continue
            self._monitor.trouble(agent.name, None)
            if not is_full:
                if events and agent in _REST:
                    await race(asyncio.sleep(_REST[agent]), self._is_ending.wait())
                await self._has_news[agent].wait()
            await asyncio.sleep(0)

    async def _take_batch(self, agent: Agent, fetcher: Fetcher) -> tuple[int, bool]:
        """Returns the number of events, and whether the batch was full."""
        # The frontier stands between a shop's requests and is quick. The others would stall them.
        is_frontier = agent is topology.FRONTIER
        handled = self._handle(agent) if is_frontier else await asyncio.to_thread(self._handle, agent)
        if handled is None:
            return 0, False
        self._commit(agent, handled)
        if is_frontier:
            fetcher.wake({change.owner for change in handled.outcome.changes})
        return handled.events, handled.is_full

    def _step(self, agent: Agent) -> bool:
        handled = self._handle(agent)
        if handled:
            self._commit(agent, handled)
        return handled is not None

    def _handle(self, agent: Agent) -> _Handled | None:
        """Handles the next batch, and writes nothing to the log."""
        started = time.monotonic()
        size, most = _BATCH_BYTES.get(agent, _DEFAULT_BATCH_BYTES), _BATCH_EVENTS.get(agent)
        offset, messages = self._log.next_batch(agent, size, most)
        if not messages:
            return None
        with self._log.snapshot() if agent in _IN_A_SNAPSHOT else nullcontext():
            outcome = run_batch(agent, self._handlers[agent], messages, self._store_of(agent))
        is_full = len(messages) == most or sum(len(message.value) for message in messages) >= size
        return _Handled(offset, len(messages), is_full, outcome, started)

    def _commit(self, agent: Agent, handled: _Handled) -> None:
        outputs = handled.outcome.events
        self._log.commit(agent, handled.last_offset, handled.outcome, self._store_of(agent))
        self._monitor.batch_done(agent.name, handled.events, outputs, time.monotonic() - handled.started)
        self._notify(outputs)

    def _store_of(self, agent: Agent) -> SqliteStore:
        return self._frontier_store if agent is topology.FRONTIER else self._log.store

    async def _emit(self, events: Sequence[Event]) -> None:
        self._log.append(events)
        self._monitor.emitted(events)
        self._notify(events)

    def _notify(self, events: Sequence[Event]) -> None:
        self._commits += 1
        topics = set(map(topic_of, events))
        for agent, has_news in self._has_news.items():
            if not topics.isdisjoint(agent.reads):
                has_news.set()
