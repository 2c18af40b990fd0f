"""A worker's HTTP server for `/metrics`, `/healthz` and `/readyz`."""

import errno
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client.aiohttp import make_aiohttp_handler

from streams.errors import KraulError
from streams.runtime.service.monitor import Monitor
from streams.settings import Settings

log = logging.getLogger(__name__)


@asynccontextmanager
async def serving(monitor: Monitor, settings: Settings) -> AsyncIterator[None]:
    """Serves from the agents' own event loop, so that `/healthz` does not answer if that is stuck."""

    async def alive(_: web.Request) -> web.Response:
        return web.json_response({"alive": True})

    async def ready(_: web.Request) -> web.Response:
        answer = {"ready": not monitor.troubles, "waiting": monitor.troubles}
        return web.json_response(answer, status=503 if monitor.troubles else 200)

    app = web.Application()
    app.router.add_get("/metrics", make_aiohttp_handler(monitor.registry))
    app.router.add_get("/healthz", alive)
    app.router.add_get("/readyz", ready)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
    await runner.setup()
    try:
        await _listen(runner, settings.metrics_host, settings.metrics_port)
        log.info(
            "Metrics and health are at http://%s:%s/metrics, /healthz and /readyz.", *runner.addresses[0][:2]
        )
        yield
    finally:
        await runner.cleanup()


async def _listen(runner: web.AppRunner, host: str, port: int) -> None:
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError as error:
        # A second worker on one machine takes a free port, unless the user has chosen one.
        if error.errno == errno.EADDRINUSE and port == Settings().metrics_port:
            return await _listen(runner, host, 0)
        raise KraulError(
            f"Cannot serve metrics on {host}:{port}: {error.strerror}. See --metrics-host and --metrics-port."
        ) from None
