from streams.agents.extractor.hash_set import HashSet
from streams.agents.extractor.page_links import links_for_the_frontier
from streams.extract import extract

ROOT = "https://laden.example/"
TILE = '<li><a href="{0}"><img src="/b.jpg"><h3>Artikel {0}</h3></a><span class="price">9,90 €</span>'


def links_on(html):
    links, skipped = links_for_the_frontier(ROOT, extract(html.encode(), ROOT))
    return [link.url.removeprefix(ROOT) for link in links], skipped


def test_a_link_is_cleaned_alike_each_time():
    html = "".join(f'<a href="/{path}">Tee</a>' for path in ("tee", "kanne?utm_source=x", "logout", "a.pdf"))

    assert links_on(html) == links_on(html) == (["tee", "kanne"], {"action": 1, "not-a-page": 1})


def test_a_link_that_was_clean_in_one_shop_system_is_judged_anew_in_another():
    link = '<a href="/widgets/menu">Menü</a>'

    assert links_on(link) == (["widgets/menu"], {})
    assert links_on(f'<meta name="generator" content="Shopware 6">{link}') == ([], {"action": 1})


def test_a_link_that_was_clean_on_a_tile_is_judged_anew_elsewhere():
    tiles = "".join(map(TILE.format, ("/deko/einkaufswagen", "/deko/vase", "/deko/schale")))

    assert "deko/einkaufswagen" in links_on(f"<h1>Deko</h1><ul>{tiles}</ul>")[0]
    assert links_on('<a href="/deko/einkaufswagen">Korb</a>') == ([], {"action": 1})


def test_a_full_hash_set_forgets_values_and_invents_none():
    remembered = HashSet(8)
    for number in range(100):
        remembered.add(f"added {number}")

    assert "added 99" in remembered
    assert sum(f"added {number}" in remembered for number in range(100)) <= 8
    assert not any(f"other {number}" in remembered for number in range(1000))
