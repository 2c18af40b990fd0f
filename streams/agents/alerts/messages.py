"""The plain text of a message. Shops' text gets no line, markup or mention of its own."""

import re
from bisect import bisect
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from babel.numbers import format_decimal

from streams.events import AlertRaised, AlertReason
from streams.records import Variant
from streams.texts import worded
from streams.values.prices import stock_of

_MAX_NAME = 150
_MAX_SHORT_NAME = 24
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")
# Discord, Mattermost and Matrix read these in plain text too. A word joiner ends that, and is invisible.
_MENTION = re.compile(r"(?<![^\W_])@(?=[\w&!])")


class Message(NamedTuple):
    title: str
    body: str


def trial_message(language: str) -> Message:
    return Message(_say(language, "test_title"), _say(language, "test"))


def message_for(
    alerts: Sequence[AlertRaised],
    fits: Callable[[Message], bool],
    max_title: int | None = None,
    language: str = "en",
) -> Message:
    """One message for a shop's alerts. It lists as many as fit, and counts the rest.

    Where not even one fits, as in an SMS, the entries get shorter. No price or link is ever cut.
    """
    first, *others = changes = _changes(alerts)
    counted = _say(language, "count", count=len(changes))
    count = f"{counted} ({first.shop})"
    subject = count if others else f"{_name(first)}: {reason_of(first, language)} ({first.shop})"
    titles = [title for title in (subject, count) if not max_title or len(title.encode()) <= max_title]
    titles = titles or [counted]
    for title, entry in ((titles[0], _full_entry), ("", _short_entry), (titles[-1], _bare_entry)):
        if digest := _longest_digest(title, [entry(alert, language) for alert in changes], fits, language):
            return digest
    return Message(counted, _say(language, "see"))


def notice_of_refusal(alerts: Sequence[AlertRaised], language: str) -> Message:
    """It holds no text of a shop, since that may be what the target objects to."""
    counted = _say(language, "count", count=len(_changes(alerts)))
    return Message("Kraul", _say(language, "refused", alerts=counted, see=_say(language, "see")))


def _say(language: str, key: str, **values: object) -> str:
    return worded(language, f"messages.alert.{key}", **values)


def _changes(alerts: Sequence[AlertRaised]) -> list[AlertRaised]:
    """Oldest first. A change that several watches have caught stands in it once."""
    changes = {(alert.url, alert.variant, alert.observed_at): alert for alert in reversed(alerts)}
    return sorted(changes.values(), key=lambda alert: (alert.observed_at, alert.url))


def _longest_digest(
    title: str, entries: list[str], fits: Callable[[Message], bool], language: str
) -> Message | None:
    def listing(count: int) -> Message:
        rest = _say(language, "more", number=len(entries) - count)
        return Message(title, "\n\n".join(entries if count == len(entries) else [*entries[:count], rest]))

    # The whole list needs no last line, so it may fit where a shorter one does not.
    if fits(whole := listing(len(entries))):
        return whole
    most = bisect(range(1, len(entries)), False, key=lambda count: not fits(listing(count)))
    return listing(most) if most else None


def _full_entry(alert: AlertRaised, language: str) -> str:
    offer = _say(language, "offer", name=_name(alert), shop=alert.shop)
    return f"{offer}\n{change_of(alert, language)}; {reason_of(alert, language)}\n{alert.url}"


def _short_entry(alert: AlertRaised, language: str) -> str:
    return f"{_bare_entry(alert, language)}\n{alert.url}"


def _bare_entry(alert: AlertRaised, language: str) -> str:
    return f"{_name(alert, _MAX_SHORT_NAME)}: {change_of(alert, language)}"


def reason_of(alert: AlertRaised, language: str = "en") -> str:
    say = partial(_say, language, limit=amount(alert.limit, alert.currency, language))
    match alert.reason:
        case AlertReason.UNDERCUT if alert.sku:
            return say("undercut_sku", sku=plain(alert.sku[:_MAX_NAME]))
        case AlertReason.DROP if alert.limit and alert.new_price:
            return say("drop", share=1 - alert.new_price / alert.limit)
        case AlertReason.DROP | AlertReason.CHANGED if alert.new_price or alert.availability:
            return say("repriced" if alert.old_price else "new")
        case AlertReason.DROP | AlertReason.CHANGED:
            return say("gone")
    return say(alert.reason)


def change_of(alert: AlertRaised, language: str = "en") -> str:
    """Such as "8.90 EUR → 6.90 EUR, sold out → in stock"."""
    new_price = amount(alert.new_price, alert.currency, language) or _say(language, "no_price")
    prices = _arrow(amount(alert.old_price, alert.old_currency, language), new_price)
    old, new = (_in_words(each, language) for each in (alert.old_availability, alert.availability))
    net = _say(language, "net") if alert.is_net else ""
    return ", ".join(filter(None, (prices + net, new and _arrow(old, new))))


def amount(value: Decimal | None, currency: str | None, language: str = "en") -> str:
    if value is None:
        return ""
    digits = format_decimal(value, "0.00" if value == round(value, 2) else "0.0000", language)
    return f"{digits} {currency or ''}".strip()


def _arrow(old: str, new: str) -> str:
    return f"{old} → {new}" if old and old != new else new


def _in_words(availability: str | None, language: str) -> str:
    """In English, schema.org's own word says it best."""
    if availability and language != "en":
        return worded(language, f"shopping.stock.{stock_of(Variant(availability=availability))}").lower()
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", availability or "").lower()


def _name(alert: AlertRaised, length: int = _MAX_NAME) -> str:
    parts = filter(None, (alert.name, alert.variant))
    name = ", ".join(part if len(part) <= length else f"{part[:length]}…" for part in parts)
    return plain(name)


def plain(text: str) -> str:
    """On one line, and without a mention."""
    return _MENTION.sub("@\u2060", _UNPRINTABLE.sub(" ", text))
