"""All that is known about one URL, and why it is or is not in the index."""

from datetime import datetime

from msgspec import Struct

from streams.agents.frontier.admission import refusal
from streams.agents.frontier.ledger import Ledger
from streams.agents.frontier.rows import SITEMAPS, PageState, ShopState, SitemapState
from streams.crawl.links import Skip, page_url
from streams.events import GoneReason
from streams.records import Finding, Record
from streams.runtime.installation import Installation
from streams.views import wording
from streams.views.locate import locate


class Explanation(Struct, frozen=True, kw_only=True):
    url: str
    """As Kraul knows it, which may differ from what was typed."""
    shop: str
    reason: str
    verdict: str
    found_on: str | None = None
    visited_at: datetime | None = None
    answer: str | None = None
    due_at: datetime | None = None
    priority: float | None = None
    lastmod: datetime | None = None
    redirects_to: str | None = None
    canonical: str | None = None
    link_text: str | None = None
    findings: tuple[Finding, ...] = ()
    record: Record | None = None


def explain(installation: Installation, typed: str) -> Explanation:
    ledger, url = locate(installation, typed)
    page = ledger.page(url)
    if page is None:
        sitemap = ledger.state.get(SITEMAPS, ledger.name, url)
        reason, verdict = _sitemap_verdict(sitemap) if sitemap else _why_unknown(ledger, url)
        return Explanation(url=url, shop=ledger.name, reason=reason, verdict=verdict)
    reason, verdict = _page_verdict(ledger.shop, page)
    return Explanation(
        url=url,
        shop=ledger.name,
        reason=reason,
        verdict=verdict,
        found_on=page.found_on,
        visited_at=page.visited_at,
        answer=page.answer,
        due_at=ledger.shop.root.due_at if url == ledger.shop.root.home else page.due_at,
        priority=page.priority,
        lastmod=page.lastmod,
        redirects_to=page.redirects_to,
        canonical=page.facts.canonical if page.facts else None,
        link_text=page.label.text if page.label else None,
        findings=page.facts.findings if page.facts else (),
        record=installation.index.get(url),
    )


def _page_verdict(shop: ShopState, page: PageState) -> tuple[str, str]:
    gone = page.gone or (GoneReason.NOINDEX if page.facts and page.facts.noindex else None)
    if gone:
        return gone.value, f"Not in the index: {wording.GONE[gone]}."
    if page.is_live and page.doubt:
        return "held", f"In the index until its removal is confirmed: {wording.GONE[page.doubt.reason]}."
    if page.is_live:
        trouble = page.stand_in or (page.answer if page.failures else None)
        how = f", from an earlier visit; the last gave {trouble}" if trouble else ""
        return "live", f"In the index{how}.{_hindrance(shop)}"
    if page.stand_in:
        return page.stand_in.value, f"Not in the index: {wording.OBSTACLES[page.stand_in]}."
    if page.failures:
        return "failing", f"Not in the index: {page.failures} visits failed, the last with {page.answer}."
    if page.redirects_to:
        return "redirected", "Not in the index: it redirects."
    if page.visited_at and not page.was_fetched:
        return "undecided", f"Not in the index: it answered {page.answer}."
    if page.visited_at:
        return "fetched", "Not in the index yet: it awaits extraction, or is among the dead letters."
    return "waiting", f"Not in the index yet: it awaits its first visit.{_hindrance(shop)}"


def _why_unknown(ledger: Ledger, url: str) -> tuple[str, str]:
    clean = page_url(url, ledger.shop.system)
    skip = clean if isinstance(clean, Skip) else refusal(ledger, clean, listed=False)
    if skip:
        return skip.value, f"Not crawled: {wording.SKIPS[skip]}."
    return "not-found-yet", (
        "Not crawled: no sitemap lists it, and no link that Kraul may follow leads to it."
        + _hindrance(ledger.shop)
    )


def _sitemap_verdict(sitemap: SitemapState) -> tuple[str, str]:
    if sitemap.facts is None:
        return "sitemap", f"A sitemap that is not read yet. Its last answer: {sitemap.answer or 'none'}."
    problem = f" Reading it ended with: {sitemap.facts.problem}." if sitemap.facts.problem else ""
    return "sitemap", f"A sitemap with {sitemap.facts.entries} entries.{problem}"


def _hindrance(shop: ShopState) -> str:
    if shop.config.paused:
        return " The shop is paused."
    return f" As for the shop, {wording.describe(shop.problem, shop.config.shop)}." if shop.problem else ""
