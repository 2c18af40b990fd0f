"""The pages in Chromium, used as people use them."""

import pytest
from playwright.sync_api import expect

from tests.web.serving import FLASK

pytestmark = pytest.mark.browser

PHONE = {"viewport": {"width": 360, "height": 740}}


def test_from_search_to_shop_without_javascript(visit, shops):
    page = visit("/", java_script_enabled=False)
    page.get_by_role("searchbox").fill("Flasche")
    page.get_by_role("button", name="Suchen").click()
    page.get_by_role("link", name=FLASK).click()
    expect(page.locator(".offers li")).to_have_count(3)
    expect(page.get_by_role("img", name="Preisverlauf")).to_be_visible()
    expect(page.get_by_role("link", name="Zum Shop").first).to_have_attribute(
        "href", f"{shops[2]}Ausruestung/Thermosflasche-Gipfel-750-ml.html"
    )


def test_filters_sorting_and_paging_on_a_phone_without_javascript(visit):
    page = visit("/?q=&limit=3", java_script_enabled=False, **PHONE)
    page.locator(".filters > summary").click()
    page.get_by_role("link", name="Nordkamm").click()
    page.locator(".filters > summary").click()
    page.get_by_label("Preis ab").fill("50,00")
    page.get_by_label("Preis ab").press("Enter")
    expect(page.locator(".chosen")).to_contain_text("ab 50")
    page.get_by_role("link", name="Teuerste").click()
    expect(page.locator(".card .price strong")).to_have_text(["179,00 €", "129,00 €", "99,95 €"])
    page.get_by_role("link", name="Weiter").click()
    expect(page.locator(".card .price strong")).to_have_text(["69,95 €", "54,95 €"])
    page.get_by_role("link", name="Alle Filter entfernen").click()
    expect(page.locator(".chosen")).to_have_count(0)


def test_by_keyboard_alone_with_suggestions(visit):
    page = visit("/")
    box = page.get_by_role("combobox")
    expect(box).to_be_focused()
    page.keyboard.insert_text("wanders")
    expect(page.get_by_role("option").first).to_have_text("wanderschuhe")
    page.keyboard.press("ArrowDown")
    expect(box).to_have_value("wanderschuhe")
    page.keyboard.press("ArrowUp")
    expect(box).to_have_value("wanders")
    page.keyboard.press("ArrowDown")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.locator(".card a").first).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Wanderschuhe Bastei wasserdicht")


def test_a_hostile_suggestion_is_only_text(visit):
    page = visit("/")
    page.get_by_role("combobox").fill("Falle")
    page.get_by_role("option", name="<script>").click()
    page.locator(".card a").first.click()
    expect(page.locator("h1")).to_contain_text("<script>")


def test_near_my_location(visit):
    dachau = {"latitude": 48.2612, "longitude": 11.4351}
    page = visit("/?q=Flasche", geolocation=dachau, permissions=["geolocation"])
    if page.locator(".filters > summary").is_visible():
        page.locator(".filters > summary").click()
    page.get_by_role("button", name="Meinen Standort").click()
    expect(page.locator(".card .seller")).to_contain_text("Herd & Heim, 16 km")


def test_no_page_is_wider_than_a_phone_and_all_pictures_load(visit, shops):
    page = visit(f"/?q={FLASK}", **PHONE)
    product = page.locator(".card a").get_attribute("href")
    for path in (
        "/",
        "/?q=Falle",
        "/?q=Tee&near=Hamburg",
        product,
    ):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        assert page.evaluate(
            "[...document.images].every(image => image.naturalWidth || image.loading == 'lazy')"
        )
