"""Tells the extractor what other pages and the operator say about a page."""

import msgspec

from streams.agents.frontier.ledger import Ledger
from streams.agents.frontier.rows import STORES, FoundStore
from streams.crawl.labels import LinkLabel, better_label
from streams.events import PageLabelled
from streams.records import Business, Label

MAX_STORES = 500
_MAX_FORWARDS = 5


def offer(ledger: Ledger, url: str, offered: LinkLabel) -> None:
    """What a link says about a redirect, it says about the target."""
    for _ in range(_MAX_FORWARDS):
        known = ledger.page(url)
        if known is None:
            return
        if (best := better_label(known.label, offered)) != known.label:
            known.label = best
            ledger.annotate(url, known)
            announce(ledger, url)
        if known.redirects_to is None:
            return
        url = known.redirects_to


def note_stores(ledger: Ledger, source: str, businesses: tuple[Business, ...]) -> None:
    """Keeps each distinct store once, until the page that first named it no longer does."""
    known = ledger.state.get(STORES, ledger.name) or []
    stores = [store for store in known if store.source != source or store.business in businesses]
    kept = {store.business for store in stores}
    stores += [FoundStore(business, source) for business in dict.fromkeys(businesses) if business not in kept]
    if stores[:MAX_STORES] != known:
        ledger.state.put(STORES, ledger.name, "", stores[:MAX_STORES])
        announce_root(ledger)


def announce_root(ledger: Ledger) -> None:
    if ledger.shop.root.home:
        announce(ledger, ledger.shop.root.home)


def announce(ledger: Ledger, url: str) -> None:
    known = ledger.page(url)
    if known is None or known.facts is None or not known.facts.wants_label:
        return
    is_root = url == ledger.shop.root.home
    label = _root_label(ledger) if is_root else Label(text=known.label.text if known.label else None)
    if label == (known.announced_label or Label()):
        return
    with ledger.editing(url) as page:
        page.announced_label = label
        page.label_revision += 1
    epoch = ledger.shop.config.epoch
    ledger.emit(
        PageLabelled(shop=ledger.name, epoch=epoch, url=url, revision=page.label_revision, label=label)
    )


def _root_label(ledger: Ledger) -> Label:
    """Has no text, since links to the root say "Home" and not who the shop is."""
    config = ledger.shop.config
    found = ledger.state.get(STORES, ledger.name) or []
    stores = sorted((store.business for store in found), key=msgspec.json.encode)
    return Label(name=config.name, postcode=config.postcode, tags=config.tags, stores=tuple(stores))
