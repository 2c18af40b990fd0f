from collections.abc import Sequence

import click

from streams.cli.options import json_option, with_settings
from streams.cli.output import print_json, print_table, printable
from streams.runtime.installation import open_installation
from streams.runtime.views.status import ShopStatus, shop_statuses
from streams.settings import Settings


@click.command()
@json_option
@with_settings
def status(settings: Settings, as_json: bool) -> None:
    """Show each shop's health and each agent's lag."""
    with open_installation(settings) as installation:
        shops = shop_statuses(installation.store, installation.shops().values())
        lag = installation.lag()
    if as_json:
        print_json({"shops": shops, "lag": lag})
        return
    print_shops(shops)
    click.echo("\nLag in events: " + ", ".join(f"{agent} {count}" for agent, count in lag.items()))


def print_shops(shops: Sequence[ShopStatus]) -> None:
    print_table(
        ("Shop", "State", "Pages", "Products", "Priced", "Waiting", "Gone", "Failing"),
        [(s.shop, s.phase, s.pages, s.products, s.priced, s.waiting, s.gone, s.failing) for s in shops],
    )
    remarks = [
        printable(f"{shop.shop}: {remark}")
        for shop in shops
        for remark in (*([shop.cause.message] if shop.cause else []), *shop.notes)
    ]
    if remarks:
        click.echo("\n".join(["", *remarks]))
