"""Gives an offer the category that a copy would have lent it, had that copy been visited.

Some shops show a product's category only at its URL below that category. The list that links there has
the same breadcrumbs.
"""

from streams.agents.frontier.page_status import PageState
from streams.agents.frontier.queries import FrontierView
from streams.agents.frontier.source_rows import LAST_ENTRIES, LIST_TRAILS
from streams.records import Breadcrumb


def trail_from_lists(view: FrontierView, url: str, page: PageState) -> tuple[Breadcrumb, ...]:
    """The longest trail among the lists that link to a copy of the page, if the page has none."""
    if not (page.facts and page.facts.lacks_categories):
        return ()
    entries = view.state.get(LAST_ENTRIES, view.name, url)
    lists = sorted(key for key, last in entries.by_source.items() if last.link) if entries else []
    return max((view.state.get(LIST_TRAILS, view.name, key) or () for key in lists), key=len, default=())
