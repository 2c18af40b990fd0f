"""What an operator should be woken for. Pure."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from msgspec import Struct

from streams.agents.frontier.freshness import PEAK_LIFETIME
from streams.agents.frontier.rows import SHOPS, ShopState
from streams.agents.frontier.schedule import Request, next_step
from streams.events import ShopChanged
from streams.records import Kind
from streams.state import State, Store

_FEWEST_TO_COLLAPSE = 10


class Alarm(Struct, frozen=True):
    shop: str
    name: str
    message: str


def alarms(store: Store, config: ShopChanged, now: datetime, patience: timedelta) -> Iterator[Alarm]:
    name, shop, then = config.shop, State(store).get(SHOPS, config.shop), now - patience
    if config.removed or config.paused:
        return
    # Had anything been crawling the shop since, no request could be due and allowed at that time.
    if isinstance(next_step(store, name, then), Request) if shop else config.changed_at < then:
        yield Alarm(name, "stalled", f"a visit has been due since {then:%Y-%m-%d %H:%M} UTC or earlier")
    if shop is None:
        return
    confirm = f"if that is right: kraul shops confirm {name}"
    if held := shop.counts.get("held"):
        yield Alarm(
            name, "removals-held", f"{held} pages vanished at once, and their removal is held; {confirm}"
        )
    elif collapse := _collapse(shop, now):
        yield Alarm(name, "collapse", f"{collapse}; {confirm}")


def _collapse(shop: ShopState, now: datetime) -> str | None:
    peak = shop.peak
    if peak is None or now - peak.at > PEAK_LIFETIME:
        return None
    for what, before, tally in (("products", peak.products, Kind.PRODUCT), ("prices", peak.priced, "priced")):
        left = shop.counts.get(tally, 0)
        if before >= _FEWEST_TO_COLLAPSE and left < before / 2:
            return f"its {what} have fallen from {before} to {left}"
    return None
