"""`kraul postcodes`."""

import asyncio
import re

import aiohttp
import click

from streams.agents.fetcher.proxy import proxy_url
from streams.cli.options import with_settings
from streams.cli.output import note
from streams.errors import KraulError
from streams.files import replacing
from streams.search.places import DEFAULT_TABLE, Postcodes, reading_postcodes, table_lines
from streams.settings import Settings

GEONAMES = "https://download.geonames.org/export/zip/"
_MAX_BYTES = 50 * 1024 * 1024


@click.command()
@click.argument("countries", metavar="[COUNTRY]...", nargs=-1)
@click.option(
    "--source", metavar="URL", default=GEONAMES, show_default=True, help="The folder with DE.zip and so on."
)
@with_settings
def postcodes(settings: Settings, countries: tuple[str, ...], source: str) -> None:
    """Download GeoNames' postcodes for searches near a place, in place of the present table.

    A country is a code such as DE, AT or CH. The default is DE.
    """
    codes = sorted(set(" ".join(countries).upper().replace(",", " ").split())) or ["DE"]
    if wrong := [code for code in codes if not re.fullmatch("[A-Z]{2}", code)]:
        raise click.BadParameter(
            f"{wrong[0]} is not a code of two letters, such as DE.", param_hint="COUNTRY"
        )
    lines, count = list[str](), 0
    for url in (f"{source.rstrip('/')}/{code}.zip" for code in codes):
        content = asyncio.run(_download(url, settings))
        with reading_postcodes(url):
            table = table_lines(content)
            if not (found := len(Postcodes(table))):
                raise ValueError("it has no postcodes")
        lines, count = lines + table, count + found
    path = settings.data / DEFAULT_TABLE
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path, mode=0o666) as file:
        file.write(("\n".join(lines) + "\n").encode())
    note(f"Saved {count} postcodes of {', '.join(codes)} to {path}. They are from GeoNames, under CC BY 4.0.")
    if settings.postcodes and settings.postcodes.resolve() != path.resolve():
        note(f"Kraul reads {settings.postcodes} instead, until you unset KRAUL_POSTCODES.")
    note("A running `kraul serve` uses them after a restart.")


async def _download(url: str, settings: Settings) -> bytes:
    content, headers = bytearray(), {"User-Agent": settings.user_agent}
    try:
        async with aiohttp.request("GET", url, headers=headers, proxy=proxy_url(settings)) as response:
            if not response.ok:
                raise KraulError(f"{url} answered {response.status}. Is that a country that GeoNames has?")
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > _MAX_BYTES:
                    raise KraulError(f"{url} is larger than the {_MAX_BYTES >> 20} MB that a table may have.")
    except (aiohttp.ClientError, TimeoutError) as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
        raise KraulError(f"{url} could not be downloaded: {cause}") from None
    return bytes(content)
