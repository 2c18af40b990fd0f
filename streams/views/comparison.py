"""The user's catalogue beside the shops' offers."""

from collections.abc import Collection, Sequence

from streams.events import Article
from streams.match.articles import match_articles
from streams.match.ranking import Comparison, compare_article
from streams.runtime.installation import Installation
from streams.views.matches import products


def compare(
    installation: Installation, articles: Sequence[Article], *, own_shops: Collection[str] = ()
) -> list[Comparison]:
    """One for each article, in their order. Offers of `own_shops` are listed, but not ranked."""
    found = match_articles(products(installation, exact=True), articles)
    return [compare_article(*each, own_shops) for each in zip(articles, found, strict=True)]
