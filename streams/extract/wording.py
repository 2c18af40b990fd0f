"""What shops write, in the languages that Kraul reads. To teach it a phrase, add the phrase here.

All patterns are matched against short lower-case texts.
"""

import re

from streams.extract.wordlists import either

BUY = re.compile(
    either(r"""
    in (?:den|die) (?:warenkorb|einkaufswagen|einkaufskorb|einkaufstasche|korb|tasche), zum warenkorb hinzu,
    ^(?:jetzt |sofort |direkt |hier )?(?:kaufen|bestellen)\W*$, add to (?:\w+ )?(?:cart|bag|basket|trolley),
    ^buy(?: it)?(?: now)?\W*$, ^pre-?order\b, ^(?:jetzt )?vorbestellen, in your basket, ajouter au panier,
    ^acheter\W*$, aggiungi al carrello, ^acquista(?: ora)?$,
    (?:añadir|agregar) a(?:l| la) (?:carr|cesta|bolsa), adicionar (?:ao|à) (?:carrinho|cesto|sacola),
    ^comprar\b.{0,10}$, in (?:de |het )?winkel(?:wagen|mand), aan winkel(?:wagen|mand), do koszyka,
    do košík[ua], kosárba, în coș, i (?:varu|handle)?k[ou]r[gv], ostoskoriin,
    ^(?:köp|kjøp|køb|koupit|kúpiť|купить|купити)$, sepete ekle, в корзину, στο καλάθι, הוס\w+ לסל, 加入購物車,
    加入购物车, 立即購買, カートに(?:入れる|追加), 장바구니 담기, vào giỏ
    """)
)

OLD_PRICE = re.compile(
    either(r"""
    \b(?:an)?statt, \buvp, \bvorher, \bbisher\w*, \bzuvor, \behemal\w*, \bfrüher\w*, alter preis,
    preisempfehlung, \b(?:listen|streich|normal|original)preis, ursprünglicher preis(?: war)?,
    unverb\w*\.? preisempf\w*, \bwas, \bm?srp, \brrp, list price, (?:old|original|previous) price(?: was)?,
    compare at, au lieu de, \bavant, prix conseillé, ancien prix, prezzo (?:consigliato|di listino), anziché,
    \bantes, precio anterior, adviesprijs, \bnormal, niedrigster \w*preis.{0,35},
    (?:bestpreis|lowest price).{0,35}, 原價, 原价
    """)
    + r"(?: \w*preis)?(?: des herstellers| nur| bei uns)?[\W\d¹²³]*$"
)

REGULAR_PRICE = re.compile(r"(?:regular price|normaler preis|regulärer preis|prix (?:normal|habituel))\W*$")
"""Themes say this both of the price before a sale and of a price with no sale."""

SALE = re.compile(r"sonder(?:preis|angebot)|angebot|aktionspreis|verkaufspreis|jetzt|unser preis|\bnur\b")

PRICE_LABEL = re.compile(
    r"^(?:(?:unser|ihr|dein|our|your) )?(?:(?:stück|einzel|end)?preis|price|prix|prezzo|cena)\W*$"
)

NO_PRICE = re.compile(
    r"preise? (?:auf anfrage|(?:erst |nur )?nach anmeldung)|price on (?:request|application)"
)

FROM = re.compile(r"\b(?:ab|from|starting at|à partir de|dès|a partire da|desde|a partir de|vanaf|od|от)\W*$")

_SHIPPING = either(r"""
    versand(?:kosten|pauschale)?, porto\w*, liefer(?:ung|kosten), fracht\w*, shipping, delivery, postage, p&p,
    livraison, frais de port, spedizione, consegna, env[ií]o, frete, portes, verzend\w*, dostaw\w*, doprav\w*,
    доставк\w*, 運費
    """)
_SAVING = either(r"""
    spar(?:en|st|e|t)(?: sie| du)?, ersparnis, gespart, rabatt\w*, nachlass, sav(?:e|ings?), discount,
    économi\w*, risparmi\w*, ahorr\w*, economi\w*, poupa\w*, bespaar\w*, gutschein\w*, coupon, voucher,
    cashback
    """)
_SURCHARGE = either(r"\w*pfand, deposit, aufpreis, \w*zuschlag, \w*gebühr\w*, fees?, éco-?part\w*")
SIDE_AMOUNT_BEFORE = re.compile(
    either(rf"""
    \b(?:{_SHIPPING}|{_SAVING}|{_SURCHARGE})(?: \w+){{0,3}}\W*$,
    (?:frei|gratis|kostenlos\w*|free)(?: \w+){{0,2}} (?:ab|from)\W*$,
    \b(?:zzgl|zuzüglich|plus|inkl|davon|enthält)\.? ?$, (?:bestell|waren|einkaufs)wert\w*(?: \w+)?\W*$,
    \b(?:over|above|über|unter|under|below|bis zu|up to|spend)\W*$,
    \b(?:\w*raten?|monatlich|mtl|finanzier\w*|payments|installments|instalments|cuotas)\b(?: \w+){{0,3}}\W*$,
    \d ?x(?: de| of)? ?$, ^(?:enthaltene |davon )?(?:[\d,]+ ?% ?)?(?:mwst|ust|vat)\W*$,
    ^(?:passend dazu|dazu pass)\w*, \+ ?$, (?:^|\()[-−] ?$,
    (?:^|mein |ihr |your )(?:zwischensumme|subtotal|warenkorb|cart)\b[\W\d]*$
    """)
)
_NOT_A_LABEL = r"\b(?<!frei)(?! ?:| \w*(?:frei|free|gratis|kostenlos))"
SIDE_AMOUNT_AFTER = re.compile(
    r"[ *]*"
    + either(rf"""
    (?:de |di |für |for )?(?:{_SHIPPING}|{_SAVING}|{_SURCHARGE}){_NOT_A_LABEL}, off\b, günstiger,
    (?:mindest)?(?:bestell|waren|einkaufs)wert,
    (?:/ ?|pro |im |per |a |par |al )(?:monat|month|mo\b|mois|mese?), mtl\b, monatlich
    """)
)
SHIPPING = re.compile(_SHIPPING)
SIDE_LABEL = re.compile(f"{_SHIPPING}|{_SAVING}|{_SURCHARGE}")
INCLUDED = re.compile(
    rf"\b(?:zzgl|inkl|incl|excl|exkl|plus|kostenlose\w|gratis|free)\.? {_SHIPPING}[ .,*)]*$"
)
"""A note on shipping that stands before a price without being its label."""

_WITHOUT = either(r"zzgl, zuzüglich, exkl, exklusive, ohne, excl?, excluding, ex, plus, \+")
_TAX = either("mwst, ust, mehrwertst, umsatzst, vat, tax, btw, gst")
NET = re.compile(
    either(rf"""
    {_WITHOUT}\.? ?(?:[\d,.]+ ?% ?)?(?:ges\w*\.? )?{_TAX}, \bnetto, \bnet\b, \bht\b, hors taxe, iva esclusa,
    \+ ?iva, sin iva, sem iva, bez dph, без ндс
    """)
)
GROSS = re.compile(
    rf"\b(?:in[ck]l?\w*|enthält)\.? ?(?:[\d,.]+ ?% ?)?(?:ges\w*\.? )?{_TAX}|brutto|\bttc\b|iva incl"
)

UNIT_PRICE_LABEL = re.compile(r"grundpreis|basispreis|\bgp\b|base price|prix unitaire")

RECOMMENDATIONS = re.compile(
    either(r"""
    kauften auch, auch gekauft, ähnliche (?:artikel|produkte),
    (?:auch|ebenfalls) (?:gefallen|interessieren|angesehen), zuletzt angesehen, (?:dazu )?passende[sr]? \w+$,
    dazu pass, wir empfehlen, (?:unsere )?empfehlungen, zubehör$, zusammen gekauft,
    weitere (?:artikel|produkte), related (?:products|items), similar (?:products|items),
    .{0,30}(?:also|might) (?:like|bought|viewed), recently viewed, frequently bought, recommended,
    accessories$, produits similaires, vous aimerez, prodotti correlati,
    productos (?:relacionados|recomendados),
    (?:kunden|das könnte|diese|wird oft).{0,60}(?:auch|ebenfalls|gefallen|interessieren|zusammen)
    """)
)

SERVICE_PAGE = re.compile(
    either(r"""
    versand(?:kosten|arten|info\w*|bedingungen)?, liefer(?:ung|bedingungen), zahlung(?:sarten)?, agb,
    allgemeine geschäftsbedingungen, impressum, datenschutz\w*, widerruf\w*, kontakt, faq, (?:ihr )?warenkorb,
    shipping, delivery, returns, terms, privacy, contact, cart
    """)
    + r"(?:$|[-,]| (?:und|and|&|/|policy|costs|of) ?)"
)
"""The heading of a page that every shop has, and whose amounts are no product's."""

LISTING_CONTROLS = re.compile(
    either(r"""
    sortier(?:en|ung|t)(?: nach)?, sort(?: by)?, trier par, ordina per, ordenar por, sorteer op, sortuj,
    (?:alle |all )?filter[ns]?(?: by| nach| anzeigen)?, filtrer(?: par)?,
    (?:artikel|produkte|items) (?:pro|per) (?:seite|page),
    \(?\d+ (?:artikel|ergebnisse|treffer|items|results|prod\w{3,6})\)?(?: gefunden| found)?
    """)
    + r"\W*"
)

SKU_LABEL = either(r"""
    (?:art(?:ikel)?|produkt|bestell|best|prod|katalog|waren)\.?[ -]{0,2}(?:nummer|nr|no|code), sku,
    (?:item|product|article|stock|catalog(?:ue)?) (?:number|no|code|id|(?=#)), réf(?:érence)? produit,
    cod(?:ice)? (?:articolo|prodotto), cód(?:igo)? d[eo]l? produc?to, varenummer, tuotenumero, cikkszám,
    k[oó]d (?:produktu|tovaru|zboží), артикул, код товара, ürün kodu, מק"ט, קוד מוצר,
    商品(?:編號|编号|番号|コード)
    """)
CODE_LABEL = either("r[eé]f(?:[eé]rence|erencia|erência)?, cod(?:ice)?, cód(?:igo)?, k[oó]d, код")
"""Labels that may as well mean the maker's number."""
GTIN_LABEL = either(r"""
    (?:ean|gtin|isbn|upc)(?:[ -]?(?:8|1[0234])\b)?(?: ?/ ?(?:ean|gtin|upc))?(?:[ -](?:code|nummer|nr))?,
    barcode
    """)
MPN_LABEL = either(r"""
    mpn, han, herst(?:eller)?\.?[ -]{0,2}(?:art(?:ikel)?\.?[ -]{0,2})?(?:nummer|nr),
    (?:manufacturer|mfr\.?) (?:part )?(?:number|no|(?=#))
    """)
BRAND_LABEL = either(
    "marke, hersteller, brand, manufacturer, marque, marca, merk, producent, výrobc[ae], бренд"
)

AVAILABILITY = {
    "Discontinued": re.compile(
        either("discontinued, nicht mehr (?:lieferbar|erhältlich|verfügbar), no longer available")
    ),
    "OutOfStock": re.compile(
        either(r"""
        nicht (?:\w+ )?(?:lieferbar|verfügbar|vorrätig|erhältlich|(?:auf|am|an) lager|lagernd),
        nicht zur verfügung, ausverkauft, vergriffen, out of stock, sold out, unavailable,
        not (?:available|in stock), épuisé, rupture de stock, indisponible, non disponib[il]le?, esaurito,
        agotado, no disponible, sin stock, esgotado, indisponível, uitverkocht,
        niet (?:op voorraad|leverbaar), niedostępny, vyprodáno, нет в наличии, 售完, 缺貨
        """)
    ),
    "PreOrder": re.compile(either("vorbestell, pre-?order, précommande, preordin")),
    "BackOrder": re.compile(either("back-?order, nachbestellt, im zulauf, lieferrückstand")),
    "InStock": re.compile(
        either(r"""
        (?:auf|am|ab|an) lager, lagernd, vorrätig, sofort (?:\w+ )?(?:lieferbar|verfügbar|versandfertig),
        ^(?:lieferbar|verfügbar)\b(?! in (?:den|folgenden)| ab), in stock, ^available\W*$, en stock,
        ^disponib[il]le?\W*$, disponibilità immediata, em (?:stock|estoque), op voorraad, ^dostępny, skladem,
        na sklade, в наличии, [ip]å? lager
        """)
    ),
}
ANY_AVAILABILITY = re.compile("|".join(phrases.pattern for phrases in AVAILABILITY.values()))
CONDITIONAL = re.compile(
    r"\?|\b"
    + either("""
    wenn, sobald, falls, solange, if, when, once, wieder, back in, filiale, markt, stores?, abholung,
    pick ?up, tienda, magasin, chat, service, funktion, feature
    """)
    + r"\b"
)
"""Marks a sentence that speaks of availability without saying whether the product can be ordered now."""

PRICES_NEED_LOGIN = re.compile(
    either(r"""
    preis\w*(?: \w+){0,4} (?:nach|mit) (?:\w+ )?(?:anmeldung|login|registrierung|freischaltung|einloggen),
    preis\w*(?: \w+){0,4} (?:angemeldete|registrierte|eingeloggte|freigeschaltete),
    (?:anmelden|einloggen|(?:melde|logge|registriere)n? (?:sie )?[sd]ich)\b.{0,40}\bpreise?\b.{0,30}sehen,
    preise?\b.{0,20}sehen\b.{0,40}(?:anmelden|einloggen|melden sie|loggen sie|angemeldet),
    für preise? (?:bitte )?(?:anmelden|einloggen), keine preise sehen,
    (?:log ?in|sign in|register)\b.{0,30}(?:to (?:see|view)|for)(?: \w+){0,2} pric(?:es?|ing),
    prices?(?: \w+){0,4} after (?:login|logging|sign), connectez-vous pour voir les? prix
    """)
)
