"""`kraul report`."""

import textwrap

import click

from streams.cli.options import json_option, with_settings
from streams.cli.output import print_json, printable
from streams.operations.shops import existing_shops
from streams.runtime.backends import open_installation
from streams.settings import Settings
from streams.views.findings import flaws
from streams.views.status import shop_statuses
from streams.web.advice import advise
from streams.web.language import LANGUAGES, Language


@click.command()
@click.argument("shop")
@click.option("--lang", type=click.Choice(LANGUAGES, case_sensitive=False), default="en", show_default=True)
@json_option
@with_settings
def report(settings: Settings, shop: str, lang: str, as_json: bool) -> None:
    """Show what a shop's owner could mend, with example URLs. The web search has the same as a page."""
    say = Language(lang)
    with open_installation(settings) as installation:
        (status,) = shop_statuses(installation.store, existing_shops(installation, [shop]))
        advice = advise(flaws(installation.store, status.shop), say)
    if as_json:
        for entry in advice:
            print_json(entry)
        return
    click.secho(printable(say("owners.report_title", name=status.shop)), bold=True)
    figures = ("pages", "products", "priced")
    click.echo(", ".join(f"{say(f'owners.{name}')}: {getattr(status, name)}" for name in figures))
    if status.cause:
        click.echo(printable(f"{say('owners.hindrance')}: {status.cause.message}"))
    for entry in advice:
        click.secho(f"\n{entry.title} ({say('owners.cases', entry.count)})", bold=True)
        click.echo(textwrap.fill(entry.advice, 100))
        for url in entry.examples:
            click.echo(printable(f"  {url}"))
    if not advice:
        click.echo(f"\n{say('owners.no_flaws' if status.pages else 'owners.nothing_read')}")
