import gzip
import zlib
from pathlib import Path

import click

from streams.agents.bodies import MAX_PAGE_BYTES
from streams.api import extract_page
from streams.cli.output import print_json
from streams.errors import KraulError


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--url", help="Where the page came from. It resolves links, and may select a variant.")
def extract(file: Path, url: str | None) -> None:
    """Show the record of a saved page (.gz too) as JSON, whatever its robots tags say."""
    print_json(extract_page(_read(file), url))


def _read(file: Path) -> bytes:
    try:
        with gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb") as stream:
            body = stream.read(MAX_PAGE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise KraulError(f"Cannot read {file}: {error}") from None
    if not body:
        raise KraulError(f"{file} is empty.")
    if len(body) > MAX_PAGE_BYTES:
        raise KraulError(f"{file} is larger than the {MAX_PAGE_BYTES >> 20} MB that a page may have.")
    return body
