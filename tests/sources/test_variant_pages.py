"""Variants whose prices are on pages of their own."""

from urllib.parse import parse_qsl, urlsplit

import pytest

from streams.agents.frontier.discovery import variant_pages
from streams.events import PageFetched
from streams.urls.hiding import pattern_of
from tests.extract.pages import BUY, json_ld, offer, product, read
from tests.support.shop import Reply, canonical, page
from tests.support.simulation import Simulation


def tea(price, picker, sku=None, head="", name="Sencha"):
    data = product(name, offers=offer(price, availability="InStock"), **({"sku": sku} if sku else {}))
    return page(h1=name, head=head + json_ld(data), body=f'{picker}<p class="price">{price} €</p>{BUY}')


def options(sizes, chosen, value=lambda size: size):
    return "".join(f'<option value="{value(s)}"{" selected" * (s == chosen)}>{s}</option>' for s in sizes)


def numbered(sizes, query):
    """Like shops that open a variant by its number, and the usual one for any unknown number."""
    skus = {f"T7.{number}": size for number, size in zip((1, 2, 4), sizes, strict=False)}
    sku = query.get("nr") if query.get("nr") in skus else "T7.2"
    form = f'<form method="post"><select name="g">{options(sizes, skus[sku])}</select></form>'
    head = canonical("/sencha") + f'<script>seen = "\\/sencha?c=3&nr={sku}"</script>'
    return tea(sizes[skus[sku]], form, sku, head)


def linked(sizes, query):
    chosen = query.get("size", "M")
    links = (f'<a href="?size={size}" class="{"active" * (size == chosen)}">{size}</a>' for size in sizes)
    return tea(sizes[chosen], f"<div>{''.join(links)}</div>") if chosen in sizes else Reply(status=404)


def in_a_form(sizes, query):
    chosen = query.get("v", "M")
    return tea(sizes[chosen], f'<form><select name="v">{options(sizes, chosen)}</select></form>')


def with_addresses(sizes, query):
    chosen = query.get("variant", "M")
    picker = f"<select>{options(sizes, chosen, lambda size: f'/sencha?variant={size}')}</select>"
    return tea(sizes[chosen], picker, f"T-{chosen}", canonical("/sencha"))


def open_shop(shop, page_for):
    sizes = {"S": "4.00", "M": "7.00", "L": "12.00"}
    shop.pages = {"/": page("/sencha")}
    shop.otherwise = lambda path: (
        page_for(sizes, dict(parse_qsl(urlsplit(path).query)))
        if path.startswith("/sencha")
        else Reply(status=404)
    )
    return sizes


def variants(kraul, shop):
    [found] = [record["product"] for record in kraul.records(shop).values() if record["product"]]
    return found["price"], {variant["name"]: variant["price"] for variant in found["variants"]}


def changes(kraul):
    return [(change["change"], change.get("variant")) for change in kraul.lines("changes", "--json", "--all")]


@pytest.mark.parametrize("page_for", [numbered, linked, in_a_form, with_addresses])
def test_variants_get_their_prices_and_changes_as_one_offer(kraul, shop, page_for):
    sizes = open_shop(shop, page_for)
    kraul.crawl(shop)
    assert variants(kraul, shop) == ("7.00", sizes)
    assert len(shop.page_paths) <= 7

    sizes["L"] = "11.00"
    kraul.crawl(shop, "--prices")
    assert variants(kraul, shop) == ("7.00", sizes)
    assert changes(kraul) == [("new", None), ("variant-changed", "L")]

    sizes["M"] = "6.00"
    kraul.crawl(shop, "--prices")
    kraul("replay")
    assert variants(kraul, shop) == ("6.00", sizes)
    assert sorted(changes(kraul)[2:]) == [("changed", None), ("variant-changed", "M")]


def test_a_variant_that_is_gone_is_removed_and_so_is_its_product(kraul, shop):
    sizes = open_shop(shop, linked)
    kraul.crawl(shop)
    del sizes["S"]
    kraul.crawl(shop, "--refresh")
    assert variants(kraul, shop) == ("7.00", sizes)
    sizes.clear()
    kraul.crawl(shop, "--refresh")
    assert changes(kraul) == [("new", None), ("variant-removed", "S"), ("removed", None)]


def test_the_page_of_an_unchanged_variant_is_only_confirmed():
    sizes = {"S": "4.00", "M": "7.00", "L": "12.00"}

    def answer(url, _):
        parts = urlsplit(url)
        if parts.path == "/sencha":
            return with_addresses(sizes, dict(parse_qsl(parts.query)))
        return page("/sencha") if parts.path == "/" else Reply(status=404)

    simulation = Simulation(answer)
    simulation.add("laden.example")
    for price in ("12.00", "11.00", "10.00"):
        sizes["L"] = price
        simulation.change("laden.example", refresh_requested_at=simulation.now)
        simulation.run(minutes=30)
        [found] = [record.product for record in simulation.index.live().values() if record.product]
        assert {variant.name: str(variant.price) for variant in found.variants} == sizes
    read = {(pattern_of(event.url), event.fetched_at) for event in simulation.events(PageFetched)}
    assert len(simulation.visits_to("/sencha?variant=S")) == 3
    assert [path[-1] for path, _ in sorted(read) if path.endswith(("=S", "=L"))] == ["L", "L", "L", "S"]


def test_a_shop_that_ignores_the_parameter_gets_no_variants_at_a_false_price(kraul, shop):
    open_shop(shop, lambda sizes, _: linked(sizes, {}))
    kraul.crawl(shop)
    assert variants(kraul, shop) == ("7.00", {})
    assert changes(kraul) == [("new", None)]


def test_requests_for_variants_are_bounded():
    asked = []

    def answer(url, _):
        path = pattern_of(url)
        asked.append(path)
        if path == "/":
            return page(*(f"/tee-{number}" for number in range(20)))
        links = "".join(f'<a href="?size={size}">{size}</a>' for size in range(40))
        return tea("7.00", links, name=path.partition("?")[0]) if "/tee-" in path else Reply(status=404)

    simulation = Simulation(answer)
    simulation.add("laden.example")
    simulation.run(minutes=30)
    assert sum("size=" in path for path in asked) in range(100, variant_pages.FIRST_ALLOWANCE + 11)
    assert sum("/tee-0?" in path for path in asked) <= variant_pages.MAX_OF_A_PRODUCT


@pytest.mark.parametrize(
    "picker",
    [
        '<a href="?currency=USD">USD</a><a href="?currency=CHF">CHF</a>',
        '<a href="?tab=reviews">Bewertungen</a>',
        '<a href="/matcha?size=S">S</a><a href="/matcha?size=L">L</a>',
        f'<form><select name="v">{options("SL", "S")}</select>{BUY}</form>',
        f'<form method="post"><select name="v">{options("SL", "S")}</select></form>',
        '<select><option value="?v=1">S 4,00 €<option value="?v=2" selected>M 7,00 €</select>',
    ],
)
def test_what_is_no_page_of_a_variant(picker):
    assert read(tea("7.00", picker, "T7.1")).variant_pages == ()


def test_markup_may_name_variants_by_their_address_alone():
    data = product(hasVariant=[{"url": "/sencha-gross"}], **{"@type": "ProductGroup"})
    assert read(page(h1="Sencha Bio", head=json_ld(data))).variant_pages == (
        "https://tee.example/sencha-gross",
    )
