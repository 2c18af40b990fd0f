import math
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import click

from streams.cli.options import json_option, with_settings
from streams.cli.output import print_json, print_table, printable
from streams.errors import KraulError
from streams.runtime.installation import Installation, open_installation
from streams.runtime.service.dead_letters import pending
from streams.runtime.views.alarms import alarms
from streams.runtime.views.status import ShopStatus, shop_statuses
from streams.search.places import shops_without_location
from streams.settings import Settings

_NAMES_IN_A_LINE = 20


@click.command()
@click.option(
    "--check", is_flag=True, help="Fail on a stalled crawl, held removals, or collapsed products or prices."
)
@click.option(
    "--stalled-after",
    type=click.FloatRange(0, 24 * 365),
    default=1,
    metavar="HOURS",
    help="How long a visit may be overdue.  [default: 1]",
)
@json_option
@with_settings
def status(settings: Settings, check: bool, stalled_after: float, as_json: bool) -> None:
    """Show each shop's health and each agent's lag."""
    if math.isnan(stalled_after):
        raise click.BadParameter("it is not a number.", param_hint="--stalled-after")
    now, patience = datetime.now(UTC), timedelta(hours=stalled_after)
    with open_installation(settings) as installation:
        configs = [config for _, config in sorted(installation.shops().items())]
        shops = shop_statuses(installation.store, configs)
        raised = [alarm for config in configs for alarm in alarms(installation.store, config, now, patience)]
        lag, dead_letters = installation.lag(), len(pending(installation))
        unlocated, index_trouble = _without_location(installation, settings, shops)
    if as_json:
        print_json(
            {
                "shops": shops,
                "lag": lag,
                "dead_letters": dead_letters,
                "without_location": unlocated,
                "alarms": raised,
                "trouble": index_trouble,
            }
        )
    else:
        print_shops(shops)
        more = f" and {len(unlocated) - _NAMES_IN_A_LINE} more" if len(unlocated) > _NAMES_IN_A_LINE else ""
        remarks = [
            "Lag in events: " + ", ".join(f"{agent} {count}" for agent, count in lag.items()),
            dead_letters and f"Dead letters: {dead_letters}. See `kraul dead-letters`.",
            unlocated
            and f"No location for a search near a place: {', '.join(unlocated[:_NAMES_IN_A_LINE])}{more}",
            index_trouble,
            *(f"Alarm, {alarm.name}: {alarm.shop}: {alarm.message}" for alarm in raised),
        ]
        click.echo("\n".join(["", *(printable(remark) for remark in remarks if remark)]))
    if check and (raised or index_trouble):
        raise KraulError(
            index_trouble or f"The check has failed: {', '.join(sorted({a.name for a in raised}))}."
        )


def _without_location(
    installation: Installation, settings: Settings, shops: Sequence[ShopStatus]
) -> tuple[list[str], str | None]:
    """Or why that cannot be told. The rest of the status is needed most when the index is broken."""
    try:
        return shops_without_location(installation.index, settings, [s.shop for s in shops if s.pages]), None
    except KraulError as error:
        return [], str(error)


def print_shops(shops: Sequence[ShopStatus]) -> None:
    print_table(
        ("Shop", "State", "Pages", "Products", "Priced", "Waiting", "Gone", "Failing"),
        [(s.shop, s.phase, s.pages, s.products, s.priced, s.waiting, s.gone, s.failing) for s in shops],
    )
    remarks = [
        printable(f"{shop.shop}: {remark}")
        for shop in shops
        for remark in (*([shop.cause.message] if shop.cause else []), *shop.notes)
    ]
    if remarks:
        click.echo("\n".join(["", *remarks]))
