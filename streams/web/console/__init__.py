"""The operator's console. Its forms call the same operations as the commands."""

from streams.web.console import dead_letters, overview, shop, urls

PAGES = {
    "/operator": overview.PAGE,
    "/operator/shop": shop.PAGE,
    "/operator/urls": urls.LIST,
    "/operator/explain": urls.EXPLAIN,
    "/operator/dead-letters": dead_letters.PAGE,
}
