"""Collects what a page's markup, text and scripts say about its product."""

from propcache.api import cached_property

from streams.extract.markup import Thing
from streams.extract.page.layout import Layout
from streams.extract.product.claims import (
    drop_fallbacks,
    marked_up_claims,
    opengraph_claim,
    unscoped_claim,
)
from streams.extract.product.main_product import main_things, set_others_aside
from streams.extract.product.offers import OfferReader
from streams.extract.product.pickers import Picker, pickers_of, priced_picker
from streams.extract.product.price.cards import Cards
from streams.extract.product.price.shown import ShownPrices
from streams.extract.product.price.tags import PriceTags
from streams.extract.product.shown_details import ShownDetails
from streams.extract.state.embeddings import PageState
from streams.extract.state.product import StateClaim, StateReader
from streams.records import System
from streams.values.money import currency_code, currency_of


class Evidence:
    def __init__(
        self,
        layout: Layout,
        state: PageState,
        products: list[Thing],
        system: System | None,
        site_name: str,
        title: str,
    ) -> None:
        self.layout = layout
        self.page = page = layout.page
        self.products = products
        self.system = system
        self.title = layout.title or title
        self.tags = PriceTags(layout)
        self.cards = Cards(layout, self.tags.all)
        self.main_things = main_things(products, layout)
        self.other_names = set_others_aside(products, self.main_things, layout)
        signs = (tag.sign for tag in self.tags.all if tag.run >= layout.start)
        self.currency = currency_code(next(signs, ""), page.country) or currency_of(page.country)
        """The currency to prefer where markup has prices in several."""
        reader = OfferReader(layout, self.tags.mark, system, self.currency)
        self.marked_up = list(marked_up_claims(self.main_things, reader))
        is_priced = any(offer.price for claim in self.marked_up for offer in claim.offers)
        unscoped = [] if is_priced else [unscoped_claim(layout, self.tags.mark)]
        self.opengraph = opengraph_claim(page, self.tags.mark, site_name)
        self.claims = [*self.marked_up, *unscoped, self.opengraph]
        for claim in self.claims:
            drop_fallbacks(claim, page, system, site_name)
        claimed = {offer.price for claim in self.claims for offer in claim.offers if offer.price}
        self.shown = ShownPrices(layout, self.tags, self.cards, claimed)
        self.details = ShownDetails(layout, self.title)
        self.state = state

    @cached_property
    def pickers(self) -> list[Picker]:
        return pickers_of(self.layout, self.shown.own, self.tags.mark)

    @property
    def picker(self) -> Picker:
        return priced_picker(self.pickers)

    @cached_property
    def state_reader(self) -> StateReader:
        shown = {tag.value for tag in self.tags.all if not (tag.is_side_amount or tag.unit_price)}
        return StateReader(self.state, self.title, self.system, self.currency, shown)

    @cached_property
    def scripted(self) -> StateClaim:
        return self.state_reader.claim()
