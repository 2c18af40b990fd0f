from datetime import UTC, datetime

import click

from streams.agents.frontier.rows import PAGES
from streams.cli.options import with_settings
from streams.cli.output import note
from streams.crawl.hiding import is_hidden, pattern_of
from streams.crawl.scope import parse_address
from streams.crawl.shop_config import changed
from streams.errors import KraulError
from streams.events import ShopChanged
from streams.runtime.backends import open_installation
from streams.settings import Settings
from streams.views.locate import locate


@click.command()
@click.argument("urls", metavar="URL...", nargs=-1, required=True)
@click.option("--undo", is_flag=True, help="Let the pages back in, with the next crawl.")
@with_settings
def hide(settings: Settings, urls: tuple[str, ...], undo: bool) -> None:
    """Keep pages out of the index, and stop visiting them. A * in the path or query stands for anything.

    `kraul shops list` shows what is hidden.
    """
    with open_installation(settings) as installation:
        known, messages = installation.shops(), []
        configs: dict[str, ShopChanged] = {}
        for typed in urls:
            ledger, url = locate(installation, typed)
            # Cleaned like a link, /*?sort=* would become /*.
            url = parse_address(typed) if "*" in typed else url
            config, pattern = configs.get(ledger.name, known[ledger.name]), pattern_of(url)
            if undo and pattern not in config.hidden:
                raise KraulError(f"{pattern} is not among what {config.shop} hides. See `kraul shops list`.")
            others = tuple(other for other in config.hidden if other != pattern)
            configs[config.shop] = changed(
                config, datetime.now(UTC), hidden=others if undo else (*others, pattern)
            )
            pages = sum(
                is_hidden(page, [pattern]) for page, _ in installation.store.scan(PAGES.name, config.shop)
            )
            messages.append(
                f"{'No longer hiding' if undo else 'Hiding'} {url}. Known pages that match: {pages}."
            )
        installation.publish(list(configs.values()))
        installation.settle()
    for message in messages:
        note(message)
