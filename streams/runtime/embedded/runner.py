"""Runs the whole topology in one process."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from streams import topology
from streams.agents.fetcher import Fetcher
from streams.agents.frontier.rows import SHOPS
from streams.agents.handlers import handler_for
from streams.errors import KraulError
from streams.events import Event, ShopChanged
from streams.runtime.batch import Outcome, run_batch
from streams.runtime.embedded.log import Log
from streams.search.index import SearchIndex
from streams.settings import Settings
from streams.topology import CONSUMERS, Agent, topic_of

logger = logging.getLogger(__name__)

_TICK = 0.05
_POLL = 0.25
"""How soon an event that another process appended is noticed."""
_PROGRESS_INTERVAL = 0.25
_COMPACTION_INTERVAL = 5.0
_RETRY_INTERVAL = 5.0
_INDEX_LINGER = 1.0
"""A commit of the index costs as much as adding twenty records, so they are gathered for this long."""
_BATCH_BYTES = {topology.FRONTIER: 128 * 1024, topology.EXTRACTOR: 1024 * 1024}
_DEFAULT_BATCH_BYTES = 4 * 1024 * 1024


class Runner:
    def __init__(self, log: Log, index: SearchIndex, settings: Settings) -> None:
        self._log = log
        self._index = index
        self._settings = settings
        self._handlers = {agent: handler_for(agent, lambda: index) for agent in CONSUMERS.values()}
        self._has_news = {agent: asyncio.Event() for agent in CONSUMERS.values()}

    def settle(self) -> None:
        """Runs all agents but the fetcher until none has anything left."""
        while any(self._step(agent) for agent in CONSUMERS.values()):
            pass
        self._index.refresh()
        self._log.compact()

    def crawl(self, changes: Sequence[ShopChanged], *, follow: bool, on_progress: Callable[[], None]) -> None:
        asyncio.run(self._crawl(changes, follow=follow, on_progress=on_progress))

    async def _crawl(
        self, changes: Sequence[ShopChanged], *, follow: bool, on_progress: Callable[[], None]
    ) -> None:
        known_shops = list(self._log.store.owners(SHOPS.name))
        self._log.append(changes)
        # An unapplied pause, removal or Retry-After must count before the first request.
        while self._step(topology.FRONTIER):
            pass
        async with Fetcher(self._settings, self._log.store, self._emit, follow=follow) as fetcher:
            fetcher.adopt(known_shops)
            fetcher.wake(self._log.store.owners(SHOPS.name))
            jobs = (
                *(self._consume(agent, fetcher, follow=follow) for agent in CONSUMERS.values()),
                fetcher.failure(),
                self._supervise(fetcher, follow=follow, on_progress=on_progress),
            )
            tasks = [asyncio.create_task(job) for job in jobs]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)
            for task in done:
                task.result()
        self._index.refresh()
        self._log.compact()

    async def _supervise(self, fetcher: Fetcher, *, follow: bool, on_progress: Callable[[], None]) -> None:
        """Returns when the crawl is finished."""
        reported_at = compacted_at = 0.0
        while follow or not (fetcher.idle and not any(map(self._log.lag, CONSUMERS.values()))):
            now = time.monotonic()
            if now - reported_at >= _PROGRESS_INTERVAL:
                reported_at = now
                fetcher.hold(self._log.lag(topology.EXTRACTOR) >= self._settings.max_backlog)
                on_progress()
            if now - compacted_at >= _COMPACTION_INTERVAL:
                compacted_at = now
                self._log.compact()
            await asyncio.sleep(_TICK)

    async def _consume(self, agent: Agent, fetcher: Fetcher, *, follow: bool) -> None:
        while True:
            self._has_news[agent].clear()
            try:
                # The frontier stands between a shop's requests and is quick. The rest would stall them.
                is_quick = agent is topology.FRONTIER
                handled = self._handle(agent) if is_quick else await asyncio.to_thread(self._handle, agent)
            except KraulError as error:
                if not follow:
                    raise
                logger.warning("The %s will try again: %s", agent.name, error)
                await asyncio.sleep(_RETRY_INTERVAL)
                continue
            if handled is None:
                await self._wait_for_news(agent, fetcher)
                continue
            offset, outcome = handled
            self._commit(agent, offset, outcome)
            if agent is topology.FRONTIER:
                fetcher.wake({change.owner for change in outcome.changes})
            await asyncio.sleep(0)

    async def _wait_for_news(self, agent: Agent, fetcher: Fetcher) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_POLL):
                await self._has_news[agent].wait()
        deadline = time.monotonic() + (_INDEX_LINGER if agent is topology.INDEXER else 0)
        while time.monotonic() < deadline and not fetcher.idle:  # noqa: ASYNC110
            await asyncio.sleep(_TICK)

    def _step(self, agent: Agent) -> bool:
        handled = self._handle(agent)
        if handled:
            self._commit(agent, *handled)
        return handled is not None

    def _handle(self, agent: Agent) -> tuple[int, Outcome] | None:
        """The next batch's last offset and its outcome. Writes nothing to the log."""
        size = _BATCH_BYTES.get(agent, _DEFAULT_BATCH_BYTES)
        offset, messages = self._log.next_batch(agent, size)
        if not messages:
            return None
        return offset, run_batch(agent, self._handlers[agent], messages, self._log.store)

    def _commit(self, agent: Agent, offset: int, outcome: Outcome) -> None:
        self._log.commit(agent, offset, outcome)
        self._notify(outcome.events)

    async def _emit(self, events: Sequence[Event]) -> None:
        self._log.append(events)
        self._notify(events)

    def _notify(self, events: Sequence[Event]) -> None:
        topics = set(map(topic_of, events))
        for agent, has_news in self._has_news.items():
            if not topics.isdisjoint(agent.reads):
                has_news.set()
