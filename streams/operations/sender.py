"""Delivers the raised alerts to every target, at least once, and records that."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property

from streams.agents.alerts.messages import message_for
from streams.agents.alerts.outbox import ALL_TARGETS
from streams.agents.frontier.queries import shop_state
from streams.agents.frontier.schedule import Wait, next_step
from streams.errors import KraulError
from streams.events import AlertRaised, AlertsSent
from streams.operations.targets import Target, targets_of
from streams.runtime.installation import Installation
from streams.settings import Settings
from streams.views.watches import WatchLog

log = logging.getLogger(__name__)

_FIRST_RETRY = timedelta(seconds=5)
_LONGEST_RETRY = timedelta(minutes=5)
_NO_TARGET = "none"


class Sender:
    def __init__(self, installation: Installation, settings: Settings, watch_log: WatchLog) -> None:
        self._installation = installation
        self._settings = settings
        self._log = watch_log
        self._retries: dict[str, tuple[datetime, timedelta]] = {}
        """For each target that is down: when to try again, and how long that wait was."""

    def send(self, *, at_once: bool) -> None:
        """One message for each shop and target. Unless `at_once`, it waits for digests and retry times."""
        outbox = self._log.outbox
        if at_once:
            self._retries.clear()
        for shop, alerts in sorted(outbox.pending(self._log.watches).items()):
            now = datetime.now(UTC)
            has_failed = any(alert.key in outbox.errors for alert in alerts)
            if at_once or has_failed or outbox.is_ready(alerts, self._next_visit_at(shop, now), now):
                self._send_digest(alerts)

    @cached_property
    def _targets(self) -> list[Target]:
        return targets_of(self._settings)

    def _send_digest(self, alerts: Sequence[AlertRaised]) -> None:
        try:
            targets = self._targets
        except KraulError as error:
            self._note_failure(_NO_TARGET, alerts, str(error))
            return
        outbox = self._log.outbox
        for target in targets:
            retry_at, _ = self._retries.get(target.id, (None, None))
            lacking = outbox.lacking(target.id, alerts)
            if lacking and (retry_at is None or retry_at <= datetime.now(UTC)):
                self._try(target, lacking)
            if still_lacking := outbox.lacking(target.id, alerts):
                self._note_failure(target.id, still_lacking, f"{target.name} is down or refuses them")
        self._record(ALL_TARGETS, [a for a in alerts if not any(outbox.lacking(t.id, [a]) for t in targets)])

    def _try(self, target: Target, alerts: Sequence[AlertRaised]) -> None:
        if target.send(message_for(alerts, target.max_length)):
            self._retries.pop(target.id, None)
            self._record(target.id, alerts)
            return
        _, waited = self._retries.get(target.id, (None, _FIRST_RETRY / 2))
        wait = min(2 * waited, _LONGEST_RETRY)
        self._retries[target.id] = datetime.now(UTC) + wait, wait

    def _note_failure(self, target: str, alerts: Sequence[AlertRaised], error: str) -> None:
        """Once for each alert, so that a long outage does not fill the log."""
        if new := [alert for alert in alerts if alert.key not in self._log.outbox.errors]:
            log.warning("Alerts for %s are kept for another try: %s.", new[0].shop, error)
            self._record(target, new, error)

    def _record(self, target: str, alerts: Sequence[AlertRaised], error: str | None = None) -> None:
        if alerts:
            keys = tuple(alert.key for alert in alerts)
            event = AlertsSent(key=target, alerts=keys, at=datetime.now(UTC), error=error)
            self._installation.publish([event])
            self._log.outbox.take([event])

    def _next_visit_at(self, name: str, now: datetime) -> datetime | None:
        """A page that awaits its extraction counts as a visit that is due."""
        store = self._installation.store
        shop, step = shop_state(store, name), next_step(store, name, now)
        return step.until if isinstance(step, Wait) and not (shop and shop.counts.unextracted) else now
