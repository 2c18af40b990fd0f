"""Reads one page, and puts together what the other modules find in it."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace
from propcache.api import cached_property

from streams.extract.draft import Draft
from streams.extract.heading import (
    choose_heading,
    heading_candidates,
    may_be_the_shop,
    own_h1s,
    own_title,
    shop_name,
)
from streams.extract.kind import kind_of
from streams.extract.listing.breadcrumbs import breadcrumbs_of
from streams.extract.listing.tiles import Tile, tiles_of
from streams.extract.markup import Markup, Source
from streams.extract.page.layout import Layout
from streams.extract.page.links import (
    PageLink,
    alternates_of,
    canonical_of,
    links_of,
    robots_directives,
    unavailable_after,
    without_snippet,
)
from streams.extract.page.parsed import Headers, Page
from streams.extract.page.text import overlap, plain, tidy
from streams.extract.product.assembly import has_conflicting_prices, product_from
from streams.extract.product.evidence import Evidence
from streams.extract.product.link_boxes import link_boxes
from streams.extract.product.main_product import products_in
from streams.extract.product.offers import has_invalid_gtin
from streams.extract.product.variant_pages import shown_variant, variant_pages_of
from streams.extract.rules.application import RuleResults, apply_rules, corrected
from streams.extract.rules.values import RulePage
from streams.extract.site.business import marked_up_stores, merged, site_name
from streams.extract.site.imprint import imprint_business
from streams.extract.site.missing import fingerprint_of, says_not_found
from streams.extract.site.obstacles import is_cut_off, obstacle_of
from streams.extract.site.systems import is_wordpress, system_of
from streams.extract.state.embeddings import PageState
from streams.extract.state.links import state_links
from streams.records import Finding, Kind, Obstacle, Product, Record, Rule, RuleField, System
from streams.values.contents import with_unit_price

GENERATION = 3
"""Raised by every release that changes what is extracted, so that replayed records replace older ones."""

MAX_KEYWORDS = 4

_MARKUP = {Source.JSON_LD, Source.MICRODATA}


class Extraction(Struct, frozen=True, kw_only=True):
    draft: Draft
    links: tuple[PageLink, ...] = ()
    tiles: tuple[Tile, ...] = ()
    variant_pages: tuple[str, ...] = ()
    link_boxes: tuple[str, ...] = ()
    """Empty for a page that is read with rules, since a rule may point into any box."""
    canonical: str | None = None
    alternates: tuple[str, ...] = ()
    noindex: bool = False
    nofollow: bool = False
    unavailable_after: datetime | None = None
    is_cut_off: bool = False
    is_wordpress: bool = False
    system: System | None = None
    obstacle: Obstacle | None = None
    findings: tuple[Finding, ...] = ()
    rules_matched: tuple[RuleField, ...] = ()
    says_not_found: bool = False
    """Whether the page is an error page, whatever its status."""
    fingerprint: str | None = None
    """A hash that is equal for two error pages of one shop. None for products and nearly empty pages."""


def extract(
    body: bytes,
    url: str | None,
    headers: Headers = (),
    *,
    is_root: bool = False,
    rules: Sequence[Rule] = (),
    finds_boxes: bool = False,
) -> Extraction:
    """Extracts one page. Header names are lower case. Without a URL, the canonical URL is the base."""
    page = Page(body, url, headers)
    reader = PageReader(page, is_root=is_root, rules=rules)
    draft = reader.draft()
    links = links_of(page)
    directives = robots_directives(page)
    product = draft.record.product
    is_no_product = product is None
    return Extraction(
        draft=without_snippet(draft) if "nosnippet" in directives else draft,
        links=links + state_links(reader.state, reader.layout),
        tiles=tiles_of(reader.layout) if is_no_product else (),
        variant_pages=variant_pages_of(reader.evidence, product) if product else (),
        link_boxes=link_boxes(reader.evidence, product) if product and finds_boxes and not rules else (),
        canonical=canonical_of(page),
        alternates=() if is_no_product else alternates_of(page),
        noindex="noindex" in directives,
        nofollow="nofollow" in directives,
        unavailable_after=unavailable_after(page),
        is_cut_off=is_cut_off(page),
        is_wordpress=is_root and is_wordpress(page),
        system=reader.system,
        obstacle=obstacle_of(reader.layout, draft.record, len({link.url for link in links})),
        says_not_found=is_no_product and says_not_found(reader.layout, reader.title),
        fingerprint=fingerprint_of(reader.layout) if is_no_product else None,
        rules_matched=reader.ruled.matched,
        findings=tuple(reader.findings(draft.record)),
    )


class PageReader:
    """One page's markup, layout and product evidence, and the record and findings made from them."""

    def __init__(self, page: Page, *, is_root: bool, rules: Sequence[Rule] = ()) -> None:
        self.page = page
        self.rules = rules
        self.is_root = is_root
        self.markup = Markup(page)
        self.state = PageState(page)
        self.system = system_of(page)
        self.site_name = site_name(page, self.markup)
        self.h1s = own_h1s(page, self.site_name)
        self.headlines = tuple(text for text, h1 in self.h1s.items() if not may_be_the_shop(page, text, h1))
        self.title = own_title(page, self.site_name)
        self.products = products_in(self.markup)
        names = [self.title, plain(page.meta("og:title"))]
        if len(self.products) <= 2:
            names += [product.text("name") for product in self.products]
        self.layout = Layout(page, self.h1s, names)

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.layout, self.state, self.products, self.system, self.site_name, self.title)

    @cached_property
    def for_rules(self) -> RulePage:
        return RulePage(self.evidence, Kind.SHOP if self.is_root else kind_of(self.evidence, self.markup))

    @cached_property
    def ruled(self) -> RuleResults:
        """The page's kind, and the values that the shop's rules find."""
        return RuleResults(Kind.SHOP, {}) if self.is_root else apply_rules(self.rules, self.for_rules)

    @cached_property
    def keywords(self) -> tuple[str, ...]:
        written = re.split("[,;]", self.page.meta("keywords")[:5000]) if self.is_root else []
        keywords: dict[str, str] = {}
        for keyword in filter(None, map(tidy, written)):
            keywords.setdefault(keyword.casefold(), keyword)
        return tuple(keywords.values())

    def draft(self) -> Draft:
        page = self.page
        kind = self.ruled.kind
        product = product_from(self.evidence) if kind is Kind.PRODUCT else None
        if product and self.ruled.values:
            product = corrected(product, self.ruled, self.for_rules)
        product = product and with_unit_price(product)
        product = product and replace(product, shown_variant=shown_variant(self.evidence, product))
        trail = breadcrumbs_of(self.layout, self.markup)
        imprint = imprint_business(self.layout) if product is None else None
        stores = merged([*marked_up_stores(self.markup), *filter(None, [imprint])])
        heading = self.ruled.name or self._final_heading(product)
        headings = None if heading else heading_candidates(page, self.headlines, trail, self.site_name)
        record = Record(
            url=page.url,
            kind=kind,
            heading=choose_heading(headings, None, page.url) if headings else heading,
            language=page.locale[0],
            breadcrumbs=trail,
            keywords=self.keywords[:MAX_KEYWORDS],
            business=stores[0] if stores else None,
            stores=stores,
            product=product,
        )
        return Draft(
            record=record,
            wants_context=self.is_root or headings is not None,
            headings=headings,
            runners_up=self._runners_up(product) if product else {},
        )

    def _runners_up(self, product: Product) -> dict[str, tuple[str, ...]]:
        """Where the product's own markup has only the shop's placeholder, the page has nothing better."""
        details, marked_up = self.evidence.details, {n for n, by in product.sources.items() if by in _MARKUP}
        found = {
            "image": [] if "image" in marked_up else details.pictures,
            "description": []
            if "description" in marked_up
            else [*details.descriptions, details.summary() or ""],
        }
        return {name: tuple(v for v in own if v != getattr(product, name)) for name, own in found.items()}

    def _final_heading(self, product: Product | None) -> str:
        """The heading if the page alone decides it, or "" if link texts from other pages may."""
        if self.is_root:
            return shop_name(self.page, self.site_name)
        if len(self.headlines) == 1:
            return self.headlines[0]
        is_shell = self.state.is_present and not self.h1s
        if product and product.name and (self.evidence.marked_up or is_shell):
            return self.layout.title if overlap(self.layout.title, product.name) >= 0.5 else product.name
        return ""

    def findings(self, record: Record) -> Iterator[Finding]:
        h1s = len(self.page.elements["h1"])
        if not h1s or not (self.h1s or self.is_root):
            yield Finding.NO_H1
        if h1s > 1:
            yield Finding.SEVERAL_H1
        if self.markup.has_broken_json_ld:
            yield Finding.BROKEN_JSON_LD
        if len(self.keywords) > MAX_KEYWORDS:
            yield Finding.TOO_MANY_KEYWORDS
        if record.product:
            things = self.evidence.main_things
            if not things:
                yield Finding.NO_PRODUCT_MARKUP
            elif all(thing.source is Source.MICRODATA for thing in things):
                yield Finding.MICRODATA_ONLY
            if any(map(has_invalid_gtin, things[:5])):
                yield Finding.INVALID_GTIN
            may_conflict = record.product.price is None or len(self.evidence.marked_up) > 1
            if may_conflict and has_conflicting_prices(self.evidence):
                yield Finding.CONFLICTING_PRICES
