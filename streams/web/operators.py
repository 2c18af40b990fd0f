"""The pages for whoever runs the crawl, and who may see them."""

import hmac
from contextlib import suppress
from http import HTTPStatus
from ipaddress import ip_address

from aiohttp import BasicAuth, web

from streams.errors import KraulError
from streams.settings import Settings
from streams.views import explain as explaining
from streams.views.status import shop_statuses
from streams.web.rendering import render
from streams.web.site import NotFoundError, Site

_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")


def overview(site: Site, request: web.Request) -> web.Response:
    _admit(site.settings, request)
    installation = site.installation
    statuses = shop_statuses(installation.store, installation.shops().values())
    return render(
        request,
        "operator.html",
        statuses=sorted(statuses, key=lambda status: status.cause is None),
        lag=installation.lag(),
        shops=site.shops(),
    )


def explain(site: Site, request: web.Request) -> web.Response:
    _admit(site.settings, request)
    url = request.query.get("url", "").strip()
    try:
        known = explaining.explain(site.installation, url) if url else None
    except KraulError as error:
        return render(
            request, "explain.html", status=HTTPStatus.BAD_REQUEST, url=url, known=None, problem=error
        )
    return render(request, "explain.html", url=url, known=known, problem=None)


def is_open_without_token(settings: Settings) -> bool:
    return not settings.operator_token and _is_loopback(settings.host)


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host.lower() == "localhost"


def _admit(settings: Settings, request: web.Request) -> None:
    if settings.operator_token:
        if not hmac.compare_digest(_token(request), settings.operator_token.reveal().encode()):
            raise web.HTTPUnauthorized(headers={"WWW-Authenticate": 'Basic realm="Kraul", charset="UTF-8"'})
    elif not (is_open_without_token(settings) and _is_direct(request)):
        raise NotFoundError("console.operator_pages_off")


def _is_direct(request: web.Request) -> bool:
    """A proxy on this machine, or a stranger's name that resolves to it, also arrives through loopback."""
    with suppress(ValueError):
        return _is_loopback(request.url.host or "") and not any(
            name in request.headers for name in _PROXY_HEADERS
        )
    return False


def _token(request: web.Request) -> bytes:
    """From a program as a bearer token, or from a browser as the password of any user."""
    header = request.headers.get("Authorization", "")
    scheme, _, token = header.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            token = BasicAuth.decode(header, "utf-8").password
    return token.encode(errors="replace")
