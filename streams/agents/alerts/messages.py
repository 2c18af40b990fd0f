"""The plain text of a message. Shops' text gets no line, markup or mention of its own."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from streams.events import AlertRaised, AlertReason

_MAX_NAME = 150
_ROOM_FOR_THE_REST = 80
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")
# Discord, Mattermost and Matrix read these in plain text too. A word joiner ends that, and is invisible.
_MENTION = re.compile(r"(?<![^\W_])@(?=[\w&!])")


class Message(NamedTuple):
    title: str
    body: str


TEST_MESSAGE = Message("Kraul: test", "This is a test. Kraul's alerts will arrive here.")


def message_for(alerts: Sequence[AlertRaised], max_length: int) -> Message:
    """One message for a shop's alerts. A change that several watches have caught stands in it once."""
    changes = {(alert.url, alert.variant, alert.observed_at): alert for alert in reversed(alerts)}
    first, *others = ordered = sorted(changes.values(), key=lambda alert: (alert.observed_at, alert.url))
    title = f"{len(ordered)} alerts" if others else f"{_name(first)}: {reason_of(first)}"
    entries: list[str] = []
    room = max_length - _ROOM_FOR_THE_REST
    for alert in ordered:
        entry = f"{_name(alert)} at {alert.shop}\n{change_of(alert)}; {reason_of(alert)}\n{alert.url}"
        room -= len(entry) + 2
        if room < 0 and entries:
            entries.append(f"And {len(ordered) - len(entries)} more. To see them: kraul watch alerts")
            break
        entries.append(entry)
    return Message(f"{title} ({first.shop})", "\n\n".join(entries))


def reason_of(alert: AlertRaised) -> str:
    limit = amount(alert.limit, alert.currency)
    match alert.reason:
        case AlertReason.UNDERCUT:
            return f"cheaper than your {limit}"
        case AlertReason.BELOW:
            return f"below {limit}"
        case AlertReason.DROP if alert.limit and alert.new_price:
            return f"{1 - alert.new_price / alert.limit:.0%} down from {limit}"
        case AlertReason.BACK_IN_STOCK:
            return "back in stock"
        case AlertReason.STOCK_CHANGED:
            return "availability changed"
    if not (alert.new_price or alert.availability):
        return "no longer offered"
    return "price changed" if alert.old_price else "newly offered"


def change_of(alert: AlertRaised) -> str:
    """Such as "8.90 EUR → 6.90 EUR, sold out → in stock"."""
    new_price = amount(alert.new_price, alert.currency)
    prices = _arrow(amount(alert.old_price, alert.old_currency), new_price or "no price")
    stock = (
        _arrow(*map(_in_words, (alert.old_availability, alert.availability))) if alert.availability else ""
    )
    return ", ".join(filter(None, (prices + (" (net)" if alert.is_net else ""), stock)))


def amount(value: Decimal | None, currency: str | None) -> str:
    if value is None:
        return ""
    return f"{value:.{2 if value == round(value, 2) else 4}f} {currency or ''}".strip()


def _arrow(old: str, new: str) -> str:
    return f"{old} → {new}" if old and old != new else new


def _in_words(availability: str | None) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", availability or "").lower()


def _name(alert: AlertRaised) -> str:
    name = ", ".join(part[:_MAX_NAME] for part in (alert.name, alert.variant) if part)
    return _MENTION.sub("@\u2060", _UNPRINTABLE.sub(" ", name))
