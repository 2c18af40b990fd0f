import logging
from collections.abc import Sequence
from contextlib import nullcontext
from typing import BinaryIO

import click

from streams.cli.options import allow_private_option, contact_url_option, service_options, with_settings
from streams.cli.output import note
from streams.cli.progress import showing_progress
from streams.cli.shop_options import NamedShops, shop_list_option, with_overrides
from streams.cli.status import print_shops
from streams.errors import KraulError
from streams.events import ShopEdited
from streams.operations.categories import use_tree
from streams.operations.monitoring.notifier import notifying, plan_visits
from streams.operations.shops.edits import plan_overrides_for_all, with_crawl_request
from streams.operations.shops.learning import learn_rules, learning_meanwhile
from streams.runtime.backends import open_installation
from streams.runtime.installation import Installation
from streams.runtime.service.logs import set_up_logging
from streams.settings import Settings
from streams.shop_config import ShopOverrides
from streams.urls.normalising import Url
from streams.urls.scope import parse_address
from streams.views.shops.status import Phase, ShopStatus, shop_statuses

log = logging.getLogger(__name__)

_INTERRUPTED = 130
_CAUSES_IN_AN_ERROR = 3


@click.command()
@click.argument("addresses", metavar="[SHOP]...", nargs=-1)
@shop_list_option
@with_overrides
@allow_private_option
@contact_url_option
@click.option("--refresh", is_flag=True, help="Make every known URL due now.")
@click.option(
    "--prices", is_flag=True, help="Check known offers by the shops' lists, APIs and feeds, in few requests."
)
@click.option("--follow", is_flag=True, help="Keep going, and visit pages as they come due.")
@service_options
@with_settings
def crawl(
    settings: Settings,
    addresses: tuple[str, ...],
    shop_list: BinaryIO | None,
    overrides: ShopOverrides,
    refresh: bool,
    prices: bool,
    follow: bool,
) -> None:
    """Add or update shops, and crawl until nothing is due.

    Without a shop, all known shops are crawled. After an interruption, the same command resumes.
    """
    if prices and (refresh or follow):
        raise click.UsageError("--prices goes with neither --refresh nor --follow.")
    run_crawl(
        settings, addresses, overrides, shop_list=shop_list, refresh=refresh, prices=prices, follow=follow
    )


def run_crawl(
    settings: Settings,
    addresses: Sequence[str],
    overrides: ShopOverrides,
    *,
    shop_list: BinaryIO | None = None,
    refresh: bool = False,
    prices: bool = False,
    follow: bool = False,
) -> None:
    named = NamedShops(addresses, shop_list, overrides)
    if follow:
        set_up_logging(settings)
    with open_installation(settings, create=bool(named) or follow) as installation:
        known = installation.shops()
        edits = named.edits(known, settings) if named else plan_overrides_for_all(known, overrides)
        if not edits and not follow:
            raise KraulError("There is no shop to crawl. Name one, or give --shops FILE.")
        for address in (
            address for address in map(parse_address, addresses) if Url.split(address).path != "/"
        ):
            tip = f"{address} is taken for a shop's start page. For one product: kraul watch add {address}"
            (log.info if follow else note)(tip)
        if not settings.contact_url and not settings.allow_private:
            tip = "Tip: --contact-url (or KRAUL_CONTACT_URL) shows shop owners who is crawling them."
            (log.warning if follow else note)(tip)
        use_tree(installation, settings.category_tree)
        if prices:
            plan_visits(installation, settings)
        _run(
            installation,
            settings,
            [with_crawl_request(edit, refresh=refresh, prices=prices) for edit in edits],
            follow=follow,
        )
        statuses = shop_statuses(installation.store, installation.shops().values())
    print_shops(statuses)
    if not follow:
        crawled = {edit.shop for edit in edits}
        _insist_on_one_success([status for status in statuses if status.shop in crawled])


def _run(installation: Installation, settings: Settings, edits: list[ShopEdited], *, follow: bool) -> None:
    try:
        with (
            notifying(installation, settings, follow=follow),
            learning_meanwhile(lambda: nullcontext(installation)),
            showing_progress(installation, follow=follow) as on_progress,
        ):
            installation.crawl(edits, follow=follow, on_progress=on_progress)
            if not follow:
                learn_rules(installation)
    except KeyboardInterrupt:
        note("Interrupted. The same command resumes the crawl.")
        raise SystemExit(_INTERRUPTED) from None


def _insist_on_one_success(statuses: list[ShopStatus]) -> None:
    if any(
        status.phase is Phase.DONE or (status.phase not in {Phase.FAILED, Phase.PAUSED} and status.known)
        for status in statuses
    ):
        return
    causes = [f"{s.shop}: {s.cause.message if s.cause else f'It is {s.phase}.'}" for s in statuses]
    more = f" And {len(causes) - _CAUSES_IN_AN_ERROR} more." if len(causes) > _CAUSES_IN_AN_ERROR else ""
    raise KraulError(f"No shop could be crawled. {' '.join(causes[:_CAUSES_IN_AN_ERROR])}{more}")
