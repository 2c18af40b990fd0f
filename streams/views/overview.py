"""How a whole installation is doing."""

from datetime import UTC, datetime, timedelta

from msgspec import Struct, field

from streams.errors import KraulError
from streams.runtime.installation import Installation
from streams.search import finder
from streams.search.places import shops_without_location
from streams.search.query import Query
from streams.settings import Settings
from streams.views.alarms import Alarm, alarms
from streams.views.dead_letters import pending
from streams.views.status import ShopStatus, shop_statuses


class Overview(Struct, kw_only=True):
    shops: list[ShopStatus]
    lag: dict[str, int]
    dead_letters: int
    alarms: list[Alarm]
    without_location: list[str] = field(default_factory=list)
    trouble: str | None = None
    """What is wrong with the index or the postcode table."""


def overview(installation: Installation, settings: Settings, patience: timedelta) -> Overview:
    now, store = datetime.now(UTC), installation.store
    configs = [config for _, config in sorted(installation.shops().items())]
    seen = Overview(
        shops=shop_statuses(store, configs),
        lag=installation.lag(),
        dead_letters=len(pending(installation)),
        alarms=[alarm for config in configs for alarm in alarms(store, config, now, patience)],
    )
    # The rest is needed most when the index is broken.
    try:
        _insist_on_a_filled_index(installation, seen)
        names = [shop.shop for shop in seen.shops if shop.pages]
        seen.without_location = shops_without_location(installation.index, settings, names)
    except KraulError as error:
        seen.trouble = str(error)
    return seen


def _insist_on_a_filled_index(installation: Installation, seen: Overview) -> None:
    """A deleted index reads as empty. Shops can share pages, so the largest one is the measure."""
    indexed = finder.count(installation.index, Query())
    if not any(seen.lag.values()) and indexed < max((shop.pages for shop in seen.shops), default=0) / 2:
        raise KraulError(f"The index has lost pages: it holds {indexed}. Run `kraul replay --index-only`.")
