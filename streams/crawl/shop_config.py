"""From what the operator asks for to a shop's whole configuration."""

from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import asdict, replace

from streams.crawl.scope import Scope, parse_address, shop_of
from streams.errors import KraulError
from streams.events import RobotsMode, ShopChanged
from streams.settings import Settings


class Wishes(Struct, frozen=True, kw_only=True):
    """None leaves a value as it is."""

    name: str | None = None
    postcode: str | None = None
    tags: tuple[str, ...] | None = None
    delay: float | None = None
    max_pages: int | None = None
    max_interval: float | None = None
    robots: RobotsMode | None = None

    def given(self) -> dict[str, object]:
        return {name: value for name, value in asdict(self).items() if value is not None}


class ShopEntry(Struct, frozen=True):
    typed: str
    wishes: Wishes = Wishes()

    @property
    def shop(self) -> str:
        return shop_of(parse_address(self.typed))


def changed(config: ShopChanged, now: datetime, **values: object) -> ShopChanged:
    # The frontier ignores a change that is not newer, so a clock that stepped back must not show.
    return replace(config, changed_at=max(now, config.changed_at + timedelta(microseconds=1)), **values)


def configure(known: ShopChanged | None, entry: ShopEntry, defaults: Settings, now: datetime) -> ShopChanged:
    address = parse_address(entry.typed)
    if known is None or known.removed:
        known = ShopChanged(
            shop=entry.shop,
            epoch=known.epoch + 1 if known else 1,
            address=address,
            changed_at=now,
            delay=defaults.delay,
            max_pages=defaults.max_pages,
            max_interval=defaults.max_interval,
            hidden=known.hidden if known else (),
        )
    elif entry.typed.strip().lower() == known.shop:
        address = known.address
    elif Scope.of_address(address).path != Scope.of_address(known.address).path:
        raise KraulError(
            f"{address} and {known.address} are on one host, and a host is one shop. "
            f"To replace its address: kraul shops set {known.shop} --address {address}"
        )
    return changed(known, now, address=address, **entry.wishes.given())
