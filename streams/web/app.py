"""The routes, and the error pages that all of them share."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from streams.errors import KraulError, NotFoundError, QueryError
from streams.search.clauses import AnyTerm, Field
from streams.texts import Text, entry
from streams.web import addresses, api, owners, sub_path, theme
from streams.web.console import PAGES, READERS_PAGES
from streams.web.console.access import ReadOnlyLogin, log_out, require_login
from streams.web.console.api import DOWNLOADS
from streams.web.console.page import Form, Page
from streams.web.headers import add_headers, preflight
from streams.web.pictures import Pictures
from streams.web.public import category_pages, listings, product_page, shopping, sitemap
from streams.web.rendering import language_of, render, use_theme
from streams.web.site import SITE, Site

log = logging.getLogger(__name__)

View = Callable[[Site, web.Request], web.Response]

_FOR_READERS = {*READERS_PAGES, *DOWNLOADS, *api.READERS_ENDPOINTS}
_MOST_WAITING = 200
_MAX_FORM_BYTES = 33 * 1024 * 1024


class _Pool:
    """Threads for views, which block. Past a limit of waiting requests, it refuses at once."""

    def __init__(self, threads: int) -> None:
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix="web")
        self._waiting = 0

    def handler(self, view: View) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            return await self.run(partial(view, request.app[SITE], request))

        return handle

    async def run(self, answer: Callable[[], web.Response]) -> web.Response:
        if self._waiting >= _MOST_WAITING:
            raise web.HTTPServiceUnavailable(headers={"Retry-After": "1"})
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, answer)
        finally:
            self._waiting -= 1

    async def close(self, _: web.Application) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


def make_app(site: Site) -> web.Application:
    # Reports and the console read a whole shop's state, or wait for Kafka. So that no kind of request
    # holds up another, each has threads of its own.
    search, reports, pages, forms, probes = pools = _Pool(8), _Pool(2), _Pool(3), _Pool(4), _Pool(1)
    app = web.Application(middlewares=[_error_pages, _operator_only], client_max_size=_MAX_FORM_BYTES)
    app[SITE] = site
    app.on_response_prepare.append(add_headers)
    use_theme(app, site.settings)
    pictures = Pictures(site)
    app.cleanup_ctx.append(pictures.running)
    app.on_cleanup.extend(pool.close for pool in pools)
    sub_path.add_routes(
        app,
        [
            web.get("/", search.handler(shopping.search)),
            web.get("/product", search.handler(product_page.product)),
            web.get(addresses.PRODUCT_ROUTE, search.handler(product_page.product)),
            web.get(addresses.BRAND_ROUTE, search.handler(listings.brand)),
            web.get(addresses.SHOP_ROUTE, search.handler(listings.shop)),
            web.get(addresses.CATEGORY_ROUTE, search.handler(category_pages.category)),
            web.get("/categories", search.handler(category_pages.all_categories)),
            web.get("/brands", search.handler(listings.all_brands)),
            web.get("/shops", search.handler(listings.all_shops)),
            web.get("/bot", search.handler(owners.bot)),
            web.get("/report", reports.handler(owners.report)),
            *(web.get(path, pages.handler(page.get)) for path, page in PAGES.items()),
            *(web.post(path, _form_handler(page, forms)) for path, page in PAGES.items() if page.actions),
            *(web.get(path, search.handler(endpoint.handle)) for path, endpoint in api.ENDPOINTS.items()),
            *(web.get(path, pages.handler(each.handle)) for path, each in api.READERS_ENDPOINTS.items()),
            *(web.get(path, pages.handler(download)) for path, download in DOWNLOADS.items()),
            web.post("/operator/logout", log_out),
            *(web.options(path, preflight) for path in api.ENDPOINTS),
            web.get("/api/openapi.json", search.handler(api.openapi)),
            web.get("/readyz", probes.handler(_ready)),
            web.get("/healthz", _alive),
            web.get("/robots.txt", sitemap.robots_txt),
            web.get(sitemap.INDEX_ROUTE, reports.handler(sitemap.index)),
            web.get(sitemap.PART_ROUTE, reports.handler(sitemap.part)),
            web.get("/picture", pictures.handle),
            web.get("/static/{name}", theme.static_file),
        ],
        site.settings.sub_path,
    )
    return app


def _form_handler(page: Page, pool: _Pool) -> Handler:
    async def handle(request: web.Request) -> web.Response:
        if (request.content_length or 0) > _MAX_FORM_BYTES:
            raise web.HTTPRequestEntityTooLarge(_MAX_FORM_BYTES)
        try:
            form = Form(await request.post(), language_of(request).code)
        except (ValueError, LookupError, HttpProcessingError):
            raise web.HTTPBadRequest from None
        return await pool.run(partial(page.post, request.app[SITE], request, form))

    return handle


def _ready(site: Site, _: web.Request) -> web.Response:
    site.index.top(AnyTerm(Field.KIND, ("shop",)), 0)
    return api.json_response({"ready": True})


async def _alive(_: web.Request) -> web.Response:
    return api.json_response({"alive": True})


@web.middleware
async def _operator_only(request: web.Request, handler: Handler) -> web.StreamResponse:
    route, site = request.match_info.route.resource, request.app[SITE]
    paths = {route.canonical, route.canonical.removeprefix(site.settings.sub_path)} if route else set()
    if paths & {*PAGES, *_FOR_READERS}:
        require_login(request, is_open_to_readers=bool(paths & _FOR_READERS))
    return await handler(request)


@web.middleware
async def _error_pages(request: web.Request, handler: Handler) -> web.StreamResponse:
    headers = {}
    try:
        return await handler(request)
    except QueryError as error:
        status, message = 400, error.text
    except NotFoundError as error:
        status, message = 404, error.text
    except KraulError as error:
        # The cause names servers and folders, which a visitor must not see.
        log.warning("%s", error)
        status, message = 503, Text("errors.http.503")
    except ReadOnlyLogin:
        status, message = 403, Text("comparison.errors.read_only")
    except web.HTTPError as error:
        status = error.status
        message = Text(f"errors.http.{status if str(status) in entry('en', 'errors.http') else 400}")
        headers = {name: value for name, value in error.headers.items() if name.lower() != "content-type"}
    if request.path.startswith(("/api/", "/readyz")):
        response = api.json_response(api.Fault(str(message)), status)
    else:
        response = render(request, "error.html", status=status, code=status, message=message)
    response.headers.update(headers)
    return response
