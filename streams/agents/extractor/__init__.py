"""Makes a page's record from three things that come in any order: its body, its label and its latest 304."""

from collections.abc import Iterator, Sequence
from datetime import datetime

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from streams.agents.extractor.page_result import ExtractPages, FailedPage, extract_here, extractor_fingerprint
from streams.events import (
    DeadLetter,
    Event,
    GoneReason,
    PageConfirmed,
    PageExtracted,
    PageFetched,
    PageGone,
    PageLabelled,
    PageReplayed,
    ShopEvent,
    Version,
)
from streams.extract import GENERATION, Draft, finish
from streams.state import State, Table
from streams.topology import EXTRACTOR, PAGE_FETCHED

Input = PageFetched | PageLabelled | PageConfirmed | PageReplayed


class Extracted(Struct, frozen=True, kw_only=True):
    epoch: int
    fetched_at: datetime
    generation: int
    extractor: str
    outcome: Draft | GoneReason


class Parts(Struct, kw_only=True, omit_defaults=True):
    extracted: Extracted | None = None
    confirmed: PageConfirmed | None = None
    labelled: PageLabelled | None = None
    label_changes: int = 0
    """Counted here, since a frontier that crashed may give one revision to two labels."""


PARTS = Table("parts", Parts)


def handle(events: Sequence[Input], state: State, extract: ExtractPages = extract_here) -> list[Event]:
    outbox: list[Event] = []
    results = extract(event for event in events if isinstance(event, PageFetched) and not event.erased)
    for event in events:
        parts = state.get(PARTS, event.url) or Parts()
        batch = None
        match event:
            case PageFetched(erased=True):
                has_changed = _erase(parts, event)
            case PageFetched():
                _, result = next(results)
                if isinstance(result, FailedPage):
                    outbox.append(_dead_letter(event, result.cause))
                    continue
                outcome, batch = result
                has_changed = outcome is not None and _take_page(parts, event, outcome)
            case PageReplayed():
                has_changed = _take_replay(parts, event)
            case PageLabelled():
                has_changed = _take_label(parts, event)
            case PageConfirmed():
                has_changed = _take_confirmation(parts, event)
        if has_changed:
            state.put(PARTS, event.url, "", parts)
            outbox += _announce(parts, event, event.url)
        if batch:
            outbox.append(batch)
    return outbox


def replayed(page: PageFetched, outcome: Draft | GoneReason, generation: int) -> PageReplayed:
    return PageReplayed(
        shop=page.shop,
        epoch=page.epoch,
        url=page.url,
        fetched_at=page.fetched_at,
        generation=generation,
        extractor=extractor_fingerprint(),
        outcome=msgspec.to_builtins(outcome),
    )


def _dead_letter(page: PageFetched, error: str) -> DeadLetter:
    """Made here, since a runtime would have to read the page again to find that it is to blame."""
    value = PAGE_FETCHED.encode(page)
    return DeadLetter(agent=EXTRACTOR.name, topic=PAGE_FETCHED.name, key=page.url, value=value, error=error)


def _take_page(parts: Parts, page: PageFetched, outcome: Draft | GoneReason) -> bool:
    extracted = Extracted(
        epoch=page.epoch,
        fetched_at=page.fetched_at,
        generation=GENERATION,
        extractor=extractor_fingerprint(),
        outcome=outcome,
    )
    return _take(parts, extracted)


def _erase(parts: Parts, marker: PageFetched) -> bool:
    """The label and the 304 stay, since they may be those of a later fetch."""
    if parts.extracted is None or parts.extracted.fetched_at > marker.fetched_at:
        return False
    parts.extracted = None
    return True


def _take_replay(parts: Parts, event: PageReplayed) -> bool:
    extracted = Extracted(
        epoch=event.epoch,
        fetched_at=event.fetched_at,
        generation=event.generation,
        extractor=event.extractor,
        outcome=msgspec.convert(event.outcome, Draft | GoneReason),
    )
    return _take(parts, extracted)


def _take(parts: Parts, new: Extracted) -> bool:
    old = parts.extracted
    if old and (old.fetched_at, old.generation) >= (new.fetched_at, new.generation):
        return False
    parts.extracted = new
    return True


def _take_label(parts: Parts, new: PageLabelled) -> bool:
    old = parts.labelled
    if old and (old == new or (old.epoch, old.revision) > (new.epoch, new.revision)):
        return False
    parts.labelled, parts.label_changes = new, max(parts.label_changes + 1, new.revision)
    return True


def _take_confirmation(parts: Parts, new: PageConfirmed) -> bool:
    if parts.confirmed and parts.confirmed.seen_at >= new.seen_at:
        return False
    parts.confirmed = new
    return True


def _announce(parts: Parts, cause: ShopEvent, url: str) -> Iterator[Event]:
    extracted, confirmed, labelled = parts.extracted, parts.confirmed, parts.labelled
    if extracted is None:
        return
    shop, epoch, fetched_at, outcome = cause.shop, extracted.epoch, extracted.fetched_at, extracted.outcome
    seen_at = confirmed.seen_at if confirmed and confirmed.fetched_at == fetched_at else fetched_at
    if isinstance(outcome, GoneReason):
        version = Version.of_extraction(seen_at, extracted.generation, gone=True)
        yield PageGone(shop=shop, epoch=epoch, url=url, version=version, reason=outcome)
        return
    label = labelled.label if labelled and labelled.epoch == epoch and outcome.wants_label else None
    yield PageExtracted(
        shop=shop,
        epoch=epoch,
        url=url,
        version=Version.of_extraction(seen_at, extracted.generation, parts.label_changes, gone=False),
        extractor=extracted.extractor,
        replayed=isinstance(cause, PageReplayed),
        record=replace(
            finish(outcome, label),
            url=url,
            shop=shop,
            fetched_at=fetched_at.replace(microsecond=0),
            last_seen_at=seen_at.replace(microsecond=0),
        ),
    )
