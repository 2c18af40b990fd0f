"""From a URL as someone typed it to the shop and the page that are meant."""

from streams.agents.frontier.ledger import Ledger
from streams.agents.frontier.rows import SHOPS, ShopState
from streams.crawl.links import page_url
from streams.crawl.scope import parse_address, shop_of
from streams.crawl.urls import Url
from streams.errors import KraulError
from streams.runtime.installation import Installation
from streams.state import State


def locate(installation: Installation, typed: str) -> tuple[Ledger, str]:
    """The shop that a URL belongs to, for reading only, and the URL as that shop's crawl would spell it."""
    state, url = State(installation.store), parse_address(typed)
    ledger = Ledger(state, _shop_of(state, installation, url), [])
    shop = ledger.shop
    spellings = [url]
    if shop.scope.has_site(Url.split(url)):
        cleaned = (page_url(url, shop.system, listed=listed) for listed in (True, False))
        spellings += [shop.scope.respell(clean) for clean in cleaned if isinstance(clean, str)]
    candidates = (*spellings, *map(_with_or_without_slash, spellings))
    return ledger, next(filter(ledger.page, candidates), spellings[-1])


def _with_or_without_slash(url: str) -> str:
    parts = Url.split(url)
    path = parts.path[:-1] if parts.path.endswith("/") else f"{parts.path}/"
    return str(parts._replace(path=path or "/"))


def _shop_of(state: State, installation: Installation, url: str) -> ShopState:
    names = [name for name, config in installation.shops().items() if not config.removed]
    # A shop that has moved keeps the name of its first address.
    for name in sorted(names, key=lambda name: name != shop_of(url)):
        shop = state.get(SHOPS, name)
        if shop and (name == shop_of(url) or shop.scope.has_site(Url.split(url))):
            return shop
    raise KraulError(f"{shop_of(url)} is not one of the shops. To add it: kraul crawl {shop_of(url)}")
