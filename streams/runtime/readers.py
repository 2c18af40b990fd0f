"""Reads pages on every core, and so that a page can crash or hang only the process that reads it."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count
from queue import LifoQueue
from typing import Self

from streams.agents.reading import Reading, UnreadablePage
from streams.errors import KraulError
from streams.events import PageFetched
from streams.memory import keep_freed_memory
from streams.runtime.reader import STOPPED, Reader

CPU_SECONDS_A_PAGE = 20.0

_PAGES_WORTH_A_PROCESS = 10
_PAGES_AHEAD_A_READER = 16


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Readers:
    """The first process starts with the first page, and each further one once there is work enough."""

    def __init__(self, processes: int | None = None, cpu_seconds: float = CPU_SECONDS_A_PAGE) -> None:
        keep_freed_memory()
        self._all = [Reader(cpu_seconds) for _ in range(processes or usable_cores())]
        self._free: LifoQueue[Reader] = LifoQueue()
        self._turns = count()
        self._threads = ThreadPoolExecutor(len(self._all), "reader")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Whoever still waits for a page gets a KraulError."""
        for reader in self._all:
            reader.dismiss()
        self._threads.shutdown()
        for reader in self._all:
            reader.clear_away()

    def read(
        self, pages: Iterable[PageFetched], *, links: bool = True
    ) -> Iterator[tuple[PageFetched, Reading | UnreadablePage]]:
        """In the pages' order, and only a few pages ahead of the caller."""
        pending: deque[tuple[PageFetched, Future[Reading | UnreadablePage]]] = deque()
        for page in pages:
            pending.append((page, self._submit(page, links)))
            if len(pending) > _PAGES_AHEAD_A_READER * len(self._all):
                oldest, reading = pending.popleft()
                yield oldest, reading.result()
        yield from ((page, reading.result()) for page, reading in pending)

    def _submit(self, page: PageFetched, links: bool) -> Future[Reading | UnreadablePage]:
        newcomer, rest = divmod(next(self._turns), _PAGES_WORTH_A_PROCESS)
        if rest == 0 and newcomer < len(self._all):
            self._free.put(self._all[newcomer])
        try:
            return self._threads.submit(self._read, page, links)
        except RuntimeError:
            raise KraulError(STOPPED) from None

    def _read(self, page: PageFetched, links: bool) -> Reading | UnreadablePage:
        reader = self._free.get()
        try:
            return reader.read(page, links)
        finally:
            self._free.put(reader)
