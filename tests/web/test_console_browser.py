"""The operator's and the shop owners' pages in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.shop import Reply, page, product
from tests.web.serving import Server

pytestmark = pytest.mark.browser

LONG = "Donaudampfschifffahrtsgesellschaftskapitänsmützenfachgeschäft" * 2


@pytest.fixture
def tab(browser):
    """A page on a phone. Its script may raise no error, and break no security policy."""
    context = browser.new_context(locale="en-GB", viewport={"width": 360, "height": 740})
    tab, complaints = context.new_page(), []
    tab.on("pageerror", complaints.append)
    tab.on("console", lambda message: "Security Policy" in message.text and complaints.append(message.text))
    tab.clock.install()
    yield tab
    context.close()
    assert complaints == []


def fits(tab):
    return tab.evaluate("document.documentElement.scrollWidth") <= 360


def press(tab, name, role="button"):
    """By keyboard. Each page that is left must have fitted the screen."""
    assert fits(tab), tab.url
    with tab.expect_navigation():
        tab.get_by_role(role, name=name).first.press("Enter")


def unfold(tab, title):
    tab.locator("summary", has_text=title).press("Enter")


def updates_until(tab, selector, text):
    """Lets the page's timer run, and never reloads it."""
    for _ in range(600):
        if text in " ".join(tab.locator(selector).all_inner_texts()):
            return
        tab.clock.fast_forward(5000)
        tab.wait_for_timeout(150)
    pytest.fail(f"{selector} never showed {text!r}")


def test_from_an_empty_folder_to_a_running_crawl_without_a_terminal(tab, kraul, open_shop):
    tea = open_shop(
        {
            "/": page("/sencha", f"/{LONG[:26] * 4}", h1=LONG),
            "/sencha": product(f"Sencha {LONG}", "8.90"),
            f"/{LONG[:26] * 4}": Reply(status=400),
        }
    )
    coffee = open_shop({"/": page("/mokka"), "/mokka": product("Mokka")})
    kraul.env |= {"KRAUL_DELAY": "0"}
    server = Server(kraul)
    tab.goto(f"{server.url}/operator")
    tab.get_by_label("Addresses").fill(tea.url)
    listing = f"Meine Läden\r\nURL;Name;Ort\r\n{coffee.url};Rösterei;Köln\r\n".encode("cp1252")
    tab.get_by_label("Or a list").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": listing}
    )
    press(tab, "Add")
    expect(tab.get_by_role("status")).to_contain_text("2 shops were added")
    expect(tab.get_by_role("status")).to_be_focused()
    expect(tab.locator(".alarm")).to_contain_text("No crawl is running")
    expect(tab.locator("tbody .phase")).to_have_text(["waiting for a crawl"] * 2)

    tab.get_by_role("link", name=tea.name).focus()
    kraul.start_crawl("--follow", delay=None)
    updates_until(tab, "#attention", "The crawl is running")
    updates_until(tab, "tbody .phase", "done done")
    expect(tab.locator(f"tbody th a[href$='{tea.name.split(':')[1]}']")).to_be_focused()

    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    shop_page = tab.url
    tab.locator("a[href*='count=failing']").click()
    press(tab, LONG[:26], "link")
    expect(tab.locator("#explanation h2")).to_have_text("Not in the index: its visits fail.")

    tea.pages["/sencha"] = product(f"Sencha {LONG}", "7.50")
    tab.get_by_role("textbox", name="URL").fill(f"{tea.url}/sencha")
    press(tab, "Explain")
    press(tab, "Fetch again")
    updates_until(tab, "#explanation", "€7.50")
    press(tab, "Hide")
    updates_until(tab, "#explanation h2", "hidden by the operator")

    tab.goto(shop_page)
    updates_until(tab, "#changes", "€8.90 → €7.50")
    unfold(tab, "Hidden pages")
    press(tab, "Show again")
    press(tab, "Pause")
    expect(tab.locator(".phase")).to_have_text("paused")
    press(tab, "Report for its owner", "link")
    expect(tab.locator(".advice").first).to_contain_text("Pages that fail")
    press(tab, "For shop owners", "link")
    assert fits(tab)

    tab.goto(shop_page)
    press(tab, "Resume")
    unfold(tab, "Settings")
    unfold(tab, "Remove the shop")
    press(tab, f"Remove {tea.name} now")
    expect(tab.locator("tbody tr")).to_have_count(1)

    server.process.kill()
    updates_until(tab, "#offline:visible", "Kraul does not answer")


def test_a_form_on_another_site_changes_nothing(tab, shop, serve_here):
    server = serve_here()
    fields = server.form("/operator", "add") | {"addresses": "tee.example"}
    inputs = "".join(f'<input name="{name}" value="{value}">' for name, value in fields.items())
    shop.pages["/"] = page(
        body=f'<form method="post" action="{server.url}/operator">{inputs}<button>Win</button></form>'
    )
    tab.goto(shop.url)
    with tab.expect_navigation():
        tab.get_by_role("button").click()
    expect(tab.locator("h1")).to_contain_text("Nothing was changed")
    assert server.installation.shops() == {}
