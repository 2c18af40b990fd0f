"""Gathers the events of many visits into one write."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from streams.events import Event, UrlVisited

Emit = Callable[[Sequence[Event]], Awaitable[None]]


@dataclass
class _Batch:
    events: list[Event] = field(default_factory=list)
    timers: list[asyncio.TimerHandle] = field(default_factory=list)
    is_due: asyncio.Event = field(default_factory=asyncio.Event)
    is_written: asyncio.Event = field(default_factory=asyncio.Event)


class Outbox:
    """A write costs far more than an event in it, and so does each agent's batch that follows from it."""

    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._batch = _Batch()

    async def send(self, events: Sequence[Event], *, within: float) -> None:
        """Returns once the events are durable. They wait for others for up to so many seconds."""
        batch, is_first = self._batch, not self._batch.events
        batch.events += events
        batch.timers.append(asyncio.get_running_loop().call_later(within, batch.is_due.set))
        if is_first:
            await batch.is_due.wait()
            await self.flush()
        await batch.is_written.wait()

    async def flush(self) -> None:
        batch, self._batch = self._batch, _Batch()
        batch.is_due.set()
        for timer in batch.timers:
            timer.cancel()
        if batch.events:
            # Visits come last: once the frontier has one, its body is not asked for again.
            await self._emit(sorted(batch.events, key=lambda event: isinstance(event, UrlVisited)))
        batch.is_written.set()
