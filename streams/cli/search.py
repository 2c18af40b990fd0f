"""`kraul search`."""

from collections.abc import Iterable, Sequence
from typing import Any

import click
import msgspec
from msgspec.structs import replace

from streams.cli.options import json_option, with_settings
from streams.cli.output import money, note, print_json, print_table, printable
from streams.match.members import Member
from streams.records import Condition, Kind, Product
from streams.runtime.backends import open_installation
from streams.search import finder
from streams.search.facets import Facets, facets
from streams.search.index import MAX_HITS
from streams.search.places import DEFAULT_RADIUS_KM, StoreMap, load_postcodes
from streams.search.query.request import Sort
from streams.search.query.synonyms import load_synonyms
from streams.search.sections import Section
from streams.settings import Settings
from streams.urls.scope import parse_address, shop_of
from streams.values.prices import Stock, has_several_prices, shown_price, stock_of
from streams.views.offers.lookup import search_offers
from streams.web.parameters import SearchParameters


def _choice(values: Iterable[str]) -> click.Choice[str]:
    return click.Choice([str(value) for value in values], case_sensitive=False)


@click.command()
@click.argument("words", metavar="[QUERY]", nargs=-1)
@click.option(
    "--limit", type=click.IntRange(1, MAX_HITS), default=10, show_default=True, help="How many results."
)
@click.option("--kind", multiple=True, type=_choice(Kind), help="Only this kind of page.")
@click.option("--shop", multiple=True, metavar="SHOP", help="Only this shop.")
@click.option("--brand", multiple=True, metavar="NAME", help="Only this brand.")
@click.option("--category", multiple=True, metavar="NAME", help="Only below this category.")
@click.option("--node", multiple=True, metavar="PATH", help='Only within this node of the tree, as "A > B".')
@click.option("--availability", multiple=True, type=_choice(Stock), help="Only products that are so.")
@click.option("--condition", multiple=True, type=_choice(Condition), help="What states none counts as new.")
@click.option("--colour", "--color", multiple=True, metavar="NAME", help="Only this colour, such as schwarz.")
@click.option("--size", multiple=True, metavar="SIZE", help="Only this size, such as 42 or XL.")
@click.option("--attribute", multiple=True, metavar="NAME:VALUE", help="Only with this attribute.")
@click.option("--min-price", metavar="PRICE", help="Only products from this price.")
@click.option("--max-price", metavar="PRICE", help="Only products up to this price.")
@click.option("--currency", metavar="CODE", help="Of those prices.  [default: that of most matches]")
@click.option("--near", metavar="PLACE", help="Only shops with a store near a postcode, town or LAT,LON.")
@click.option("--radius", type=float, metavar="KM", help=f"For --near.  [default: {DEFAULT_RADIUS_KM}]")
@click.option("--sort", type=_choice(Sort), default=Sort.RELEVANCE.value, show_default=True)
@click.option("--group", is_flag=True, help="Keep the offers of one product together, cheapest first.")
@click.option("--facets", "as_facets", is_flag=True, help="Print each filter's values and counts instead.")
@json_option
@with_settings
def search(
    settings: Settings,
    words: tuple[str, ...],
    shop: tuple[str, ...],
    limit: int,
    radius: float | None,
    as_facets: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Search the products, categories and shops, best first. An empty query lists everything.

    A filter with a list of values, such as --shop or --colour, can be repeated. Any of them then matches.
    """
    if radius is not None and not options["near"]:
        raise click.UsageError("--radius needs --near.")
    given = {name: value for name, value in options.items() if value is not None}
    asked = replace(
        msgspec.convert(given, SearchParameters),
        q=" ".join(words),
        shop=tuple(shop_of(parse_address(address)) for address in shop),
        limit=min(limit, MAX_HITS),
    )
    query = asked.query(load_synonyms(settings), nearby_shops=None)
    with open_installation(settings) as installation:
        index = installation.index
        if asked.near:
            stores = StoreMap(finder.shop_records(index), load_postcodes(settings))
            nearby = stores.near(asked.near, DEFAULT_RADIUS_KM if radius is None else radius)
            query = replace(query, nearby_shops=tuple(nearby))
        results = search_offers(installation, query)
        _explain_rewriting(results)
        if as_facets:
            counts = facets(index, results.query)
            print_json(counts) if as_json else _print_facets(counts)
        elif as_json:
            for record in (record for offers in results.groups for record in offers):
                print_json(record)
        else:
            print_results(results)
        if limit > MAX_HITS and results.total > MAX_HITS:
            note(f"A search reaches its first {MAX_HITS} results only. `kraul export` gives every record.")


def _explain_rewriting(results: finder.Results) -> None:
    run = results.query
    if results.corrected:
        note(f'Showing results for "{results.corrected}".')
    if results.left_out:
        note(printable(f"Left out: {', '.join(results.left_out)}."))
    limits = {"from": run.min_price, "up to": run.max_price}
    if span := [f"{name} {limit}" for name, limit in limits.items() if limit is not None]:
        note(printable(f"Prices {' '.join([*span, run.currency or '']).strip()}."))
    if results.suggestion:
        note(f'Did you mean "{results.suggestion}"?')


def print_results(results: finder.Results) -> None:
    previous = Section()
    for number, (group, section) in enumerate(zip(results.shown, results.sections, strict=True), start=1):
        if section != previous:
            click.secho(f"{printable(', '.join(section.headings(results.query.sort)))}:", underline=True)
        previous = section
        click.echo(f"{number:>3}. {click.style(printable(group[0].record.heading), bold=True)}")
        for member in group:
            click.echo(f"     {printable(' · '.join(_facts(member)))}")
            click.secho(f"     {printable(member.record.url)}", dim=True)
    shown = len(results.members)
    note(f"{shown} of {results.total} results." if shown else "Nothing found.")


def _facts(member: Member) -> Sequence[str]:
    record = member.record
    product = record.product
    if product is None:
        return [record.kind, *record.keywords, record.shop or ""]
    stock = stock_of(product)
    facts = (
        _price(product),
        member.check.is_outdated and f"outdated, from {member.check.checked_at:%Y-%m-%d}",
        *(variant.name for variant in product.variants),
        None if product.condition is Condition.NEW else product.condition,
        None if stock is Stock.UNKNOWN else stock.replace("-", " "),
        product.brand,
        record.shop,
        member.reason and f"matched by {member.reason} {member.evidence}".strip(),
    )
    return [fact for fact in facts if fact]


def _price(product: Product) -> str:
    if (lowest := shown_price(product)) is None:
        return "no price"
    parts = ["from" * has_several_prices(product), str(money(lowest, product.currency)), product.currency]
    if product.tax_included is False:
        parts.append("plus tax")
    if (unit := product.unit_price) and product.price in {None, lowest}:
        parts.append(f"({money(unit.price, product.currency)} / {unit.quantity} {unit.unit})")
    if product.shipping_cost:
        parts.append(f"+ {money(product.shipping_cost, product.currency)} shipping")
    elif product.shipping_cost is not None:
        parts.append("with free shipping")
    return " ".join(filter(None, parts))


def _print_facets(counts: Facets) -> None:
    rows = [
        (name, entry.value, entry.count)
        for name in (
            "shop",
            "brand",
            "category",
            "node",
            "availability",
            "condition",
            "colour",
            "size",
            "attribute",
        )
        for entry in getattr(counts, name)
    ]
    for band in counts.price:
        span = f"{band.min_price} to {band.max_price}" if band.max_price else f"from {band.min_price}"
        rows.append(("price", span, band.count))
    print_table(("Filter", "Value", "Results"), rows)
