"""Who may see the operator's pages, and which forms are believed."""

import hmac
import secrets
from contextlib import suppress
from ipaddress import ip_address

from aiohttp import BasicAuth, web

from streams.settings import Settings
from streams.web.site import NotFoundError

_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")
_PROCESS_KEY = secrets.token_hex()


def require_operator(settings: Settings, request: web.Request) -> None:
    if settings.operator_token:
        if not hmac.compare_digest(_given_token(request), settings.operator_token.reveal().encode()):
            raise web.HTTPUnauthorized(headers={"WWW-Authenticate": 'Basic realm="Kraul", charset="UTF-8"'})
    elif not (is_open_without_token(settings) and _is_direct(request)):
        raise NotFoundError("errors.console_off")


def is_open_without_token(settings: Settings) -> bool:
    return not settings.operator_token and _is_loopback(settings.host)


def csrf_token(settings: Settings, salt: str = "") -> str:
    """A value for a form that another site cannot know.

    Servers with the same operator's token accept each other's values.
    The salt makes it differ on each page, so that the size of a compressed page does not give it away.
    """
    salt = salt or secrets.token_hex(8)
    key = settings.operator_token.reveal() if settings.operator_token else _PROCESS_KEY
    return f"{salt}.{hmac.digest(key.encode(), salt.encode(errors='replace'), 'sha256').hex()}"


def require_own_form(settings: Settings, request: web.Request, token: str) -> None:
    """A browser sends the operator's password along with another site's form too."""
    expected = csrf_token(settings, token.partition(".")[0])
    is_genuine = hmac.compare_digest(token.encode(errors="replace"), expected.encode(errors="replace"))
    if not is_genuine or _names_another_site(request):
        raise web.HTTPForbidden


def _names_another_site(request: web.Request) -> bool:
    if relation := request.headers.get("Sec-Fetch-Site"):
        return relation not in {"same-origin", "none"}
    # Under Kraul's referrer policy, its own forms have the origin "null".
    origin = request.headers.get("Origin", "null").rpartition("//")[2]
    return origin not in {"null", request.host, request.headers.get("X-Forwarded-Host")}


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host.lower() == "localhost"


def _is_direct(request: web.Request) -> bool:
    """A proxy on this machine, or a foreign host name that resolves to it, also arrives through loopback."""
    with suppress(ValueError):
        return _is_loopback(request.url.host or "") and not any(
            name in request.headers for name in _PROXY_HEADERS
        )
    return False


def _given_token(request: web.Request) -> bytes:
    """From a program as a bearer token, or from a browser as the password of any user."""
    header = request.headers.get("Authorization", "")
    scheme, _, token = header.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            token = BasicAuth.decode(header, "utf-8").password
    return token.encode(errors="replace")
