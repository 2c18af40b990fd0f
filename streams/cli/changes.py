import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click
import msgspec

from streams.cli.following import follow_option, keep_doing
from streams.cli.options import json_option, with_settings
from streams.cli.output import print_json, printable, replacing
from streams.crawl.shop_config import ShopEntry
from streams.errors import KraulError
from streams.events import Offer
from streams.runtime.backends import open_installation
from streams.settings import Settings
from streams.views.changes import Cursor, FeedEntry, changes_after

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
@follow_option
@json_option
@with_settings
def changes(
    settings: Settings,
    since: str | None,
    addresses: tuple[str, ...],
    cursor_file: Path | None,
    follow: bool,
    as_json: bool,
) -> None:
    """Show changes of price and availability, and new and removed products, oldest first."""
    start = parse_since(since, datetime.now(UTC)) if since else None
    shops = {ShopEntry(address).shop for address in addresses}
    cursor = _load(cursor_file) if cursor_file and cursor_file.exists() else Cursor()

    def print_news() -> None:
        before = dict(cursor.places)
        for entry in changes_after(installation, cursor):
            if (start is None or entry.observed_at >= start) and (not shops or entry.shop in shops):
                print_json(entry) if as_json else click.echo(printable(_line(entry)))
        if cursor_file and cursor.places != before:
            with replacing(cursor_file) as file:
                file.write(msgspec.json.encode(cursor))

    with open_installation(settings) as installation:
        if unknown := shops - installation.shops().keys():
            raise KraulError(f"{min(unknown)} is not one of the shops. See `kraul shops list`.")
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


def _line(entry: FeedEntry) -> str:
    offers = " → ".join(_in_words(offer) for offer in (entry.old, entry.new) if offer)
    reason = f" ({entry.reason})" if entry.reason else ""
    return (
        f"{entry.observed_at:%Y-%m-%d %H:%M}  {entry.change:7}  {entry.name}: {offers}{reason}  {entry.url}"
    )


def _in_words(offer: Offer) -> str:
    price = "no price" if offer.price is None else f"{offer.price} {offer.currency or ''}".strip()
    return f"{price}, {offer.availability}" if offer.availability else price
