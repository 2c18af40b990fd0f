"""Reads the rows of a workbook, or of delimited text as a spreadsheet saves it."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from bs4 import UnicodeDammit
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from streams.errors import KraulError

MAX_FILE_BYTES = 32 * 2**20

_MAX_UNPACKED_BYTES = 8 * MAX_FILE_BYTES
_ROWS_ABOVE_THE_HEADER = 30
_SEPARATORS = "\t;,|"
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


class Row(NamedTuple):
    line: int
    cells: list[object]
    """Text without outer spaces, or a workbook's number or date."""


class Table(NamedTuple):
    header: Row
    rows: Iterator[Row]
    """Those below the header that are not empty."""


def read_table(data: bytes, known_titles: Callable[[Row], int]) -> Table | None:
    """Takes the sheet or separator, and the row for the header, that give the most known titles."""
    if len(data) > MAX_FILE_BYTES:
        raise KraulError(f"the file is larger than {MAX_FILE_BYTES >> 20} MB")
    readings = _sheets(data) if data.startswith((_ZIP, _OLD_EXCEL)) else _separated(data)
    headers = [(row, rows) for rows in readings for row in islice(rows(strict=False), _ROWS_ABOVE_THE_HEADER)]
    header, rows = max(headers, key=lambda each: (known_titles(each[0]), -each[0].line), default=(None, None))
    if not (header and rows and known_titles(header)):
        return None
    return Table(
        header, (row for row in rows(strict=True) if row.line > header.line and row.cells != header.cells)
    )


_Reading = Callable[..., Iterator[Row]]


def _separated(data: bytes) -> list[_Reading]:
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    text = re.sub("[\0\x1a\u200b\ufeff]", "", text)

    def rows(separator: str, *, strict: bool) -> Iterator[Row]:
        # Strict, or a quote that is never closed would swallow the rows below it.
        lines = io.StringIO(text, newline=None)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
        line = 1
        try:
            for cells in reader:
                yield from _unless_empty(line, cells)
                line = reader.line_num + 1
        except csv.Error as error:
            if strict:
                raise KraulError(f"line {line}: the quotes do not pair up ({error})") from None

    return [partial(rows, separator) for separator in _SEPARATORS]


def _sheets(data: bytes) -> list[_Reading]:
    try:
        if data.startswith(_ZIP):
            parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
            if sum(part.file_size for part in parts) > _MAX_UNPACKED_BYTES:
                raise KraulError(f"the workbook unpacks to more than {_MAX_UNPACKED_BYTES >> 20} MB")
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [workbook.get_sheet_by_name(name) for name in workbook.sheet_names]
    except (zipfile.BadZipFile, CalamineError) as error:
        raise KraulError(
            f"the workbook cannot be read ({error}); save it again, without a password"
        ) from None

    def rows(sheet: CalamineSheet, *, strict: bool) -> Iterator[Row]:
        for line, cells in enumerate(sheet.iter_rows() if sheet.height else (), 1):
            yield from _unless_empty(line, cells)

    return [partial(rows, sheet) for sheet in sheets]


def _unless_empty(line: int, cells: Sequence[object]) -> Iterator[Row]:
    trimmed = [" ".join(cell.split()) if isinstance(cell, str) else cell for cell in cells]
    if any(cell != "" for cell in trimmed):
        yield Row(line, trimmed)
