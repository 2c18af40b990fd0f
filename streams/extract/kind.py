"""Decides whether a page is a product, a category or neither, by adding up weighted signals."""

import re
from collections.abc import Callable
from typing import NamedTuple

from propcache.api import cached_property

from streams.extract import wording
from streams.extract.markup import Markup, Source
from streams.extract.page.layout import Zone
from streams.extract.page.parsed import address
from streams.extract.page.text import overlap
from streams.extract.product.evidence import Evidence
from streams.extract.product.stock import shown_availability
from streams.extract.state.product import StateClaim
from streams.records import Kind
from streams.values.wordlists import listed

MIN_SCORE = 3

_MANY = 8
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
_COLLECTIONS = listed("collectionpage offercatalog")
_ARTICLES = listed("article blogposting newsarticle recipe")


class Signal(NamedTuple):
    reason: str
    weight: float
    test: Callable[["_Page"], object]


class _Page:
    def __init__(self, evidence: Evidence, markup: Markup) -> None:
        self.evidence = evidence
        self.markup = markup
        self.layout = evidence.layout
        self.details = evidence.details
        self.claims = evidence.marked_up
        self.other_products = 0 if self.claims else len(evidence.products)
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
            card = self.evidence.cards.of(tag) if tag.run >= layout.start and not is_aside else None
            if card and card.element.mem_id not in runs and not self.evidence.cards.is_in_side_column(card):
                runs[card.element.mem_id] = tag.run
                if len(runs) == _MANY:
                    break
        return list(runs.values())

    @cached_property
    def is_led_by_teaser(self) -> bool:
        tag = None if self.claims else self.evidence.shown.best or self.evidence.shown.first
        is_teaser = tag is not None and self.evidence.cards.is_in_teaser(tag)
        # The page of a discontinued product may lead on to another.
        return is_teaser and shown_availability(self.layout, None) != "Discontinued"

    @cached_property
    def has_own_price(self) -> bool:
        """A price that comes before any list, or that stands with the page's only buy button."""
        best = self.evidence.shown.best
        if best is None or self.is_led_by_teaser:
            return False
        if any(run <= best.run for run in self.cards) and not self.has_buy_box:
            return False
        return self.evidence.other_names.isdisjoint(self.layout.runs[self.layout.start + 1 : best.run])

    @cached_property
    def has_buy_box(self) -> bool:
        best, buttons = self.evidence.shown.best, self.layout.buy_buttons
        return best is not None and len(buttons) == 1 and 0 <= buttons[0][0] - best.run <= 5

    @cached_property
    def scripted(self) -> StateClaim:
        """The product in the page's scripts. They are slow to read, so only pages without prices do."""
        may_list_others = self.evidence.state.is_present and len(self.cards) < _MANY
        is_silent = not (self.claims or self.has_own_price) and (may_list_others or not self.cards)
        return self.evidence.scripted if is_silent else StateClaim(source=Source.HTML)

    @cached_property
    def has_own_button(self) -> bool:
        if self.layout.buy_button is None:
            return False
        run, button = self.layout.buy_button
        path = self.layout.place_of(button).path
        alike = sum(self.layout.place_of(other).path == path for _, other in self.layout.buy_buttons)
        is_first = all(run < card for card in self.cards) or self.has_buy_box
        return alike < 3 and is_first and not self.is_led_by_teaser

    def has_listing_controls(self) -> bool:
        runs = self.layout.runs
        end = self.cards[0] if self.cards else self.layout.start + 60
        near = runs[max(self.layout.start - 20, 0) : min(end, self.layout.start + 400)]
        return any(len(run) < 45 and wording.LISTING_CONTROLS.fullmatch(run.lower()) for run in near)


PRODUCT_SIGNALS = (
    Signal("markup for one product", 2, lambda page: page.claims),
    Signal("with a number", 1.5, lambda page: any(c.sku or c.gtin or c.mpn for c in page.claims)),
    Signal("with an offer", 1.5, lambda page: any(not o.high_price for c in page.claims for o in c.offers)),
    Signal(
        "with a rating but no offer", -1, lambda page: any(c.rating and not c.offers for c in page.claims)
    ),
    Signal("OpenGraph calls it a product", 1.5, lambda page: re.search(r"product(?:\.item)?$", page.og_type)),
    Signal("OpenGraph gives a price", 3, lambda page: page.evidence.opengraph.offers[0].price),
    Signal("the template is a product's", 3, lambda page: page.evidence.page.body_classes & _PRODUCT_BODIES),
    Signal("the address is a product's", 1.5, lambda page: _PRODUCT_PATH.search(page.path)),
    Signal("a form posts the address's number", 1.5, lambda page: page.details.posted_sku()),
    Signal("a price of its own", 2, lambda page: page.has_own_price),
    Signal("a price with a high score", 1, lambda page: page.has_own_price and page.evidence.shown.is_sure),
    Signal("a buy button of its own", 2, lambda page: page.has_own_button),
    Signal("options with prices", 2, lambda page: page.has_own_button and page.evidence.picker),
    Signal("an article number", 1.5, lambda page: not page.cards and page.details.has_number()),
    Signal("a word on stock", 1.5, lambda page: not page.cards and shown_availability(page.layout, None)),
    Signal("a price under its name in a script", 3, lambda page: any(o.price for o in page.scripted.offers)),
    Signal("a product at its address in a script", 2, lambda page: page.scripted.has_the_address),
    Signal("a number under its name in a script", 1.5, lambda page: page.scripted.sku),
)
CATEGORY_SIGNALS = (
    Signal("priced tiles, and no own price", 3, lambda page: len(page.cards) > 1 and not page.has_own_price),
    Signal("its likeliest price is in a teaser", 3, lambda page: page.is_led_by_teaser),
    Signal("many priced tiles", 1, lambda page: len(page.cards) >= _MANY),
    Signal("markup only for another product", 1.5, lambda page: page.other_products),
    Signal("or for several", 1.5, lambda page: page.other_products > 1),
    Signal("markup for a list", 1.5, lambda page: not page.claims and page.markup.of_type({"itemlist"})),
    Signal("markup for a collection", 2.5, lambda page: page.markup.of_type(_COLLECTIONS)),
    Signal("OpenGraph calls it a group", 2, lambda page: page.og_type == "product.group"),
    Signal(
        "the template is a category's", 4, lambda page: page.evidence.page.body_classes & _CATEGORY_BODIES
    ),
    Signal("the address is a category's", 2, lambda page: _CATEGORY_PATH.search(page.path)),
    Signal("sorting, filters or a count", 2, lambda page: page.has_listing_controls()),
)
_LARGEST_DEDUCTION = -sum(signal.weight for signal in PRODUCT_SIGNALS if signal.weight < 0)


def kind_of(evidence: Evidence, markup: Markup) -> Kind:
    page = _Page(evidence, markup)
    # An article or the terms of delivery may well show a price or a few products.
    is_text = markup.of_type(_ARTICLES) or wording.SERVICE_PAGE.match(evidence.title.lower())
    enough = MIN_SCORE + (1.5 if is_text and not page.claims else 0)
    category = sum(signal.weight for signal in CATEGORY_SIGNALS if signal.test(page))
    product = 0.0
    for signal in PRODUCT_SIGNALS:
        product += signal.weight if signal.test(page) else 0
        if product > max(category, enough) + _LARGEST_DEDUCTION:
            break
    if max(product, category) >= enough:
        return Kind.PRODUCT if product > category else Kind.CATEGORY
    is_named = any(
        overlap(claim.name or "", evidence.title) >= 0.5 or not evidence.title for claim in page.claims
    )
    return Kind.PRODUCT if is_named and product >= 2 and product > category else Kind.PAGE
