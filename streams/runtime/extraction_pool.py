"""Extracts pages in one process a core, so that a page can crash or hang only its own process."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from itertools import count
from queue import LifoQueue

from streams.agents.bodies import NO_BODY
from streams.agents.extractor.page_result import FailedPage, PageResult, extract_here
from streams.errors import KraulError
from streams.events import PageFetched
from streams.memory import keep_freed_memory
from streams.runtime.extraction_process import ExtractionProcess

CPU_SECONDS_A_PAGE = 20.0

_PAGES_WORTH_A_PROCESS = 10
_PAGES_AHEAD_A_PROCESS = 16


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class ExtractionPool(AbstractContextManager["ExtractionPool"]):
    """The first process starts with the first page, and each further one once there is work enough."""

    def __init__(self, processes: int | None = None, cpu_seconds: float = CPU_SECONDS_A_PAGE) -> None:
        keep_freed_memory()
        self._all = [ExtractionProcess(cpu_seconds) for _ in range(processes or usable_cores())]
        self._free: LifoQueue[ExtractionProcess] = LifoQueue()
        self._submitted = count()
        self._threads = ThreadPoolExecutor(len(self._all), "extraction")

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Whoever still waits for a page gets a KraulError."""
        for process in self._all:
            process.kill()
        self._threads.shutdown()
        for process in self._all:
            process.wait()

    def extract(
        self, pages: Iterable[PageFetched], *, links: bool = True
    ) -> Iterator[tuple[PageFetched, PageResult | FailedPage]]:
        """In the pages' order, and only a few pages ahead of the caller."""
        pending: deque[tuple[PageFetched, Future[PageResult | FailedPage]]] = deque()
        for page in pages:
            pending.append((page, self._submit(page, links)))
            if len(pending) > _PAGES_AHEAD_A_PROCESS * len(self._all):
                oldest, result = pending.popleft()
                yield oldest, result.result()
        yield from ((page, result.result()) for page, result in pending)

    def _submit(self, page: PageFetched, links: bool) -> Future[PageResult | FailedPage]:
        if page.record and page.body == NO_BODY:
            # For a record from a feed or an API, the way to a process would be most of the cost.
            done: Future[PageResult | FailedPage] = Future()
            done.set_result(next(extract_here([page], links=links))[1])
            return done
        number, rest = divmod(next(self._submitted), _PAGES_WORTH_A_PROCESS)
        if rest == 0 and number < len(self._all):
            self._free.put(self._all[number])
        try:
            return self._threads.submit(self._extract, page, links)
        except RuntimeError:
            raise KraulError("extraction.stopped") from None

    def _extract(self, page: PageFetched, links: bool) -> PageResult | FailedPage:
        process = self._free.get()
        try:
            return process.extract(page, links)
        finally:
            self._free.put(process)
