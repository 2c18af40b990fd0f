"""Turns a fetched page, and later its label, into a record and a batch of links."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from streams.agents.bodies import unpacked
from streams.crawl.labels import LinkLabel, says_something
from streams.crawl.links import Skip, page_url
from streams.crawl.scope import shop_of
from streams.crawl.sessions import without_session
from streams.crawl.urls import Url, normalise, same_page
from streams.events import (
    Event,
    GoneReason,
    Link,
    PageExtracted,
    PageFacts,
    PageFetched,
    PageGone,
    PageLabelled,
    UrlsDiscovered,
    Version,
)
from streams.extract import GENERATION, Draft, Extraction, extract, finish
from streams.records import Kind, Record
from streams.state import State, Table

MAX_LINKS_PER_PAGE = 10_000


class Pending(Struct, frozen=True):
    """A page whose record a label may still change."""

    epoch: int
    fetched_at: datetime
    generation: int
    draft: Draft


class KnownLabel(Struct, frozen=True):
    event: PageLabelled
    changes: int
    """Counted here, since a frontier that crashed may give one revision to two labels."""


LABELS = Table("labels", KnownLabel)
PENDING = Table("pending", Pending)


def handle(events: Sequence[PageFetched | PageLabelled], state: State) -> list[Event]:
    outbox: list[Event] = []
    for event in events:
        outbox += _on_page(event, state) if isinstance(event, PageFetched) else _on_label(event, state)
    return outbox


def _on_page(page: PageFetched, state: State) -> Iterator[Event]:
    found = extract(unpacked(page.body).read(), page.url, page.headers, is_root=page.is_root)
    batch = _discoveries(page, found)
    if not (found.obstacle and found.obstacle.hides_the_page):
        pending = Pending(page.epoch, page.fetched_at, GENERATION, _without_sessions(found.draft))
        reason = _reason_to_leave_out(page, batch.page)
        known = state.get(PENDING, page.url)
        keeps = found.draft.wants_label and reason is None
        if (known.fetched_at <= page.fetched_at) if known else keeps:
            state.put(PENDING, page.url, "", pending if keeps else None)
        if reason:
            version = Version.of_extraction(page.fetched_at, GENERATION, gone=True)
            yield PageGone(shop=page.shop, epoch=page.epoch, url=page.url, version=version, reason=reason)
        else:
            yield _extracted(page.shop, page.url, pending, state.get(LABELS, page.url))
    yield batch


def _on_label(labelled: PageLabelled, state: State) -> Iterator[Event]:
    known = state.get(LABELS, labelled.url)
    if known and (
        known.event == labelled
        or (known.event.epoch, known.event.revision) > (labelled.epoch, labelled.revision)
    ):
        return
    known = KnownLabel(labelled, known.changes + 1 if known else 1)
    state.put(LABELS, labelled.url, "", known)
    pending = state.get(PENDING, labelled.url)
    if pending and pending.epoch == labelled.epoch:
        yield _extracted(labelled.shop, labelled.url, pending, known)


def _reason_to_leave_out(page: PageFetched, facts: PageFacts | None) -> GoneReason | None:
    if facts and facts.noindex:
        return GoneReason.NOINDEX
    # The frontier would remove it again in a moment; this keeps it from showing in between.
    if facts and facts.canonical and page.replaced_by and same_page(facts.canonical, page.replaced_by):
        return GoneReason.DUPLICATE
    return None


def _extracted(shop: str, url: str, pending: Pending, known: KnownLabel | None) -> PageExtracted:
    if known and (known.event.epoch != pending.epoch or not pending.draft.wants_label):
        known = None
    record = finish(pending.draft, known.event.label if known else None)
    revision = known.changes if known else 0
    return PageExtracted(
        shop=shop,
        epoch=pending.epoch,
        url=url,
        version=Version.of_extraction(pending.fetched_at, pending.generation, revision, gone=False),
        record=replace(record, url=url, shop=shop, fetched_at=pending.fetched_at.replace(microsecond=0)),
    )


def _without_sessions(draft: Draft) -> Draft:
    return replace(draft, record=without_session_ids(draft.record))


def without_session_ids(record: Record) -> Record:
    """A link in a search result must not hand the crawler's session to everyone who clicks it."""

    def clean(url: str | None) -> str | None:
        spelt = url and normalise(url)
        stripped = spelt and str(without_session(Url.split(spelt)))
        return url if stripped == spelt else stripped

    product = record.product and replace(
        record.product,
        image=clean(record.product.image),
        variants=tuple(replace(variant, url=clean(variant.url)) for variant in record.product.variants),
    )
    breadcrumbs = tuple(replace(crumb, url=clean(crumb.url)) for crumb in record.breadcrumbs)
    return replace(record, breadcrumbs=breadcrumbs, product=product)


def _discoveries(page: PageFetched, found: Extraction) -> UrlsDiscovered:
    record = found.draft.record
    canonical = page_url(found.canonical, found.system, listed=True) if found.canonical else None
    links, skipped = _links(page.url, found)
    # Product and category pages repeat the shop's markup, or describe a maker.
    stores = (*record.stores, record.business) if record.kind is Kind.PAGE else ()
    return UrlsDiscovered(
        shop=page.shop,
        epoch=page.epoch,
        source=page.url,
        fetched_at=page.fetched_at,
        links=links,
        skipped=skipped,
        stores=tuple(dict.fromkeys(filter(None, stores))),
        page=PageFacts(
            kind=record.kind,
            has_price=record.product is not None and record.product.price is not None,
            noindex=found.noindex,
            canonical=canonical if isinstance(canonical, str) else None,
            wants_label=found.draft.wants_label,
            obstacle=found.obstacle,
            system=found.system,
            findings=found.findings,
        ),
    )


def _links(source: str, found: Extraction) -> tuple[tuple[Link, ...], dict[str, int]]:
    """One link for each clean URL, with the best of its texts."""
    site = shop_of(source)
    labels: dict[str, list[LinkLabel]] = {}
    skipped: Counter[str] = Counter()
    for link in found.links:
        url = Skip.NOFOLLOW if found.nofollow or link.nofollow else page_url(link.url, found.system)
        if isinstance(url, str) and shop_of(url) != site:
            url = Skip.OFF_SHOP
        if isinstance(url, str) and url not in labels and len(labels) >= MAX_LINKS_PER_PAGE:
            url = Skip.LINK_LIMIT
        if isinstance(url, Skip):
            skipped[url.value] += 1
            continue
        texts = labels.setdefault(url, [])
        # "Cheapest first" names a variant, not the page that it is a variant of.
        if says_something(link.text) and _is_no_variant(link.url, url):
            texts.append(LinkLabel(link.text, link.in_menu, source))
    best = ((url, max(texts, key=lambda label: label.merit, default=None)) for url, texts in labels.items())
    links = tuple(Link(url, label.text, label.in_menu) if label else Link(url) for url, label in best)
    return links, dict(skipped)


def _is_no_variant(written: str, clean: str) -> bool:
    return "?" not in written or str(without_session(Url.split(normalise(written) or clean))) == clean
