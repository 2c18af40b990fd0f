"""A set of agents in one process, and how to tell that they have nothing left to do."""

import asyncio
import logging
from collections.abc import Callable, Collection, Coroutine, Sequence
from contextlib import AsyncExitStack, closing, suppress
from datetime import UTC, datetime
from typing import Any

from streams.agents.frontier.rows import SHOPS
from streams.agents.handlers import handler_for
from streams.agents.schedule import Wait, next_step
from streams.errors import KraulError
from streams.runtime.kafka import side_index
from streams.runtime.kafka.cluster import Cluster, Offsets, connect
from streams.runtime.kafka.fetching import Fetching
from streams.runtime.kafka.runner import Runner
from streams.runtime.kafka.side_index import SideIndex
from streams.runtime.kafka.tasks import in_thread, race, together
from streams.runtime.service.endpoints import serving
from streams.runtime.service.monitor import STARTING, Monitor
from streams.runtime.service.signals import stop_signals
from streams.search.index import open_index
from streams.settings import Settings
from streams.state import State
from streams.topology import EXTRACTOR, FRONTIER, INDEXER, Agent

log = logging.getLogger(__name__)

STOP_SECONDS = 5
LONGEST_CHAIN = 8
"""The most agents that a request's consequences pass through, one after another, up to the side index."""

_POLL_SECONDS = 0.05


class Worker:
    def __init__(
        self, cluster: Cluster, agents: Collection[Agent], monitor: Monitor, *, follow: bool
    ) -> None:
        self._cluster = cluster
        self._agents = agents
        self._monitor = monitor
        self._fetching = Fetching(cluster, monitor, follow=follow)
        self._side = SideIndex(cluster.settings) if INDEXER in agents else None
        self._started_at = datetime.now(UTC)

    async def run(self, until: Coroutine[Any, Any, object], *, fetch: bool = True) -> None:
        """Raises only for a bug: outages and bad events are dealt with where they occur."""
        stop = asyncio.Event()
        async with AsyncExitStack() as stack:
            runners = [
                Runner(
                    self._cluster,
                    agent,
                    handler_for(
                        agent, lambda: stack.enter_context(closing(open_index(self._cluster.settings)))
                    ),
                    self._monitor,
                    self._fetching if fetch and agent is FRONTIER else None,
                )
                for agent in self._agents
            ]
            duties = [self._watch_lag()]
            if self._side:
                duties.append(
                    side_index.feed(self._cluster, stack.enter_context(closing(self._side)), self._monitor)
                )

            async def stop_in_time() -> None:
                await until
                stop.set()
                await asyncio.sleep(STOP_SECONDS)

            await race(together(runner.run(stop) for runner in runners), stop_in_time(), *duties)

    async def finished(self, shops: Sequence[str]) -> None:
        """Waits until nothing is due for this worker's shops, nor for these, whoever owns them."""
        while True:
            with suppress(KraulError):
                mark = await self._mark_of_rest(shops)
                if mark and await self._drained(while_=lambda: self._fetching.idle):
                    if mark == await self._mark_of_rest(shops):
                        return
                    continue
            await asyncio.sleep(10 * _POLL_SECONDS if self._fetching.idle else _POLL_SECONDS)

    async def settled(self) -> None:
        """Waits until this worker's agents have handled what the log holds now, and what follows from it."""
        while not await self._drained(while_=lambda: True):
            pass

    async def _drained(self, while_: Callable[[], bool]) -> bool:
        """False if the wait became pointless. A log that never rests is followed for one chain."""
        ends = await self._ends()
        for _ in range(LONGEST_CHAIN):
            while any(await asyncio.gather(*(self._cluster.behind(*of_group) for of_group in ends.items()))):
                if not while_():
                    return False
                await asyncio.sleep(_POLL_SECONDS)
                if self._side and await side_index.feeding_group(self._cluster, self._side) not in ends:
                    return False
            before, ends = ends, await self._ends()
            if ends == before:
                break
        return True

    async def _ends(self) -> dict[str, Offsets]:
        cluster = self._cluster
        inputs = {cluster.names.group(agent.name): cluster.inputs(agent) for agent in self._agents}
        if self._side:
            group = await side_index.feeding_group(cluster, self._side)
            inputs[group] = cluster.partitions_of(side_index.copied_changelogs(cluster))
        ends = await cluster.ends(list({place for places in inputs.values() for place in places}))
        return {group: {place: ends[place] for place in places} for group, places in inputs.items()}

    async def _mark_of_rest(self, shops: Sequence[str]) -> list[object] | None:
        """None while there is work. Two equal marks mean that no request was made between them."""
        if not self._fetching.idle:
            return None
        own = self._fetching.visits
        elsewhere = [shop for shop in shops if not self._fetching.owns(shop)]
        theirs = await in_thread(lambda: self._visits_at_rest(elsewhere)) if elsewhere else {}
        return None if theirs is None else [own, theirs]

    def _visits_at_rest(self, shops: Sequence[str]) -> dict[str, int | None] | None:
        assert self._side
        self._side.refresh()
        visits = {}
        for name in shops:
            shop = State(self._side).get(SHOPS, name)
            step = next_step(self._side, name, datetime.now(UTC), self._started_at)
            if not (isinstance(step, Wait) and step.is_idle):
                return None
            visits[name] = shop.visits if shop else None
        return visits

    async def _watch_lag(self) -> None:
        """Of all agents, so that one that has no worker at all still shows in the metrics."""
        while True:
            try:
                lag = await self._cluster.lag()
            except KraulError as error:
                self._monitor.trouble("connection", str(error))
            else:
                self._monitor.trouble("connection", None)
                self._monitor.lag(lag)
                if FRONTIER in self._agents:
                    self._fetching.note_backlog(lag[EXTRACTOR.name])
            await asyncio.sleep(2)


async def run_worker(settings: Settings, agents: Collection[Agent]) -> None:
    """Until SIGTERM or Ctrl-C."""
    monitor = Monitor()
    monitor.trouble("connection", STARTING)
    with stop_signals() as stop:
        async with serving(monitor, settings), AsyncExitStack() as stack:
            cluster = await race(stack.enter_async_context(connect(settings, create=True)), stop.wait())
            if isinstance(cluster, Cluster):
                log.info("Running %s.", ", ".join(agent.name for agent in agents))
                await Worker(cluster, agents, monitor, follow=True).run(stop.wait())
    log.info("Stopped.")
