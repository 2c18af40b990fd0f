"""`kraul serve`."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import closing
from functools import reduce
from typing import Any
from urllib.parse import quote

import click
from aiohttp import web

from streams.cli.options import Command, allow_private_option, contact_url_option, with_settings
from streams.cli.output import note
from streams.errors import KraulError
from streams.operations.categories import use_tree
from streams.runtime.backends import open_installation
from streams.runtime.service.logs import set_up_logging
from streams.runtime.service.signals import stop_signals
from streams.runtime.tasks import race
from streams.settings import Settings
from streams.web.app import make_app
from streams.web.owners import contact_of
from streams.web.site import Site

_SECONDS_TO_FINISH = 5
_LOOPBACK_OF_ANY = {"0.0.0.0": "127.0.0.1", "::": "::1"}

Task = Callable[[], Coroutine[Any, Any, object]]


def server_options(command: Command) -> Command:
    options = (
        allow_private_option,
        contact_url_option,
        click.option("--operator-contact", metavar="MAIL|URL", help="Where shop owners report wrong data."),
        click.option("--port", type=int, metavar="N", help="0 takes a free one.  [default: 8080]"),
        click.option("--host", metavar="ADDRESS", help="Where to listen.  [default: 127.0.0.1]"),
    )
    return reduce(lambda decorated, option: option(decorated), options, command)


@click.command()
@server_options
@with_settings
def serve(settings: Settings) -> None:
    """Serve the web search, its API, and the pages for shop owners and operators.

    The console needs a login. Unless KRAUL_OPERATOR_TOKEN is set, this prints a link that logs in.
    """
    run_server(settings)


def run_server(settings: Settings, beside: Task | None = None) -> None:
    """`beside` starts once the server listens, and either ends the other."""
    set_up_logging(settings)
    # The first shops can be added in the console. On Kafka the workers set things up, and may come later.
    with open_installation(settings, create=not settings.kafka) as installation:
        if settings.category_tree:
            use_tree(installation, settings.category_tree)
        site = Site(installation, settings)
        with closing(site.jobs):
            asyncio.run(_serve(site, beside))


async def _serve(site: Site, beside: Task | None) -> None:
    settings = site.settings
    # No access log: what people search for is private.
    runner = web.AppRunner(make_app(site), access_log=None, shutdown_timeout=_SECONDS_TO_FINISH)
    await runner.setup()
    try:
        with stop_signals() as stop:
            try:
                await web.TCPSite(runner, settings.host, settings.port).start()
            except (OSError, UnicodeError) as error:
                raise KraulError(
                    f"Cannot listen on {settings.host}:{settings.port}: {error}. See --port and --host."
                ) from None
            _greet(site, *runner.addresses[0][:2])
            await (race(stop.wait(), beside()) if beside else stop.wait())
    finally:
        await runner.cleanup()


def _url(host: str, port: int, sub_path: str = "") -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}{sub_path}/"


def _greet(site: Site, host: str, port: int) -> None:
    settings = site.settings
    # Browsers refuse the address that stands for all.
    console = f"{_url(_LOOPBACK_OF_ANY.get(host, host), port, settings.sub_path)}operator"
    # A configured token stays out of the output, which often ends up in a log.
    login = "" if settings.operator_token else f"?token={quote(site.token.secret.reveal(), safe='')}"
    search = _url(host, port, settings.sub_path)
    note(f"The search is at {search} until Ctrl-C. The console is at {console}{login}")
    if site.token.trouble:
        note(f"{site.token.trouble}. So the link ends with this process. KRAUL_OPERATOR_TOKEN would last.")
    elif settings.kafka and login:
        note("Tip: web servers that share no data folder need the same KRAUL_OPERATOR_TOKEN.")
    is_public = settings.operator_token or settings.host != Settings().host
    if is_public and not (settings.operator_name and contact_of(settings) and settings.imprint_url):
        note(
            "Tip: a public site needs KRAUL_OPERATOR_NAME, _OPERATOR_CONTACT, _IMPRINT_URL and _PRIVACY_URL."
        )
