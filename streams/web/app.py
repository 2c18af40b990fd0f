"""The routes, and what holds for every answer."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus

from aiohttp import web
from aiohttp.typedefs import Handler

from streams.errors import KraulError
from streams.search.clauses import AnyTerm, Field
from streams.search.query import QueryError
from streams.web import api, operators, owners, shopping
from streams.web.language import Language
from streams.web.rendering import STATIC, language_of, render
from streams.web.site import SITE, NotFoundError, Site

log = logging.getLogger(__name__)

View = Callable[[Site, web.Request], web.Response]

_HEADERS = {
    # Product pictures stay on the shops' servers. Nothing else comes from outside.
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
        "img-src 'self' http: https:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}
_ROBOTS_TXT = "User-agent: *\nDisallow: /?\nDisallow: /api/\nDisallow: /operator\nDisallow: /report\n"
_MOST_WAITING = 200


class _Lane:
    """Threads for views, which block. Past a limit of waiting requests, it refuses at once."""

    def __init__(self, site: Site, threads: int) -> None:
        self._site = site
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix="web")
        self._waiting = 0

    def __call__(self, view: View) -> Callable[[web.Request], Awaitable[web.Response]]:
        async def handle(request: web.Request) -> web.Response:
            if self._waiting >= _MOST_WAITING:
                raise web.HTTPServiceUnavailable(headers={"Retry-After": "1"})
            self._waiting += 1
            try:
                return await asyncio.get_running_loop().run_in_executor(
                    self._threads, view, self._site, request
                )
            finally:
                self._waiting -= 1

        return handle

    async def close(self, _: web.Application) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


def make_app(site: Site) -> web.Application:
    # Reports read a whole shop's state, or wait for Kafka. They must not take the search's threads.
    quick, slow = _Lane(site, threads=8), _Lane(site, threads=2)
    app = web.Application(middlewares=[_explaining_faults])
    app[SITE] = site
    app.on_response_prepare.append(_add_headers)
    app.on_cleanup.extend((quick.close, slow.close))
    app.add_routes(
        [
            web.get("/", quick(shopping.search)),
            web.get("/product", quick(shopping.product)),
            web.get("/bot", quick(owners.bot)),
            web.get("/report", slow(owners.report)),
            web.get("/operator", slow(operators.overview)),
            web.get("/operator/explain", slow(operators.explain)),
            *(web.get(path, quick(endpoint.handle)) for path, endpoint in api.ENDPOINTS.items()),
            web.get("/api/openapi.json", quick(api.openapi)),
            web.get("/readyz", quick(_ready)),
            web.get("/healthz", _alive),
            web.get("/robots.txt", _robots_txt),
            web.static("/static", STATIC),
        ]
    )
    return app


def _ready(site: Site, _: web.Request) -> web.Response:
    site.index.top(AnyTerm(Field.KIND, ("shop",)), 0)
    return api.json_response({"ready": True})


async def _alive(_: web.Request) -> web.Response:
    return api.json_response({"alive": True})


async def _robots_txt(_: web.Request) -> web.Response:
    return web.Response(text=_ROBOTS_TXT)


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    if request.path.startswith("/static/") and "v" in request.query:
        response.headers["Cache-Control"] = "max-age=31536000, immutable"
    elif request.path.startswith("/operator"):
        response.headers["Cache-Control"] = "no-store"


@web.middleware
async def _explaining_faults(request: web.Request, handler: Handler) -> web.StreamResponse:
    is_api = request.path.startswith(("/api/", "/readyz"))
    say = Language("en") if is_api else language_of(request)
    headers = {}
    try:
        return await handler(request)
    except QueryError as error:
        status, message = 400, str(error) if is_api else say.problem(error)
    except NotFoundError as error:
        status, message = 404, say(*error.args)
    except KraulError as error:
        # The cause names servers and folders, which are no business of a visitor.
        log.warning("%s", error)
        status, message = 503, say("error_503")
    except web.HTTPError as error:
        status, key = error.status, f"error_{error.status}"
        message = say(key) if key in say.texts else HTTPStatus(status).phrase
        headers = {name: value for name, value in error.headers.items() if name.lower() != "content-type"}
    if is_api:
        response = api.json_response(api.Fault(message), status)
    else:
        response = render(request, "error.html", status=status, code=status, message=message)
    response.headers.update(headers)
    return response
