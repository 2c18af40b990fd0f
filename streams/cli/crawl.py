import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import BinaryIO

import click
from msgspec.structs import replace

from streams.cli.options import allow_private_option, contact_url_option, service_options, with_settings
from streams.cli.output import note
from streams.cli.progress import showing_progress
from streams.cli.shop_options import Named, shop_list_option, with_wishes
from streams.cli.status import print_shops
from streams.crawl.shop_config import Wishes, changed
from streams.errors import KraulError
from streams.events import RobotsMode, ShopChanged
from streams.runtime.backends import open_installation
from streams.runtime.installation import Installation
from streams.runtime.service.logs import set_up_logging
from streams.settings import Settings
from streams.views.status import Phase, ShopStatus, shop_statuses

log = logging.getLogger(__name__)

_INTERRUPTED = 130
_CAUSES_IN_AN_ERROR = 3


@click.command()
@click.argument("addresses", metavar="[SHOP]...", nargs=-1)
@shop_list_option
@with_wishes
@allow_private_option
@contact_url_option
@click.option("--refresh", is_flag=True, help="Make every known URL due now.")
@click.option("--follow", is_flag=True, help="Keep going, and visit pages as they come due.")
@service_options
@with_settings
def crawl(
    settings: Settings,
    addresses: tuple[str, ...],
    shop_list: BinaryIO | None,
    wishes: Wishes,
    refresh: bool,
    follow: bool,
) -> None:
    """Add or update shops, and crawl until nothing is due.

    Without a shop, all known shops are crawled. After an interruption, the same command resumes.
    """
    run_crawl(settings, addresses, wishes, shop_list=shop_list, refresh=refresh, follow=follow)


def run_crawl(
    settings: Settings,
    addresses: Sequence[str],
    wishes: Wishes,
    *,
    shop_list: BinaryIO | None = None,
    refresh: bool = False,
    follow: bool = False,
) -> None:
    named = Named(addresses, shop_list, wishes)
    if follow:
        set_up_logging(settings)
    with open_installation(settings, create=bool(named) or follow) as installation:
        known = installation.shops()
        configs = named.configure(known, settings) if named else _all_shops(known, wishes)
        if not configs and not follow:
            raise KraulError("There is no shop to crawl. Name one, or give --shops FILE.")
        now = datetime.now(UTC)
        requests = {"crawl_requested_at": now} | ({"refresh_requested_at": now} if refresh else {})
        configs = [replace(config, **requests) for config in configs]
        if not settings.contact_url and not settings.allow_private:
            tip = "Tip: --contact-url (or KRAUL_CONTACT_URL) tells shop owners who is crawling them."
            (log.warning if follow else note)(tip)
        _run(installation, configs, follow=follow)
        statuses = shop_statuses(installation.store, installation.shops().values())
    print_shops(statuses)
    if not follow:
        _insist_on_one_success([status for status in statuses if status.shop in {c.shop for c in configs}])


def _all_shops(known: dict[str, ShopChanged], wishes: Wishes) -> list[ShopChanged]:
    if wishes.robots is RobotsMode.LENIENT or wishes.given().keys() & {"name", "postcode", "tags"}:
        raise KraulError("--robots lenient, --name, --postcode and --tags hold for named shops only.")
    now = datetime.now(UTC)
    return [changed(config, now, **wishes.given()) for config in known.values() if not config.removed]


def _run(installation: Installation, configs: list[ShopChanged], *, follow: bool) -> None:
    try:
        with showing_progress(installation, follow=follow) as on_progress:
            installation.crawl(configs, follow=follow, on_progress=on_progress)
    except KeyboardInterrupt:
        note("Interrupted. The same command resumes the crawl.")
        raise SystemExit(_INTERRUPTED) from None


def _insist_on_one_success(statuses: list[ShopStatus]) -> None:
    if any(
        status.phase not in {Phase.FAILED, Phase.PAUSED} and status.pages + status.known
        for status in statuses
    ):
        return
    causes = [f"{s.shop}: {s.cause.message if s.cause else f'it is {s.phase}'}" for s in statuses]
    more = f"; and {len(causes) - _CAUSES_IN_AN_ERROR} more" if len(causes) > _CAUSES_IN_AN_ERROR else ""
    raise KraulError(f"No shop could be crawled. {'; '.join(causes[:_CAUSES_IN_AN_ERROR])}{more}.")
