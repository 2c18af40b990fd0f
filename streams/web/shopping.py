"""The pages for people who look for something."""

from collections.abc import Callable, Sequence

from aiohttp import web
from msgspec import Struct
from msgspec.structs import replace

from streams.records import Kind, Record
from streams.search import finder
from streams.search.document import Stock, label_key, lowest_price, stock_of
from streams.search.index import MAX_HITS
from streams.search.query import Query, QueryError, Sort
from streams.search.ranking import query_words
from streams.web.chart import chart_of
from streams.web.language import Language
from streams.web.parameters import SearchParameters, UrlParameters, parse
from streams.web.rendering import language_of, render
from streams.web.site import Site

_SIGNPOSTS = 6
_MAX_WORDS_TO_DROP = 5
_RADII_KM = (5, 10, 25, 50, 100)


class Option(Struct, frozen=True):
    """A filter's value, and what the filter holds after a click on it."""

    label: str
    count: int | None
    is_chosen: bool
    toggled: list[str]


def search(site: Site, request: web.Request) -> web.Response:
    if not request.query.keys() & set(SearchParameters.__struct_fields__):
        return _home(site, request)
    asked = parse(SearchParameters, request.query.items(), strict=False)
    try:
        query, nearby = site.query(asked)
    except QueryError as error:
        # The form stays, with what was typed, so that it can be put right.
        return _results_page(site, request, asked, status=400, problem=error, results=None, facets=None)
    listed = replace(query, kinds=query.kinds or (Kind.PRODUCT,))
    results = finder.search(site.index, listed)
    listed = replace(listed, text=results.corrected or query.text)
    return _results_page(
        site,
        request,
        asked,
        results=results,
        facets=finder.facets(site.index, listed),
        query=listed,
        nearby=nearby,
        has_next=results.has_more and query.offset + 2 * query.limit <= MAX_HITS,
        signposts=_signposts(site, listed) if listed.text and not asked.kind and asked.page == 1 else [],
        shorter=[] if results.total else _shorter_queries(site, listed),
    )


def product(site: Site, request: web.Request) -> web.Response:
    url = parse(UrlParameters, request.query.items(), strict=False).url
    offers = site.offers(url)
    records = [offer.record for offer in offers]
    return render(
        request,
        "product.html",
        record=next(record for record in records if record.url == url),
        best=best_offer(records),
        offers=offers,
        chart=chart_of(offers),
        shops=site.shops(),
    )


def best_offer(records: Sequence[Record]) -> Record:
    """The cheapest that can be bought, if any can."""
    buyable = (
        record
        for record in records
        if record.product
        and lowest_price(record.product) is not None
        and stock_of(record.product) is not Stock.SOLD_OUT
    )
    return next(buyable, records[0])


def _home(site: Site, request: web.Request) -> web.Response:
    overview, shops = site.overview(), site.shops()
    return render(
        request,
        "home.html",
        overview=overview,
        offer_count=sum(entry.count for entry in overview.counts.availability),
        shops=shops,
        largest=[shops.roots[entry.value] for entry in overview.counts.shop if entry.value in shops.roots][
            :9
        ],
    )


def _results_page(
    site: Site,
    request: web.Request,
    asked: SearchParameters,
    *,
    facets: finder.Facets | None,
    status: int = 200,
    **context: object,
) -> web.Response:
    shops, language = site.shops(), language_of(request)
    counts = facets or finder.Facets(shop=[], brand=[], category=[], availability=[], price=[])
    filters = {
        "category": _options(counts.category, asked.category, str, label_key),
        "brand": _options(counts.brand, asked.brand, str, label_key),
        "shop": _options(counts.shop, asked.shop, shops.name, str),
        "availability": _options(counts.availability, asked.availability, _stock_label(language), str),
    }
    return render(
        request,
        "results.html",
        status=status,
        asked=asked,
        shops=shops,
        filters=filters,
        price_bands=counts.price,
        sorts=list(Sort),
        radii=sorted({*_RADII_KM, asked.radius}),
        best_offer=best_offer,
        **{"problem": None} | context,
    )


def _stock_label(language: Language) -> Callable[[str], str]:
    return lambda stock: language.texts["stock"][stock]


def _options(
    counts: Sequence[finder.Count],
    chosen: Sequence[str],
    label: Callable[[str], str],
    key: Callable[[str], str],
) -> list[Option]:
    """What is chosen comes first, also where it finds nothing or is too rare to have been counted."""
    counted = {key(entry.value): entry for entry in counts}
    picked = {key(value): value for value in chosen}
    options = [
        Option(
            label(counted[own].value if own in counted else value),
            counted[own].count if own in counted else None,
            is_chosen=True,
            toggled=[other for other in picked.values() if other != value],
        )
        for own, value in picked.items()
    ]
    return options + [
        Option(label(entry.value), entry.count, is_chosen=False, toggled=[*chosen, entry.value])
        for own, entry in counted.items()
        if own not in picked
    ]


def _signposts(site: Site, query: Query) -> list[Record]:
    """The shops, categories and other pages that match. A category's later pages would only repeat it."""
    others = Query(
        text=query.text,
        kinds=(Kind.SHOP, Kind.CATEGORY, Kind.PAGE),
        shops=query.shops,
        nearby_shops=query.nearby_shops,
        limit=5 * _SIGNPOSTS,
    )
    pages: dict[tuple[str | None, str], list[Record]] = {}
    for (record,) in finder.search(site.index, others).groups:
        pages.setdefault((record.shop, record.heading), []).append(record)
    return [min(same, key=lambda record: len(record.url or "")) for same in pages.values()][:_SIGNPOSTS]


def _shorter_queries(site: Site, query: Query) -> list[tuple[str, int]]:
    """What would be found with one word less."""
    typed = query_words(query.text)
    if not 1 < len(typed) <= _MAX_WORDS_TO_DROP:
        return []
    texts = dict.fromkeys(
        " ".join(typed[:place] + typed[place + 1 :]) for place in reversed(range(len(typed)))
    )
    totals = ((text, finder.count(site.index, replace(query, text=text))) for text in texts)
    return [(text, total) for text, total in totals if total]
