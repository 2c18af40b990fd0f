# ruff: noqa: E501 - a line of HTML reads best unbroken
import pytest

from tests.extract.pages import bare, html, marked_up, product, read, tiles

MENU = "<nav>" + "".join(f'<a href="/{i}">Tee {i}</a>' for i in range(5)) + "</nav>"
APP = '<script src="/app.js"></script>'
CONSENT = "<h2>Wir verwenden Cookies</h2><p>Bitte stimmen Sie zu.</p><button>Alle akzeptieren</button>"


@pytest.mark.parametrize(
    ("page", "obstacle"),
    [
        (
            html("<noscript>Enable JavaScript and cookies to continue</noscript>", title="Just a moment..."),
            "bot-challenge",
        ),
        (html("<script>window._cf_chl_opt = {}</script>", title="tee.example"), "bot-challenge"),
        (html("<h1>Bitte bestätigen Sie, dass Sie kein Roboter sind</h1>", title=""), "bot-challenge"),
        (html("<h1>Access Denied</h1><p>Reference #18.2f</p>", title=""), "bot-challenge"),
        (html("<h1>Sicherheitsüberprüfung</h1><div class='g-recaptcha'></div>", title=""), "bot-challenge"),
        (html("<h1>Wartungsmodus</h1><p>Bitte versuchen Sie es später.</p>" + MENU), "maintenance"),
        (html("<p>Wegen Wartungsarbeiten ist der Shop geschlossen.</p>"), "maintenance"),
        (html("<h1>Teehaus</h1><p>We are down for scheduled maintenance.</p>"), "maintenance"),
        (html(CONSENT, title="Teehaus"), "consent-wall"),
        (
            html("<h1>Before you continue</h1><form><button>Accept all</button></form>", title=""),
            "consent-wall",
        ),
        (html(f'<div id="root"></div>{APP}'), "needs-javascript"),
        (html(f"<noscript>Bitte aktivieren Sie JavaScript.</noscript>{APP}"), "needs-javascript"),
        (html(f'{MENU}<div id="app">Lädt…</div>{APP}'), "needs-javascript"),
        (html(f"{MENU}<h1>Sencha</h1><p>Preise nur für angemeldete Kunden sichtbar</p>"), "login-for-prices"),
        (
            html('<h1>Sencha</h1><p>Bitte <a href="/login">melden Sie sich an</a>, um Preise zu sehen.</p>'),
            "login-for-prices",
        ),
        (marked_up(product(offers=[]), "<a href='/login'>Log in to see prices</a>"), "login-for-prices"),
    ],
)
def test_obstacles(page, obstacle):
    assert read(page).obstacle == obstacle


@pytest.mark.parametrize(
    "page",
    [
        html(f"<h1>Tee</h1><p>Händlerpreise nach Anmeldung</p>{tiles('5,00 €', '6,00 €', '7,00 €')}"),
        html(f"<h1>Über uns</h1><p>Seit 1990.</p>{APP}"),
        html(
            f'<h1>Über uns</h1><p>Seit 1990.</p><div class="cookie-banner">{CONSENT}</div>', title="Über uns"
        ),
        html(
            f'<p>Seit 1990 verkaufen wir Tee.</p><div class="cookie-banner">{CONSENT}</div>{MENU}',
            title="Über uns",
        ),
        html(
            f"{MENU}<h1>Über uns</h1><p>Am Montag: wegen Wartungsarbeiten kein Versand.</p>", title="Über uns"
        ),
        html(f"{MENU}<h1>Wartung</h1><p>So pflegen Sie Ihre Kanne.</p>", title="Wartung"),
        html(
            "<h1>Kontakt</h1><input type=email><p>Bestätigen Sie, dass Sie kein Roboter sind</p><div class='g-recaptcha'></div>"
        ),
        html(f"<h1>Wartungsmodus im Ofen</h1><p>{'Ein langer Ratgeber. ' * 100}</p>"),
        html("<h1>Tee</h1><noscript>Bitte aktivieren Sie JavaScript.</noscript><p>Seit 1990.</p>" + APP),
        bare("<p>8,90 €</p><p>Händlerpreise nach Anmeldung</p>" + CONSENT),
    ],
)
def test_pages_that_only_look_like_one(page):
    assert read(page).obstacle is None


def test_a_refusal_says_nothing_about_stock():
    assert read(html("<h1>403 Forbidden</h1><p>This page is not available.</p>")).draft.record.product is None


@pytest.mark.parametrize(
    "page", ["", html(""), html("<h1>Datenbankfehler</h1>" + MENU), "<html><head><title>Tee"]
)
def test_a_blank_page_or_an_error_message_is_an_error_page(page):
    assert read(page).obstacle == "error-page"
