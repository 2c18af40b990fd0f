import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click
import msgspec

from streams.cli.feed_output import CSV_HEADER, OWN_COLUMNS, print_entries
from streams.cli.following import follow_option, keep_doing
from streams.cli.options import with_format, with_settings
from streams.cli.output import print_csv
from streams.errors import KraulError
from streams.files import replacing
from streams.runtime.backends import open_installation
from streams.settings import Settings
from streams.shop_config import ShopEntry
from streams.values.typed import parse_percent
from streams.views.monitoring.catalogues import catalogue
from streams.views.monitoring.competitor_changes import catalogue_changes
from streams.views.offers.changes import ALL_KINDS, MAIN_KINDS, Cursor, FeedFilter, changes_after

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_GERMAN_DATE = re.compile(r"(\d\d?)\.(\d\d?)\.(\d{4}),?")


@click.command()
@click.option(
    "--since", metavar="WHEN", help="A date or time, in UTC unless it says otherwise, or an age: 12h, 7d."
)
@click.option("--shop", "addresses", metavar="SHOP", multiple=True, help="Only this shop. Can be repeated.")
@click.option(
    "--cursor",
    "cursor_file",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Go on from where the last run with this file ended.",
)
@click.option("--all", "all_kinds", is_flag=True, help="Also variants, list prices, names and moves.")
@click.option(
    "--kind",
    "kinds",
    type=click.Choice(ALL_KINDS, case_sensitive=False),
    metavar="KIND",
    multiple=True,
    help=f"Only this kind. Can be repeated. The kinds: {', '.join(ALL_KINDS)}.",
)
@click.option("--brand", "brands", metavar="NAME", multiple=True, help="Only this brand. Can be repeated.")
@click.option(
    "--min-drop", metavar="PERCENT", help="Only prices that fell by at least this much, such as 10."
)
@click.option("--catalogue", "name", metavar="NAME", help="Only what concerns its articles, with your SKU.")
@follow_option
@with_format
@with_settings
def changes(
    settings: Settings,
    since: str | None,
    addresses: tuple[str, ...],
    cursor_file: Path | None,
    all_kinds: bool,
    kinds: tuple[str, ...],
    brands: tuple[str, ...],
    min_drop: str | None,
    name: str | None,
    follow: bool,
    file_format: str,
) -> None:
    """Show changes of price and availability, and new and removed products, oldest first."""
    if name and (follow or cursor_file):
        raise click.UsageError("--catalogue goes with neither --follow nor --cursor.")
    shops = frozenset(ShopEntry(address).shop for address in addresses)
    wanted = FeedFilter(
        since=parse_since(since, datetime.now(UTC)) if since else None,
        kinds=kinds or (ALL_KINDS if all_kinds or name else MAIN_KINDS),
        shops=shops,
        brands=frozenset(brand.strip().casefold() for brand in brands),
        least_drop=None if min_drop is None else parse_percent(min_drop),
    )
    cursor = _load(cursor_file) if cursor_file and cursor_file.exists() else Cursor()

    def print_news() -> None:
        before = dict(cursor.places)
        print_entries(changes_after(installation, cursor, wanted), file_format)
        if cursor_file and cursor.places != before:
            with replacing(cursor_file) as file:
                file.write(msgspec.json.encode(cursor))

    with open_installation(settings) as installation:
        if shops and (unknown := shops - installation.shops().keys()):
            raise KraulError("shop.unknown", shop=min(unknown))
        if file_format == "csv":
            print_csv([(*CSV_HEADER, *(OWN_COLUMNS if name else ()))])
        if name:
            print_entries(catalogue_changes(installation, catalogue(installation, name), wanted), file_format)
            return
        print_news()
        if follow:
            keep_doing(print_news)


def parse_since(typed: str, now: datetime) -> datetime:
    text = _GERMAN_DATE.sub(lambda date: f"{date[3]}-{date[2]:0>2}-{date[1]:0>2}", typed.strip())
    if age := re.fullmatch(r"(\d{1,4}) ?(m|min|h|hours?|d|days?|w|weeks?)", text.lower()):
        return now - timedelta(**{_UNITS[age[2][0]]: int(age[1])})
    with suppress(ValueError):
        moment = datetime.fromisoformat(text.upper().removesuffix(" UTC"))
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    raise KraulError(f"--since {typed!r} is no time. Write 2026-12-24, 24.12.2026 18:00, 12h or 7d.")


def _load(path: Path) -> Cursor:
    try:
        return msgspec.json.decode(path.read_bytes() or b"{}", type=Cursor)
    except (OSError, msgspec.DecodeError) as error:
        raise KraulError(f"{path} is no cursor of `kraul changes`: {error}") from None
