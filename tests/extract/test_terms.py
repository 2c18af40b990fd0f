"""Tax, shipping cost, delivery time and condition."""

import pytest

from tests.extract.pages import BUY, assert_product, bare, html, marked_up, offer, product

PRICE = '<p class="price">11,90 €</p>'


@pytest.mark.parametrize(
    ("body", "included"),
    [
        (f"{PRICE}<p>inkl. MwSt., zzgl. Versand</p>", True),
        (f"{PRICE}<p>Preise inkl. gesetzl. MwSt. zzgl. Versandkosten</p>", True),
        (f"{PRICE}<p>zzgl. Versand, inkl. 19% USt.</p>", True),
        (f"{PRICE}<p>Enthält 7 % Mehrwertsteuer</p>", True),
        (f"{PRICE}<p>Tax included. Shipping calculated at checkout.</p>", True),
        (f"{PRICE}<p>Ex Tax: 10,00 €</p>", True),
        (f"{PRICE}<p>Ex Tax: 11,90 €</p>", True),
        ("<p>10,00 € netto (11,90 € brutto)</p>", True),
        ("<p>11,90 € inc. VAT</p>", True),
        (
            "<p>11,90 €*</p><footer>* Alle Preise inkl. gesetzl. Mehrwertsteuer zzgl. Versandkosten</footer>",
            True,
        ),
        (f"{PRICE}<p>zzgl. 19 % MwSt.</p>", False),
        (f"{PRICE}<p>zzgl. gesetzlicher USt. und Versand</p>", False),
        (f"{PRICE}<p>exkl. MwSt., inkl. Versand</p>", False),
        (f"{PRICE}<p>zzgl. 4,90 € Versand und MwSt.</p>", False),
        ("<p>Nettopreis: 11,90 €</p>", False),
        ("<p>11,90 € + VAT</p>", False),
        ("<p>11,90 €HT</p>", False),
        ("<p>11,90 €*</p><footer>* Alle Preise verstehen sich zzgl. Mehrwertsteuer</footer>", False),
        (PRICE, None),
        (f"{PRICE}<p>Nettogewicht 100 g, net weight 3.5 oz</p>", None),
        (f"{PRICE}<p>Inhalt: 100 g netto</p>", None),
        (f"{PRICE}<p>Endpreis ohne MwSt.-Ausweis nach § 19 UStG</p>", None),
    ],
)
def test_tax(body, included):
    assert_product(bare(body), price="11.90", tax_included=included)


@pytest.mark.parametrize(
    ("note", "cost"),
    [
        ("zzgl. 4,90 € Versand", "4.90"),
        ("inkl. MwSt. zzgl. 4,90 € <a href='/versand'>Versandkosten</a>", "4.90"),
        ("zzgl. <a href='/versand'>Versandkosten</a> (4,90 €)", "4.90"),
        ("Versandkosten: 4,90 €", "4.90"),
        ("Versand innerhalb Deutschlands: 4,90 €, nach Österreich: 9,90 €", "4.90"),
        ("Expressversand: 14,90 €<br>Standardversand: 4,90 €", "4.90"),
        ("+ 4,90 € shipping", "4.90"),
        ("Versand 4,90 €, ab 50 € versandkostenfrei", "4.90"),
        ("Versand 4,90 €, ab 10 € versandkostenfrei", "0"),
        ("inkl. MwSt., versandkostenfrei", "0"),
        ("Kostenloser Versand", "0"),
        ("Kostenloser Versand und Rückversand", "0"),
        ("Free shipping", "0"),
        ("Versand: <b>0,00 €</b>", "0"),
        ("inkl. MwSt. und Versand", "0"),
        ("zzgl. Versand", None),
        ("inkl. MwSt. zzgl. Versandkosten", None),
        ("Versandkostenfrei ab 50 €", None),
        ("Free shipping on orders over 50 €", None),
        ("Versand ab 4,90 €", None),
        ("Kostenloser Rückversand", None),
        ("Kostenlose Lieferung in die Filiale", None),
        ("Nicht versandkostenfrei", None),
        ("Versand ins Ausland: 14,90 €", None),
        ("zzgl. 0,25 € Pfand, zzgl. Versand", None),
    ],
)
def test_shipping_cost(note, cost):
    assert_product(bare(f"{PRICE}<p>{note}</p>"), price="11.90", shipping_cost=cost)


@pytest.mark.parametrize(
    ("note", "days"),
    [
        ("<p>Lieferzeit 2–3 Werktage</p>", (2, 3)),
        ("<p>Lieferzeit: ca. 2 bis 4 Arbeitstage</p>", (2, 4)),
        ("<dl><dt>Lieferzeit</dt><dd>5 Tage</dd></dl>", (5, 5)),
        ("<div>Lieferzeit:</div><div>1-2 Wochen</div>", (7, 14)),
        ("<p>Sofort versandfertig, Lieferzeit ca. 1-3 Werktage</p>", (1, 3)),
        ("<p>Versandfertig in 5 Tagen, Lieferzeit 1-3 Tage</p>", (1, 3)),
        ("<p>In 2-3 Tagen bei Ihnen</p>", (2, 3)),
        ("<p>Lieferung in 24 Stunden</p>", (1, 1)),
        ("<p>Delivery in 3 to 5 business days</p>", (3, 5)),
        ("<p>Ships in 2 days</p>", (2, 2)),
        ("<p>Lieferzeit: 2-3 Tage (Ausland 5-7 Tage)</p>", (2, 3)),
        ("<p>Lieferzeit: 2-3 Tage <a href='/versand'>(Ausland abweichend)</a></p>", (2, 3)),
        ("<p>Schnelle Lieferung</p><p>30 Tage Rückgaberecht</p>", None),
        ("<p>Kostenlose Lieferung und 100 Tage Probeschlafen</p>", None),
        ("<p>Schnelle Lieferung</p><p>Akku hält 12 Stunden</p>", None),
        ("<p>Order within 3 hours for delivery tomorrow</p>", None),
    ],
)
def test_delivery_days(note, days):
    assert_product(bare(PRICE + note), delivery_days=days)


@pytest.mark.parametrize(
    ("name", "body", "condition"),
    [
        ("Kanne", "<p>Zustand: Neu</p>", "new"),
        ("Kanne", "<dl><dt>Artikelzustand</dt><dd>Gebraucht, sehr gut</dd></dl>", "used"),
        ("Kanne", "<p>Zustand: wie neu</p>", "used"),
        ("Kanne", "<p>Condition: Seller refurbished</p>", "refurbished"),
        ("Kanne (generalüberholt)", "", "refurbished"),
        ("Kanne B-Ware", "", "used"),
        ("New York Kanne", "<p>Neu im Sortiment</p>", None),
        ("Jeans im Used-Look", "", None),
        ("Kanne", "<a href='/b'>Auch gebraucht erhältlich</a>", None),
    ],
)
def test_condition(name, body, condition):
    assert_product(html(f"<h1>{name}</h1>{PRICE}{body}{BUY}", title=name), condition=condition)


def shipping(country, rate, transit):
    return {
        "shippingDestination": {"addressCountry": country},
        "shippingRate": {"value": rate, "currency": "EUR"},
        "deliveryTime": {
            "handlingTime": {"minValue": 0, "maxValue": 1, "unitCode": "DAY"},
            "transitTime": {"minValue": transit, "maxValue": transit + 1, "unitCode": "DAY"},
        },
    }


def test_all_four_from_markup():
    data = offer(
        itemCondition="https://schema.org/RefurbishedCondition",
        priceSpecification={"valueAddedTaxIncluded": False},
        shippingDetails=[shipping("AT", 0, 5), shipping("DE", "14.90", 1), shipping("DE", "4.90", 2)],
    )
    assert_product(
        marked_up(product(offers=data)),
        tax_included=False,
        shipping_cost="4.90",
        delivery_days=(2, 4),
        condition="refurbished",
    )


def test_free_shipping_in_markup_is_zero_and_not_unknown():
    assert_product(marked_up(product(offers=offer(shippingDetails=shipping("DE", 0, 1)))), shipping_cost="0")


def test_the_page_outranks_the_defaults_of_a_theme():
    data = offer("11.90", itemCondition="NewCondition", priceSpecification={"valueAddedTaxIncluded": True})
    page = marked_up(product(offers=data), f"{PRICE}<p>zzgl. MwSt.</p><p>Zustand: gebraucht</p>")
    assert_product(page, tax_included=False, condition="used")
