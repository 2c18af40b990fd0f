"""Printing for terminals, pipes and spreadsheets. Text from shops stays text in all three."""

import csv
import io
import sys
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from functools import cache
from numbers import Number
from typing import TypeVar

import click
import msgspec

from streams.values.cells import UNPRINTABLE, spreadsheet_cell
from streams.values.cells import printable as printable

Item = TypeVar("Item")

# msgspec takes no subclass of `str`, such as `Text`.
_encode = msgspec.json.Encoder(enc_hook=str).encode


def print_csv(rows: Iterable[Iterable[object]]) -> None:
    output = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8", newline="")
    try:
        csv.writer(output).writerows(map(spreadsheet_cell, row) for row in rows)
    finally:
        output.detach().flush()


def money(amount: Decimal | None, currency: str | None) -> Decimal | None:
    """With its currency's decimals: 3.40, not 3.4. A further digit that is not 0 stays."""
    if amount is None:
        return None
    padded = Decimal(f"{amount:.{_decimals_of(currency)}f}")
    return padded if padded == amount else amount.normalize()


@cache
def _decimals_of(currency: str | None) -> int:
    # Imported late: most commands show no money.
    from babel.numbers import get_currency_precision

    return get_currency_precision(currency or "")


def json_line(value: object) -> str:
    # JSON itself escapes only the first 32 of them.
    return UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", _encode(value).decode())


def print_json(value: object) -> None:
    click.echo(json_line(value).encode())


def note(message: str) -> None:
    click.echo(printable(message), err=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Numbers stand to the right. No cell is cut, so that the output can be searched and copied."""
    table = [header, *rows]
    widths = [max(len(printable(row[column])) for row in table) for column in range(len(header))]
    numeric = [any(isinstance(row[column], Number) for row in table) for column in range(len(header))]
    for row in table:
        cells = (
            printable(cell).rjust(width) if right else printable(cell).ljust(width)
            for cell, width, right in zip(row, widths, numeric, strict=True)
        )
        click.secho("  ".join(cells).rstrip(), bold=row is header or None)


def print_items(
    items: Iterable[Item], row: Callable[[Item], dict[str, object]], *, as_json: bool, if_none: str
) -> None:
    """Prints each item as JSON, or as a row of a table. `row` gives its cells by their columns' titles."""
    if as_json:
        for item in items:
            print_json(item)
    elif rows := list(map(row, items)):
        print_table(list(rows[0]), [list(cells.values()) for cells in rows])
    else:
        note(if_none)


def titled(fields: dict[str, object]) -> dict[str, object]:
    """A row for `print_items` whose titles are the names of the JSON fields."""
    return {name.replace("_", " ").capitalize().replace("Url", "URL"): cell for name, cell in fields.items()}
