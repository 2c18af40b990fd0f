import sys
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import click
from msgspec.structs import asdict

from streams.cli.following import follow_option, keep_doing
from streams.cli.options import with_settings
from streams.cli.output import note, print_json
from streams.events import Event
from streams.files import replacing
from streams.operations.log import backup, warc
from streams.operations.shops.edits import existing_shops
from streams.runtime.backends import open_installation
from streams.runtime.installation import Bookmark
from streams.settings import Settings
from streams.shop_config import ShopEntry
from streams.topology import PAGE_FETCHED, TOPICS
from streams.urls.scope import parse_address
from streams.views.events import unerased


@click.group()
def log() -> None:
    """Read a topic, or make and restore a backup."""


@log.command()
@click.argument("name", metavar="TOPIC", type=click.Choice(TOPICS, case_sensitive=False))
@click.option(
    "--lines", "-n", type=click.IntRange(min=0), default=10, metavar="N", help="How many.  [default: 10]"
)
@click.option("--all", "everything", is_flag=True, help="All that the topic holds.")
@click.option("--key", help="Only the events of this shop or URL, whichever is the topic's key.")
@follow_option
@with_settings
def tail(settings: Settings, name: str, lines: int, everything: bool, key: str | None, follow: bool) -> None:
    """Print the last events of a topic as JSON Lines, with the size of a body in its place."""
    topic = TOPICS[name]
    bookmark: Bookmark = {}
    if key and topic.keyed_by != "key":
        key = ShopEntry(key).shop if topic.keyed_by == "shop" else parse_address(key)

    def news() -> Iterator[Event]:
        return (event for event in unerased(installation, topic, bookmark) if key in {None, topic.key(event)})

    def show(events: Iterator[Event]) -> None:
        for event in events:
            fields = asdict(event).items()
            print_json({name: f"{len(v)} bytes" if isinstance(v, bytes) else v for name, v in fields})

    with open_installation(settings) as installation:
        show(news() if everything else iter(deque(news(), maxlen=lines)))
        if follow:
            keep_doing(lambda: show(news()))


@log.command()
@click.argument("path", metavar="FILE", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--shop", metavar="SHOP", help="Only this shop's pages, for WARC.")
@with_settings
def export(settings: Settings, path: Path, shop: str | None) -> None:
    """Back up everything to FILE, such as backup.jsonl.gz, or - for stdout.

    A name that ends in .warc or .warc.gz gets the pages instead.
    """
    if shop and not _is_warc(path):
        raise click.UsageError("--shop is for WARC. A backup holds all shops.")
    target = nullcontext(sys.stdout.buffer) if str(path) == "-" else replacing(path)
    with open_installation(settings) as installation, target as file:
        if _is_warc(path):
            name = existing_shops(installation, [shop])[0].shop if shop else None
            pages = warc.write_warc(installation, file, shop=name, compress=path.suffix.lower() == ".gz")
            contents = f"{pages} pages"
        else:
            contents = _contents(backup.write_backup(installation, file))
    note(f"Wrote {contents} to {path}.")


@log.command("import")
@click.argument("path", metavar="FILE", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@with_settings
def import_(settings: Settings, path: Path) -> None:
    """Restore a backup into an empty installation, or add the pages of a .warc or .warc.gz file.

    No shop gets a request. After an interruption, run it again.
    """
    if _is_warc(path):
        _import_warc(settings, path)
        return
    counts = backup.check_backup(path)
    with open_installation(settings, create=True) as installation:
        backup.restore(installation, path)
    note(f"Restored {_contents(counts)} from {path}.")


def _import_warc(settings: Settings, path: Path) -> None:
    roots = warc.roots_in(path)
    with open_installation(settings, create=True) as installation:
        for shop in warc.add_missing_shops(installation, roots, settings):
            note(f"Added {shop}, paused. To crawl it: kraul shops resume {shop}")
        counts = warc.import_pages(installation, path)
    taken = counts.pop(warc.TAKEN, 0)
    left = ", ".join(f"{count} {reason}" for reason, count in counts.most_common())
    note(f"Took {taken} pages from {path}." + (f" Left out: {left}." if left else ""))


def _is_warc(path: Path) -> bool:
    return path.name.lower().endswith((".warc", ".warc.gz"))


def _contents(counts: Counter[str]) -> str:
    return f"{counts.total()} events, {counts[PAGE_FETCHED.name]} of them fetched pages,"
