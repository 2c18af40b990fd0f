"""Counts what the agents do, and records why one cannot work."""

import logging
from collections.abc import Iterable, Mapping

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from streams.events import DeadLetter, Event, PageGone, UrlsDiscovered, UrlVisited
from streams.topology import CONSUMERS, topic_of

log = logging.getLogger(__name__)

STARTING = "starting"


class Monitor:
    """Metrics and readiness. No label holds a shop or a URL, so the number of series is bounded."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self.troubles: dict[str, str] = {}
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, label: str) -> Counter:
            return Counter(f"kraul_{name}", meaning, [label], registry=registry)

        self._handled = counter("events_handled", "Events that an agent has handled.", "agent")
        self._written = counter("events_written", "Events written to the log.", "topic")
        self._dead = counter("dead_letters", "Events that an agent could not handle.", "agent")
        self._visits = counter("visits", "Visits to shops, by class of status or by failure.", "outcome")
        self._gone = counter("pages_gone", "Pages taken out of the index.", "reason")
        self._skipped = counter("links_skipped", "Links that were not followed.", "reason")
        self._visit_seconds = Histogram("kraul_visit_seconds", "How long shops take.", registry=registry)
        self._batch_seconds = Histogram(
            "kraul_batch_seconds", "Time to handle a batch and make it durable.", ["agent"], registry=registry
        )
        self._lag = Gauge(
            "kraul_lag", "Events that an agent has yet to handle.", ["agent"], registry=registry
        )
        self._ready = Gauge("kraul_ready", "1 while this part can work.", ["part"], registry=registry)
        self._held = Gauge("kraul_fetching_held", "1 while fetching waits for extraction.", registry=registry)
        # These start at 0, or an alert on an increase would miss the first dead letter.
        for agent in CONSUMERS:
            self._dead.labels(agent)
            self._handled.labels(agent)

    def batch_done(self, agent: str, handled: int, outputs: Iterable[Event], seconds: float) -> None:
        self._handled.labels(agent).inc(handled)
        self._batch_seconds.labels(agent).observe(seconds)
        self.emitted(outputs)

    def emitted(self, events: Iterable[Event]) -> None:
        for event in events:
            self._written.labels(topic_of(event).name).inc()
            match event:
                case UrlVisited():
                    self._visits.labels(event.failure or f"{(event.status or 0) // 100}xx").inc()
                    self._visit_seconds.observe((event.finished_at - event.started_at).total_seconds())
                case UrlsDiscovered():
                    for reason, count in event.skipped.items():
                        self._skipped.labels(reason).inc(count)
                case PageGone():
                    self._gone.labels(event.reason).inc()
                case DeadLetter():
                    self._dead.labels(event.agent).inc()

    def lag(self, by_agent: Mapping[str, int]) -> None:
        for agent, lag in by_agent.items():
            self._lag.labels(agent).set(lag)

    def held(self, is_held: bool) -> None:
        self._held.set(is_held)

    def trouble(self, part: str, cause: str | None) -> None:
        """Says why a part cannot work, or with None that it can. A cause that parts share is logged once."""
        if cause != self.troubles.get(part):
            if cause is None:
                log.info("The %s is ready.", part)
            elif cause not in {STARTING, *self.troubles.values()}:
                log.warning("The %s is waiting: %s", part, cause)
        self._ready.labels(part).set(cause is None)
        if cause is None:
            self.troubles.pop(part, None)
        else:
            self.troubles[part] = cause
