"""Delivers the raised alerts to their watches' targets, at least once, and records that.

One target's trouble changes nothing for the others, and a message that it objects to holds up no later one.
"""

import logging
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache, partial
from operator import attrgetter

from more_itertools import flatten, map_reduce

from streams.agents.alerts.messages import message_for, notice_of_refusal
from streams.agents.alerts.outbox import ALL_TARGETS, NO_TARGET
from streams.errors import KraulError
from streams.events import AlertRaised, AlertsSent
from streams.events.alerts import SendFailure
from streams.operations.monitoring.addresses import addresses
from streams.operations.monitoring.targets import Target, chosen, targets_at
from streams.runtime.installation import Installation
from streams.settings import Settings
from streams.texts import Text
from streams.views.monitoring.watches import WatchLog
from streams.views.shops import schedule

log = logging.getLogger(__name__)

_FIRST_RETRY = timedelta(seconds=5)
_LONGEST_RETRY = timedelta(minutes=5)
_MOST_PARTS = 12
_EVERY_SHOP = ""
_OBJECTIONS = {SendFailure.REFUSED, SendFailure.ERROR}

Alerts = Sequence[AlertRaised]


class Sender:
    def __init__(self, installation: Installation, settings: Settings, watch_log: WatchLog) -> None:
        self._installation = installation
        self._settings = settings
        self._log = watch_log
        self._outbox = watch_log.outbox
        self._targets_at = lru_cache(1)(targets_at)
        self._retries: dict[tuple[str, str], tuple[datetime, timedelta]] = {}
        """By target and shop: when to try again, and how long that wait was."""

    def send(self, *, at_once: bool) -> None:
        """One message for each shop and target. Unless `at_once`, it waits for digests and retry times."""
        if at_once:
            self._retries.clear()
        for shop, alerts in sorted(self._outbox.pending(self._log.watches).items()):
            next_visit_at = cache(
                partial(schedule.next_visit_at, self._installation.store, shop, datetime.now(UTC))
            )
            self._send_shop(alerts, None if at_once else next_visit_at)

    def _targets_by_watch(self, alerts: Alerts) -> dict[str, list[Target]]:
        """It leaves out a watch that has no valid target, and records that."""
        found = {}
        for watch, own in map_reduce(alerts, attrgetter("watch")).items():
            try:
                every = self._targets_at(tuple(addresses(self._settings)))
                found[watch] = chosen(every, self._log.watches[watch].targets)
            except KraulError as error:
                new = [alert for alert in own if not self._outbox.failed_at(NO_TARGET, alert)]
                self._record(NO_TARGET, new, str(error))
        return found

    def _send_shop(self, alerts: Alerts, next_visit_at: Callable[[], datetime | None] | None) -> None:
        outbox, now, targets = self._outbox, datetime.now(UTC), self._targets_by_watch(alerts)
        for target in dict.fromkeys(flatten(targets.values())):
            own = [alert for alert in alerts if target in targets.get(alert.watch, ())]
            due = [a for a in self._lacking(target, own) if not outbox.may_have_arrived(target.id, a, now)]
            # One of these may be what the target fails on, so they travel apart from later alerts.
            suspects = [alert for alert in due if outbox.failed_at(target.id, alert, SendFailure.ERROR)]
            others = [alert for alert in due if not outbox.failed_at(target.id, alert, SendFailure.ERROR)]
            if suspects and not self._must_wait(target, alerts[0].shop):
                self._deliver(target, suspects)
            is_retry = any(outbox.failed_at(target.id, alert) for alert in others)
            if others and (is_retry or not next_visit_at or outbox.is_ready(others, next_visit_at(), now)):
                self._deliver(target, others)
        tried = (alert for alert in alerts if alert.watch in targets)
        self._record(
            ALL_TARGETS, [a for a in tried if not any(self._lacking(t, [a]) for t in targets[a.watch])]
        )

    def _lacking(self, target: Target, alerts: Alerts) -> Alerts:
        return self._outbox.lacking(target.id, self._outbox.lacking(target.url_id, alerts))

    def _must_wait(self, target: Target, shop: str) -> bool:
        retry = self._retries.get((target.id, shop))
        return retry is not None and datetime.now(UTC) < retry[0]

    def _deliver(self, target: Target, alerts: Alerts) -> None:
        outbox, shop = self._outbox, alerts[0].shop
        if self._must_wait(target, _EVERY_SHOP):
            self._note(target, [a for a in alerts if not outbox.failed_at(target.id, a)], SendFailure.DOWN)
            return
        failure, held_up = self._post(target, alerts), _EVERY_SHOP
        if failure is SendFailure.ERROR and not outbox.has_lasting_error(
            target.id, alerts, datetime.now(UTC)
        ):
            held_up = shop
        elif failure in _OBJECTIONS:
            failure = self._send_in_parts(target, alerts)
        if failure is None:
            self._retries.pop((target.id, _EVERY_SHOP), None)
            self._retries.pop((target.id, shop), None)
            return
        self._note(target, self._lacking(target, alerts), failure)
        _, waited = self._retries.get((target.id, held_up), (None, _FIRST_RETRY / 2))
        wait = min(2 * waited, _LONGEST_RETRY)
        self._retries[target.id, held_up] = datetime.now(UTC) + wait, wait

    def _send_in_parts(self, target: Target, alerts: Alerts) -> SendFailure | None:
        """Sends what the target takes of a refused digest, and then a notice in place of the rest.

        If it refuses the notice too, the fault is not in the alerts, and they are kept.
        """
        parts = _halves(alerts)
        for _ in range(_MOST_PARTS):
            if parts:
                failure = self._post(target, part := parts.pop(0))
                if failure in _OBJECTIONS:
                    parts[:0] = _halves(part)
                elif failure:
                    return failure
        if not (refused := self._lacking(target, alerts)):
            return None
        if failure := target.try_to_send(notice_of_refusal(refused, self._language_of(refused))):
            return failure
        log.warning("%s has refused alerts for %s, and got a notice instead.", target.name, alerts[0].shop)
        self._record(target.id, refused, failure=SendFailure.REFUSED)
        return None

    def _language_of(self, alerts: Alerts) -> str:
        return self._log.watches[alerts[0].watch].language

    def _post(self, target: Target, alerts: Alerts) -> SendFailure | None:
        language = self._language_of(alerts)
        failure = target.try_to_send(message_for(alerts, target.fits, target.max_title, language))
        if failure is None:
            self._record(target.id, alerts)
        return failure

    def _note(self, target: Target, alerts: Alerts, failure: SendFailure) -> None:
        """Once for each alert and kind, so that a long outage does not fill the log. Silences are counted."""
        if failure is not SendFailure.UNANSWERED:
            alerts = [alert for alert in alerts if not self._outbox.failed_at(target.id, alert, failure)]
        self._record(target.id, alerts, str(Text(f"notes.sending.{failure}", target=target.name)), failure)

    def _record(
        self, target: str, alerts: Alerts, error: str | None = None, failure: SendFailure | None = None
    ) -> None:
        if not alerts:
            return
        if error:
            log.warning("Alerts for %s are kept for another try: %s.", alerts[0].shop, error)
        keys = tuple(alert.key for alert in alerts)
        event = AlertsSent(key=target, alerts=keys, at=datetime.now(UTC), error=error, failure=failure)
        self._installation.publish([event])
        self._outbox.take([event])


def _halves(alerts: Alerts) -> list[Alerts]:
    """Empty if they are all about one page."""
    urls = list(dict.fromkeys(alert.url for alert in alerts))
    first = set(urls[: len(urls) // 2])
    halves: list[Alerts] = [[a for a in alerts if a.url in first], [a for a in alerts if a.url not in first]]
    return halves if first else []
