"""A canonical replaces the pages that name it, but only while it is live and its own canonical.

So canonicals that point at each other, or at a missing page, cost the index nothing.
"""

from datetime import datetime

from streams.agents.frontier.ledger import Ledger
from streams.agents.frontier.rows import CLAIMS
from streams.events import GoneReason


def credible(ledger: Ledger, url: str, canonical: str | None) -> str | None:
    """None for one that changes nothing, leaves the shop, or has the root at either end."""
    shop = ledger.shop
    if canonical is None or canonical not in shop.scope:
        return None
    if shop.is_root(url) or shop.is_root(canonical):
        return None
    target = shop.scope.respell(canonical)
    return None if target == url else target


def move_claim(ledger: Ledger, url: str, old: str | None, new: str | None) -> None:
    if old != new:
        if old:
            ledger.state.delete(CLAIMS, ledger.name, f"{old} {url}")
        if new:
            ledger.state.put(CLAIMS, ledger.name, f"{new} {url}", True)


def review(ledger: Ledger, url: str, now: datetime) -> None:
    """Draws the consequences of a change to a page, for itself and for the pages that name it."""
    claimants = [key.partition(" ")[2] for key, _ in ledger.state.scan(CLAIMS, ledger.name, f"{url} ")]
    for source in [url, *claimants]:
        known = ledger.page(source)
        if not (known and known.facts and known.read_at):
            continue
        target = ledger.page(known.facts.canonical) if known.facts.canonical else None
        is_replaced = bool(target and target.is_live and target.facts and target.facts.canonical is None)
        if is_replaced and known.gone is None:
            with ledger.editing(source) as page:
                page.gone = GoneReason.DUPLICATE
            ledger.announce_gone(source, GoneReason.DUPLICATE, known.seen_at or known.read_at)
        elif not is_replaced and known.gone is GoneReason.DUPLICATE:
            # Only a newer fetch outranks the verdict.
            with ledger.editing(source) as page:
                page.gone = None
                page.make_due(now)
