"""The HTTP proxy that `KRAUL_PROXY` names."""

import re
from contextlib import suppress

from yarl import URL

from streams.agents.fetcher.responses import Receiver
from streams.errors import KraulError
from streams.settings import Settings

_PROXY_SOFTWARE = re.compile(r"tinyproxy|squid", re.IGNORECASE)
_LOCAL_NAME = re.compile(r"[^.]*|.*\.(localhost|local|internal|lan|home\.arpa)")


def proxy_url(settings: Settings) -> URL | None:
    if settings.proxy is None:
        return None
    written = settings.proxy.reveal().strip()
    with suppress(ValueError):
        url = URL(written if "://" in written else f"http://{written}")
        if url.scheme in {"http", "https"} and url.host and url.relative() in {URL(), URL("/")}:
            return url
    # The value stays out of the message, since it may hold a password.
    raise KraulError(
        "KRAUL_PROXY must be an HTTP proxy, written like http://proxy.example:3128 or "
        "http://user:password@proxy.example:3128. In a password, write / as %2F, ? as %3F and # as %23."
    )


def is_refusal(answer: Receiver) -> bool:
    """Whether the proxy itself has refused a plain HTTP request, which says nothing about the shop."""
    is_from_the_proxy = _PROXY_SOFTWARE.match(answer.header("server") or "") is not None
    return answer.status == 407 or (answer.status in {401, 403} and is_from_the_proxy)


def is_local_name(host: str) -> bool:
    """Whether a name that only the proxy can look up is bound to be in its own network."""
    return _LOCAL_NAME.fullmatch(host.rstrip(".")) is not None
