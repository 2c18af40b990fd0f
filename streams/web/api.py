"""The read-only JSON API. Its OpenAPI document is made from the types that it uses."""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
from aiohttp import web
from msgspec import Struct
from msgspec.structs import replace

from streams.records import Record
from streams.search import finder
from streams.settings import VERSION
from streams.web.parameters import SearchParameters, SuggestParameters, UrlParameters, parse
from streams.web.site import OfferWithHistory, Site


class Result(Struct, frozen=True):
    """One page, or the offers of one GTIN, cheapest first."""

    records: list[Record]


class SearchAnswer(Struct, frozen=True, kw_only=True):
    """`total` counts pages before grouping. `corrected` is what was searched for in place of a typo."""

    total: int
    has_more: bool
    corrected: str | None
    results: list[Result]
    facets: finder.Facets


class Suggestions(Struct, frozen=True):
    suggestions: list[str]


class ProductAnswer(Struct, frozen=True):
    offers: list[OfferWithHistory]


class Fault(Struct, frozen=True):
    error: str


def _search(site: Site, asked: SearchParameters) -> SearchAnswer:
    query, _ = site.query(asked)
    found = finder.search(site.index, query)
    return SearchAnswer(
        total=found.total,
        has_more=found.has_more,
        corrected=found.corrected,
        results=[Result(records) for records in found.groups],
        facets=finder.facets(site.index, replace(query, text=found.corrected or query.text)),
    )


def _suggest(site: Site, asked: SuggestParameters) -> Suggestions:
    return Suggestions(finder.suggest(site.index, asked.q))


def _product(site: Site, asked: UrlParameters) -> ProductAnswer:
    return ProductAnswer(site.offers(asked.url))


class Endpoint(NamedTuple):
    summary: str
    parameters: type[Struct]
    answer_type: type[Struct]
    answer: Callable[[Site, Any], Struct]

    def handle(self, site: Site, request: web.Request) -> web.Response:
        return json_response(self.answer(site, parse(self.parameters, request.query.items(), strict=True)))


ENDPOINTS = {
    "/api/search": Endpoint("Search, with counts for each filter.", SearchParameters, SearchAnswer, _search),
    "/api/suggest": Endpoint("Complete a query.", SuggestParameters, Suggestions, _suggest),
    "/api/product": Endpoint("Every shop's offer and price history.", UrlParameters, ProductAnswer, _product),
}
_ERRORS = {
    "400": "A parameter is wrong. The error names it.",
    "404": "The index has no such product.",
    "503": "The index cannot be reached.",
}


def json_response(value: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), status=status, content_type="application/json")


def openapi(_: Site, __: web.Request) -> web.Response:
    types = [
        Fault,
        *(kind for endpoint in ENDPOINTS.values() for kind in (endpoint.parameters, endpoint.answer_type)),
    ]
    references, schemas = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")

    def response(description: str, kind: type[Struct]) -> dict[str, object]:
        return {
            "description": description,
            "content": {"application/json": {"schema": references[types.index(kind)]}},
        }

    def operation(path: str, endpoint: Endpoint) -> dict[str, object]:
        described = schemas.pop(endpoint.parameters.__name__)
        parameters = [
            {"name": name, "in": "query", "required": name in described["required"]}
            | {"description": schema.pop("description"), "schema": schema}
            for name, schema in described["properties"].items()
        ]
        can_miss = endpoint.parameters is UrlParameters
        errors = {
            status: response(text, Fault) for status, text in _ERRORS.items() if status != "404" or can_miss
        }
        return {
            "operationId": path.rpartition("/")[2],
            "summary": endpoint.summary,
            "parameters": parameters,
            "responses": {"200": response("The answer.", endpoint.answer_type)} | errors,
        }

    return json_response(
        {
            "openapi": "3.1.0",
            "info": {"title": "Kraul", "version": VERSION},
            "paths": {path: {"get": operation(path, endpoint)} for path, endpoint in ENDPOINTS.items()},
            "components": {"schemas": schemas},
        }
    )
