"""`kraul search`, on the data of the web tests."""

import pytest

from tests.web.serving import FLASK


def test_filters_and_sorting(crawled, shops):
    def prices(*options):
        return [record["product"]["price"] for record in crawled.lines("search", "--json", *options)]

    assert prices(FLASK, "--sort", "price-desc", "--max-price", "32,00") == ["31.99", "27.95"]
    assert prices("--near", "Halle", "--radius", 50, "--brand", "KORNFELD") == ["3.49"]
    assert prices("--shop", shops[0], "--category", "kaffee", "--sort", "unit-price", "--limit", 2) == [
        "27.90",
        "14.50",
    ]


def test_counts(crawled):
    (counts,) = crawled.lines("search", "Kaffeemaschine", "--facets", "--json")
    assert {"value": "sold-out", "count": 1} in counts["availability"]


def test_a_typo_is_reported_on_stderr(crawled):
    printed = crawled("search", "Tosater")
    assert "1. Toaster Duo" in printed.stdout
    assert 'results for "toaster"' in printed.stderr


def test_crawled_text_cannot_steer_the_terminal(crawled):
    printed = crawled("search", "Falle").stdout
    assert "<script>" in printed
    assert not {"\x1b", "\u202e"} & set(printed)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--min-price", "viel"], "not a price"),
        (["--near", "Atlantis"], "Atlantis"),
        (["--radius", 5], "--near"),
        (["--limit", 10_001], "10000"),
    ],
)
def test_a_wrong_filter_is_named(crawled, options, cause):
    assert cause in crawled("search", *options, fails=True).stderr
