"""Lets a command's events take effect: it waits for the workers, and stands in where there is none."""

import asyncio
import time
from collections.abc import Set
from contextlib import AsyncExitStack, aclosing

from streams.errors import KraulError
from streams.runtime.kafka.cluster import Cluster
from streams.runtime.kafka.progress import backlogs, group_of
from streams.runtime.kafka.state_index import StateIndex
from streams.runtime.service.monitor import STARTING, Monitor
from streams.topology import FETCHER, FRONTIER, Topic

PATIENCE_SECONDS = 60
"""For parts that handle nothing at all. It outlasts a worker's death and the change of owner after it."""
PATIENCE_IN_TROUBLE_SECONDS = 15
"""For a part that runs here, and says why it cannot work."""


async def settle(cluster: Cluster, state_index: StateIndex, published: Set[Topic]) -> None:
    # Pausing a shop must not wait for the thousands of pages that a running crawl has yet to extract.
    is_crawling = await cluster.has_members(cluster.names.group(FRONTIER.name))
    unrelated = set(FETCHER.writes) - published if published and is_crawling else set()
    waits = backlogs(cluster, state_index, but_for=unrelated)
    async with _StandIns(cluster, state_index) as stand_ins, aclosing(waits):
        before, moved_at = None, 0.0
        async for backlog in waits:
            for part in backlog:
                await stand_ins.cover(part)
            # Restoring a large state, or one large batch, takes as long as it takes.
            troubles = {
                part: cause for part, cause in stand_ins.monitor.troubles.items() if cause != STARTING
            }
            is_busy_here = not troubles and backlog.keys() <= stand_ins.running.keys()
            if backlog != before or is_busy_here:
                before, moved_at = backlog, time.monotonic()
            patience = PATIENCE_IN_TROUBLE_SECONDS if troubles else PATIENCE_SECONDS
            if time.monotonic() - moved_at > patience:
                part = min(troubles or backlog.keys() - stand_ins.running.keys())
                cause = troubles.get(part, "its workers' /readyz says why").rstrip(".")
                raise KraulError(
                    f"The {part} has handled nothing for {patience} s: {cause}."
                    " The change is stored, and takes effect once that is mended."
                )


class _StandIns(AsyncExitStack):
    def __init__(self, cluster: Cluster, state_index: StateIndex) -> None:
        super().__init__()
        self.monitor = Monitor()
        self._cluster = cluster
        self._state_index = state_index
        self._stop = asyncio.Event()
        self.running: dict[str, asyncio.Task[None]] = {}
        self.push_async_callback(self._end)

    async def cover(self, part: str) -> None:
        """Asked again and again, since the part's last worker may leave at any time."""
        if task := self.running.get(part):
            if task.done():
                task.result()
        elif not await self._cluster.has_members(await group_of(part, self._cluster, self._state_index)):
            # Imported late: Faust takes most of a second, and beside workers no command needs it.
            from streams.runtime.kafka.parts import run_part

            self.running[part] = asyncio.create_task(run_part(part, self._cluster, self.monitor, self._stop))

    async def _end(self) -> None:
        self._stop.set()
        await asyncio.gather(*self.running.values())
