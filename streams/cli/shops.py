from collections.abc import Sequence
from datetime import UTC, datetime
from typing import BinaryIO

import click

from streams.agents.frontier.rows import SHOPS, Trouble
from streams.cli.options import json_option, with_settings
from streams.cli.output import note, print_json, print_table
from streams.cli.shop_options import Named, existing, shop_list_option, with_wishes
from streams.crawl.scope import parse_address, shop_of
from streams.crawl.shop_config import Wishes, changed
from streams.errors import KraulError
from streams.events import ShopChanged
from streams.runtime.backends import open_installation
from streams.runtime.installation import Installation
from streams.settings import Settings
from streams.state import State

_LISTED_FIELDS = (
    *("shop", "address", "name", "postcode", "tags", "delay"),
    *("max_pages", "max_interval", "robots", "paused", "hidden"),
)

shops_argument = click.argument("addresses", metavar="SHOP...", nargs=-1, required=True)


@click.group()
def shops() -> None:
    """Add, change, list, pause, resume or remove shops. A running crawl follows at once."""


@shops.command()
@click.argument("addresses", metavar="[SHOP]...", nargs=-1)
@shop_list_option
@with_wishes
@with_settings
def add(settings: Settings, addresses: tuple[str, ...], shop_list: BinaryIO | None, wishes: Wishes) -> None:
    """Add shops, or update them, without crawling."""
    named = Named(addresses, shop_list, wishes)
    if not named:
        raise click.UsageError("Name a shop, or give --shops FILE.")
    with open_installation(settings, create=True) as installation:
        _store(installation, named.configure(installation.shops(), settings), "Added")


@shops.command("set")
@shops_argument
@with_wishes
@click.option("--address", metavar="URL", help="Another scheme or path on the shop's host.")
@click.option("--accept-move", is_flag=True, help="Follow the root's redirect that `status` reports.")
@with_settings
def set_(
    settings: Settings, addresses: tuple[str, ...], wishes: Wishes, address: str | None, accept_move: bool
) -> None:
    """Change the settings of shops. An empty --name, --postcode or --tags takes the override back."""
    values = {name: None if value == "" else value for name, value in wishes.given().items()}
    if not (values or address or accept_move):
        raise click.UsageError("Give an option to change.")
    with open_installation(settings) as installation:
        configs = [
            changed(
                config,
                datetime.now(UTC),
                **values,
                address=_address_for(config, address) if address else config.address,
                accepted_move=_pending_move(installation, config) if accept_move else config.accepted_move,
            )
            for config in existing(installation.shops(), addresses)
        ]
        _store(installation, configs, "Changed")


@shops.command("list")
@json_option
@with_settings
def list_(settings: Settings, as_json: bool) -> None:
    """List the shops and their settings."""
    with open_installation(settings) as installation:
        configs = [config for _, config in sorted(installation.shops().items()) if not config.removed]
    if as_json:
        for config in configs:
            print_json({name: getattr(config, name) for name in _LISTED_FIELDS})
        return
    print_table(
        [name.replace("_", " ").capitalize() for name in _LISTED_FIELDS],
        [[_cell(getattr(config, name)) for name in _LISTED_FIELDS] for config in configs],
    )


def _cell(value: object) -> object:
    if isinstance(value, tuple):
        return ", ".join(value)
    return "yes" * value if isinstance(value, bool) else value


@shops.command()
@shops_argument
@with_settings
def pause(settings: Settings, addresses: tuple[str, ...]) -> None:
    """Stop visiting shops. Their pages stay in the index."""
    _change(settings, addresses, "Paused", paused=True)


@shops.command()
@shops_argument
@with_settings
def resume(settings: Settings, addresses: tuple[str, ...]) -> None:
    """Visit paused shops again."""
    _change(settings, addresses, "Resumed", paused=False)


@shops.command()
@shops_argument
@with_settings
def remove(settings: Settings, addresses: tuple[str, ...]) -> None:
    """Stop visiting shops, and take their pages out of the index and their bodies out of the log."""
    _change(settings, addresses, "Removed", removed=True)


@shops.command()
@shops_argument
@with_settings
def confirm(settings: Settings, addresses: tuple[str, ...]) -> None:
    """Accept that shops have shrunk: carry out the held removals, and end the alarm."""
    _change(settings, addresses, "Confirmed the losses of", losses_confirmed_at=datetime.now(UTC))


def _change(settings: Settings, addresses: Sequence[str], done: str, **values: object) -> None:
    with open_installation(settings) as installation:
        configs = existing(installation.shops(), addresses)
        _store(installation, [changed(config, datetime.now(UTC), **values) for config in configs], done)


def _store(installation: Installation, configs: Sequence[ShopChanged], done: str) -> None:
    installation.publish(configs)
    installation.settle()
    note(f"{done} {configs[0].shop}." if len(configs) == 1 else f"{done} {len(configs)} shops.")


def _address_for(config: ShopChanged, typed: str) -> str:
    address = parse_address(typed)
    if shop_of(address) != config.shop:
        raise KraulError(f"{address} is not on {config.shop}. Another host is another shop: add it.")
    return address


def _pending_move(installation: Installation, config: ShopChanged) -> str:
    shop = State(installation.store).get(SHOPS, config.shop)
    if shop is None or shop.problem is None or shop.problem.trouble is not Trouble.MOVED:
        raise KraulError(f"{config.shop} has no move that awaits a decision.")
    return shop.problem.detail
