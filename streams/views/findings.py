"""The flaws of a shop that its owner could mend."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec import Struct

from streams.agents.frontier.queries import FrontierView, shop_view
from streams.state import Store

NO_SITEMAP = "no-sitemap"
UNENCODED_SITEMAP_URLS = "unencoded-sitemap-urls"
SOFT_404 = "soft-404"

_EXAMPLES = 3


class Flaw(Struct, frozen=True):
    name: str
    """A `Finding`, or one of this module's names for a flaw of the whole shop."""
    count: int
    examples: tuple[str, ...]


def flaws(store: Store, shop: str) -> list[Flaw]:
    """The commonest first."""
    counts: Counter[str] = Counter()
    examples: dict[str, list[str]] = defaultdict(list)
    for name, url in _occurrences(frontier) if (frontier := shop_view(store, shop)) else ():
        counts[name] += 1
        examples[name] = sorted([*examples[name], url])[:_EXAMPLES]
    return [Flaw(name, count, tuple(examples[name])) for name, count in counts.most_common()]


def _occurrences(frontier: FrontierView) -> Iterator[tuple[str, str]]:
    shop = frontier.shop
    for url, page in frontier.pages():
        if page.facts and page.is_live:
            yield from ((finding.value, url) for finding in page.facts.findings)
    if shop.probe.found_at or shop.probe.redirects_home:
        yield SOFT_404, shop.probe_url
    sitemaps = frontier.sitemaps().values()
    for facts in (sitemap.facts for sitemap in sitemaps):
        if facts and facts.unencoded_url:
            yield UNENCODED_SITEMAP_URLS, facts.unencoded_url
    has_looked = shop.root.home is not None and all(sitemap.visited_at for sitemap in sitemaps)
    if has_looked and not any(sitemap.facts and sitemap.facts.entries for sitemap in sitemaps):
        yield NO_SITEMAP, f"{shop.scope.origin}/sitemap.xml"
