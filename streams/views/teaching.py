"""Which shops need teaching, and which of their rules have stopped matching."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import islice

from msgspec import Struct

from streams.agents.frontier.queries import FrontierView
from streams.records import Kind, RuleField

_FEWEST_PRODUCTS = 3
_UNPRICED_SHARE = 0.3
_FEWEST_WITH_ONE_PRICE = 5
_LOST_SHARE = 0.05
_PAGES_LOOKED_AT = 2000


class TeachingNeed(Struct, frozen=True):
    name: str
    """`missing-prices`, `one-price` or `rule-lost`."""
    message: str
    count: int
    example_url: str | None = None


def teaching_needs(frontier: FrontierView) -> list[TeachingNeed]:
    return [*_lost_rules(frontier), *_missing_prices(frontier), *_one_price(frontier)]


def _lost_rules(frontier: FrontierView) -> Iterator[TeachingNeed]:
    counts = frontier.shop.counts
    for field in dict.fromkeys(rule.field for rule in frontier.shop.config.rules):
        matched, lost = counts.rules_matched.get(field, 0), counts.rules_lost.get(field, 0)
        # A list price goes when its sale ends, and a page that is no product may simply be deleted.
        is_partly_lost = lost > _LOST_SHARE * (matched + lost) and field is not RuleField.LIST_PRICE
        if is_partly_lost or (not matched and field is not RuleField.NOT_A_PRODUCT):
            pages = f"{lost} of its {matched + lost} pages" if matched else "any page"
            message = (
                f"the rule for {field.words} no longer matches {pages}, so Kraul uses its own reading; "
                "teach it again with `kraul teach`, or remove it"
            )
            yield TeachingNeed("rule-lost", message, lost)


def _missing_prices(frontier: FrontierView) -> Iterator[TeachingNeed]:
    counts = frontier.shop.counts
    # No rule finds a price that the shop does not show to Kraul.
    unpriced = counts.products - counts.priced
    unexplained = unpriced - counts.login_for_prices - counts.needs_javascript
    if unexplained >= max(_UNPRICED_SHARE * counts.products, min(_FEWEST_PRODUCTS, counts.products), 1):
        url = next((url for url, price, has_price in _prices(frontier) if not has_price), None)
        message = f"{unpriced} of {counts.products} products have no price; {_how_to_teach(url)}"
        yield TeachingNeed("missing-prices", message, unpriced, url)


def _one_price(frontier: FrontierView) -> Iterator[TeachingNeed]:
    if any(rule.field is RuleField.PRICE for rule in frontier.shop.config.rules):
        return
    first, count = None, 0
    for url, price, _ in _prices(frontier) if frontier.shop.counts.priced >= _FEWEST_WITH_ONE_PRICE else ():
        if price is not None:
            first, count = first or (url, price), count + 1
            if price != first[1]:
                return
    if first and count >= _FEWEST_WITH_ONE_PRICE:
        message = f"{count} products have the same price, {first[1]}; {_how_to_teach(first[0])}"
        yield TeachingNeed("one-price", message, count, first[0])


def _prices(frontier: FrontierView) -> Iterator[tuple[str, Decimal | None, bool]]:
    """Each product's URL and price, and whether it has one: rows of version 0.1.0 tell only the last."""
    for url, page in islice(frontier.pages(), _PAGES_LOOKED_AT):
        if page.is_live and page.facts and page.facts.kind is Kind.PRODUCT:
            yield url, page.facts.price, page.facts.has_price


def _how_to_teach(url: str | None) -> str:
    return f"if that is wrong: kraul teach {url or 'URL'} --price AMOUNT"
