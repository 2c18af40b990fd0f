import click

from streams.cli.options import json_option, with_settings
from streams.cli.output import print_json, print_table
from streams.errors import KraulError
from streams.runtime.backends import open_installation
from streams.settings import Settings
from streams.views.history import offers
from streams.views.locate import locate


@click.command()
@click.argument("url")
@json_option
@with_settings
def history(settings: Settings, url: str, as_json: bool) -> None:
    """Show a product's offers from the first one seen."""
    with open_installation(settings) as installation:
        _, known_url = locate(installation, url)
        seen = offers(installation.store, known_url)
    if not seen:
        raise KraulError(f"No offer has been seen at {known_url}. `kraul explain` tells why.")
    if as_json:
        for offer in seen:
            print_json(offer)
    else:
        rows = [(f"{o.observed_at:%Y-%m-%d %H:%M:%S}", o.price, o.currency, o.availability) for o in seen]
        print_table(("Since (UTC)", "Price", "Currency", "Availability"), rows)
