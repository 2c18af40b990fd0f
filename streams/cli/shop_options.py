"""The arguments with which `crawl` and `shops` name shops and set them up."""

import functools
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, BinaryIO

import click
from msgspec.structs import replace

from streams.cli.options import Command
from streams.cli.output import note
from streams.crawl.shop_config import ShopEntry, Wishes, configure
from streams.crawl.shop_list import MAX_LIST_BYTES, parse_delay, parse_interval, parse_tags, read_shop_list
from streams.errors import KraulError
from streams.events import RobotsMode, ShopChanged
from streams.settings import Settings

shop_list_option = click.option(
    "--shops",
    "shop_list",
    type=click.File("rb"),
    metavar="FILE",
    help="A list of shops: an address a line, or CSV with a header.",
)


def with_wishes(command: Command) -> Command:
    """Adds the shop options, and passes them as `wishes`. Goes above `with_settings`."""

    @click.option(
        "--delay", metavar="SECONDS", help="The pause between two requests to a shop.  [default: 1]"
    )
    @click.option(
        "--max-pages", type=click.IntRange(min=1), metavar="N", help="Known pages a shop.  [default: 100000]"
    )
    @click.option(
        "--max-interval",
        metavar="DAYS",
        help="The longest time between two visits to a page.  [default: 7]",
    )
    @click.option(
        "--robots",
        type=click.Choice([mode.value for mode in RobotsMode], case_sensitive=False),
        help="lenient is for shops whose owner asked to be listed.  [default: strict]",
    )
    @click.option("--name", help="The shop's name, in place of the one on its pages.")
    @click.option("--postcode", help="The shop's postcode, in place of the one on its pages.")
    @click.option("--tags", metavar="A,B", help="The shop's keywords, in place of those on its root page.")
    @functools.wraps(command)
    def run(
        delay: str | None, robots: str | None, tags: str | None, max_interval: str | None, **options: Any
    ) -> None:
        wishes = Wishes(
            name=options.pop("name"),
            postcode=options.pop("postcode"),
            tags=None if tags is None else parse_tags(tags),
            delay=None if delay is None else parse_delay(delay),
            max_pages=options.pop("max_pages"),
            max_interval=None if max_interval is None else parse_interval(max_interval),
            robots=None if robots is None else RobotsMode(robots),
        )
        command(wishes=wishes, **options)

    return run


class Named:
    """The shops of a command line, checked before anything is stored."""

    def __init__(self, addresses: Sequence[str], shop_list: BinaryIO | None, wishes: Wishes) -> None:
        self.wishes = wishes
        self.typed = [ShopEntry(address, wishes) for address in addresses]
        self.names = {entry.shop for entry in self.typed}
        # A list's own cells are more specific than the flags.
        self.listed = [replace(e, wishes=replace(wishes, **e.wishes.given())) for e in _read_list(shop_list)]

    def __bool__(self) -> bool:
        return bool(self.typed or self.listed)

    def configure(self, known: dict[str, ShopChanged], settings: Settings) -> list[ShopChanged]:
        configs: dict[str, ShopChanged] = {}
        for entry in (*self.listed, *self.typed):
            shop = entry.shop
            config = configs.get(shop) or known.get(shop)
            if config and config.removed and shop not in self.names:
                note(f"{shop} stays removed. To bring it back: kraul shops add {shop}")
            else:
                configs[shop] = configure(config, entry, settings, datetime.now(UTC))
        return list(configs.values())


def existing(known: dict[str, ShopChanged], addresses: Iterable[str]) -> list[ShopChanged]:
    names = dict.fromkeys(ShopEntry(address).shop for address in addresses)
    for name in names:
        if name not in known or known[name].removed:
            raise KraulError(f"{name} is not one of the shops. See `kraul shops list`.")
    return [known[name] for name in names]


def _read_list(file: BinaryIO | None) -> list[ShopEntry]:
    if file is None:
        return []
    try:
        shops = read_shop_list(file.read(MAX_LIST_BYTES + 1))
    except KraulError as error:
        raise KraulError(f"{file.name}: {error}") from None
    for message in shops.notes:
        note(f"{file.name}: {message}")
    return shops.entries
