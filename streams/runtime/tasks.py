"""Helpers for asyncio that let a runtime stop on time."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import Future
from typing import Any, TypeVar

Result = TypeVar("Result")


async def in_thread(work: Callable[[], Result]) -> Result:
    """Like `asyncio.to_thread`, but a call that hangs on a server does not keep the process from exiting."""
    outcome: Future[Result] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:  # noqa: BLE001
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)


async def race(*coroutines: Coroutine[Any, Any, object]) -> object:
    """Returns the result of the first to end, or raises its error. It cancels and awaits the others."""
    return await _run(coroutines, asyncio.FIRST_COMPLETED)


async def together(coroutines: Iterable[Coroutine[Any, Any, object]]) -> None:
    """Runs them all, like a `TaskGroup`, but raises the first error itself and no `ExceptionGroup`."""
    await _run(coroutines, asyncio.FIRST_EXCEPTION)


async def _run(coroutines: Iterable[Coroutine[Any, Any, object]], until: str) -> object:
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    if not tasks:
        return None
    try:
        done, _ = await asyncio.wait(tasks, return_when=until)
    finally:
        for task in tasks:
            task.cancel()
        # The caller goes on to close what the tasks use.
        await uninterrupted(asyncio.gather(*tasks, return_exceptions=True))
    if any(task.cancelled() for task in done):
        raise ConnectionAbortedError("A client has cancelled a request of its own accord.")
    results = [task.result() for task in tasks if task in done]
    return results[0]


async def uninterrupted(work: asyncio.Future[Any]) -> None:
    """Waits until the work is done. A cancellation meanwhile is raised only then."""
    try:
        await asyncio.shield(work)
    except asyncio.CancelledError:
        await asyncio.wait([work])
        raise
