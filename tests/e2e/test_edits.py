"""Edits of one shop at the same time all count."""

import pytest

from tests.support.command import wait_until
from tests.support.shop import page, product


def stock(shop, count):
    paths = [f"/tee-{number}" for number in range(count)]
    shop.pages = {"/": page(*paths)} | {path: product(f"Tee {path}") for path in paths}
    return paths


@pytest.mark.both_runtimes
def test_commands_that_run_at_once_are_all_in_effect_when_they_end(kraul, shop):
    paths = stock(shop, 5)
    kraul.crawl(shop)
    commands = [kraul.start("hide", shop.url + path) for path in paths[1:]]
    commands += [
        kraul.start("shops", "set", shop.url, "--name", "Teehaus"),
        kraul.start("shops", "pause", shop.url),
    ]
    for command in commands:
        _, errors = command.communicate()
        assert command.returncode == 0, errors
    [config] = kraul.lines("shops", "list", "--json")
    assert (sorted(config["hidden"]), config["name"], config["paused"]) == (paths[1:], "Teehaus", True)
    assert kraul.records(shop).keys() == {"/", paths[0]}


def test_beside_a_crawl_a_command_ends_with_its_edit_folded_in(kraul, shop):
    stock(shop, 1)
    kraul.start_crawl(shop, "--follow")
    wait_until(lambda: "/tee-0" in shop.paths)
    kraul("shops", "set", shop.url, "--name", "Teehaus")
    assert kraul.lines("shops", "list", "--json")[0]["name"] == "Teehaus"
