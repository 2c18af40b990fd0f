"""Reads sitemaps as a stream: XML, indexes, RSS, Atom and plain text, each with or without gzip."""

import codecs
import gzip
import html.entities
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import StrEnum
from itertools import chain
from typing import IO

from lxml import etree

from streams.crawl.urls import MAX_URL_LENGTH
from streams.events import Link

MAX_SITEMAP_ENTRIES = 50_000
MAX_SITEMAP_BYTES = 50 * 1024 * 1024

_CHUNK_BYTES = 64 * 1024
_GZIP_MAGIC = b"\x1f\x8b"
# A .gz file that the server compresses once more is the deepest seen in the field.
_MAX_GZIP_LAYERS = 2
_ENTRY_TAGS = {"url", "sitemap", "item", "entry"}
_ROOT_TAGS = {"urlset", "sitemapindex", "rss", "RDF", "feed"}
# With its semicolon only: "&copy=1" in a query is a parameter.
_ENTITY = re.compile(r"&(?:amp;)*(#?\w+;)?")


class SitemapProblem(StrEnum):
    NOT_A_SITEMAP = "not-a-sitemap"
    TOO_LARGE = "too-large"
    TOO_MANY_URLS = "too-many-urls"
    DAMAGED_GZIP = "damaged-gzip"


class _StopReadingError(Exception):
    def __init__(self, problem: SitemapProblem) -> None:
        self.problem = problem


@dataclass
class Sitemap:
    entries: list[Link] = field(default_factory=list)
    """With their URLs as written. Those read before a problem are kept."""
    problem: SitemapProblem | None = None


def read_sitemap(body: IO[bytes]) -> Sitemap:
    sitemap = Sitemap()
    try:
        for entry in _entries(_chunks(body)):
            if len(sitemap.entries) == MAX_SITEMAP_ENTRIES:
                raise _StopReadingError(SitemapProblem.TOO_MANY_URLS)
            sitemap.entries.append(entry)
    except _StopReadingError as stop:
        sitemap.problem = stop.problem
    return sitemap


def _chunks(body: IO[bytes]) -> Iterator[bytes]:
    stream: io.BufferedReader | gzip.GzipFile = io.BufferedReader(body)  # type: ignore[arg-type]
    size = 0
    try:
        for _ in range(_MAX_GZIP_LAYERS):
            if stream.peek(2).startswith(_GZIP_MAGIC):
                stream = gzip.GzipFile(fileobj=stream, mode="rb")
        while chunk := stream.read1(_CHUNK_BYTES):
            yield chunk[: MAX_SITEMAP_BYTES - size]
            size += len(chunk)
            if size > MAX_SITEMAP_BYTES:
                raise _StopReadingError(SitemapProblem.TOO_LARGE)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise _StopReadingError(SitemapProblem.DAMAGED_GZIP) from None


def _entries(chunks: Iterator[bytes]) -> Iterator[Link]:
    texts = codecs.iterdecode(chunks, "utf-8-sig", "replace")
    first = next(filter(None, (text.lstrip() for text in texts)), "")
    read = _xml_entries if first.startswith("<") else _text_entries
    return read(chain([first], texts))


def _text_entries(texts: Iterable[str]) -> Iterator[Link]:
    found = False
    unfinished = ""
    for text in chain(texts, "\n"):
        *lines, unfinished = re.split(r"[\r\n]", unfinished[: MAX_URL_LENGTH + 1] + text)
        for line in map(str.strip, lines):
            if line.lower().startswith(("http://", "https://")):
                found = True
                yield Link(line)
    if not found:
        raise _StopReadingError(SitemapProblem.NOT_A_SITEMAP)


def _xml_entries(texts: Iterable[str]) -> Iterator[Link]:
    # The parser is never closed: that would complete a cut-off <loc>, and with it a wrong URL.
    parser = etree.XMLPullParser(("end",), recover=True, encoding="utf-8", remove_comments=True)
    is_sitemap = False
    for text in texts:
        # The parser sees no entity, so it neither expands one nor cuts a URL at one that it does not know.
        parser.feed(text.replace("&", "&amp;").encode())
        for _, element in parser.read_events():
            name = _name(element)
            is_sitemap = is_sitemap or name in _ROOT_TAGS
            if name in _ENTRY_TAGS and (entry := _entry(element)):
                is_sitemap = True
                yield entry
                element.clear()
                while (previous := element.getprevious()) is not None:
                    previous.getparent().remove(previous)  # type: ignore[union-attr]
    if not is_sitemap:
        raise _StopReadingError(SitemapProblem.NOT_A_SITEMAP)


def _name(element: etree._Element) -> str:
    """Without the namespace, which shops get wrong."""
    return str(element.tag).rpartition("}")[2]


def _entry(element: etree._Element) -> Link | None:
    fields: dict[str, str] = {}
    for child in element:
        if child.get("rel", "alternate") == "alternate":
            fields.setdefault(_name(child), (child.get("href") or child.text or "").strip())
    name = _name(element)
    url = fields.get("loc" if name in {"url", "sitemap"} else "link")
    # Some indexes leave the <loc> out. A bare <url> is something else: in RSS, the feed's picture.
    if name == "sitemap" and not url:
        url = (element.text or "").strip()
    if not url:
        return None
    changed = next(filter(None, map(fields.get, ("lastmod", "updated", "pubDate", "date"))), None)
    return Link(
        _ENTITY.sub(_unescape, url),
        priority=_priority(fields["priority"]) if "priority" in fields else None,
        lastmod=_moment(changed) if changed else None,
        changefreq=fields.get("changefreq", "").lower()[:10] or None,
        is_sitemap=name == "sitemap",
    )


def _unescape(entity: re.Match[str]) -> str:
    name = entity[1] or ""
    is_known = name.startswith("#") or name in html.entities.html5
    return html.unescape(f"&{name}") if is_known else f"&{name}"


def _priority(text: str) -> float | None:
    try:
        priority = float(text.replace(",", "."))
    except ValueError:
        return None
    return priority if 0 <= priority <= 1 else None


def _moment(text: str) -> datetime | None:
    # Sitemaps and Atom write ISO 8601, RSS the date of a mail header.
    parse = datetime.fromisoformat if text[:4].isdigit() else parsedate_to_datetime
    try:
        moment = parse(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
