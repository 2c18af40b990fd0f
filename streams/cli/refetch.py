from datetime import UTC, datetime

import click

from streams.agents.frontier.admission import refusal
from streams.cli.options import with_settings
from streams.cli.output import note
from streams.crawl.hiding import is_hidden
from streams.crawl.links import Skip, page_url
from streams.errors import KraulError
from streams.events import Origin, UrlsDiscovered
from streams.runtime.backends import open_installation
from streams.runtime.installation import Installation
from streams.settings import Settings
from streams.views import wording
from streams.views.locate import locate


@click.command()
@click.argument("urls", metavar="URL...", nargs=-1, required=True)
@with_settings
def refetch(settings: Settings, urls: tuple[str, ...]) -> None:
    """Put URLs first in their shop's queue. A running crawl, or else the next, fetches them in full."""
    with open_installation(settings) as installation:
        paused = {name for name, config in installation.shops().items() if config.paused}
        requests = [_request(installation, url) for url in urls]
        installation.publish(requests)
        installation.settle()
    for request in requests:
        if request.shop in paused:
            note(f"{request.source} is next, but its shop is paused: kraul shops resume {request.shop}")
        else:
            note(f"{request.source} is next. If no crawl is running: kraul crawl {request.shop}")


def _request(installation: Installation, typed: str) -> UrlsDiscovered:
    ledger, url = locate(installation, typed)
    config = ledger.shop.config
    if ledger.page(url):
        skip = Skip.HIDDEN if is_hidden(url, config.hidden) else None
    else:
        clean = page_url(url, ledger.shop.system, listed=True)
        skip = clean if isinstance(clean, Skip) else refusal(ledger, url, listed=True)
    if skip:
        raise KraulError(f"Kraul does not fetch {url}: {wording.SKIPS[skip]}.")
    return UrlsDiscovered(
        shop=config.shop, epoch=config.epoch, source=url, fetched_at=datetime.now(UTC), origin=Origin.OPERATOR
    )
