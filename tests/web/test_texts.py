import string

from streams.records import Finding
from streams.views import findings
from streams.web.language import texts


def shape(text):
    if isinstance(text, dict):
        return {key: shape(value) for key, value in text.items()}
    last = text[-1] if isinstance(text, list) else text
    return {name for _, name, _, _ in string.Formatter().parse(last) if name}


def test_both_languages_have_every_text_and_advice_for_every_flaw():
    assert shape(texts("de")) == shape(texts("en"))
    of_the_shop = {findings.NO_SITEMAP, findings.UNENCODED_SITEMAP_URLS, findings.SOFT_404}
    assert set(texts("en")["owners"]["flaws"]) == {*Finding, *of_the_shop}
