"""The pages for shop owners."""

import re
from typing import NamedTuple

from aiohttp import web

from streams.agents.frontier.removal import UNCONFIRMED_LIFETIME
from streams.agents.frontier.rows import PROBE_NAME
from streams.crawl.scope import parse_address, shop_of
from streams.errors import KraulError
from streams.extract.extraction import MAX_KEYWORDS
from streams.settings import BOT_NAME
from streams.views.status import shop_statuses
from streams.web.advice import advise
from streams.web.rendering import language_of, render
from streams.web.site import NotFoundError, Site

_MAIL_ADDRESS = re.compile(r"(?:mailto:)?([\w.+-]+@[\w.-]+)")


class Contact(NamedTuple):
    text: str | None
    mail: str | None


def bot(site: Site, request: web.Request) -> web.Response:
    return render(
        request,
        "bot.html",
        bot=BOT_NAME,
        probe=PROBE_NAME,
        unconfirmed_days=UNCONFIRMED_LIFETIME.days,
        keywords=MAX_KEYWORDS,
        contact=_contact(site),
    )


def report(site: Site, request: web.Request) -> web.Response:
    try:
        shop = shop_of(parse_address(request.query.get("shop", "")))
    except KraulError:
        raise NotFoundError("owners.unknown_shop") from None
    config = site.shop_config(shop)
    (status,) = shop_statuses(site.installation.store, [config])
    return render(
        request,
        "report.html",
        name=site.shops().name(shop),
        config=config,
        state=status,
        advice=advise(site.flaws(shop), language_of(request)),
        contact=_contact(site),
    )


def _contact(site: Site) -> Contact:
    contact = site.settings.operator_contact or site.settings.contact_url
    mail = _MAIL_ADDRESS.fullmatch(contact or "")
    return Contact(contact, mail[1] if mail else None)
