"""How a whole installation is doing."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from msgspec import Struct, field

from streams.agents.frontier.queries import shop_states
from streams.agents.frontier.rows import ShopState
from streams.errors import KraulError
from streams.runtime.installation import Installation
from streams.search import finder
from streams.search.places import shops_without_location
from streams.search.query import Query
from streams.settings import Settings
from streams.views.alarms import Alarm, alarms, loss_alarms
from streams.views.dead_letters import pending
from streams.views.status import Phase, ShopStatus, shop_status, shop_statuses

STALLED_AFTER = timedelta(hours=1)

_STALL_CHECKS = 25


class Overview(Struct, kw_only=True):
    shops: list[ShopStatus]
    lag: dict[str, int]
    dead_letters: int
    alarms: list[Alarm]
    is_crawling: bool
    without_location: list[str] = field(default_factory=list)
    trouble: str | None = None
    """What is wrong with the index or the postcode table."""


def overview(installation: Installation, settings: Settings, stalled_after: timedelta) -> Overview:
    now, store = datetime.now(UTC), installation.store
    configs = [config for _, config in sorted(installation.shops().items())]
    raised = [alarm for config in configs for alarm in alarms(store, config, now, stalled_after)]
    result = _overview(installation, shop_statuses(store, configs), raised)
    if not result.trouble:
        try:
            names = [shop.shop for shop in result.shops if shop.pages]
            result.without_location = shops_without_location(installation.index, settings, names)
        except KraulError as error:
            result.trouble = str(error)
    return result


def quick_overview(installation: Installation) -> Overview:
    """An overview with a fixed number of queries, however many shops there are.

    It leaves out the notes on sitemaps and the locations, and checks only the likeliest shops for a stall.
    """
    now, store = datetime.now(UTC), installation.store
    configs, rows = installation.shops(), shop_states(store)
    statuses = [
        shop_status(config, rows.get(name), now)
        for name, config in sorted(configs.items())
        if not config.removed
    ]
    active = [status for status in statuses if status.phase is not Phase.PAUSED]
    checked = _likeliest_to_be_stalled(active, rows, now)
    raised = [alarm for name in checked for alarm in alarms(store, configs[name], now, STALLED_AFTER)]
    for status in active:
        if status.shop in rows and status.shop not in checked:
            raised += loss_alarms(rows[status.shop], now)
    return _overview(installation, statuses, raised)


def _likeliest_to_be_stalled(
    shops: list[ShopStatus], rows: Mapping[str, ShopState], now: datetime
) -> list[str]:
    """Shops with work in hand come first, and of those the ones that have waited longest for a request."""

    def rank(status: ShopStatus) -> tuple[bool, datetime]:
        row = rows.get(status.shop)
        return status.phase not in {Phase.NEW, Phase.CRAWLING}, row.pace.last_request_at if row else now

    silent = (
        shop for shop in shops if not shop.last_request_at or shop.last_request_at < now - STALLED_AFTER
    )
    return [status.shop for status in sorted(silent, key=rank)[:_STALL_CHECKS]]


def _overview(installation: Installation, shops: list[ShopStatus], raised: list[Alarm]) -> Overview:
    lag = installation.lag()
    return Overview(
        shops=shops,
        lag=lag,
        dead_letters=len(pending(installation)),
        alarms=raised,
        is_crawling=installation.is_crawling(),
        trouble=_index_trouble(installation, shops, lag),
    )


def _index_trouble(installation: Installation, shops: list[ShopStatus], lag: dict[str, int]) -> str | None:
    try:
        indexed = finder.count(installation.index, Query())
    except KraulError as error:
        return str(error)
    # A deleted index reads as empty. Shops can share pages, so the largest shop is the measure.
    if not any(lag.values()) and indexed < max((shop.pages for shop in shops), default=0) / 2:
        return f"The index has lost pages: it holds {indexed}. Run `kraul replay --index-only`."
    return None
