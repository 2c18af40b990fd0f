"""Whether a page is a product, a category or neither, by weighed signs."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from streams.extract import wording
from streams.extract.layout import Zone
from streams.extract.markup import Markup
from streams.extract.page import address
from streams.extract.product.evidence import Evidence
from streams.extract.text import overlap
from streams.extract.wordlists import listed
from streams.records import Kind

ENOUGH = 3

_PRODUCT_PATH = re.compile(
    r"/(?:products?|produkte?|produit|prodotto|producto|artikel|item|itm|dp|p|detail)/[^/?]|product_info\.php|products_id=|cl=details"
)
_CATEGORY_PATH = re.compile(
    r"/(?:collections|c|cat|(?:produ[ck]t-)?[ck]ategor(?:y|ie|ien|ies|ia))/(?!.*/products/)|[?&](?:cpath|cat)=|cl=alist"
)
_PRODUCT_BODIES = listed(
    "single-product catalog-product-view is--ctl-detail is-ctl-product template-product page-product-info "
    "cl-details"
)
_CATEGORY_BODIES = listed(
    "tax-product_cat tax-product_tag post-type-archive-product catalog-category-view is--ctl-listing "
    "template-collection page-category cl-alist"
)
_ARTICLES = listed("article blogposting newsarticle recipe")


class Sign(NamedTuple):
    reason: str
    weight: float
    test: Callable[["_Page"], object]


class _Page:
    def __init__(self, evidence: Evidence, markup: Markup) -> None:
        self.evidence = evidence
        self.markup = markup
        self.layout = evidence.layout
        self.path = address(evidence.page.url or "").lower()
        self.og_type = evidence.page.meta("og:type").lower()

    @cached_property
    def cards(self) -> list[int]:
        """Where the priced tiles start that are the page's content, and not its recommendations."""
        tags, layout = self.evidence.tags, self.layout
        runs: dict[int, int] = {}
        for tag in tags.all:
            is_aside = (
                tag.place.zone & (Zone.FRAME | Zone.RECOMMENDED | Zone.CAROUSEL)
                or tag.run > layout.recommendations_start
            )
            if tag.run >= layout.start and not is_aside and (card := tags.card_of(tag)):
                runs.setdefault(card.mem_id, tag.run)
                if len(runs) == 8:
                    break
        return list(runs.values())

    @cached_property
    def has_own_price(self) -> bool:
        """A price that comes before any list."""
        best = self.evidence.shown.best
        return best is not None and all(best.run < run for run in self.cards)

    @cached_property
    def has_own_button(self) -> bool:
        if self.layout.buy_button is None:
            return False
        run, button = self.layout.buy_button
        path = self.layout.place_of(button).path
        alike = sum(self.layout.place_of(other).path == path for _, other in self.layout.buy_buttons)
        return alike < 3 and all(run < card for card in self.cards)

    def has_listing_controls(self) -> bool:
        runs = self.layout.runs
        end = self.cards[0] if self.cards else self.layout.start + 60
        near = runs[max(self.layout.start - 20, 0) : min(end, self.layout.start + 400)]
        return any(len(run) < 30 and wording.LISTING_CONTROLS.fullmatch(run.lower()) for run in near)

    def has_marked_up(self, test: Callable[..., object]) -> bool:
        return any(map(test, self.evidence.marked_up))


PRODUCT_SIGNS = (
    Sign("markup for one product", 2, lambda page: page.evidence.marked_up),
    Sign(
        "with a number of its own", 1.5, lambda page: page.has_marked_up(lambda c: c.sku or c.gtin or c.mpn)
    ),
    Sign(
        "with an offer",
        1.5,
        lambda page: page.has_marked_up(lambda c: any(not o.high_price for o in c.offers)),
    ),
    Sign("OpenGraph calls it a product", 1.5, lambda page: re.search(r"product(?:\.item)?$", page.og_type)),
    Sign("OpenGraph gives a price", 1.5, lambda page: page.evidence.opengraph.offers[0].price),
    Sign("the template is a product's", 3, lambda page: page.evidence.page.body_classes & _PRODUCT_BODIES),
    Sign("the address is a product's", 1.5, lambda page: _PRODUCT_PATH.search(page.path)),
    Sign("a price of its own", 2, lambda page: page.has_own_price),
    Sign("a buy button of its own", 2, lambda page: page.has_own_button),
    Sign("an article number", 1.5, lambda page: not page.cards and page.evidence.details.after_label("sku")),
    Sign("a word on stock", 1.5, lambda page: not page.cards and page.evidence.details.availability(None)),
    Sign("a form posts the address's number", 1.5, lambda page: page.evidence.details.posted_sku()),
    Sign(
        "markup only for its stars", -1, lambda page: page.has_marked_up(lambda c: c.rating and not c.offers)
    ),
    Sign("an article", -1.5, lambda page: page.markup.of_type(_ARTICLES) and not page.evidence.marked_up),
)
CATEGORY_SIGNS = (
    Sign(
        "priced tiles and no price of its own", 3, lambda page: len(page.cards) > 1 and not page.has_own_price
    ),
    Sign("many priced tiles", 1, lambda page: len(page.cards) >= 8),
    Sign(
        "markup for several products",
        3,
        lambda page: len(page.evidence.products) > 1 and not page.evidence.marked_up,
    ),
    Sign(
        "markup for a collection", 2.5, lambda page: page.markup.of_type({"collectionpage", "offercatalog"})
    ),
    Sign(
        "markup for a list",
        1.5,
        lambda page: not page.evidence.marked_up and page.markup.of_type({"itemlist"}),
    ),
    Sign("OpenGraph calls it a group", 2, lambda page: page.og_type == "product.group"),
    Sign("the template is a category's", 4, lambda page: page.evidence.page.body_classes & _CATEGORY_BODIES),
    Sign("the address is a category's", 2, lambda page: _CATEGORY_PATH.search(page.path)),
    Sign("sorting, filters or a count", 2, lambda page: page.has_listing_controls()),
    Sign("an article", -2, lambda page: page.markup.of_type(_ARTICLES)),
)


def kind_of(evidence: Evidence, markup: Markup) -> Kind:
    page = _Page(evidence, markup)
    product, category = (
        sum(sign.weight for sign in signs if sign.test(page)) for signs in (PRODUCT_SIGNS, CATEGORY_SIGNS)
    )
    if max(product, category) >= ENOUGH:
        return Kind.PRODUCT if product > category else Kind.CATEGORY
    names = (claim.name or "" for claim in evidence.marked_up)
    is_named = any(overlap(name, evidence.title) >= 0.5 or not evidence.title for name in names)
    return Kind.PRODUCT if is_named and product >= 2 and product > category else Kind.PAGE
