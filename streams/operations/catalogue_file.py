"""Reads the user's catalogue from a CSV file or a workbook, with German or English column titles."""

import re
from collections import defaultdict
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

from streams.errors import KraulError
from streams.events import Article
from streams.extract.gtin import gtin_from
from streams.extract.money import NUMBER, currency_code, decimal_mark, machine_number, shown_number
from streams.operations.spreadsheets import Row, read_table
from streams.search.words import fold

MAX_ARTICLES = 100_000

# Where a file has several columns of a kind, the one named first here is used.
_TITLES = {
    "sku": """sku artikelnummer artikelnr artnr artnummer articlenumber articleno itemnumber itemno
        productcode produktnummer produktnr productnumber bestellnummer bestellnr variantsku
        artikelid produktid productid itemid nummer id""",
    "name": """name artikelname produktname productname itemname articlename artikelbezeichnung
        produktbezeichnung bezeichnung title titel producttitle produkttitel artikel produkt product article
        item kurzbeschreibung artikelbeschreibung beschreibung description""",
    "brand": "brand marke brandname markenname hersteller herstellername manufacturer make vendor",
    "gtin": """gtin ean gtin13 ean13 gtinean eangtin eancode eannummer eannr eanupc upcean gtin14 barcode
        variantbarcode strichcode upc isbn""",
    "mpn": """mpn han herstellernummer herstellernr herstellerartikelnummer herstellerartikelnr
        herstellerartnr herstellerteilenummer manufacturerpartnumber manufacturernumber partnumber partno
        teilenummer modellnummer modelnumber modelno""",
    "price": """price preis verkaufspreis vk vkpreis sellingprice salesprice retailprice meinpreis unserpreis
        eigenerpreis ourprice myprice variantprice regularprice endpreis einzelpreis stueckpreis""",
    "currency": "currency waehrung",
}
_COLUMNS = {
    title: (column, place) for column, titles in _TITLES.items() for place, title in enumerate(titles.split())
}
_NET = re.compile(r"netto|\bnet\b|\b(?:ohne|exkl|excl|zzgl)\b\W*(?:mwst|ust|vat|tax)", re.IGNORECASE)
_GROSS = re.compile(r"brutto|\bgross\b|\bin[ck]l\b\W*(?:mwst|ust|vat|tax)", re.IGNORECASE)
_EMPTY = {"-", "–", "n/a", "#n/a", "#nv", "null", "nan", "none"}
# The marks that keep a spreadsheet from taking digits for a number, and what it leaves if it did.
_TEXT_MARKS = re.compile(r"^(?:=\"|')|\"$")
_EXPONENT = re.compile(r"(\d)(?:[.,](\d+))?e\+?(\d\d?)", re.IGNORECASE)
_PRICE = re.compile(rf"([^\d\s-]*) ?({NUMBER})(?:[.,][-–]+)? ?([^\d\s]*)")
_AMBIGUOUS_PRICE = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_MAX_CELL_LENGTH = 300
_LINES_NAMED = 5


class CatalogueFile(NamedTuple):
    articles: list[Article]
    notes: list[str]
    """What could not be used, and why."""


def read_catalogue(data: bytes, *, currency: str | None = None, net: bool = False) -> CatalogueFile:
    """`currency` and `net` hold where the file itself does not say."""
    table = read_table(data, lambda row: len(_columns(row)))
    columns = _columns(table.header) if table else {}
    if table is None or not columns.keys() & {"name", "gtin"}:
        raise KraulError(
            "no column has a name or a GTIN; start the file with titles such as "
            "sku, name, brand, gtin, mpn and price"
        )
    rows = list(islice(table.rows, MAX_ARTICLES + 1))
    if len(rows) > MAX_ARTICLES:
        raise KraulError(f"the file has more than {MAX_ARTICLES:,} rows")
    reader = _ArticleReader(table.header, columns, rows, currency, net=net)
    articles = list(map(reader.article, rows))
    if not any(article.name or article.gtin for article in articles):
        raise KraulError("; ".join(reader.notes()) or "the file has no articles below its titles")
    return CatalogueFile(articles, reader.notes())


def _columns(header: Row) -> dict[str, int]:
    """The place of each kind of column. A gross price is preferred to a net one."""
    found = []
    for place, cell in enumerate(header.cells):
        title = str(cell)[:_MAX_CELL_LENGTH]
        words = re.findall(r"[^\W_]+", _GROSS.sub(" ", _NET.sub(" ", re.sub(r"[(\[].*", "", title))))
        key = fold("".join(word for word in words if word != "in" and not currency_code(word)))
        is_taxed = _NET.search(title) or _GROSS.search(title)
        if known := _COLUMNS.get(key or ("preis" if is_taxed else "")):
            found.append((bool(_NET.search(title)), known[1], place, known[0]))
    return {column: place for *_, place, column in sorted(found, reverse=True)}


class _ArticleReader:
    def __init__(
        self, header: Row, columns: dict[str, int], rows: list[Row], currency: str | None, *, net: bool
    ) -> None:
        self._header = header
        self._columns = columns
        for place in columns.values():
            if header.cells.count(header.cells[place]) > 1:
                raise KraulError(f"line {header.line}: two columns are called {header.cells[place]}")
        title = self._text(header, "price") or ""
        self._currency = next(filter(None, map(currency_code, re.findall(r"\w+|[€£]", title))), currency)
        self._is_net = bool(_NET.search(title)) or (net and not _GROSS.search(title))
        written = (self._cell(row, "price") for row in rows)
        prices = [found[2] for cell in written if isinstance(cell, str) and (found := _PRICE.fullmatch(cell))]
        self._decimal_mark = decimal_mark((re.sub(r"(?<=[.,]\d)$", "0", each) for each in prices), None, None)
        self._problems: dict[str, list[tuple[int, object]]] = defaultdict(list)

    def article(self, row: Row) -> Article:
        if any(cell != "" for cell in row.cells[len(self._header.cells) :]):
            raise KraulError(
                f"line {row.line} has more cells than there are titles; "
                "put quotes around a cell with a separator in it"
            )
        price, currency = self._price(row)
        article = Article(
            sku=self._code(row, "sku"),
            name=self._text(row, "name"),
            brand=self._text(row, "brand"),
            gtin=self._gtin(row),
            mpn=self._code(row, "mpn"),
            price=price,
            currency=self._stated_currency(row) or currency or self._currency,
            tax_included=not self._is_net,
        )
        if not (article.name or article.gtin):
            self._problems["the row has neither a name nor a GTIN, so it cannot be matched"].append(
                (row.line, "")
            )
        return article

    def notes(self) -> list[str]:
        notes = []
        for problem, cases in self._problems.items():
            lines = ", ".join(str(line) for line, _ in cases[:_LINES_NAMED])
            more = f" and {len(cases) - _LINES_NAMED} more" if len(cases) > _LINES_NAMED else ""
            notes.append(f"line{'s' * (len(cases) > 1)} {lines}{more}: {problem.format(cases[0][1])}")
        return notes

    def _cell(self, row: Row, column: str) -> object:
        place = self._columns.get(column, len(row.cells))
        return row.cells[place] if place < len(row.cells) else ""

    def _text(self, row: Row, column: str) -> str | None:
        cell = self._cell(row, column)
        text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)[:_MAX_CELL_LENGTH]
        return text if text and text.lower() not in _EMPTY else None

    def _code(self, row: Row, column: str) -> str | None:
        return _TEXT_MARKS.sub("", self._text(row, column) or "") or None

    def _gtin(self, row: Row) -> str | None:
        written = self._code(row, "gtin")
        if not written or not written.strip("0"):
            return None
        digits = re.sub(r"[.,]00?$", "", written)
        if exponent := _EXPONENT.fullmatch(digits):
            digits = exponent[1] + (exponent[2] or "")
            if len(digits) != int(exponent[3]) + 1:
                self._problems[
                    "a spreadsheet has turned the GTIN into a rounded number in scientific notation ({}), "
                    "and its last digits are lost. It is not used. "
                    "Format the column as text, fill it again, and save"
                ].append((row.line, written))
                return None
        digits = re.sub(r"(?<=\d)[.,'’](?=\d{3})", "", digits)
        # A spreadsheet drops leading zeros.
        restored = digits.zfill(8 if len(digits) <= 8 else 13) if len(digits) >= 7 else ""
        gtin = gtin_from(digits) or gtin_from(restored)
        if not gtin:
            problem = "{} is no GTIN (its length or check digit is wrong), and is not used"
            self._problems[problem].append((row.line, written))
        return gtin

    def _price(self, row: Row) -> tuple[Decimal | None, str | None]:
        cell, text = self._cell(row, "price"), self._text(row, "price")
        if text is None:
            return None, None
        if isinstance(cell, float | int) and (number := machine_number(text)) is not None:
            return number or None, None
        found = _PRICE.fullmatch(text)
        sign = found and (found[1] or found[3])
        if not found or (sign and not currency_code(sign, "US")):
            self._problems["{} is no price, so the row is not ranked"].append((row.line, text))
            return None, None
        if not self._decimal_mark and _AMBIGUOUS_PRICE.fullmatch(found[2]) and found[0] == found[2]:
            raise KraulError(
                f"line {row.line}: the price {text} may have a thousands separator or three decimals; "
                "write it with two decimals"
            )
        return shown_number(found[2], self._decimal_mark) or None, currency_code(sign, "US") if sign else None

    def _stated_currency(self, row: Row) -> str | None:
        text = self._text(row, "currency")
        code = text and currency_code(text, "US")
        if text and not code:
            raise KraulError(f"line {row.line}: {text} is no currency; write a code such as EUR")
        return code
