"""Lets a command's events take effect: it waits for the workers, and stands in where there is none."""

import asyncio
import time
from collections.abc import Set
from contextlib import AsyncExitStack, aclosing

from streams.errors import KraulError
from streams.runtime.kafka.cluster import Cluster
from streams.runtime.kafka.progress import backlogs, group_of
from streams.runtime.kafka.side_index import SideIndex
from streams.runtime.service.monitor import STARTING, Monitor
from streams.topology import FETCHER, FRONTIER, Topic

PATIENCE_SECONDS = 60
"""For parts that handle nothing at all. It outlasts a worker's death and the change of owner after it."""
PATIENCE_IN_TROUBLE_SECONDS = 15
"""For a part that runs here, and says why it cannot work."""


async def settle(cluster: Cluster, side: SideIndex, published: Set[Topic]) -> None:
    # Pausing a shop must not wait for the thousands of pages that a running crawl has yet to extract.
    is_crawling = await cluster.has_members(cluster.names.group(FRONTIER.name))
    unrelated = set(FETCHER.writes) - published if published and is_crawling else set()
    waits = backlogs(cluster, side, but_for=unrelated)
    async with _StandIns(cluster, side) as stand_ins, aclosing(waits):
        before, moved_at = None, 0.0
        async for backlog in waits:
            for part in backlog:
                await stand_ins.cover(part)
            troubles = stand_ins.monitor.troubles
            # Restoring a large state takes as long as it takes.
            if backlog != before or STARTING in troubles.values():
                before, moved_at = backlog, time.monotonic()
            part = next(iter(troubles or backlog))
            patience = PATIENCE_IN_TROUBLE_SECONDS if troubles else PATIENCE_SECONDS
            if time.monotonic() - moved_at > patience:
                cause = troubles.get(part, "its workers' /readyz says why").rstrip(".")
                raise KraulError(
                    f"The {part} has handled nothing for {patience} s: {cause}."
                    " The change is stored, and takes effect once that is mended."
                )


class _StandIns(AsyncExitStack):
    def __init__(self, cluster: Cluster, side: SideIndex) -> None:
        super().__init__()
        self.monitor = Monitor()
        self._cluster = cluster
        self._side = side
        self._stop = asyncio.Event()
        self._running: dict[str, asyncio.Task[None]] = {}
        self.push_async_callback(self._end)

    async def cover(self, part: str) -> None:
        """Asked again and again, since the part's last worker may leave at any time."""
        if task := self._running.get(part):
            if task.done():
                task.result()
        elif not await self._cluster.has_members(await group_of(part, self._cluster, self._side)):
            # Imported late: Faust takes most of a second, and beside workers no command needs it.
            from streams.runtime.kafka.parts import run_part

            self._running[part] = asyncio.create_task(run_part(part, self._cluster, self.monitor, self._stop))

    async def _end(self) -> None:
        self._stop.set()
        await asyncio.gather(*self._running.values())
