"""`kraul serve`."""

import asyncio

import click
from aiohttp import web

from streams.cli.options import contact_url_option, with_settings
from streams.cli.output import note
from streams.errors import KraulError
from streams.runtime.backends import open_installation
from streams.runtime.service.logs import set_up_logging
from streams.runtime.service.signals import stop_signals
from streams.settings import Settings
from streams.web.app import make_app
from streams.web.console.access import is_open_without_token
from streams.web.owners import contact_of
from streams.web.site import Site

_SECONDS_TO_FINISH = 5
_CONSOLE_OFF = "The operator's pages are off. KRAUL_OPERATOR_TOKEN turns them on."


@click.command()
@click.option("--host", metavar="ADDRESS", help="Where to listen.  [default: 127.0.0.1]")
@click.option("--port", type=int, metavar="N", help="0 takes a free one.  [default: 8080]")
@click.option("--operator-contact", metavar="MAIL|URL", help="Where shop owners report wrong data.")
@contact_url_option
@with_settings
def serve(settings: Settings) -> None:
    """Serve the web search, its API, and the pages for shop owners and operators.

    On any address but loopback, the operator's pages need KRAUL_OPERATOR_TOKEN.
    """
    run_server(settings)


def run_server(settings: Settings) -> None:
    set_up_logging(settings)
    # The first shops can be added in the console. On Kafka the workers set things up, and may come later.
    with open_installation(settings, create=_has_console(settings) and not settings.kafka) as installation:
        asyncio.run(_serve(make_app(Site(installation, settings)), settings))


async def _serve(app: web.Application, settings: Settings) -> None:
    # No access log: what people search for is private.
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=_SECONDS_TO_FINISH)
    await runner.setup()
    try:
        with stop_signals() as stop:
            try:
                await web.TCPSite(runner, settings.host, settings.port).start()
            except (OSError, UnicodeError) as error:
                raise KraulError(
                    f"Cannot listen on {settings.host}:{settings.port}: {error}. See --port and --host."
                ) from None
            host, port = runner.addresses[0][:2]
            _greet(f"http://{f'[{host}]' if ':' in host else host}:{port}/", settings)
            await stop.wait()
    finally:
        await runner.cleanup()


def _has_console(settings: Settings) -> bool:
    return bool(settings.operator_token) or is_open_without_token(settings)


def _greet(url: str, settings: Settings) -> None:
    console = f"The console is at {url}operator" if _has_console(settings) else _CONSOLE_OFF
    note(f"The search is at {url} until Ctrl-C. {console}")
    is_public = not is_open_without_token(settings)
    if is_public and not (settings.operator_name and contact_of(settings) and settings.imprint_url):
        note(
            "Tip: a public site needs KRAUL_OPERATOR_NAME, _OPERATOR_CONTACT, _IMPRINT_URL and _PRIVACY_URL."
        )
