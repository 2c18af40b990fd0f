"""`kraul start`. The crawl has a process of its own, so that it does not slow down the pages."""

import asyncio
import logging
import multiprocessing
import os
import signal
import sys
import threading
from multiprocessing.connection import wait

import click

from streams.cli.crawl import run_crawl
from streams.cli.options import service_options, with_settings
from streams.cli.serve import run_server, server_options
from streams.errors import KraulError
from streams.memory import share_memory_among_threads
from streams.runtime.backends import open_installation
from streams.runtime.tasks import in_thread
from streams.settings import Settings
from streams.shop_config import ShopOverrides

log = logging.getLogger(__name__)


@click.command()
@server_options
@service_options
@with_settings
def start(settings: Settings) -> None:
    """Serve the pages and run the crawl, until Ctrl-C.

    It does what `kraul serve` and `kraul crawl --follow` do side by side, and prints a link to the console.
    """
    run_both(settings)


def run_both(settings: Settings) -> None:
    with open_installation(settings, create=True) as installation:
        if not settings.kafka and installation.is_crawling():
            raise KraulError(f"A crawl is running in {settings.data} already. Stop it, or use `kraul serve`.")
    run_server(settings, beside=lambda: _keep_crawling(settings))


async def _keep_crawling(settings: Settings) -> None:
    """Raises an error if the crawl ends, since pages without a crawl would show ageing prices."""
    crawl = multiprocessing.get_context("spawn").Process(target=_crawl, args=(settings,), name="crawl")
    crawl.start()
    try:
        await in_thread(lambda: wait([crawl.sentinel]))
    finally:
        crawl.terminate()
        await asyncio.to_thread(crawl.join)
    if crawl.exitcode:
        raise KraulError(f"The crawl has ended with status {crawl.exitcode}. The same command resumes it.")


def _crawl(settings: Settings) -> None:
    # Ctrl-C reaches the server alone, which passes it on once.
    os.setpgrp()
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    share_memory_among_threads()
    try:
        run_crawl(settings, [], ShopOverrides(), follow=True)
    except KraulError as error:
        log.error("%s", error)
        sys.exit(1)


def _end_with_the_server() -> None:
    """For a server that is killed."""
    if server := multiprocessing.parent_process():
        server.join()
        os.kill(os.getpid(), signal.SIGTERM)
