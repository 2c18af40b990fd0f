"""The shops of the freshness simulation, with their prices also in list pages or in an API."""

import json
from urllib.parse import parse_qsl

from tests.support.listed_shop import SIGNS, WOO_API, tile, tile_list, woo_product
from tests.support.shop import Reply, page

TILES_A_PAGE = 24
PRODUCTS_AN_API_PAGE = 100


def source_answer(source, origin, target, paths, price_of):
    """What a shop with "lists" or an "api" answers for a path and query. None if that is no part of them."""
    path, _, query = target.partition("?")
    number = int(dict(parse_qsl(query)).get("page", 1))
    if source in {"lists", "api"} and path == "/":
        return page("/alle") if source == "lists" else page(head=SIGNS["woocommerce"])
    if source == "lists" and path == "/alle":
        tiles = [tile(own, price_of(own)) for own in _part(paths, number, TILES_A_PAGE)]
        return tile_list(tiles, *[f"/alle?page={number + 1}"] * (number * TILES_A_PAGE < len(paths)))
    if source == "api" and path == WOO_API:
        listed = [
            woo_product(origin + own, price_of(own)) for own in _part(paths, number, PRODUCTS_AN_API_PAGE)
        ]
        pages = -(-len(paths) // PRODUCTS_AN_API_PAGE)
        return Reply(json.dumps(listed), headers={"X-WP-TotalPages": str(pages)})
    return None


def _part(paths, number, size):
    return list(paths)[(number - 1) * size : number * size]
