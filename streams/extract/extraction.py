import re

from msgspec import Struct

from streams.extract.breadcrumbs import breadcrumbs_of
from streams.extract.business import marked_up_stores, merged, site_name
from streams.extract.draft import Draft
from streams.extract.heading import choose_heading, clues_of, own_h1s, shop_name
from streams.extract.links import PageLink, canonical_of, links_of, robots_directives
from streams.extract.markup import Markup
from streams.extract.markup.vocabulary import PRODUCTS
from streams.extract.money import currency_code, machine_number
from streams.extract.page import Headers, Page
from streams.extract.systems import system_of
from streams.extract.text import tidy
from streams.records import Finding, Kind, Obstacle, Product, Record, System

GENERATION = 1
"""Raised by every release that changes what is extracted, so that replayed records replace older ones."""

MAX_KEYWORDS = 4


class Extraction(Struct, frozen=True, kw_only=True):
    draft: Draft
    links: tuple[PageLink, ...] = ()
    canonical: str | None = None
    noindex: bool = False
    nofollow: bool = False
    system: System | None = None
    obstacle: Obstacle | None = None
    findings: tuple[Finding, ...] = ()


def extract(body: bytes, url: str | None, headers: Headers = (), *, is_root: bool = False) -> Extraction:
    page = Page(body, url, headers)
    markup = Markup(page)
    name = site_name(page, markup)
    h1s = tuple(own_h1s(page, name))
    trail = breadcrumbs_of(page, markup)
    things = markup.of_type(PRODUCTS)
    product = None
    if len(things) == 1 and not is_root:
        offer = things[0].thing("offers")
        product = Product(
            name=things[0].text("name"),
            sku=things[0].text("sku") or None,
            description=things[0].text("description") or None,
            price=machine_number(offer.value("price")),
            currency=currency_code(offer.value("pricecurrency")),
        )
    clues = None if is_root or len(h1s) == 1 else clues_of(page, h1s, trail, name)
    stores = merged(marked_up_stores(markup))
    record = Record(
        url=page.url,
        kind=Kind.SHOP if is_root else Kind.PRODUCT if product else Kind.CATEGORY if things else Kind.PAGE,
        heading=shop_name(page, name)
        if is_root
        else choose_heading(clues, None, page.url)
        if clues
        else h1s[0],
        language=page.locale[0],
        breadcrumbs=trail,
        keywords=tuple(filter(None, map(tidy, re.split("[,;]", page.meta("keywords")))))[:MAX_KEYWORDS]
        if is_root
        else (),
        business=stores[0] if stores else None,
        stores=stores,
        product=product,
    )
    directives = robots_directives(page)
    return Extraction(
        draft=Draft(record=record, wants_label=is_root or clues is not None, clues=clues),
        links=links_of(page),
        canonical=canonical_of(page),
        noindex="noindex" in directives,
        nofollow="nofollow" in directives,
        system=system_of(page),
    )
