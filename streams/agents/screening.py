"""Decides whether a new body of a known page is that page, before it replaces the stored one."""

from msgspec.structs import fields, replace

from streams.events import PageFacts, PageFetched, PageReceived
from streams.records import Kind, Obstacle

_CLEARLY_SMALLER = 0.9


def screened(page: PageReceived, facts: PageFacts) -> PageFacts:
    """The facts of the new body, with `is_dropped` set if it does not show the page."""
    if not (facts.looks_missing or (facts.obstacle and facts.obstacle.hides_the_page)):
        obstacle = _obstacle(page, facts)
        if obstacle is None:
            return facts
        facts = replace(facts, obstacle=obstacle)
    return replace(facts, is_dropped=True)


def to_store(page: PageReceived) -> PageFetched:
    return PageFetched(**{field.name: getattr(page, field.name) for field in fields(PageFetched)})


def _obstacle(page: PageReceived, facts: PageFacts) -> Obstacle | None:
    previous = page.previous
    if facts.is_cut_off and not (previous.is_cut_off or facts.has_price):
        is_smaller = previous.size is None or len(page.body) < _CLEARLY_SMALLER * previous.size
        if previous.kind is Kind.PRODUCT or is_smaller:
            return Obstacle.ERROR_PAGE
    is_something_else = page.expects_product and facts.kind is not Kind.PRODUCT and not facts.noindex
    return Obstacle.NOT_THE_PRODUCT if is_something_else else None
