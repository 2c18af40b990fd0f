"""How long to leave a shop alone."""

from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from msgspec import Struct

from streams.settings import MAX_DELAY

ATTEMPTS = 4
"""How often a request is tried before it is put off."""
HORIZON = timedelta(minutes=2)
"""A crawl waits this long for a shop. What is further off is deferred to a later one."""

_SLOW_RESPONSE = 0.5
_MAX_SLOWDOWN = 60.0
_MIN_BACKOFF = 0.25
_FIRST_DEFERRAL = timedelta(hours=1)
_MAX_DEFERRAL = timedelta(days=1)
LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


class Pace(Struct, kw_only=True):
    """What the latest requests have shown of a shop."""

    last_request_at: datetime = LONG_AGO
    last_duration: float = 0.0
    crawl_delay: float = 0.0
    slowdown: float = 0.0
    """A longer pause after a 429. It wears off."""
    retry_after: datetime = LONG_AGO
    """What the shop asked for. Nothing cuts it short."""
    backoff_until: datetime = LONG_AGO
    """What Kraul chose after a failure. A new crawl cuts it short."""

    def pause(self, delay: float) -> timedelta:
        strain = min(2 * self.last_duration, _MAX_SLOWDOWN) if self.last_duration > _SLOW_RESPONSE else 0.0
        return timedelta(seconds=max(delay, self.crawl_delay, self.slowdown, strain))

    def next_request_at(self, delay: float) -> datetime:
        return max(self.last_request_at + self.pause(delay), self.retry_after, self.backoff_until)

    def record(self, started_at: datetime, finished_at: datetime, retry_after: float | None) -> None:
        self.last_request_at = finished_at
        self.last_duration = (finished_at - started_at).total_seconds()
        self.slowdown = self.slowdown * 0.9 if self.slowdown > 0.01 else 0.0
        if retry_after is not None:
            self.retry_after = finished_at + timedelta(seconds=retry_after)

    def slow_down(self, delay: float) -> None:
        self.slowdown = min(2 * max(self.slowdown, delay, _MIN_BACKOFF), _MAX_SLOWDOWN)


def backoff(failures: int, delay: float) -> timedelta:
    """Twice the pause after one failure, and twice that after each further one."""
    base = min(max(delay, _MIN_BACKOFF), HORIZON.total_seconds() / 2**ATTEMPTS)
    return min(timedelta(seconds=base * 2 ** min(failures, 16)), _FIRST_DEFERRAL)


def deferral(failures: int) -> timedelta:
    """For what a few quick tries did not mend: an hour, growing to a day."""
    doublings = min(max(failures - ATTEMPTS, 0), 8)
    return min(_FIRST_DEFERRAL * (1 << doublings), _MAX_DEFERRAL)


def parse_retry_after(value: str, now: datetime) -> float | None:
    """Seconds to wait, from a number or an HTTP date (RFC 9110, section 10.2.3)."""
    try:
        if value[:1].isdigit():
            seconds = float(value)
        else:
            moment = parsedate_to_datetime(value)
            seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds()
    except (ValueError, OverflowError):
        return None
    return min(max(seconds, 0.0), MAX_DELAY)
