import gzip
import zlib
from pathlib import Path

import click
from msgspec.structs import replace

from streams import extract as extraction
from streams.agents.bodies import MAX_PAGE_BYTES
from streams.agents.reading import without_session_ids
from streams.cli.output import print_json
from streams.crawl.scope import parse_address, shop_of
from streams.crawl.urls import Url
from streams.errors import KraulError


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--url", help="Where the page came from. It resolves links, and may select a variant.")
def extract(file: Path, url: str | None) -> None:
    """Show the record of a saved page (.gz too) as JSON, whatever its robots tags say."""
    url = parse_address(url) if url else None
    is_root = url is not None and Url.split(url)[1:] == ("/", "")
    found = extraction.extract(_read(file), url, is_root=is_root)
    record = without_session_ids(extraction.finish(found.draft, None))
    print_json(replace(record, shop=shop_of(url) if url else None))


def _read(file: Path) -> bytes:
    try:
        with gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb") as stream:
            body = stream.read(MAX_PAGE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise KraulError(f"Cannot read {file}: {error}") from None
    if len(body) > MAX_PAGE_BYTES:
        raise KraulError(f"{file} is larger than the {MAX_PAGE_BYTES >> 20} MB that a page may have.")
    return body
