"""`kraul watch`."""

from functools import reduce
from typing import Any

import click
import msgspec

from streams.agents.alerts.messages import amount, change_of, reason_of
from streams.cli.options import Command, json_option, with_installation, with_settings
from streams.cli.output import note, print_json, print_table, printable
from streams.events import AlertRaised, WatchKind, WatchSaved
from streams.operations.monitoring import watches as operations
from streams.operations.monitoring.addresses import target_names
from streams.operations.monitoring.targets import send_test, targets_of
from streams.operations.monitoring.watch_options import parse_options, parse_targets
from streams.runtime.backends import open_installation
from streams.runtime.installation import Installation
from streams.settings import Settings
from streams.texts import LANGUAGES
from streams.views.monitoring import watches as view
from streams.views.monitoring.watch_status import (
    conditions_in_words,
    deliveries,
    watch_status,
    watch_statuses,
)

_OFFERS_NAMED = 5

to_option = click.option(
    "--to", metavar="NAME", multiple=True, help="Send to this target alone, or to `all`."
)
_OPTIONS = (
    click.option("--below", metavar="AMOUNT", help="Tell when it can be bought for less than this."),
    click.option("--drop", metavar="PERCENT", help="Tell when the price has fallen by this much."),
    click.option(
        "--back-in-stock/--no-back-in-stock", default=None, help="Tell when it is no longer sold out."
    ),
    click.option(
        "--any-change/--no-any-change",
        default=None,
        help="Tell every change. This holds if nothing else is given.",
    ),
    click.option("--min-gap", metavar="AMOUNT", help="With a catalogue: a smaller undercut does not count."),
    click.option("--every", metavar="TIME", help="How often to visit the pages.  [default: 1h]"),
    click.option(
        "--quiet",
        metavar="TIME",
        help="Stock that comes and goes gives one message in this time.  [default: 24h]",
    ),
    click.option("--lang", "language", type=click.Choice(LANGUAGES), help="Of its messages.  [default: en]"),
    to_option,
)


def _with_options(command: Command) -> Command:
    return reduce(lambda decorated, option: option(decorated), reversed(_OPTIONS), command)


@click.group()
def watch() -> None:
    """Get a message when a price or stock changes."""


@watch.command()
@click.argument("urls", metavar="[URL]...", nargs=-1)
@click.option("--product", metavar="URL|GTIN|NAME", multiple=True, help="Watch a product in all shops.")
@click.option("--search", metavar="WORDS", multiple=True, help="Watch the products that a search finds.")
@click.option("--catalogue", metavar="NAME", multiple=True, help="Tell when a shop undercuts your catalogue.")
@_with_options
@with_settings
def add(
    settings: Settings,
    urls: tuple[str, ...],
    product: tuple[str, ...],
    search: tuple[str, ...],
    catalogue: tuple[str, ...],
    to: tuple[str, ...],
    **wanted: Any,
) -> None:
    """Watch pages, a product, a search or a catalogue. It makes no request; `kraul crawl` does.

    A page may be of a shop that is not crawled. An earlier watch on the same thing keeps what is not given.
    """
    given = zip(WatchKind, (urls, product, search, catalogue), strict=True)
    named = [(kind, subjects) for kind, subjects in given if subjects]
    if len(named) != 1:
        raise click.UsageError("Give URLs, or --product, or --search, or --catalogue.")
    options = parse_options(wanted, to or None)
    with open_installation(settings, create=not catalogue) as installation:
        known = view.watches(installation)
        for each in operations.add_watches(installation, settings, *named[0], options):
            _describe(installation, settings, each)
            if old := known.get(each.key):
                note(f"It was there already, for {conditions_in_words(old)}. See `kraul watch set --help`.")
    if not target_names(settings):
        note("Tip: the crawl sends alerts to the targets in KRAUL_NOTIFY, which is not set here.")


@watch.command(name="set")
@click.argument("name", metavar="ID|URL")
@_with_options
@with_settings
def edit(settings: Settings, name: str, to: tuple[str, ...], **wanted: Any) -> None:
    """Change a watch. It keeps what is not given, and `none` takes an amount away, as in --below none."""
    options = parse_options(wanted, to or None)
    with open_installation(settings) as installation:
        for each in operations.edit_watch(installation, settings, name, options):
            _describe(installation, settings, each)


@watch.command(name="list")
@json_option
@with_settings
def list_watches(settings: Settings, as_json: bool) -> None:
    """List the watches, each with the offers that it covers and its last alert."""
    with open_installation(settings) as installation:
        statuses = watch_statuses(installation, target_names(settings))
    if as_json:
        for status in statuses:
            print_json(status)
    elif statuses:
        rows = [
            (
                *(s.id, s.kind, s.subject, s.conditions, ", ".join(s.targets) or "all", s.offers, s.cheaper),
                _time_of(s.alerts[0]) if s.alerts else "",
            )
            for s in statuses
        ]
        print_table(("Id", "Kind", "On", "Reports", "To", "Offers", "Cheaper", "Last alert (UTC)"), rows)
        for status in (status for status in statuses if status.trouble):
            click.echo(printable(f"{status.id}: {status.trouble}"))
    else:
        note("There are no watches.")


@watch.command()
@click.argument("names", metavar="ID|URL...", nargs=-1, required=True)
@with_installation
def remove(installation: Installation, names: tuple[str, ...]) -> None:
    """Remove watches. Alerts of theirs that are not sent yet are dropped."""
    for each in operations.remove_watches(installation, names):
        note(f"Removed watch {each.key} on {each.subject}.")


@watch.command()
@json_option
@with_installation
def alerts(installation: Installation, as_json: bool) -> None:
    """List all alerts, oldest first, and whether they were delivered."""
    raised = view.alerts(installation)
    sent = deliveries(installation, raised)
    if as_json:
        for alert in raised:
            print_json(msgspec.to_builtins(alert) | {"delivery": sent[alert.key]})
    elif raised:
        rows = [
            (_time_of(a), a.watch, a.name, change_of(a), reason_of(a), sent[a.key].state, a.url)
            for a in raised
        ]
        print_table(("Seen (UTC)", "Watch", "Product", "Change", "Why", "Delivery", "URL"), rows)
    else:
        note("There are no alerts.")


@watch.command()
@click.option("--lang", "language", type=click.Choice(LANGUAGES), default="en", show_default=True)
@to_option
@with_settings
def test(settings: Settings, language: str, to: tuple[str, ...]) -> None:
    """Send a test message to each target."""
    for name in send_test(targets_of(settings, parse_targets(to)), language):
        click.echo(f"Sent to {name}.")


def _time_of(alert: AlertRaised) -> str:
    return f"{alert.observed_at:%Y-%m-%d %H:%M}"


def _describe(installation: Installation, settings: Settings, saved: WatchSaved) -> None:
    """Reports what is true already, since alerts come only with changes."""
    status = watch_status(installation, saved, target_names(settings))
    click.echo(printable(f"Watch {status.id} on {status.subject}: {status.conditions}."))
    if saved.kind is not WatchKind.PAGE:
        note(f"Offers that it covers now: {status.offers}.")
    if status.trouble:
        note(f"No alert can come at present: {status.trouble}.")
    if cheap := [f"{o.url} ({amount(o.price, o.currency)})" for o in status.cheaper_examples[:_OFFERS_NAMED]]:
        more = f" and {status.cheaper - len(cheap)} more" if status.cheaper > len(cheap) else ""
        note(f"Cheaper already, which sends no alert: {', '.join(cheap)}{more}.")
