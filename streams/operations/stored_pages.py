from collections.abc import Iterator

from streams.agents.frontier.rows import PAGES
from streams.events import PageFetched
from streams.runtime.installation import Installation
from streams.state import State
from streams.topology import PAGE_FETCHED


def stored_pages(installation: Installation, shop: str | None = None) -> Iterator[PageFetched]:
    """The current body of each page. Until it is compacted, the topic also holds older and erased ones."""
    for page in installation.read(PAGE_FETCHED):
        if isinstance(page, PageFetched) and not page.erased and shop in {None, page.shop}:
            known = State(installation.store).get(PAGES, page.shop, page.url)
            if known and known.read_at == page.fetched_at and (known.facts or known.stand_in):
                yield page
