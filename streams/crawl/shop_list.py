"""Reads a list of shops as people save it: an address a line, or a spreadsheet's CSV with a header."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from w3lib.encoding import html_to_unicode

from streams.crawl.scope import parse_address
from streams.crawl.shop_config import ShopEntry, ShopOverrides
from streams.crawl.urls import normalise
from streams.errors import KraulError
from streams.events import RobotsMode
from streams.settings import MAX_DELAY, MAX_INTERVAL, MIN_INTERVAL

MAX_LIST_BYTES = 32 * 1024 * 1024

_SEPARATORS = "\t;,|"
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_TITLES = {
    "url": "url shopurl website webseite homepage domain link web internet shop shops address adresse",
    "name": "name shopname firma company",
    "postcode": "postcode postalcode zip zipcode plz postleitzahl",
    "tags": "tags tag keywords stichworte stichwörter schlagworte schlagwörter",
    "delay": "delay pause crawldelay verzögerung",
    "max_pages": "maxpages",
    "max_interval": "maxinterval",
    "robots": "robots robotstxt",
    "feed": "feed feedurl produktfeed productfeed datenfeed",
    "api": "api",
}
_COLUMN_BY_TITLE = {title: column for column, titles in _TITLES.items() for title in titles.split()}
_YES = {"yes", "y", "ja", "on", "an", "true", "wahr", "1", "x"}
_NO = {"no", "n", "nein", "off", "aus", "false", "falsch", "0"}
_EMPTY = {"", "-", "–", "n/a", "#n/a", "#nv", "null", "nan"}
# What copying leaves behind: a terminal's colours, the padding of an export, and Markdown's fences.
_DEBRIS = re.compile(r"\x1b\[[\d;]*m|[\0\x1a\u200b\ufeff]|^```\w*", re.MULTILINE)


@dataclass
class ShopList:
    entries: list[ShopEntry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was passed over or mended."""


class _Row(NamedTuple):
    line: int
    cells: list[str]


def read_shop_list(data: bytes) -> ShopList:
    if len(data) > MAX_LIST_BYTES:
        raise KraulError(f"the list is larger than {MAX_LIST_BYTES >> 20} MB")
    if data.startswith(_WORKBOOK_SIGNATURES):
        raise KraulError("this is a workbook; save it as CSV")
    # Without the padding, a file's last "é" would pass for cut-off UTF-8. The domain hints at the language.
    _, text = html_to_unicode(None, data + bytes(4), url="https://shop.de/")
    text = _DEBRIS.sub("", text)
    # The right separator is the one under which most titles are known.
    headers = [(_find_header(text, separator), separator) for separator in _SEPARATORS]
    header, separator = max(headers, key=lambda found: (len(_known_titles(found[0])), len(found[0].cells)))
    is_table = _known_titles(header) and len(header.cells) > 1
    shops = _read_table(text, separator, header) if is_table else _read_lines(text)
    if not shops.entries:
        raise KraulError("no shop address found")
    return shops


def parse_tags(text: str) -> tuple[str, ...]:
    return tuple(tag for part in re.split(r"[,;|\n]", text) if (tag := part.strip()))


def parse_delay(text: str) -> float:
    seconds = _number(text, unit=r"s|se[ck]\w*\.?")
    if seconds is None or seconds > MAX_DELAY:
        raise KraulError(f"the delay {text!r} is not a number of seconds from 0 to {MAX_DELAY}")
    return seconds


def parse_interval(text: str) -> float:
    days = _number(text, unit="d|days?|tage?")
    if days is None or not MIN_INTERVAL <= days <= MAX_INTERVAL:
        raise KraulError(
            f"the interval {text!r} is not a number of days from {MIN_INTERVAL} to {MAX_INTERVAL}"
        )
    return days


def parse_feed(text: str) -> str:
    """Empty for `none`. The address may hold a key, so no message repeats it."""
    typed = text.strip()
    if typed.lower() in {"", "none", "off"}:
        return ""
    scheme, _, location = typed.partition("://") if re.match(r"\w+://", typed) else ("", "", typed)
    host, slash, _ = location.partition("/")
    if "@" in host:
        raise KraulError(
            "the feed's address holds a user name, but Kraul does not log in; use one with a key"
        )
    url = normalise(f"{scheme or 'https'}://{location}")
    # Without a scheme and a path, it is a file's name.
    if url is None or not (scheme or slash) or not _is_address(host):
        raise KraulError("the feed is not a web address; write it like https://shop.de/export/google.xml")
    return url


def _parse_api(text: str) -> bool:
    if text.lower() not in _YES | _NO:
        raise KraulError(f"api is {text!r}, but must be yes or no")
    return text.lower() in _YES


def _parse_max_pages(text: str) -> int:
    grouped = re.fullmatch(r"([1-9]\d{0,2}(?:[.,'’\s]\d{3})+)(?:[.,]00?)?", text)
    pages = _number(re.sub(r"\D", "", grouped[1]) if grouped else text, unit="pages|seiten")
    if not pages or not pages.is_integer():
        raise KraulError(f"max pages {text!r} is not a whole number above 0")
    return int(pages)


def _number(text: str, unit: str) -> float | None:
    """With a decimal point or comma, and perhaps a spreadsheet's exponent."""
    pattern = rf"((?:\d+(?:[.,]\d+)?|[.,]\d+)(?:e[+-]?\d\d?)?)\s*(?:{unit})?"
    number = re.fullmatch(pattern, unicodedata.normalize("NFKC", text).strip(), re.IGNORECASE)
    return float(number[1].replace(",", ".")) if number else None


def _parse_robots(text: str) -> RobotsMode:
    try:
        return RobotsMode(text.lower())
    except ValueError:
        raise KraulError(f"robots is {text!r}, but must be strict or lenient") from None


def _parse_postcode(text: str) -> str:
    # The marks that keep a spreadsheet from taking it for a number, and what it leaves if it did.
    return re.sub(r"^(=\"|'|D-)|(\"|[.,]0+)$", "", text)


_PARSERS: dict[str, Callable[[str], Any]] = {
    "name": lambda text: " ".join(text.split()),
    "postcode": _parse_postcode,
    "tags": parse_tags,
    "delay": parse_delay,
    "max_pages": _parse_max_pages,
    "max_interval": parse_interval,
    "robots": _parse_robots,
    "feed": parse_feed,
    "api": _parse_api,
}


def _is_address(text: str) -> bool:
    try:
        return bool(parse_address(text))
    except KraulError:
        return False


def _rows(text: str, separator: str, *, strict: bool = False) -> Iterator[_Row]:
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=strict
    )
    try:
        for written in reader:
            cells = [cell.strip() for cell in written]
            if any(cells) and not (cells[0].startswith("#") and not _known_titles(_Row(0, cells[1:]))):
                yield _Row(reader.line_num, cells)
    except csv.Error as error:
        raise KraulError(f"line {reader.line_num}: {error}") from None


def _title(cell: str) -> str:
    """Without case, punctuation, or a unit in brackets."""
    return re.sub(r"[(\[].*|[\W_]", "", cell.lower())


def _known_titles(row: _Row) -> list[str]:
    return [cell for cell in row.cells if _title(cell) in _COLUMN_BY_TITLE and not _is_address(cell)]


def _find_header(text: str, separator: str) -> _Row:
    """Of the rows above the first address, the last with the most known titles."""
    header = _Row(0, [])
    for row in _rows(text, separator):
        if any(map(_is_address, row.cells)) and len(_known_titles(row)) <= len(_known_titles(header)):
            break
        if len(_known_titles(row)) >= len(_known_titles(header)):
            header = row
    return header


def _read_table(text: str, separator: str, header: _Row) -> ShopList:
    # Strict, or a quote that is never closed would swallow the shops below it.
    rows = [
        r for r in _rows(text, separator, strict=True) if r.line > header.line and r.cells != header.cells
    ]
    columns = _columns(header, rows)
    shops = ShopList()
    if unused := [
        title for place, title in enumerate(header.cells) if title and place not in columns.values()
    ]:
        shops.notes.append(f"columns not used: {', '.join(unused)}")
    for line, cells in rows:
        try:
            if any(cells[len(header.cells) :]):
                raise KraulError(f"more cells than the header has; put a cell with {separator!r} in quotes")
            shops.entries.append(
                _entry({name: _cell(cells, place) for name, place in columns.items()}, shops)
            )
        except KraulError as error:
            raise KraulError(f"line {line}: {error}") from None
    return shops


def _cell(cells: list[str], place: int) -> str:
    return cells[place] if place < len(cells) and cells[place].lower() not in _EMPTY else ""


def _columns(header: _Row, rows: list[_Row]) -> dict[str, int]:
    titled = [_COLUMN_BY_TITLE.get(_title(cell)) for cell in header.cells]
    columns = {}
    for place, name in enumerate(titled):
        if name in columns:
            raise KraulError(f"line {header.line}: two columns give the {name}")
        if name in _PARSERS:
            columns[name] = place
    # "Shop" may be a name and "Adresse" a street, so the cells decide which column has the web addresses.
    free = [place for place in range(len(titled)) if place not in columns.values()]
    if not free:
        raise KraulError(f"line {header.line}: no column for the shop's address; call it url")
    url = max(
        free,
        key=lambda place: (sum(_is_address(_cell(r.cells, place)) for r in rows), titled[place] == "url"),
    )
    named_shop = (place for place in free if place != url and _title(header.cells[place]) == "shop")
    if "name" not in columns and (place_of_name := next(named_shop, None)) is not None:
        columns["name"] = place_of_name
    return columns | {"url": url}


def _entry(cells: dict[str, str], shops: ShopList) -> ShopEntry:
    if not cells["url"]:
        raise KraulError("the shop's address is missing")
    shop = ShopEntry(cells["url"]).shop
    values = {name: parse(cells[name]) for name, parse in _PARSERS.items() if cells.get(name)}
    if shop.endswith(".de") and re.fullmatch(r"\d{4}", values.get("postcode", "")):
        values["postcode"] = "0" + values["postcode"]
        shops.notes.append(
            f"{shop}: the postcode seems to have lost its zero, and is read as {values['postcode']}"
        )
    return ShopEntry(cells["url"], ShopOverrides(**values))


def _read_lines(text: str) -> ShopList:
    shops = ShopList()
    for line, written in enumerate(text.splitlines(), 1):
        content = re.sub(r"(^|\s)#.*|^\s*([-*•]|\d+[.)])\s", "", written)
        words = [word for part in re.split(r"[\s;,|]+", content) if (word := part.strip("\"'<>"))]
        others = [word for word in words if not _is_address(word)]
        if not others:
            shops.entries += map(ShopEntry, words)
        elif len(others) < len(words):
            raise KraulError(
                f"line {line}: {others[0]!r} is not a web address; to give columns, start with a header"
                " such as url;name;postcode"
            )
        elif shops.entries:
            raise KraulError(f"line {line}: {content.strip()!r} is not a web address")
        elif _title(content) not in _COLUMN_BY_TITLE:
            shops.notes.append(f"line {line} is taken for a title: {content.strip()}")
    return shops
