from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from streams.cli.catalogue_options import (
    article_options,
    pricing_options,
    row_options,
    selection_of,
    with_options,
)
from streams.cli.options import with_format, with_settings
from streams.cli.output import money, note, print_csv, print_json, print_table
from streams.errors import KraulError
from streams.events import CatalogueSaved, Reading
from streams.files import replacing
from streams.formats.catalogues.columns import ROLES
from streams.formats.catalogues.export import german_csv, workbook
from streams.formats.catalogues.options import changed_reading
from streams.formats.catalogues.reading import CatalogueFile, read_catalogue
from streams.formats.shop_list import parse_feed
from streams.formats.tables.reading import MAX_FILE_BYTES
from streams.operations.monitoring import last_comparison
from streams.operations.monitoring.catalogue_updates import download
from streams.operations.monitoring.catalogues import save_catalogue
from streams.pricing.comparison import Comparison, MatchedOffer
from streams.pricing.standing import Position
from streams.runtime.backends import open_installation
from streams.settings import Settings
from streams.texts import LANGUAGES
from streams.views.monitoring.catalogues import catalogue, catalogue_or_new
from streams.views.monitoring.comparison import compare_unsaved, comparison, terms_of

_TABLE_HEADER = (
    *("SKU", "Article or shop", "Price", "", "Total", "Difference", "%", "Rank", "Suggestion", "Match"),
    *("Checked", "Note", "URL"),
)
_CSV_HEADER = (
    *("sku", "name", "gtin", "price", "currency", "cheapest_price", "cheapest_shop", "difference"),
    *("difference_percent", "rank", "ranked", "match_shop", "match_name", "match_variant", "match_price"),
    *("match_currency", "match_availability", "confidence", "reason", "not_ranked", "match_url"),
    *("checked_at", "total", "position", "suggestion", "match_shop_name", "match_shipping", "match_total"),
    "match_price_yesterday",
)
_OUTPUT = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("file", required=False)
@click.option("--catalogue", "saved", metavar="NAME", help="Compare a saved catalogue instead of a file.")
@click.option(
    "--save", metavar="NAME", help="Also keep the articles and settings, for watches and the console."
)
@click.option("--column", "columns", metavar="ROLE=TITLE", multiple=True, help='Name a column: "price=VK 3".')
@click.option("--currency", metavar="CODE", help="Of your prices, unless the file says.  [default: EUR]")
@click.option("--net/--gross", default=None, help="Your prices are without tax, or with.  [default: gross]")
@click.option("--tax-rate", metavar="PERCENT", help="Lets net and gross prices be compared.")
@pricing_options
@article_options
@row_options
@click.option("--xlsx", type=_OUTPUT, metavar="FILE", help="Write the comparison as a workbook.")
@click.option("--excel-csv", type=_OUTPUT, metavar="FILE", help="Write it as CSV that German Excel opens.")
@click.option("--language", type=click.Choice(LANGUAGES), default="en", help="Of those two files.")
@with_format
@with_settings
def compare(settings: Settings, file: str | None, saved: str | None, save: str | None, **typed: Any) -> None:
    """Find the offers of your own articles, see who sells them cheaper, and get a price suggested.

    FILE is a CSV file or a workbook with the columns sku, name, brand, gtin, mpn and price, or their German
    names. A name or a GTIN is enough. It can also be an export of JTL-Wawi, Shopware or WooCommerce, or a
    Google feed. If it is a URL, --save has it read again daily.
    """
    if (file is None) == (saved is None):
        raise click.UsageError("Give either a FILE or --catalogue NAME.")
    if saved and (
        save or typed["net"] is not None or any(map(typed.get, ("columns", "currency", "tax_rate")))
    ):
        raise click.UsageError("--save, --column, --currency, --net and --tax-rate go with a FILE.")
    with open_installation(settings) as installation:
        known = catalogue(installation, saved) if saved else catalogue_or_new(installation, save or "")
        wanted, selection = with_options(installation, known, typed), selection_of(installation, typed)
        if file is None:
            _recall_notes(known)
        else:
            reading = changed_reading(known.reading, typed, dict(map(_role_and_title, typed["columns"])))
            is_url = file.lower().startswith(("http://", "https://"))
            reading = replace(reading, url=parse_feed(file) if is_url else None)
            articles, notes = _read(settings, file, reading)
        if save is not None:
            save_catalogue(
                installation, save, articles, wanted.own_shops, notes, reading=reading, pricing=wanted.pricing
            )
            note(f"Saved as the catalogue {save}.")
        if saved or save:
            rows = comparison(installation, wanted, selection)
        else:
            rows = compare_unsaved(installation.store, articles, terms_of(installation, wanted), selection)
    last_comparison.remember(settings, [] if saved or save else articles)
    if wanted.pricing.with_shipping and any(row.price and row.total is None for row in rows):
        note("Articles whose shipping is unknown have no rank. Give yours with --own-shipping.")
    _write(rows, typed)


def _recall_notes(saved: CatalogueSaved) -> None:
    for text in saved.notes:
        note(f"{saved.key}: {text}.")
    if saved.failed_at:
        note(f"{saved.key} is from {saved.saved_at:%Y-%m-%d}, since its URL fails: {saved.failure['en']}")


def _read(settings: Settings, file: str, reading: Reading) -> CatalogueFile:
    name = "The URL" if reading.url else file
    try:
        if reading.url:
            read = read_catalogue(download(settings, reading.url), reading)
        else:
            with click.open_file(file, "rb") as opened:
                read = read_catalogue(opened.read(MAX_FILE_BYTES + 1), reading)
    except OSError as error:
        raise click.BadParameter(f"{file!r}: {error.strerror}", param_hint="FILE") from None
    except KraulError as error:
        raise KraulError(f"{name}: {error}.") from None
    for text in read.notes:
        note(f"{name}: {text}.")
    return read


def _write(rows: list[Comparison], typed: Mapping[str, Any]) -> None:
    """A file takes the place of the table, but not of JSON or CSV."""
    files = [
        (typed[name], write) for name, write in (("xlsx", workbook), ("excel_csv", german_csv)) if typed[name]
    ]
    for path, write in files:
        with replacing(path) as file:
            file.write(write(rows, typed["language"]))
        note(f"Wrote {path}.")
    if typed["file_format"] == "jsonl":
        for row in rows:
            print_json(row)
    elif typed["file_format"] == "csv":
        print_csv(
            [_CSV_HEADER, *([line.get(name) for name in _CSV_HEADER] for row in rows for line in _csv(row))]
        )
    else:
        if not files:
            print_table(_TABLE_HEADER, (line for row in rows for line in _table_rows(row)))
        note(_summary(rows))


def _role_and_title(typed: str) -> tuple[str, str]:
    role, sign, title = (part.strip() for part in typed.partition("="))
    if not sign or role.lower() not in ROLES:
        raise click.BadParameter(
            f"write ROLE=TITLE. The roles are {', '.join(ROLES)}.", param_hint="--column"
        )
    return role.lower(), title


def _table_rows(row: Comparison) -> Iterator[tuple[object, ...]]:
    """The article, and below it each offer."""
    amounts = (row.price, row.total, row.difference, row.suggestion)
    price, total, difference, suggestion = (money(amount, row.currency) for amount in amounts)
    percent, rank = row.difference_percent and round(row.difference_percent, 1), row.rank
    remarks = (
        row.position and row.position.replace("-", " "),
        "held at your minimum or margin" if suggestion and suggestion == row.floor else None,
    )
    yield (
        *(row.sku, row.name or row.gtin, price, price and row.currency, total, difference, percent),
        *(rank and f"{rank} of {row.ranked}", suggestion, "" if row.matches else "no match", ""),
        *(", ".join(filter(None, remarks)), ""),
    )
    for match in row.matches:
        yield (
            *("", f"  {match.shop_name}", money(match.price, match.currency), match.currency),
            *("?" if match.total is None else money(match.total, match.currency), "", "", "", ""),
            *(f"{match.confidence} ({match.reason})", _age(match.checked_at)),
            *(", ".join(filter(None, _remarks(row, match))), match.url),
        )


def _remarks(row: Comparison, match: MatchedOffer) -> Iterator[str | None]:
    yield "cheapest" if match is row.cheapest else match.not_ranked
    yield "cheaper, if it is the same" if match is row.cheaper_likely else None
    yield match.variant
    yield f"price for 1 of {match.pack_factor}" if match.pack_factor else None
    yield f"{money(match.page_price, match.currency)} on the page" if match.page_price else None
    if then := match.yesterday:
        yield "new" if then.is_new else None
        yield (
            f"yesterday {money(then.price, match.currency)}"
            if then.price not in {None, match.price}
            else None
        )
        yield (
            f"yesterday {then.availability}" if then.availability not in {None, match.availability} else None
        )


def _age(moment: datetime | None) -> str:
    if moment is None:
        return ""
    hours = max(int((datetime.now(UTC) - moment).total_seconds() // 3600), 0)
    return f"{hours // 24} days ago" if hours >= 48 else f"{hours} h ago" if hours else "this hour"


def _csv(row: Comparison) -> Iterator[dict[str, object]]:
    """A line for each offer, or one for an article that has none."""
    own: dict[str, object] = {name: getattr(row, name, None) for name in _CSV_HEADER}
    own |= {
        name: money(getattr(row, name), row.currency)
        for name in ("price", "difference", "total", "suggestion")
    }
    if row.cheapest:
        own |= {"cheapest_price": money(row.cheapest.price, row.currency), "cheapest_shop": row.cheapest.shop}
    for match in row.matches:
        amounts = {"price": match.price, "shipping": match.shipping_cost, "total": match.total}
        amounts["price_yesterday"] = match.yesterday.price if match.yesterday else None
        line = own | {f"match_{name}": getattr(match, name) for name in MatchedOffer.__struct_fields__}
        line |= {f"match_{name}": money(amount, match.currency) for name, amount in amounts.items()}
        line |= {name: getattr(match, name) for name in ("confidence", "reason", "not_ranked")}
        yield line | {"checked_at": match.checked_at and match.checked_at.isoformat()}
    if not row.matches:
        yield own


def _summary(rows: list[Comparison]) -> str:
    sure, unmatched = sum(row.sure > 0 for row in rows), sum(not row.matches for row in rows)
    unranked = sure - sum(row.rank is not None for row in rows)
    has_prices = not rows or any(row.price for row in rows)
    too_dear, with_room = (
        sum(row.position is position for row in rows)
        for position in (Position.TOO_DEAR, Position.ROOM_TO_RAISE)
    )
    return (
        f"Articles: {len(rows)}. With a sure match: {sure}. With only a likely one: "
        f"{len(rows) - sure - unmatched}. With none: {unmatched}. "
        f"Cheaper elsewhere: {too_dear if has_prices else 'unknown without your prices'}."
        + (f" With a sure match, but no prices to compare: {unranked}." if unranked and has_prices else "")
        + (f" Room to raise: {with_room}." if with_room else "")
    )
