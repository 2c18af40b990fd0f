"""The `--follow` option of commands that print new events as they come."""

import time
from collections.abc import Callable
from contextlib import suppress

import click

_POLL_SECONDS = 1.0

follow_option = click.option("--follow", "-f", is_flag=True, help="Keep printing what comes, until Ctrl-C.")


def keep_doing(print_news: Callable[[], None]) -> None:
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(_POLL_SECONDS)
            print_news()
